"""`medvqa-xl check`."""

import pytest
from planted_faults import FAULTS, plant
from support import error_of, run

from dataset_builder.checks import run_checks
from dataset_builder.checks.findings import Pair
from dataset_builder.checks.text import check_text
from dataset_builder.parquet import read_rows, write_rows
from hub_card.folder import read_folder
from hub_card.writing import build_folder


def test_our_own_data_passes(whole):
    result = run("medvqa-xl", "check", whole)
    assert (result.returncode, result.stdout.split(" (")[0]) == (0, "0 faults in 16,568 rows")


def test_the_command_names_item_and_language_and_fails(tmp_path):
    build_folder(tmp_path / "medvqa-xl", ["demo_pr", "demo_vti"])
    assert run("medvqa-xl", "check").returncode == 0
    (file,) = tmp_path.glob("medvqa-xl/data/*-test-*")
    rows = read_rows([file])
    row = next(each for each in rows if each["language"] == "th" and "64" in each["question"])
    row["question"] = row["question"].replace("64", "46")
    write_rows(rows, file)
    result = run("medvqa-xl", "check", "medvqa-xl")
    assert result.returncode == 1
    assert result.stdout.splitlines()[0] == f"{row['id']} [th] number: question: lost 64; added 46"


def test_what_is_not_a_dataset_gets_one_message():
    assert "not a MedVQA-XL dataset" in error_of(run("medvqa-xl", "check", "."))
    assert "Hub id" in error_of(run("medvqa-xl", "check", "no/such", HF_HUB_OFFLINE=1))


def test_checks_a_hub_id(tmp_path):
    repository = tmp_path / "hub/datasets--lab--medvqa-xl"
    build_folder(repository / "snapshots" / ("a" * 40), ["demo_pr"])
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text("a" * 40)
    result = run("medvqa-xl", "check", "lab/medvqa-xl", HF_HUB_CACHE="hub", HF_HUB_OFFLINE=1)
    assert result.stdout.startswith("0 faults in 144 rows"), result.stderr


@pytest.fixture(scope="module")
def sample(whole):
    """Some items of every scenario."""
    return {
        split: [row for row in rows if row["id"].endswith("7")]
        for split, rows in read_folder(whole).items()
    }


@pytest.mark.parametrize("fault", [each for each in FAULTS if FAULTS[each] != "meaning"])
def test_planted_faults_are_found_and_no_other_item_is_blamed(sample, fault):
    spoiled, planted = plant(sample, fault)
    findings = run_checks(spoiled)
    caught = {(each.id, each.language) for each in findings if each.check == FAULTS[fault]}
    assert {each.id for each in findings} <= {item for item, _ in planted}
    # Rules on words miss some faults in long texts; docs/checks.md gives the rates.
    if FAULTS[fault] in ("negation", "side", "untranslated", "number"):
        assert caught & planted
    else:
        assert caught >= planted != set()


@pytest.mark.parametrize(
    ("english", "language", "text", "expected"),
    [
        ("Platelets 250,000, Hb 10.2", "fr", "Plaquettes 250 000, Hb 10,2", []),
        ("Platelets 250,000, Hb 10.2", "fr", "Plaquettes 25 000, Hb 10,2", ["number"]),
        ("Hb 10.2", "es", "Hb 102", ["number"]),
        ("SpO2 100%", "bg", "SpO2 100%", []),
        ("RBC 3.2 million", "ja", "赤血球320万", []),
        ("RBC 3.2 million", "ja", "赤血球32万", ["number"]),
        ("For 2 days", "ar", "منذ يومين", []),
        ("For 3 days", "ar", "منذ يومين", ["number"]),
        ("Three times daily", "zh", "1日3次", []),
        ("The 4th ventricle", "zh", "第四脑室", []),
        ("Left lung", "zh", "右肺", ["side"]),
        ("Left lung", "ar", "الرئة اليمنى", ["side"]),
        ("Left lung", "bg", "Десен бял дроб", ["side"]),
        ("Right higher than left", "es", "Izquierdo más alto que derecho", ["side"]),
        ("Right and left lobes", "ja", "左右の葉", []),
        ("Transverse colon", "th", "ลำไส้ใหญ่ส่วนขวาง", []),
        ("No effusion", "fr", "Un épanchement", ["negation"]),
        ("No effusion", "fr", "Absence d'épanchement", []),
        ("Is there an effusion?", "zh", "是否有积液？", []),
        ("Is there no effusion?", "zh", "是否有积液？", ["negation"]),
        ("Is there an effusion?", "th", "มีน้ำหรือไม่", []),
        ("Is there an effusion?", "th", "ไม่มีน้ำหรือไม่", ["negation"]),
        ("Afebrile", "es", "Sin fiebre", []),
        ("Pleural effusion", "ja", "pleural effusionあり", ["untranslated"]),
        ("Atrial fibrillation", "es", "Atrial fibrillation", ["untranslated"]),
        ("Molluscum contagiosum", "fr", "Molluscum contagiosum", []),
        ("Effusion", "zh", "胸水があります", ["script"]),
        ("Effusion", "bg", "", ["script"]),
    ],
)
def test_text_rules(english, language, text, expected):
    findings = check_text([Pair("item", language, "option A", english, text)])
    assert [each.check for each in findings] == expected


def test_a_flag_excuses_only_the_sources_own_duplicates(whole):
    rows = [
        row for half in read_folder(whole).values() for row in half if row["id"] == "vti-brazil-54"
    ]
    assert run_checks({"test": rows}) == []
    rows[2]["options"][3] = rows[2]["options"][2]
    assert "vti-brazil-54 [es] duplicate-options: C and D" in map(str, run_checks({"test": rows}))
    assert len(run_checks({"test": [row | {"flags": []} for row in rows]})) > 8


def test_labse_finds_exchanged_questions_and_options(downloaded, tmp_path):
    downloaded("sentence-transformers/LaBSE")
    build_folder(tmp_path / "medvqa-xl", ["demo_aar", "demo_siu", "demo_vti"])
    (file,) = tmp_path.glob("medvqa-xl/data/*-test-*")
    rows = read_rows([file])
    heart, biopsy = (
        next(row for row in rows if row["language"] == "es" and row["factor"] == factor)
        for factor in ("size", "biopsy")
    )
    heart["question"] = biopsy["question"]
    change = next(row for row in rows if row["language"] == "bg" and row["options"])
    change["options"][:2] = change["options"][1::-1]
    write_rows(rows, file)
    result = run("medvqa-xl", "check", "--labse")
    named = {line.split(":")[0] for line in result.stdout.splitlines() if " meaning: " in line}
    assert named == {f"{heart['id']} [es] meaning", f"{change['id']} [bg] meaning"}
    assert result.returncode == 1
