"""`siu_mimic`, on invented rows, and what keeps its rows from leaving the machine."""

import io
import json
import weakref
from collections import Counter
from pathlib import Path

import PIL.Image
import pytest
from datasets import load_dataset
from invented_mmxu import MARK, invented_rows, write_mmxu, write_rows
from mock_services import anthropic_reply, page
from support import command, contents, evaluate, replies

from dataset_builder.errors import MedVqaError
from dataset_builder.sources.mmxu import draw
from hub_card.folder import read_folder
from lmeval_tasks.api.service import Completion
from lmeval_tasks.dataset import open_scenario
from medvqa_xl.text_models import LocalModel

BUILD, TASK = ("build", "--scenarios", "siu_mimic"), "medvqa_xl_siu_mimic_en"
pytestmark = pytest.mark.usefixtures("empty_cache")


@pytest.fixture
def files(tmp_path):
    return write_mmxu(tmp_path, 90)


@pytest.fixture
def local_model(monkeypatch):
    """Stands in for a chat model that can translate and label. Random ones cannot."""

    def write(_, rules, request, max_tokens, tag=""):
        english = request.partition("<english>\n")[2].partition("</english>")[0]
        return Completion(f"<{tag}>{english.upper()}" if tag else "Heart.")

    monkeypatch.setattr(LocalModel, "write", write)
    monkeypatch.setattr(LocalModel, "_parts", None)
    monkeypatch.setattr(LocalModel, "chats", True)
    return "local-model"


def test_the_draw_is_536_balanced_split_by_patient_and_the_same_in_any_order(tmp_path):
    rows = list(invented_rows(3000))
    halves = draw(write_rows(rows, tmp_path / "a.jsonl"))
    assert halves == draw(write_rows(rows[::-1], tmp_path / "b.jsonl"))
    for half in halves.values():
        assert sorted(Counter(entry.kind for entry in half).values()) == [89, 89, 90]
        assert min(Counter(entry.answer for entry in half).values()) >= 66
    assert not set.intersection(*({entry.patient for entry in half} for half in halves.values()))


def test_rows_keep_their_text_key_and_films_and_get_labels(files, local_model, tmp_path):
    assert "Which 536 the paper used is not known" in command(
        *BUILD, *files, "--labeller", local_model
    )
    given = {f"siu_mimic-{row['id']}": row for row in invented_rows(90)}
    halves = read_folder(Path("medvqa-xl"))
    for row in halves["test"]:
        source = given[row["id"]]
        assert (row["question"], row["answer"]) == (source["question"], source["answer"])
        assert row["options"] == list(source["options"].values())
        assert row["images"][0]["path"].endswith("-0.jpg")
        assert row["images"][1]["bytes"] == (files[3] / source["cur_image_path"]).read_bytes()
        subject = next(word for word in ("pleura", "left lung", "odd") if word in row["question"])
        assert (row["anatomy"], row["factor"]) == {
            "pleura": ("pleura", "pleural effusion"),
            "left lung": ("left lung", "opacity or pneumonia"),
            "odd": ("heart", "other"),
        }[subject]
    assert ",heart,model,other,default" in Path("medvqa-xl/labels.csv").read_text()
    assert MARK not in Path("medvqa-xl/README.md").read_text("utf-8")
    assert len(load_dataset("medvqa-xl", "siu_mimic", split="test")) == len(halves["test"])
    assert "0 faults" in command("check")


def test_the_local_path_translates_steers_and_reports_without_examples(
    files, local_model, services, tiny
):
    local = ("--draft", local_model, "--refine", local_model)
    command("translate", "--language", "fr", *files[:2], *local)
    command(*BUILD, *files)
    assert open_scenario("siu_mimic").languages == ["en", "fr"]
    results = evaluate(f"pretrained={tiny()}", [TASK, "medvqa_xl_siu_mimic_fr"], limit=2)
    assert list(results["config"]["steering"]["vectors"]) == ["siu_mimic/fr"]
    with pytest.raises(MedVqaError, match="in en, fr, not in 'zh'"):
        evaluate(f"pretrained={tiny()}", ["medvqa_xl_siu_mimic"])

    answers = [
        {"id": row["id"], "language": row["language"], "reply": "AB"[row["language"] == "fr"]}
        for row in open_scenario("siu_mimic").halves["test"]
    ]
    command("score", write_rows(answers, Path("replies.jsonl")))
    command("report", "results")
    assert b"siu_mimic" in Path("report/report.html").read_bytes()
    for content in contents(Path("report")).values():
        assert MARK.lower().encode() not in content.lower()
        assert b"image/jpeg" not in content
    command(
        "calibrate",
        "--model_args",
        f"pretrained={tiny()}",
        "--scenarios",
        "siu_mimic",
        "--out",
        "v",
    )
    with pytest.raises(MedVqaError, match="restricted"):
        command("publish-vectors", "v", "me/vectors", "--dry-run")
    assert services.requests == []


