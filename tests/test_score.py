"""`medvqa-xl prompts`, `medvqa-xl score` and the `evaluate` metric."""

import csv
import json
from pathlib import Path

import evaluate
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import command, error_of, run
from test_tasks import oracle, scores

import lmeval_tasks
from dataset_builder.errors import MedVqaError
from dataset_builder.tables import read_table, write_csv
from lmeval_tasks.dataset import open_scenario
from lmeval_tasks.prompts import prompt_for

ROWS = [
    row
    for scenario in ("demo_pr", "demo_vti")
    for language in ("en", "th")
    for row in open_scenario(scenario).rows("test", language)
]
ODD_REPLIES = ["None", "NA", "", "null", 'He said "no", then\nyes; twice', "=1+1", "007"]


def reply_to(row):
    number = [each["id"] for each in ROWS].index(row["id"]) + len(row["language"].strip("t"))
    return ODD_REPLIES[number // 2 % len(ODD_REPLIES)] if number % 2 else oracle(row)


TABLE = pd.DataFrame(
    {"id": row["id"], "language": row["language"], "reply": reply_to(row)} for row in ROWS
)


def scored(file, *options):
    command("score", file, "--model", "m", *options)
    (written,) = Path("results").glob("*.scores.json")
    return json.loads(written.read_bytes())["tasks"]


def as_xlsx(path):
    book = openpyxl.Workbook()
    book.active.append(["Notes only"])
    sheet = book.create_sheet()
    for values in [["Run 7"], [], list(TABLE), *TABLE.values.tolist()]:
        sheet.append(values)
    for cell in sheet["C"]:
        cell.data_type = "s"
    book.save(path)


def untidy(path):
    table = TABLE.assign(
        id=TABLE["id"].str.upper() + " ",
        language=TABLE["language"].map({"en": "English", "th": "TH"}),
    )
    text = table[::-1].rename(columns=str.title).to_csv(sep=";", index=False, lineterminator="\r\n")
    Path(path).write_bytes(f"Run 7;;\r\n;;\r\n{text};;\r\n".encode("utf-8-sig"))


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.csv", TABLE.to_csv),
        ("a.txt", lambda path: TABLE.to_csv(path, sep="\t", encoding="utf-16")),
        ("a.jsonl", lambda path: TABLE.to_json(path, orient="records", lines=True)),
        ("a.XLSX", as_xlsx),
        ("a.csv", untidy),
    ],
)
def test_every_form_keeps_its_replies_as_text_and_scores_as_the_harness(name, save):
    save(name)
    tasks = scored(name)
    assert [row["reply"] for task in tasks for row in task["rows"]] == list(TABLE["reply"])
    for task in tasks:
        name = f"medvqa_xl_{task['scenario']}_{task['language']}"
        harness = scores(reply_to, name)[name]
        assert 0 < task["acc"] == harness["acc,none"] < 1
        assert task["unreadable"] == harness["unreadable,none"]


def test_exported_prompts_come_back_as_a_report():
    command("prompts", "--scenarios", "demo_siu", "--languages", "en,ar")
    rows = {(r["id"], r["language"]): r for r in open_scenario("demo_siu").halves["test"]}
    entries = list(map(json.loads, Path("prompts/prompts.jsonl").read_bytes().splitlines()))
    for entry in entries:
        row = rows[entry["id"], entry["language"]]
        assert "<image><image>" + entry["prompt"] == prompt_for(row)
        files = [Path("prompts", name).read_bytes() for name in entry["images"]]
        assert files == [image["bytes"] for image in row["images"]]
        assert "answer" not in entry
        entry["reply"] = oracle(row) if row["language"] == "en" else "لا أعرف"
    Path("mine.jsonl").write_text("\n".join(map(json.dumps, entries)))
    assert run("medvqa-xl", "score", "mine.jsonl").returncode == 0
    command("report", "results")
    (bias,) = Path("report").rglob("bias.csv")
    assert pd.read_csv(bias)[["model", "language", "accuracy"]].values.tolist() == [
        ["mine", "en", 100],
        ["mine", "ar", 0],
    ]
    with pytest.raises(MedVqaError, match="another --out"):
        command("prompts", "--scenarios", "demo_siu")


