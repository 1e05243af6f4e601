"""`medvqa-xl review export` and `import`."""

import shutil
import subprocess
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from datasets import load_dataset
from hypothesis import given
from hypothesis import strategies as st
from support import command, contents, run

from dataset_builder.errors import MedVqaError
from dataset_builder.items import Text
from dataset_builder.lettered import lettered, rewritten
from dataset_builder.reviews import read_reviews
from dataset_builder.translations import Translations
from hub_card.folder import read_folder

DATASET = Path("medvqa-xl-demo")
BUILD = ("build", "--scenarios", "demo_pr,demo_siu")
PASS = {"medical": "pass", "linguistic": "pass", "reviewer": "One"}
NEW_QUESTION, NEW_OPTION = "هل توجد عقدة؟", "لم يتبدل"


def rows(language="ar"):
    halves = read_folder(DATASET)
    return {r["id"]: r for half in halves.values() for r in half if r["language"] == language}


def export(name="sheet.csv", language="ar"):
    command("review", "export", DATASET, "--language", language, "--out", name)
    return pd.read_csv(name, dtype=str, na_filter=False).set_index("id", drop=False)


@pytest.fixture
def sheet():
    command(*BUILD)
    return export()


def ids(sheet):
    """Two yes/no items, and one with options."""
    yes_no = [name for name in sheet.index if name.startswith("demo_pr")]
    return *yes_no[:2], next(name for name in sheet.index if name.startswith("demo_siu"))


def filled(sheet, entries, name="filled.csv"):
    sheet = sheet.copy()
    for item, cells in entries.items():
        sheet.loc[item, list(cells)] = list(cells.values())
    sheet.to_csv(name, index=False)
    return name


def import_(*arguments):
    return command("review", "import", DATASET, *arguments)


def usual_entries(sheet):
    approved, discarded, corrected = ids(sheet)
    return {
        approved: PASS,
        discarded: {"medical": "Discard", "reviewer": "One"},
        corrected: {"linguistic": "FAIL ", "correction": f"B. {NEW_OPTION}", "reviewer": "Two"},
    }


def assert_usual_result(sheet, before):
    approved, discarded, corrected = ids(sheet)
    expected = {name: row for name, row in before.items() if name != discarded}
    made = "model-translated, model-reviewed; by people: "
    expected[approved] = before[approved] | {
        "translation": made + "medical review, linguistic review"
    }
    first, _, third = before[corrected]["options"]
    expected[corrected] = before[corrected] | {
        "options": [first, NEW_OPTION, third],
        "translation": made + "linguistic review, corrected",
    }
    assert rows() == expected
    assert rows("en").keys() == rows("th").keys() == expected.keys()


def test_verdicts_apply_once_are_recorded_and_survive_a_rebuild(sheet):
    before = rows()
    assert "None so far" in (DATASET / "README.md").read_text("utf-8")
    load_dataset(str(DATASET), "ar")  # Fills the cache that must not be served again.
    assert "1 approvals, 1 corrections and 1 discards" in import_(
        filled(sheet, usual_entries(sheet))
    )
    assert_usual_result(sheet, before)
    assert sum(map(len, load_dataset(str(DATASET), "ar").values())) == len(before) - 1
    assert sorted(review.reviewer for review in read_reviews(DATASET)) == ["One", "One", "Two"]
    card, count = (DATASET / "README.md").read_text("utf-8"), len(before) - 1
    assert f"| ar | {count} | 1 ({1 / count:.1%}) | 2 ({2 / count:.1%}) | 1 (" in card
    assert f"| th | {count} | 0 (0.0%)" in card

    after = contents(DATASET)
    assert "nothing changed" in import_("filled.csv")
    assert contents(DATASET) == after
    command(*BUILD)
    assert contents(DATASET) == after
    assert export("next.csv").index[-1] == ids(sheet)[0]


