"""The harness tasks."""

from pathlib import Path

import pytest
from lm_eval.api.model import LM
from support import LM_EVAL, evaluate, replies, run, saved_results

from dataset_builder.items import SPLITS
from dataset_builder.languages import LANGUAGES
from lmeval_tasks.dataset import open_scenario
from lmeval_tasks.generate_yaml import expected_files
from lmeval_tasks.prompts import prompt_for
from lmeval_tasks.registration import TASK_FOLDER
from lmeval_tasks.scoring import MAX_GEN_TOKS

YES_NO = {
    "en": ("Yes.", "No."),
    "zh": ("是", "否。"),
    "es": ("Sí.", "No."),
    "fr": ("Oui", "Non"),
    "ja": ("はい", "いいえ。"),
    "th": ("ใช่", "ไม่ใช่"),
    "ar": ("نعم", "لا."),
    "bg": ("Да", "Не."),
}


class Scripted(LM):
    MULTIMODAL = True
    loglikelihood = loglikelihood_rolling = None

    def __init__(self, reply):
        super().__init__()
        self.reply = reply

    def generate_until(self, requests):
        for request in requests:
            prompt, _, extras = request.args
            assert prompt.count("<image>") == len(extras["visual"]) > 0
            assert all(image._im is None for image in extras["visual"]), "decoded up front"
        return [self.reply(request.doc) for request in requests]


def oracle(row):
    if row["options"]:
        return f"{row['answer']}. {row['options']['ABCD'.index(row['answer'])]}"
    return YES_NO[row["language"]][row["answer"] == "no"]


def scores(reply, group):
    return evaluate(None, [group], model=Scripted(reply), log_samples=False)["results"]


def test_task_files_are_current():
    on_disk = {path.name: path.read_text() for path in Path(TASK_FOLDER).glob("medvqa_xl*.yaml")}
    assert on_disk == expected_files(), "run `make tasks`"


@pytest.mark.parametrize("group", ["medvqa_xl", "medvqa_xl_demo"])
def test_an_oracle_scores_everything_in_every_task(group, request, monkeypatch):
    if group == "medvqa_xl":
        monkeypatch.setenv("MEDVQA_XL_DATASET", str(request.getfixturevalue("whole")))
    results = scores(oracle, group)
    assert len(results) == 32 + 4 + 1
    assert {(each["acc,none"], each["unreadable,none"]) for each in results.values()} == {(1, 0)}


def test_a_constant_answer_scores_its_share_and_an_unreadable_one_nothing(built, monkeypatch):
    monkeypatch.setenv("MEDVQA_XL_DATASET", str(built))
    results = scores(lambda row: "?" if row["language"] == "th" else "No", "medvqa_xl_pr")
    share = [row["answer"] for row in open_scenario("pr").rows("test", "en")].count("no") / 366
    assert results["medvqa_xl_pr_zh"]["acc,none"] == pytest.approx(share)
    assert results["medvqa_xl_pr_th"]["acc,none"] == 0
    assert results["medvqa_xl_pr"]["acc,none"] == pytest.approx(share * 7 / 8)
    assert results["medvqa_xl_pr"]["unreadable,none"] == pytest.approx(1 / 8)


def test_the_tasks_and_studies_share_one_token_limit():
    assert f"max_gen_toks: {MAX_GEN_TOKS}\n" in Path(TASK_FOLDER, "_base.yaml").read_text()


@pytest.mark.parametrize("scenario", ["siu", "vti"])
def test_the_look_of_an_option_does_not_give_the_key_away(whole, monkeypatch, scenario):
    monkeypatch.setenv("MEDVQA_XL_DATASET", str(whole))
    looks = [len, lambda text: -len(text), lambda text: text[-1].isalnum(), lambda _: 0]
    for language in LANGUAGES:
        rows = [row for split in SPLITS for row in open_scenario(scenario).rows(split, language)]
        assert all(option == option.strip() for row in rows for option in row["options"])
        for look in looks:
            picks = [r["options"].index(max(r["options"], key=look)) for r in rows]
            right = sum("ABCD"[pick] == r["answer"] for pick, r in zip(picks, rows, strict=True))
            assert right / len(rows) < 1 / len(rows[0]["options"]) + 0.1


def test_a_prompt_is_laid_out_in_its_rows_language():
    assert prompt_for(open_scenario("demo_siu").rows("test", "en")[0]) == (
        "<image><image>The first image is the prior radiograph and the second is the current one.\n"
        "How has the size of the nodule changed since the prior image?\n"
        "A. Decreased\nB. Unchanged\nC. Increased\n"
        "Reply with only the letter of the correct option."
    )
    for scenario in ("demo_pr", "demo_siu"):
        rows = [open_scenario(scenario).rows("test", code)[0] for code in LANGUAGES]
        lines = [line for row in rows for line in prompt_for(row).splitlines()]
        assert len(set(lines)) == len(lines)


def test_hf_multimodal_runs_the_tasks_with_the_same_replies(tiny, tmp_path):
    model = tiny("idefics3", like_smolvlm=True)
    tasks = ["medvqa_xl_demo_pr_ar", "medvqa_xl_demo_siu_ja"]
    result = run(
        *(*LM_EVAL, "--model", "hf-multimodal", "--model_args", f"pretrained={model}"),
        *("--tasks", ",".join(tasks), "--apply_chat_template", "--device", "cpu"),
        *("--gen_kwargs", "max_gen_toks=6", "--log_samples", "--output_path", tmp_path),
    )
    assert result.returncode == 0, result.stderr
    ours = evaluate(f"pretrained={model},method=none", tasks)
    assert replies(saved_results(tmp_path)) == replies(ours)


def test_all_32_tasks_run_steered(tiny, whole, monkeypatch):
    monkeypatch.setenv("MEDVQA_XL_DATASET", str(whole))
    monkeypatch.setattr(
        "lmeval_tasks.dataset.ScenarioData.rows",
        lambda data, split, code: [r for r in data.halves[split] if r["language"] == code][:3],
    )
    results = evaluate(f"pretrained={tiny()},do_image_splitting=False", ["medvqa_xl"])
    assert len(results["samples"]) == 32
    assert len(results["config"]["steering"]["vectors"]) == 28
