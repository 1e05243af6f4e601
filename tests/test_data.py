"""What the real rows must be true of, worked out again from the upstream files."""

import csv
import json
import re
from collections import Counter, defaultdict
from datetime import datetime, timedelta

import pytest

from dataset_builder.languages import LANGUAGES
from hub_card.folder import read_folder

SIZES = {"pr": (365, 366), "aar": (118, 118), "siu": (268, 268), "vti": (284, 284)}


@pytest.fixture(scope="module")
def halves(whole):
    return read_folder(whole)


def english(halves, scenario, splits=("calibration", "test")):
    return [
        row
        for split in splits
        for row in halves[split]
        if (row["scenario"], row["language"]) == (scenario, "en")
    ]


def test_the_whole_benchmark_has_the_papers_rows(halves):
    assert sum(map(len, halves.values())) == 16_568


@pytest.mark.parametrize("scenario", SIZES)
def test_halves_have_the_stated_sizes_and_the_same_make_up(halves, scenario):
    calibration, test = (english(halves, scenario, [split]) for split in halves)
    assert (len(calibration), len(test)) == SIZES[scenario]
    for column in ("anatomy", "factor", "answer"):
        ours, theirs = (Counter(row[column] for row in rows) for rows in (calibration, test))
        assert ours.keys() == theirs.keys()
        assert min(ours.values()) >= 5
        assert max(abs(ours[value] - theirs[value]) for value in ours) <= 3


def test_languages_list_the_same_rows_with_groups_together(halves):
    for rows in halves.values():
        orders = {tuple(r["id"] for r in rows if r["language"] == code) for code in LANGUAGES}
        assert len(orders) == 1
        groups = [row["group"] for row in rows]
        assert sum(a != b for a, b in zip(groups, groups[1:], strict=False)) + 1 == len(set(groups))


def test_every_translation_says_how_it_was_made(halves):
    made = {
        row["translation"] for rows in halves.values() for row in rows if row["language"] != "en"
    }
    assert made == {"model-translated, model-reviewed"}


def test_pr_and_aar_are_vqa_rads_own_questions_keys_and_bytes(halves, sources):
    records = json.loads((sources / "vqa-rad/VQA_RAD Dataset Public.json").read_bytes())
    by_number = {int(record["qid"]): record for record in records}
    half_of = defaultdict(set)
    for split in halves:
        for row in english(halves, "pr", [split]) + english(halves, "aar", [split]):
            record = by_number[int(row["id"].split("-")[1])]
            assert row["question"].split() == record["question"].split()
            assert row["answer"] == record["answer"].lower()
            image = sources / "vqa-rad/VQA_RAD Image Folder" / record["image_name"]
            assert row["images"][0]["bytes"] == image.read_bytes()
            for link in ("image_name", "image_case_url", "qid_linked_id"):
                half_of[record[link]].add(split)
    assert {len(splits) for splits in half_of.values()} == {1}
    assert half_of["synpic39086.jpg"] == half_of["synpic39088.jpg"]  # Slices of one scan.


def test_labels_record_how_they_were_made(whole, halves):
    with (whole / "labels.csv").open() as file:
        labels = {entry["id"]: entry for entry in csv.DictReader(file)}
    assert len(labels) == 2071
    by_question = {row["question"]: labels[row["id"]] for row in english(halves, "pr")}
    for question, expected in {
        "Is the liver normal?": ("any abnormality", "metadata"),
        "Is a pneuomothorax present?": ("pneumothorax", "rule"),
        "Is the mass calcified?": ("calcification or stone", "model"),
    }.items():
        assert (by_question[question]["factor"], by_question[question]["factor_by"]) == expected


@pytest.fixture(scope="module")
def siu(halves, sources):
    """Each SIU row, with its two films' lines of the score sheet and the scores asked about."""
    with (sources / "ralo/ralo-dataset-metadata.csv").open(newline="") as file:
        sheet = list(csv.reader(file))[2:]
    found = []
    for row in english(halves, "siu"):
        films = [sheet[int(image["path"].removesuffix(".jpg"))] for image in row["images"]]
        column = 2 + 2 * ("left lung" in row["question"]) + ("density" in row["question"])
        found.append((row, films, [(int(f[column]), int(f[column + 7])) for f in films]))
    return found


def keyed(row):
    return row["options"]["ABC".index(row["answer"])]


def test_both_readers_support_every_siu_key(siu):
    for row, (prior, current), (before, after) in siu:
        taken = [datetime.strptime(film[1][:15], "%Y%m%d_%H%M%S") for film in (prior, current)]
        assert prior[0] == current[0] and taken[1] - taken[0] >= timedelta(hours=12)
        moves = after[0] - before[0], after[1] - before[1]
        assert {
            "Unchanged": moves == (0, 0),
            "Increased": min(moves) > 0 and sum(moves) >= 3,
            "Decreased": max(moves) < 0 and sum(moves) <= -3,
        }[keyed(row)]
        notes = " ".join(film[i] for film in (prior, current) for i in (8, 15)).lower()
        assert not re.search("obscure|boscured|limit|abdomen|nondiagnostic|included", notes)
        assert row["anatomy"] in row["question"] and row["factor"].split()[1] in row["question"]


def test_siu_is_balanced_and_needs_both_films(siu, whole):
    rows = [row for row, *_ in siu]
    for value in (keyed, *(lambda row, c=c: row[c] for c in ("answer", "anatomy", "factor"))):
        counts = Counter(map(value, rows)).values()
        assert max(counts) - min(counts) <= 4
    assert max(Counter(films[0][0] for _, films, _ in siu).values()) <= 4
    assert len({re.sub("left|right|extent|density", "", row["question"]) for row in rows}) >= 8

    def best_guess(clues):
        seen = defaultdict(Counter)
        for clue, row in zip(clues, rows, strict=True):
            seen[clue][keyed(row)] += 1
        return sum(max(answers.values()) for answers in seen.values()) / len(rows)

    card = (whole / "README.md").read_text()
    for film, name in enumerate(("prior", "current")):
        accuracy = best_guess((row["factor"], scores[film]) for row, _, scores in siu)
        assert accuracy <= 0.6
        assert f"| the {name} film's scores | {accuracy:.1%} |" in card
    assert best_guess((row["question"], *row["options"]) for row in rows) < 0.34


def test_no_exam_date_is_published(siu, whole):
    published = (whole / "README.md").read_text() + (whole / "labels.csv").read_text()
    for row, *_ in siu:
        published += str(row | {"images": [image["path"] for image in row["images"]]})
    assert not any(film[1][:8] in published for _, films, _ in siu for film in films)


def test_cut_off_exam_questions_are_restored(halves):
    rows = {row["id"]: row for row in english(halves, "vti")}
    restored = {name for name, row in rows.items() if "restored" in row["flags"]}
    known = {f"vti-brazil-{n}" for n in (5, 15, 17, 26, 28, 40, 44, 51, 58, 62, 64, 91)}
    assert restored > known | {"vti-spain-25"}
    assert all(
        "?" in row["question"] for name, row in rows.items() if name in restored and "japan" in name
    )
    assert "presence of vasculitis" in rows["vti-brazil-5"]["question"]
    assert rows["vti-japan-21"]["options"][0] == "Atrial fibrillation"
    assert "duplicate-options" in rows["vti-brazil-54"]["flags"]