def test_a_spreadsheets_quotes_and_spaces_do_not_reach_the_dataset(sheet):
    french = export("french.csv", "fr")
    item = next(i for i in french.index if "'" in french["translation"][i] and "siu" in i)
    before = rows("fr")[item]
    curled = french["translation"][item].replace("'", "’")
    filled(
        french,
        {
            item: {
                "translation": curled,
                "correction": "C.\xa0Plus\xa0e\u0301tendue",
                "reviewer": "Zoé",
            }
        },
    )
    assert (
        run(
            "medvqa-xl", "review", "import", DATASET, "filled.csv", PYTHONIOENCODING="ascii"
        ).returncode
        == 0
    )
    after = rows("fr")[item]
    assert (after["question"], after["options"][2]) == (before["question"], "Plus étendue")
    assert "nothing changed" in import_("filled.csv")


def test_a_new_translation_ends_an_approval_but_not_a_correction(sheet, monkeypatch):
    approved, _, corrected = ids(sheet)
    import_(filled(sheet, usual_entries(sheet)))
    reviewed, original = rows(), Translations.of

    def reworded(self, item):
        found = original(self, item)
        if self.language.code != "ar":
            return found
        return found._replace(text=found.text._replace(question=NEW_QUESTION))

    monkeypatch.setattr(Translations, "of", reworded)
    command(*BUILD)
    assert rows()[corrected] == reviewed[corrected]
    assert rows()[approved]["translation"] == "model-translated, model-reviewed"
    with pytest.raises(MedVqaError, match=rf"\({approved}\).*older text"):
        import_(filled(sheet, {approved: PASS | {"reviewer": "Three"}}))


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"medical": "maybe"}, "Write pass, fail or discard"),
        ({"medical": "fail"}, "nothing is corrected"),
        ({"reviewer": ""}, "--reviewer"),
        ({"id": "demo_pr-0"}, "no such id"),
        ({"language": "th"}, "older text"),
        ({"translation": NEW_QUESTION}, "older text or was edited"),
        ({"correction": "?? ???? ????"}, "garbled"),
        ({"correction": "ok"}, "Leave it empty"),
        ({"correction": "D. كلا"}, "not one of the 3"),
        ({"correction": "C. كلا\nB. نعم"}, "out of order"),
        ({"correction": NEW_OPTION}, "too short to be the whole question"),
        ({"correction": "ماذا؟ A. نعم B. كلا C. ربما"}, "each on one line"),
        ({"correction": "ماذا؟\nأ. نعم\nب. كلا\nج. ربما"}, "Latin letters"),
        ({"correction": f"A. {NEW_OPTION}", "medical": "discard"}, "Choose one"),
    ],
)
def test_one_faulty_row_is_named_and_nothing_is_applied(sheet, cells, cause):
    before = contents(DATASET)
    entries = usual_entries(sheet) | {ids(sheet)[2]: PASS | cells}
    with pytest.raises(MedVqaError, match=rf"filled.csv, line \d+ .*{cause}"):
        import_(filled(sheet, entries))
    assert contents(DATASET) == before


def test_reviewers_who_conflict_are_named_and_those_who_judge_different_things_are_not(sheet):
    item, other, _ = ids(sheet)
    fails = {"medical": "fail", "correction": NEW_QUESTION, "reviewer": "Two"}
    one, two = filled(sheet, {item: PASS}, "1.csv"), filled(sheet, {item: fails}, "2.csv")
    with pytest.raises(MedVqaError, match="Two .* conflicts with One"):
        import_(one, two)
    assert read_reviews(DATASET) == []
    import_(one)
    with pytest.raises(MedVqaError, match="conflicts with One.*--overrule"):
        import_(two)
    import_(two, "--overrule")
    assert [review.replaced for review in read_reviews(DATASET)] == [True, False]
    import_(one, two)
    assert rows()[item]["question"] == NEW_QUESTION
    rival = fails | {"correction": "هل من عقدة؟", "reviewer": "Three"}
    with pytest.raises(MedVqaError, match="Three .* conflicts with Two"):
        import_(filled(sheet, {item: rival}), "--overrule")

    import_(
        filled(sheet, {other: {"linguistic": "pass"}}, "1.csv"),
        filled(sheet, {other: fails}, "2.csv"),
        *("--reviewer", "One"),
    )
    assert rows()[other]["translation"].endswith("by people: medical review, corrected")


