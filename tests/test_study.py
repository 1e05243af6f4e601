"""`medvqa-xl study`."""

import json
import shlex
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from support import contents, error_of, evaluate, lm_eval, replies, run
from typer.testing import CliRunner

from dataset_builder.errors import MedVqaError
from lmeval_tasks import read_answer
from lmeval_tasks.dataset import open_scenario
from lmeval_tasks.scoring import ReplyText
from medvqa_xl.cli.app import app
from medvqa_xl.study.files import read_scenario
from medvqa_xl.study.plan import EXTRAS
from steering.calibration import CalibrationHalf
from steering.engine import Engine
from steering.engine.batches import Batcher
from steering.engine.jobs import NO_STATES, Outcome
from steering.model import VisionModel
from steering.sweep import Score, Setting, best, folds_of, grid, sample_of, sweep
from steering.vector_files import Cell

SMALL = ("--scenarios", "demo_pr", "--languages", "zh,bg", "--max-gen-toks", "3")
GRID = ("--layers", "0,3", "--strengths", "0.5,9")


def study(model, *options, out="out"):
    arguments = ["study", "--model", model, "--out", out, *SMALL, *GRID, *options]
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def replies_of(found, name):
    return {(each.id, each.language): each.reply for each in found.replies if each.run == name}


@pytest.fixture
def readable(monkeypatch):
    """Random models say nothing readable, so their tokens are spelled as answers."""

    def spell(tokens):
        return ("yes", "no", "no idea")[sum(tokens) % 3]

    monkeypatch.setattr(VisionModel, "text_of", lambda _, tokens: ReplyText(spell(tokens)))
    return spell


def test_the_command_ends_with_a_report_and_a_command(tiny, tmp_path):
    result = run(
        *("medvqa-xl", "study", "--model", tiny("qwen3_5"), "--out", tmp_path / "my study"),
        *("--scenarios", "demo_pr,demo_siu", "--languages", "zh", "--max-gen-toks", 2),
        *("--limit", 4),
    )
    assert result.returncode == 0, result.stderr
    assert "demo_siu, 2 of 3: trying 20 settings: 100%" in result.stderr
    assert [line.split()[0] for line in result.stdout.splitlines()[-2:]] == ["lm_eval"] * 2
    assert "ynthetic" in (tmp_path / "my study" / "report.html").read_text()
    assert not list(tmp_path.rglob("unfinished*"))


def test_every_run_equals_its_own_harness_run(tiny, readable):
    printed = study(tiny(), "--model_args", "do_image_splitting=False,strength=4", out="a b")
    found = read_scenario(Path("a b/demo_pr"))
    runs = found.record.runs
    assert list(runs) == ["baseline", "fixed", "tuned", "tuned-by-agreement", *EXTRAS]
    assert (runs["fixed"].layer, runs["fixed"].strength) == (2, 4)
    tasks = [f"medvqa_xl_demo_pr_{code}" for code in ("en", "zh", "bg")]
    for name, setting in runs.items():
        arguments = f"pretrained={tiny()},do_image_splitting=False,method={setting.method}"
        if setting.layer is not None:
            arguments += f",layer={setting.layer},strength={setting.strength}"
        alone = evaluate(arguments, tasks, gen_kwargs={"max_gen_toks": 3})
        assert replies_of(found, name) == replies(alone), name

    assert runs["tuned"].method == "xlrepe"
    again = lm_eval(*shlex.split(printed.splitlines()[-1])[3:])
    assert replies(again) == replies_of(found, "tuned") != replies_of(found, "baseline")


def test_the_printed_command_holds_with_a_limit_and_a_real_dataset(
    tiny, built, readable, monkeypatch
):
    monkeypatch.setenv("MEDVQA_XL_DATASET", str(built))
    printed = study(tiny(), "--scenarios", "aar", "--limit", 9, "--methods", "none")
    variable, *command = shlex.split(printed.splitlines()[-1])
    assert variable == f"MEDVQA_XL_DATASET={built}"
    found = read_scenario(Path("out/aar"))
    assert found.record.runs["tuned"].method == "xlrepe"
    assert replies(lm_eval(*command[3:])) == replies_of(found, "tuned")