def test_missing_repeated_and_unknown_ids_are_all_named():
    calibration = open_scenario("demo_pr").rows("calibration", "en")[0]["id"]
    extra = [[ROWS[1]["id"], "en", "Other"], ["x-1", "en", "A"], [calibration, "en", "No"]]
    extra.append([ROWS[2]["id"], "Klingon", "No"])
    pd.concat([TABLE[1:], pd.DataFrame(extra, columns=TABLE.columns)]).to_csv("a.csv")
    message = error_of(run("medvqa-xl", "score", "a.csv"))
    for named in (
        f"Missing ids: {ROWS[0]['id']} [en]",
        f"Repeated ids with other replies: {ROWS[1]['id']} [en]",
        "Unknown ids: 'x-1'",
        f"not scored: {calibration}",
        "'Klingon'",
    ):
        assert named in message
    assert not Path("results").exists()


def test_a_part_is_scored_only_on_request():
    pd.concat([TABLE[:3], TABLE[:1]]).to_csv("a.csv")
    assert [len(task["rows"]) for task in scored("a.csv", "--partial")] == [3]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"id,lang,reply\n", "no header row with the columns id, language, reply"),
        ("a.csv", b"id,language,reply\n", "no rows"),
        ("a.csv", TABLE.assign(reply="").to_csv().encode(), "Every reply is empty"),
        ("a.csv", b"id,language,reply,Reply\n", "two columns"),
        ("a.csv", b"id,language,reply\nx,en,Yes, it is\n", "line 2: 4 values"),
        ("a.csv", b'id,language,reply\nx,en,"Yes\ny,en,No\n', "line 2: unexpected end"),
        ("a.csv", b"id,language,reply\nx,en,#NAME?\n", "took the reply for a formula"),
        ("a.csv", "id,language,reply\nx,bg,Да\n".encode("cp1251"), "not UTF-8"),
        ("a.jsonl", b'{"id": "x", "language": "en"}', "line 1 with the columns"),
        ("a.jsonl", b'\n{"id": ', "line 2 is not a JSON object"),
    ],
)
def test_an_unclear_file_names_the_cause(name, content, cause):
    Path(name).write_bytes(content)
    with pytest.raises(MedVqaError, match=cause):
        command("score", name)


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\r\0")), min_size=1))
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_any_text_survives_csv_and_never_starts_a_formula(texts):
    write_csv(file := Path("any.csv"), [{"id": "x", "reply": text} for text in texts])
    with file.open(encoding="utf-8-sig", newline="") as written:
        cells = [row["reply"] for row in csv.DictReader(written)]
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)
    assert all(cell in (text, f"'{text}") for cell, text in zip(cells, texts, strict=True))
    found = [record.cells["reply"].strip() for record in read_table(file, ["id", "reply"])]
    assert found == [cell.strip() for cell in cells]


def test_the_metric_loads_offline_and_scores_alike(monkeypatch, tmp_path):
    monkeypatch.setattr(evaluate.config, "HF_EVALUATE_OFFLINE", True)
    TABLE.to_csv("a.csv")
    tasks = scored("a.csv")
    metric = evaluate.load(lmeval_tasks.METRIC, cache_dir=tmp_path)
    for rows, parts in ((ROWS, tasks), (ROWS[: len(tasks[0]["rows"])], tasks[:1])):
        found = metric.compute(
            predictions=list(map(reply_to, rows)),
            references=[row["answer"] for row in rows],
            options=[row["options"] for row in rows],
            languages=[row["language"] for row in rows],
        )
        for name in ("acc", "unreadable"):
            total = sum(task[name] * len(task["rows"]) for task in parts)
            assert found[name] == pytest.approx(total / len(rows))