def test_an_import_that_is_cut_short_is_finished_by_the_next(sheet, monkeypatch):
    before = rows()
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("hub_card.writing.render_card", lambda *_: 1 / 0)
        import_(filled(sheet, usual_entries(sheet)))
    assert rows() == before
    import_("filled.csv")
    assert_usual_result(sheet, before)


def test_a_dataset_of_the_first_release_can_be_reviewed(sheet):
    before = rows()
    (DATASET / "build.json").unlink()
    import_(filled(sheet, usual_entries(sheet)))
    assert_usual_result(sheet, before)


def test_doubtful_items_come_first_and_no_cell_is_a_formula(sheet):
    item = sheet.index[-1]
    formula = '=HYPERLINK("x") 77 ' + sheet["translation"][item].splitlines()[0]
    assert "number" in import_(filled(sheet, {item: {"correction": formula, "reviewer": "One"}}))
    second = export("second.csv")
    assert second.index[0] == item
    assert second["translation"][item].startswith(f"'{formula}")
    assert "1 approvals" in import_(filled(second, {item: PASS}))

    command("review", "export", DATASET, "--language", "ar", "--out", "sheet.xlsx")
    page = openpyxl.load_workbook("sheet.xlsx").active
    cells = [cell for line in page.iter_rows() for cell in line if cell.value]
    assert {cell.data_type for cell in cells} == {"s"}
    assert any(cell.value.startswith(formula) for cell in cells)
    assert (page.sheet_view.rightToLeft, len(page._images)) == (True, len(sheet))
    with pytest.raises(MedVqaError, match="may hold a review"):
        export("second.csv")


@pytest.mark.parametrize("form", ["xlsx", "csv:Text - txt - csv (StarCalc):59,34,76"])
def test_a_sheet_saved_again_by_libreoffice_imports_correctly(sheet, form, tmp_path):
    if not (office := shutil.which("soffice")):
        pytest.skip("needs LibreOffice")
    before, entries = rows(), usual_entries(sheet)
    command("review", "export", DATASET, "--language", "ar", "--out", "sheet.xlsx")
    book = openpyxl.load_workbook("sheet.xlsx")
    header, *lines = book.active.iter_rows()
    for line in lines:
        for heading, cell in zip(header, line, strict=True):
            cell.value = entries.get(line[0].value, {}).get(heading.value, cell.value)
    book.save("sheet.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    convert = ["--headless", "--convert-to", form, "--outdir", "saved", "sheet.xlsx"]
    subprocess.run([office, profile, *convert], check=True, capture_output=True)
    import_(*Path("saved").iterdir())
    assert_usual_result(sheet, before)


WORDS = st.text("abcกข字 ?,", min_size=2).map(lambda text: "w" + " ".join(text.split()) + "w")


@given(st.lists(st.tuples(WORDS, WORDS, st.booleans()), min_size=1, max_size=5))
def test_a_correction_replaces_just_the_parts_that_it_writes(parts):
    parts[0] = ("Old?", f"New {parts[0][1]}", parts[0][2])
    old, new = (Text(parts[0][n], tuple(part[n] for part in parts[1:])) for n in (0, 1))
    lines = [
        line for line, (*_, wrote) in zip(lettered(new).split("\n"), parts, strict=True) if wrote
    ]
    question, options = rewritten(old, "\r\n".join(lines))
    assert [question, *options] == [part[part[2]] for part in parts]