@pytest.mark.parametrize(("calibrated", "items"), [(1000, 1000), (1000, 7), (8, 7)])
def test_the_curve_and_states_equal_cross_validation_in_numpy(tiny, readable, calibrated, items):
    options = "--methods", "none", "--layers", 2, "--strengths", 9, "--languages", "zh"
    study(tiny(), *options, "--calibration-items", calibrated, "--tuning-items", items)
    found, data = read_scenario(Path("out/demo_pr")), open_scenario("demo_pr")
    english, chinese = (data.rows("calibration", code)[:calibrated] for code in ("en", "zh"))
    page = Path("out/report.html").read_text()
    assert (f"only the first {calibrated} calibration items" in page) == (calibrated == 8)
    plain = reference.PlainModel(tiny(), 2)
    plain.processor.decode = lambda tokens, **_: readable(tokens.tolist())

    def answer(row, steering=None):
        return read_answer(plain.reply(row, 3, steering), [], row["language"])

    tried = [(english[item], chinese[item]) for item in sample_of(english, items)]
    steered = []
    for _, row in tried:  # With five images or fewer, a fold leaves out one image.
        others = [[e for e in rows if e["group"] != row["group"]] for rows in (english, chinese)]
        steered.append(answer(row, plain.steering(*others, strength=9)))
    (point,) = [each for each in found.record.tuning.curve if each.strength == 9]
    assert point.items == min(items, len(english))
    assert point.accuracy == np.mean(
        [a == r["answer"] for a, (_, r) in zip(steered, tried, strict=True)]
    )
    assert point.agreement == np.mean(
        [a is not None and a == answer(r) for a, (r, _) in zip(steered, tried, strict=True)]
    )
    assert point.unreadable == steered.count(None) / len(steered)

    before = [plain.state(row) for row in data.rows("test", "zh")]
    after = list(map(plain.steering(english, chinese, 0.1), before))
    np.testing.assert_allclose(found.states["fixed/before/zh"], before, atol=1e-3)
    np.testing.assert_allclose(found.states["fixed/after/zh"], after, atol=1e-3)


def test_no_test_prompt_runs_before_the_setting_is_chosen(tiny, monkeypatch):
    test_images = {row["images"][0]["bytes"] for row in open_scenario("demo_pr").rows("test", "en")}
    sees_test, original = [], Engine.run

    def watching(self, jobs, *rest):
        sees_test.append(any(job.prompt.images[0] in test_images for job in jobs))
        return original(self, jobs, *rest)

    monkeypatch.setattr(Engine, "run", watching)
    study(tiny(), "--methods", "none")
    assert sees_test == [False, False, True]


def test_the_unsteered_model_is_kept_where_nothing_beats_it(tiny):
    printed = study(tiny(), "--methods", "random")  # Every reply is unreadable.
    runs = read_scenario(Path("out/demo_pr")).record.runs
    assert runs["tuned"].method == "none"
    assert runs["random"].layer == runs["fixed"].layer
    assert "method=none" in printed.splitlines()[-1]


def test_an_interrupted_study_resumes_and_a_finished_one_is_kept(tiny, readable, monkeypatch):
    batches, answer, stop_at = [], Batcher._answer, None

    def counting(self, batch):
        if len(batches) == stop_at:
            raise RuntimeError("interrupted")
        batches.append(1)
        return answer(self, batch)

    monkeypatch.setattr(Batcher, "_answer", counting)
    options = tiny(), "--model_args", "batch_tokens=900", "--methods", "self-translate"
    study(*options)
    whole, needed = contents(Path("out/demo_pr")), len(batches)
    shutil.rmtree("out")
    batches.clear()
    for stop_at in (2, needed // 2, needed - 1):  # noqa: B007
        with pytest.raises(RuntimeError, match="interrupted"):
            study(*options)
    stop_at = None
    study(*options)
    study(*options)
    assert len(batches) == needed
    assert contents(Path("out/demo_pr")) == whole

    for change, named in [
        (("--model", tiny(seed=1)), "model"),
        (("--languages", "zh"), "languages"),
        (("--methods", "none"), "--methods"),
        (("--criterion", "agreement"), "--criterion"),
        (("--layers", 1), "grid"),
        (("--limit", 6), "--limit"),
        (("--calibration-items", 6), "--calibration-items"),
        (("--tuning-items", 6), "--tuning-items"),
        (("--max-gen-toks", 4), "--max-gen-toks"),
        (("--model_args", "strength=0.5"), "--model_args"),
    ]:
        with pytest.raises(MedVqaError, match=f"finished study with another .*{named}"):
            study(*options, *change)
    assert contents(Path("out/demo_pr")) == whole


def test_a_study_that_does_not_name_its_calibration_items_used_them_all(tiny):
    printed, path = study(tiny(), "--methods", "none"), Path("out/demo_pr/study.json")
    record = json.loads(path.read_text())
    del record["tuning"]["calibration_items"]
    path.write_text(json.dumps(record))
    assert study(tiny(), "--methods", "none", "--calibration-items", 1000) == printed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--methods", "rigde"), "Unknown method: rigde"),
        (("--languages", "en"), "other than English"),
        (("--languages", "de"), "Unknown language"),
        (("--layers", "4"), "from 0 to 3"),
        (("--layers", "1-3"), "takes numbers"),
        (("--strengths", "nan"), "above 0"),
        (("--limit", 1), "two images or more"),
        (("--calibration-items", 1), "Raise --limit or --calibration-items"),
        (("--model_args", "method=ridge"), "its own method="),
        (("--out", "a,b"), "comma"),
        (("--out", "/dev/null/study"), "Cannot write"),
    ],
)
def test_bad_options_are_named(tiny, options, message):
    with pytest.raises(MedVqaError, match=message):
        study(tiny(), *options)


