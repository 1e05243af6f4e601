"""Resuming, `--use_cache` and several processes."""

import json
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from support import LM_EVAL, command, evaluate, lm_eval, replies, run, saved_results

from lmeval_tasks import task
from medvqa_xl.study.files import read_scenario
from steering.engine.batches import Batcher

TASKS = ["medvqa_xl_demo_pr_en", "medvqa_xl_demo_pr_zh", "medvqa_xl_demo_siu_th"]


@pytest.fixture
def computed(monkeypatch):
    """The number of prompts in each batch that really runs."""
    sizes, original = [], Batcher._answer

    def counting(self, batch):
        sizes.append(sum(len(part.jobs) for part in batch))
        return original(self, batch)

    monkeypatch.setattr(Batcher, "_answer", counting)
    return sizes


def vector_digests(results):
    return {cell: each["digest"] for cell, each in results["config"]["steering"]["vectors"].items()}


def test_a_killed_run_resumes_with_the_same_result(tiny, empty_cache, computed):
    options = ["--model_args", f"pretrained={tiny()},strength=3,batch_tokens=700"]
    options += ["--tasks", "medvqa_xl_demo_pr,medvqa_xl_demo_siu", "--gen_kwargs", "max_gen_toks=8"]
    command = [sys.executable, LM_EVAL[1], "--model", "hf-steered", *options]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while not any(file.read_bytes().count(b"\n") > 8 for file in empty_cache.rglob("*.jsonl")):
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    (checkpoint,) = empty_cache.rglob("*.jsonl")
    resumed, work_left = lm_eval(*options), sum(computed)
    assert not checkpoint.exists()

    shutil.rmtree(empty_cache / "medvqa-xl" / "default" / "vectors")
    computed.clear()
    whole = lm_eval(*options)
    assert work_left < sum(computed) - 7
    assert replies(resumed) == replies(whole)
    assert vector_digests(resumed) == vector_digests(whole)


def test_interrupted_answers_resume_and_serve_no_other_run(
    tiny, empty_cache, computed, monkeypatch
):
    arguments = f"pretrained={tiny()},batch_tokens=300,strength="
    whole = {strength: replies(evaluate(f"{arguments}{strength}", TASKS)) for strength in (3, 30)}
    answer = Batcher._answer

    def interrupted(self, batch):
        if len(computed) == 6:
            raise KeyboardInterrupt
        return answer(self, batch)

    computed.clear()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Batcher, "_answer", interrupted)
        evaluate(f"{arguments}3", TASKS)
    (checkpoint,) = empty_cache.rglob("*.jsonl")
    checkpoint.write_bytes(checkpoint.read_bytes() + b'\n[1, "cut sh')
    assert replies(evaluate(f"{arguments}3", TASKS)) == whole[3] != whole[30]
    assert sum(computed) == len(whole[3])  # Over both attempts, each prompt ran once.


def test_the_reply_cache_serves_only_the_same_work(tiny, computed, monkeypatch):
    def from_cache(settings="", **options):
        """The languages of the requests that were served from the cache."""
        arguments = f"pretrained=model,{settings}"
        fresh = replies(evaluate(arguments, TASKS, limit=2, **options))
        computed.clear()
        assert replies(evaluate(arguments, TASKS, limit=2, use_cache="c/db", **options)) == fresh
        return {0: "all", 4: "English", 6: "none"}[sum(computed)]

    shutil.copytree(tiny(), "model")
    assert from_cache() == "none"
    assert from_cache() == from_cache("batch_tokens=50") == "all"
    for steering in ("strength=5", "layer=0", "method=none"):
        assert from_cache(steering) == "English"
    for settings in ("do_image_splitting=False", "dtype=bfloat16"):
        assert from_cache(settings) == "none"
    assert from_cache(gen_kwargs={"max_gen_toks": 3}) == "none"
    assert from_cache(system_instruction="Be brief.") == "none"
    with monkeypatch.context() as patch:  # Other vectors, of the same layer and strength.
        patch.setattr("steering.calibration.CALIBRATION", "test")
        patch.setattr("lmeval_tasks.prompts.LAYOUT_VERSION", 98)
        assert from_cache() == "English"
    with monkeypatch.context() as patch:  # Other images, for the same questions.
        patch.setattr(task, "_Image", lambda image: {"bytes": image["bytes"] + b"\0"})
        assert from_cache() == "none"
    shutil.copytree(tiny(seed=1), "model", dirs_exist_ok=True)
    assert from_cache() == "none"
    assert json.loads(Path("c/db_rank0.jsonl").read_text().split("\n")[1])[0] == 1


def test_other_back_ends_keep_the_harnesss_cache(tiny):
    arguments = f"pretrained={tiny(like_smolvlm=True)}"
    options = {"model": "hf-multimodal", "device": "cpu", "apply_chat_template": True, "limit": 1}
    evaluate(arguments, TASKS[:1], use_cache="db", **options)
    assert Path("db_rank0.db").stat().st_size


def launch_two(*arguments, **environment):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    # Without GPUs, accelerate starts several processes only when it is told --multi_gpu.
    start = [
        "accelerate",
        "launch",
        "--multi_gpu",
        "--num_processes",
        2,
        "--main_process_port",
        port,
    ]
    return run(*start, *arguments, GLOO_SOCKET_IFNAME="lo", **environment)


def test_two_processes_share_the_work_and_give_the_result_of_one(tiny, tmp_path, empty_cache):
    options = ["--model_args", f"pretrained={tiny('qwen3_5')},strength=5"]
    options += ["--gen_kwargs", "max_gen_toks=32"]
    options += ["--tasks", ",".join(TASKS), "--limit", "7"]  # Odd, so one process is padded.
    result = launch_two(
        *("-m", "lm_eval", "--model", "hf-steered", *options),
        *("--log_samples", "--output_path", tmp_path / "two", "--use_cache", tmp_path / "db"),
        HF_ASSETS_CACHE=tmp_path / "assets-of-two",
    )
    assert result.returncode == 0, result.stderr
    one, two = lm_eval(*options), saved_results(tmp_path / "two")
    assert replies(two) == replies(one)
    assert two["results"] == one["results"]

    shares = [len(file.read_text().split("\n")) - 1 for file in tmp_path.glob("db_rank?.jsonl")]
    assert len(shares) == 2 and min(shares) > 0 and sum(shares) == 21
    calibrated = result.stderr.rpartition("Calibrating: 100%")[2].split("|")[2].split("/")[0]
    assert 0 < int(calibrated) < 40  # The first process did only its share of the 40 prompts.
    for file in empty_cache.rglob("*.safetensors"):
        theirs = load_file(tmp_path / "assets-of-two" / file.relative_to(empty_cache))
        torch.testing.assert_close(theirs, load_file(file), rtol=1e-3, atol=1e-3)


def test_two_processes_make_the_study_of_one(tiny, tmp_path):
    options = ["--model", tiny(), "--scenarios", "demo_pr", "--languages", "zh", "--limit", 6]
    options += ["--layers", 1, "--strengths", 9, "--methods", "ridge", "--max-gen-toks", 3]
    result = launch_two(
        "--no_python",
        Path(sys.executable).with_name("medvqa-xl"),
        "study",
        *options,
        "--out",
        "two",
    )
    assert result.returncode == 0, result.stderr
    command("study", *options, "--out", "one")
    one, two = (read_scenario(tmp_path / name / "demo_pr") for name in ("one", "two"))
    assert (one.replies, one.record.tuning) == (two.replies, two.record.tuning)
    assert result.stdout.count("The whole report") == 1