def test_by_default_no_service_gets_a_restricted_row(files, local_model, services):
    command(*BUILD, *files)
    translate = ("translate", "--language", "fr", *files[:2])
    for arguments in (
        translate,
        (*translate, "--refine", "none"),
        (*translate, "--draft", local_model),
        (*BUILD, *files, "--labeller", "claude-haiku-5-5"),
        ("prompts", "--scenarios", "siu_mimic"),
        ("review", "export", "medvqa-xl", "--language", "fr", "--out", "sheet.csv"),
        ("publish", "medvqa-xl", "me/medvqa-xl", "--dry-run"),
    ):
        with pytest.raises(MedVqaError, match="(?i)restricted"):
            command(*arguments)
    for model in ("openai-vision", "anthropic-vision", "dummy"):
        with pytest.raises(MedVqaError, match="allow_restricted=True"):
            evaluate("" if model == "dummy" else "model=m", [TASK], model=model, use_cache="cache")
    assert services.requests == []


def test_a_user_can_allow_a_service(files, services):
    services.anthropic = lambda _: anthropic_reply("heart")
    services.google = lambda request: page(request.query["q"][0].upper())
    command(*BUILD, *files, "--labeller", "claude-haiku-5-5", "--allow-restricted")
    command("translate", "--language", "fr", *files[:2], "--refine", "none", "--allow-restricted")
    results = evaluate("model=m,allow_restricted=True", [TASK], model="openai-vision", limit=1)
    assert list(replies(results).values()) == ["Yes"]
    for service in ("anthropic", "google", "openai"):
        assert MARK in str(services.sent_to(service)[0])


def test_large_films_are_held_once_and_decoded_one_at_a_time(tmp_path, monkeypatch):
    files = write_mmxu(tmp_path, 30, side=3000)
    decoded, most, convert = [], [], PIL.Image.Image.convert

    def counted(image, *arguments):
        decoded.append(weakref.ref(result := convert(image, *arguments)))
        most.append(sum(each() is not None for each in decoded))
        return result

    monkeypatch.setattr(PIL.Image.Image, "convert", counted)
    command(*BUILD, *files)
    assert max(most) == 1
    images = [
        image["bytes"]
        for row in open_scenario("siu_mimic").halves["test"]
        for image in row["images"]
    ]
    assert len(set(map(id, images))) == len(set(images))
    assert PIL.Image.open(io.BytesIO(images[0])).size == (3000, 3000)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"answer": "E"}, "line 1: the answer"),
        ({"options": ["a", "b"]}, "line 1: the options"),
        ({"content_type": "new"}, "content_type"),
        ({"id": 1}, "same id"),
        ({"cur_image_path": "files/p10/p1/s1/../../../../secret.jpg"}, "image path"),
        ({"cur_image_path": "files/p10/p1/s1/x.jpg"}, "different patients"),
    ],
)
def test_a_faulty_row_is_named(files, change, cause):
    first, *rest = map(json.loads, files[1].read_text().splitlines())
    write_rows([first | change, *rest], files[1])
    with pytest.raises(MedVqaError, match=cause):
        command(*BUILD, *files)


def test_missing_and_damaged_films_are_named(files, empty_cache):
    film = draw(files[1])["test"][0].films[0]
    (files[3] / film).write_bytes((files[3] / film).read_bytes()[:-40])
    with pytest.raises(MedVqaError, match=f"{film} is not a whole film"):
        command(*BUILD, *files)
    (files[3] / film).unlink()
    with pytest.raises(MedVqaError, match="1 of the .* films are not in"):
        command(*BUILD, *files)
    assert next(empty_cache.rglob("missing-films.txt")).read_text() == f"{film}\n"