def test_a_bad_option_gets_one_message_before_any_model_loads():
    command = "medvqa-xl", "study", "--model", "none", "--out", "out", *SMALL
    assert "Unknown method" in error_of(run(*command, "--methods", "x"))


@given(depth=st.integers(2, 90))
def test_the_grid_spans_the_depth_and_holds_the_papers(depth):
    settings = grid(depth, Setting(depth // 2, 0.1))
    assert {Setting(0, 1), Setting(depth - 1, 1)} <= set(settings)
    assert {Setting(depth // 2, each) for each in (0.06, 0.08, 0.1, 0.12, 0.14)} <= set(settings)
    assert {Setting(each, 0.1) for each in range(12, min(depth, 23), 2)} <= set(settings)
    assert max(settings).layer < depth and len(settings) <= 60


@given(groups=st.lists(st.sampled_from("abcdefgh"), max_size=30).filter(lambda g: len(set(g)) > 1))
def test_folds_hold_out_each_item_once_and_never_split_a_group(groups):
    folds = folds_of(groups)
    assert sorted(item for _, held_out in folds for item in held_out) == list(range(len(groups)))
    for fitted, held_out in folds:
        assert not {groups[i] for i in fitted} & {groups[i] for i in held_out}


@given(groups=st.lists(st.sampled_from("abcdefgh"), max_size=30), count=st.integers(1, 40))
def test_a_tuning_sample_splits_one_group_at_most_and_ignores_the_order(groups, count):
    def sampled(names):
        return Counter(names[i] for i in sample_of([{"group": name} for name in names], count))

    chosen = sampled(groups)
    assert chosen.total() == min(count, len(groups))
    assert sum(times < groups.count(name) for name, times in chosen.items()) <= 1
    assert chosen == sampled(sorted(groups))


def test_the_best_setting_follows_the_criterion_and_ties_go_to_the_gentler():
    shares = {None: (0.5, 0.5), Setting(1, 1): (0.6, 0.7), Setting(2, 0.1): (0.6, 0.4)}
    scores = {setting: {"zh": Score(*pair, 0)} for setting, pair in shares.items()}
    assert best(scores, "accuracy") == Setting(2, 0.1)
    assert best(scores, "agreement") == Setting(1, 1)


@pytest.mark.parametrize(("words", "expected"), [(1, 32), (10, 80), (60, 200)])
def test_tuning_gives_replies_four_times_the_room_of_the_english(
    tiny, monkeypatch, words, expected
):
    limits = []

    def say(engine, jobs, wanted, *_):
        limits.append(wanted.max_tokens)
        return [Outcome([ReplyText("a " * words)] * len(job.edits), NO_STATES) for job in jobs]

    engine, cells = Engine(VisionModel(tiny())), [Cell("demo_pr", "zh")]
    half = CalibrationHalf(engine, cells, (1,))
    monkeypatch.setattr(Engine, "run", say)
    sweep(engine, half, cells, [Setting(1, 0.1)], 200)
    assert limits == [200, expected]


def test_the_demo_is_a_small_study_marked_synthetic(tiny):
    result = run("medvqa-xl", "demo", "--model_args", f"pretrained={tiny()}")
    assert result.returncode == 0, result.stderr
    assert "SYNTHETIC" in result.stdout
    assert json.loads(Path("demo-report/report.json").read_bytes())["parts"][0]["tables"]
