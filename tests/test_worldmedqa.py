"""Matching our VTI items to WorldMedQA-V's files, which may differ from the text that we had."""

import base64
import io
import re
import shutil
from contextlib import contextmanager

import PIL.Image
import pytest
from drawn_sources import read_table
from hypothesis import given
from hypothesis import strategies as st
from support import error_of, run

from dataset_builder import matching
from dataset_builder.sources.worldmedqa import REVISION
from hub_card.folder import read_folder


@pytest.fixture
def edit(all_sources, tmp_path):
    """Edits one country's table in a copy of the source."""
    shutil.copytree(all_sources / "worldmedqa", tmp_path / "sources/worldmedqa")

    @contextmanager
    def editing(country):
        path = tmp_path / f"sources/worldmedqa/{country}_english_processed.tsv"
        table = read_table(path).set_index("index")
        yield table
        table.to_csv(path, sep="\t")

    return editing


def build(*options):
    return run("medvqa-xl", "build", "--scenarios", "vti", *options, MEDVQA_XL_SOURCES="sources")


def vti_rows(folder):
    return {
        (row["id"], row["language"]): row | {"split": split}
        for split, rows in read_folder(folder).items()
        for row in rows
        if row["scenario"] == "vti"
    }


def test_downloads_from_the_hub(all_sources, whole, server, tmp_path):
    served, address = server
    shutil.copytree(
        all_sources / "worldmedqa", served / f"datasets/WorldMedQA/V/resolve/{REVISION}"
    )
    result = run(
        *("medvqa-xl", "build", "--scenarios", "vti"),
        MEDVQA_XL_SOURCES="",
        HF_ENDPOINT=address,
        HF_ASSETS_CACHE=tmp_path / "cache",
    )
    assert result.returncode == 0, result.stderr
    assert vti_rows(tmp_path / "medvqa-xl") == vti_rows(whole)


def test_spacing_punctuation_order_and_endings_may_differ(edit, whole, tmp_path):
    with edit("israel") as table:
        for column in ("question", *"ABCD"):
            table[column] = [re.sub(r", ", " ;  ", text) + " ." for text in table[column]]
        table.iloc[:] = table.iloc[::-1].to_numpy()  # Every row has another number now.
    with edit("japan") as table:
        table.loc["1", "question"] += ", and the Hub's own ending. What comes next?"
    with edit("brazil") as table:
        table.loc["2", "question"] = table.loc["2", "question"][:150]
        table.loc["3", "image"] += "=" * 200_000  # Far over the csv module's field limit.
    assert build().returncode == 0

    before, after = vti_rows(whole), vti_rows(tmp_path / "medvqa-xl")
    assert after.keys() == before.keys()
    assert after.pop(("vti-brazil-2", "en"))["flags"] == ["cut-off"]
    for key, row in after.items():
        assert (row["images"], row["answer"]) == (before[key]["images"], before[key]["answer"])
        assert matching.letters(row["question"]) == matching.letters(before[key]["question"])


def test_items_that_do_not_match_are_named_and_stop_the_build(edit, whole, tmp_path):
    with edit("spain") as table:
        table.loc["2", "correct_option"] = "A"
        table.loc["3", "question"] = table.loc["3", "question"].replace("750", "75")
        table.loc["4", ["A", "B"]] = table.loc["4", ["B", "A"]].to_numpy()
        table.loc["5", "image"] = table.loc["5", "image"][:200]
        table.loc["6"] = ""
    spoiled = [f"vti-spain-{number}" for number in range(2, 7)]
    error = error_of(build())
    assert re.findall(r"vti-\w+-\d+", error) == spoiled and "--skip-unmatched" in error
    assert not (tmp_path / "medvqa-xl").exists()

    result = build("--skip-unmatched")
    assert re.findall(r"vti-\w+-\d+", result.stdout) == spoiled
    assert len(vti_rows(tmp_path / "medvqa-xl")) == (568 - 5) * 8
    assert "`vti-spain-6`" in (tmp_path / "medvqa-xl/README.md").read_text()


def test_a_picture_in_both_halves_drops_the_calibration_item(edit, whole, tmp_path):
    before = vti_rows(whole)
    spain = {row["split"]: name for (name, _), row in before.items() if "spain" in name}
    with edit("spain") as table:
        same_picture = io.BytesIO()
        PIL.Image.open(io.BytesIO(before[spain["test"], "en"]["images"][0]["bytes"])).save(
            same_picture, "BMP"
        )
        table.loc[spain["calibration"].split("-")[2], "image"] = base64.b64encode(
            same_picture.getvalue()
        ).decode()
    assert f"Left out {spain['calibration']}: test item {spain['test']}" in build().stdout
    kept = {key: row for key, row in before.items() if key[0] != spain["calibration"]}
    assert vti_rows(tmp_path / "medvqa-xl") == kept


def test_a_file_of_another_kind_is_named(edit, tmp_path):
    (tmp_path / "sources/worldmedqa/japan_english_processed.tsv").write_text(
        "<html>Log in</html>\nx"
    )
    assert "japan_english_processed.tsv" in error_of(build())


@given(st.text(min_size=1), st.text(" .,;-\n"), st.text(), st.data())
def test_a_text_is_known_through_any_punctuation_and_ending(text, noise, ending, data):
    text = "Case" + text
    plain = matching.letters(text)
    at = data.draw(st.integers(0, len(text)))
    changed = text[:at] + noise + text[at:] + " " + ending
    assert matching.agrees(changed, matching.blocks(plain), len(plain))
    assert matching.letters(matching.cut_after(changed, len(plain))[0]) == plain
    assert not matching.agrees("X" + changed, matching.blocks(plain), len(plain))
