"""A report on a study, against arithmetic done here from the scripted answers."""

import math
from collections import Counter
from statistics import fmean

import PIL.Image
import pytest
from report_support import (
    CODES,
    MOVED,
    RUNS,
    WORDS,
    made_up_items,
    meant,
    noted,
    report,
    row_of,
    saved_parts,
    write_study,
)
from scipy import stats
from support import run

from medvqa_xl.study.files import RunSetting

ITEMS = made_up_items()
ENGLISH = {item["id"]: item for item in ITEMS if item["language"] == "en"}
OTHERS = [item for item in ITEMS if item["language"] != "en"]
MORE_RUNS = {name: RunSetting(name, 3, 0.5) for name in ("language", "random", "no-image")}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = write_study(tmp_path_factory.mktemp("study"), states=True, runs=RUNS | MORE_RUNS)
    result = run("medvqa-xl", "report", folder, "--out", folder)
    assert (result.returncode, result.stderr) == (0, "")
    assert "Does steering help? Yes" in result.stdout
    return folder


@pytest.fixture(scope="module")
def part(folder):
    return saved_parts(folder)[0]


def score(run, item):
    return 100 * (meant(run, item) == item["answer"])


def assert_is_clustered_mean(row, name, values, items):
    """Liang and Zeger's sandwich for a mean, with the factor G / (G - 1)."""
    mean, residuals = fmean(values), Counter()
    for value, item in zip(values, items, strict=True):
        residuals[item["group"]] += value - mean
    count = len(residuals)
    error = math.sqrt(count / (count - 1) * sum(r**2 for r in residuals.values())) / len(values)
    t = stats.t(count - 1)
    half = t.ppf(0.975) * error
    expected = [mean, mean - half, mean + half, 2 * t.sf(abs(mean) / error)]
    assert [row[name + end] for end in ("", "_low", "_high", "_p")] == pytest.approx(expected)


def test_a_gap_pairs_each_item_with_its_english(part):
    chinese = [item for item in ITEMS if item["language"] == "zh"]
    gaps = [score("baseline", item) - score("baseline", ENGLISH[item["id"]]) for item in chinese]
    row = row_of(part, "gaps-by-language", language="zh")
    assert_is_clustered_mean(row, "change", gaps, chinese)
    assert (row["fixed"], row["broken"]) == (gaps.count(100), gaps.count(-100))


@pytest.mark.parametrize("name", ["fixed", "tuned", "random"])
def test_a_gain_is_split_into_readability_and_changed_answers(part, name):
    gains = [score(name, item) - score("baseline", item) for item in OTHERS]
    readable = [None not in (meant(name, item), meant("baseline", item)) for item in OTHERS]
    changed = [gain * both for gain, both in zip(gains, readable, strict=True)]
    row = row_of(part, "gains", run=name)
    assert_is_clustered_mean(row, "change", gains, OTHERS)
    assert_is_clustered_mean(row, "by_answers", changed, OTHERS)
    assert row["by_readability"] == pytest.approx(fmean(gains) - fmean(changed))
    assert (row["fixed"], row["broken"]) == (gains.count(100), gains.count(-100))


def test_agreement_needs_a_readable_answer_equal_to_the_english_one(part):
    def agrees(run, item):
        return 100 * (meant(run, item) == (meant("baseline", ENGLISH[item["id"]]) or "neither"))

    changes = [agrees("tuned", item) - agrees("baseline", item) for item in OTHERS]
    assert_is_clustered_mean(row_of(part, "agreement", run="tuned"), "agreement", changes, OTHERS)


def test_controls_and_image_checks_are_paired_too(part):
    leads = [score("tuned", item) - score("random", item) for item in OTHERS]
    row = row_of(part, "head-to-head", run="tuned", against="random")
    assert_is_clustered_mean(row, "change", leads, OTHERS)
    falls = [score("no-image", item) - score("baseline", item) for item in ENGLISH.values()]
    row = row_of(part, "image-checks", languages="English")
    assert_is_clustered_mean(row, "change", falls, ENGLISH.values())


