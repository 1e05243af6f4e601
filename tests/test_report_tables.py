"""Accuracy tables in, and files out."""

import csv
from pathlib import Path

import pytest
from conftest import SOURCES
from report_support import command, noted, refusal, report, row_of
from support import contents

PAPER = SOURCES.parent / "paper"
LANGUAGES = ("en", "zh", "es", "fr", "ja", "th", "ar", "bg")
TABLE = "model,scenario,language,accuracy\nM,pr,en,70.5\nM,pr,th,60.25\n"


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    if not (PAPER / "table1.csv").exists():
        pytest.skip("needs the paper's table1.csv and table2.csv in paper/, beside the sources")
    return report(PAPER / "table1.csv", PAPER / "table2.csv", out=tmp_path_factory.mktemp("out"))[0]


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("open", [62.25, 58.37, 58.42, 56.82, 55.79, 55.65, 54.08, 56.38, 57.22, 8.17]),
        ("closed", [75.97, 73.35, 75.33, 72.46, 73.09, 74.36, 74.47, 73.19, 74.03, 3.51]),
        ("all", [67.73, 64.36, 65.19, 63.08, 62.71, 63.13, 62.23, 63.10, 63.94, 5.50]),
        ("pr", [74.43, 71.58, 72.35, 71.53, 68.74, 71.80, 69.24, 70.49, 71.27, 5.68]),
        ("aar", [69.15, 65.42, 65.59, 61.02, 65.93, 63.56, 65.59, 64.40, 65.08, 8.14]),
        ("siu", [59.26, 55.00, 57.31, 55.67, 54.33, 56.05, 54.11, 54.70, 55.80, 5.15]),
        ("vti", [68.10, 65.42, 65.49, 64.08, 61.83, 61.13, 60.00, 62.82, 63.61, 8.10]),
    ],
)
def test_the_papers_tables_5_to_7(paper, name, printed):
    is_group = name in ("open", "closed")
    row = (
        row_of(paper, "table5", group=name) if is_group else row_of(paper, "table6", scenario=name)
    )
    assert [row[key] for key in (*LANGUAGES, "mean")] == pytest.approx(printed[:-1], abs=0.0051)
    # The paper's span for closed models is the difference of two means that it had rounded.
    assert row["span"] == pytest.approx(printed[-1], abs=0.01 if name == "closed" else 0.0051)
    if not is_group:
        ranks = row_of(paper, "table7", scenario=name)
        order = sorted(LANGUAGES, key=lambda code: -printed[LANGUAGES.index(code)])
        assert [ranks[f"rank_{rank}"] for rank in range(1, 9)] == order


@pytest.mark.parametrize(
    ("model", "printed"),
    [
        ("all", "84 2.38 2.05 2.71 14.37 7.8e-15 80 0"),
        ("Gemma3-12B-IT", "28 2.08 1.53 2.63 7.73 8.3e-06 26 0"),
        ("Qwen3.5-9B", "28 3.25 2.58 3.93 9.89 5.6e-06 27 0"),
        ("InternVL3.5-14B-Instruct", "28 1.81 1.46 2.17 10.61 5.6e-06 27 0"),
    ],
)
def test_the_papers_table_9(paper, model, printed):
    row = row_of(paper, "table9", model=model)
    form = "{cells} {mean_gain:.2f} {mean_gain_low:.2f} {mean_gain_high:.2f} {t:.2f} "
    assert (form + "{wilcoxon_p:.1e} {cells_up} {cells_down}").format(**row) == printed
    assert row["clustered_by"] == "scenario" and row["change_low"] < row["mean_gain_low"]


def saved(text, encoding="utf-8"):
    Path("table.csv").write_bytes(text.encode(encoding))
    return "table.csv"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffsep=;\r\n" + TABLE.replace(",", ";").replace(".", ",").replace("\n", ";\r\n"),
        "Our results\n\n Language\tAccuracy (%)\tScenario\tModel\tNote\n"
        'English\t７０．５ %\tPR\t"M"\tok\n\t\t\t\nTH \t60.25%\tPerceptual Recognition\tM\n',
    ],
)
def test_a_table_as_a_spreadsheet_saves_it(text):
    (part,) = report(saved(text))
    assert row_of(part, "table1") == {"model": "M", "scenario": "pr", "en": 70.5, "th": 60.25}


def test_a_missing_score_is_left_out_and_said():
    (part,) = report(saved("model,scenario,language,baseline,steered\nM,pr,th,,7\nM,pr,ar,5,8"))
    assert noted(part, "on line 2") and noted(part, "no baseline with the same settings in th")
    assert row_of(part, "table9")["cells"] == 1 and row_of(part, "table9")["change"] == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TABLE.replace("70.5", "705"), "line 2: accuracy is '705'"),
        (TABLE.replace("70.5", "70,5"), "line 2: 5 values under 4 headings"),
        (TABLE.replace("70.5", "0.7").replace("60.25", "0.6"), "may be shares"),
        (TABLE.replace(",th,", ",de,"), "line 3: unknown language 'de'"),
        (TABLE.replace("M,pr,th", ",pr,th"), "line 3: the model is empty"),
        (TABLE.replace("accuracy", "score"), "has no header row"),
        (TABLE + "M,pr,th,61\n", "two different results"),
        (TABLE.partition("\n")[0], "has no scores"),
        (TABLE.replace("M", "É"), "Save it as CSV UTF-8"),
    ],
)
def test_a_table_that_cannot_be_trusted_is_refused(text, message):
    assert message in refusal(saved(text, "cp1252"))


def test_a_name_stays_text_in_csv_and_latex():
    name = r"=1+1 \input{x} $a_b$ & 5%"
    report(saved(TABLE + f"{name},pr,en,50\n{name},pr,th,40\n"))
    with open("out/tables/gaps.csv", encoding="utf-8", newline="") as file:
        row = list(csv.DictReader(file))[-1]
    assert (row["model"], row["change"]) == (f"'{name}", "-10.0")
    escaped = r"=1+1 \textbackslash{}input\{x\} \$a\_b\$ \& 5\% & PR & 50.00 & 40.00 \\"
    assert escaped in Path("out/tables/table1.tex").read_text(encoding="utf-8").splitlines()


def test_a_report_replaces_only_its_own_files():
    report(saved(TABLE))
    Path("out/tables/mine.csv").write_text("mine")
    Path("out/tables/gaps.tex").write_text("edited")
    before = contents(Path("out"))
    assert "gaps.tex is not as a report left it" in refusal("table.csv")
    assert contents(Path("out")) == before

    report(saved(TABLE.replace("M,pr,th,60.25\n", "")))  # Without Thai there is no gap.
    after = contents(Path("out"))
    assert (after["tables/mine.csv"], after["tables/gaps.tex"]) == (b"mine", b"edited")
    assert "tables/gaps.csv" not in after and after["report.html"] != before["report.html"]
    assert "Cannot write to table.csv" in refusal("table.csv", out="table.csv")


def test_an_interrupted_report_can_be_written_again(monkeypatch):
    replace = Path.replace

    def full_disk(draft, target):
        if target.name == "report.json":
            raise OSError("No space left on device")
        return replace(draft, target)

    with monkeypatch.context() as patched:
        patched.setattr(Path, "replace", full_disk)
        assert "No space left" in refusal(saved(TABLE))
    assert not list(Path("out").rglob("*.tmp"))
    output, status = command(saved(TABLE.replace("70.5", "80.5")))
    assert status == 0 and "80.5% in English" in output