def test_p_values_are_holm_corrected_within_a_table(part):
    rows = sorted(part["tables"]["gains-by-language"]["rows"], key=lambda row: row["change_p"])
    highest = 0
    for rank, row in enumerate(rows):
        highest = max(highest, min(1, (len(rows) - rank) * row["change_p"]))
        assert row["change_p_holm"] == pytest.approx(highest)
    assert len(rows) == 8


def test_bias_majority_and_unflagged_scores(part):
    arabic = [item for item in ITEMS if item["language"] == "ar"]
    said = Counter(meant("baseline", item) for item in arabic)
    row = row_of(part, "bias", language="ar")
    assert row["said_yes"] == pytest.approx(100 * said["yes"] / (said["yes"] + said["no"]))
    assert row["unreadable"] == pytest.approx(100 * said[None] / 72)
    assert (row["majority_answer"], row["majority"]) == ("no", pytest.approx(200 / 3))
    unflagged = [score("baseline", item) for item in arabic if not item["flags"]]
    assert (row["unflagged_items"], row["unflagged"]) == (60, pytest.approx(fmean(unflagged)))


def test_centroids_move_as_far_as_the_states_were_moved(part):
    for name, moved in MOVED.items():
        row = row_of(part, "centroids", run=name, language="all")
        changes = [row["distance_change"], row["full_change"]]
        assert changes == pytest.approx([-100 * moved] * 2, abs=1e-3)


def test_the_chosen_setting_comes_from_the_calibration_half(part):
    row = row_of(part, "settings")
    assert (row["setting"], row["settings_tried"]) == ("layer 3, strength 0.5", 4)
    assert [row["cv_unsteered"], row["cv_chosen"]] == pytest.approx([30, 60])
    assert part["tables"]["settings"]["split"] == "calibration"


def test_every_table_and_figure_is_a_file_that_says_what_it_rests_on(folder, part):
    assert {f"table{number}" for number in (1, 2, 5, 6, 7, 8, 9)} <= part["tables"].keys()
    for name, table in part["tables"].items():
        assert table["dataset"] == "PR d1" and "items a cell" in table["n"]
        for suffix in ("csv", "tex"):
            text = (folder / f"tables/{name}.{suffix}").read_text(encoding="utf-8")
            assert all(table[key] in text for key in ("n", "split", "dataset", "averaging"))
    assert {"gap-heat-map", "figure4-pr-fixed", "figure5-pr-tuned"} <= part["figures"].keys()
    assert {PIL.Image.open(folder / path).format for path in part["figures"].values()} == {"PNG"}


def test_examples_disagree_and_say_why_they_have_no_image(part):
    assert noted(part, "examples have no images") and part["examples"]
    for example in part["examples"]:
        read = [example["languages"][code]["replies"]["baseline"]["read"] for code in CODES]
        assert read[0] == example["answer"] and len(set(read)) > 1


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        (None, "right", "Yes, but mostly by making replies readable."),
        ("wrong", "right", "Yes."),
        ("right", "wrong", "No, it hurts."),
        ("right", "right", "Not detectably."),
    ],
)
def test_the_verdict_follows_the_replies(tmp_path, before, after, verdict):
    def reply(run, item):
        kind = after if run != "baseline" and int(item["id"][5:]) % 5 else before
        answer = {"right": item["answer"], "wrong": {"yes": "no", "no": "yes"}[item["answer"]]}
        return WORDS["en"].get(answer.get(kind), "…")

    (part,) = report(write_study(tmp_path / "study", ITEMS[:144], reply))
    assert part["summary"][1]["answer"] == verdict


def test_a_study_that_kept_the_unsteered_model_says_so(tmp_path):
    runs = RUNS | {"tuned": RunSetting("none")}
    (part,) = report(write_study(tmp_path, made_up_items(1), states=True, runs=runs))
    assert [each["answer"] for each in part["summary"][1:]] == ["Not in tuning.", "Unsteered."]
    assert "change_low" not in row_of(part, "gains", run="fixed")
    assert noted(part, "intervals are rough: pr has 1")
    assert noted(part, 'answers "yes" to 100% of pr')
