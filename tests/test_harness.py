"""`--model hf-steered`: its settings, vectors and errors."""

import hashlib
import json
import shutil

import pytest
import torch
import transformers
from safetensors import safe_open
from safetensors.torch import save_file
from support import LM_EVAL, error_of, evaluate, lm_eval, replies, rows_of, run, saved_results

from dataset_builder.errors import MedVqaError
from steering.engine import Engine
from steering.harness import SteeredModel

TASKS = ["medvqa_xl_demo_pr_en", "medvqa_xl_demo_pr_zh", "medvqa_xl_demo_siu_th"]


@pytest.fixture
def calibrations(monkeypatch, empty_cache):
    """The size of each calibration that really runs."""
    sizes, original = [], Engine.run

    def counting(self, jobs, wanted, *rest):
        sizes.extend([len(jobs)] if wanted.state_layers else [])
        return original(self, jobs, wanted, *rest)

    monkeypatch.setattr(Engine, "run", counting)
    return sizes


@pytest.fixture(scope="module")
def vectors(tiny, tmp_path_factory):
    file = tmp_path_factory.mktemp("vectors") / "v.safetensors"
    result = run(
        *("medvqa-xl", "calibrate", "--model_args", f"pretrained={tiny()},layer=1"),
        *("--scenarios", "demo_pr,demo_siu", "--languages", "zh, TH", "--out", file),
    )
    assert result.returncode == 0, result.stderr
    return file


def test_the_stock_command_runs_our_model_and_tasks(tiny, tmp_path):
    arguments = f"pretrained={tiny()},strength=0.5,do_image_splitting=False"
    result = run(
        *("lm_eval", "--model", "hf-steered", "--model_args", arguments),
        *("--tasks", "medvqa_xl_demo_pr", "--log_samples", "--output_path", tmp_path),
        *("--gen_kwargs", "max_gen_toks=6"),
        HF_ASSETS_CACHE=tmp_path / "assets",
    )
    assert result.returncode == 0, result.stderr
    assert "Calibrating: 100%" in result.stderr
    results = saved_results(tmp_path)
    assert replies(results) == replies(evaluate(arguments, ["medvqa_xl_demo_pr"]))
    steering = results["config"]["steering"]
    assert (steering["method"], steering["layer"], steering["strength"]) == ("xlrepe", 2, 0.5)
    assert len(steering["vectors"]) == 7
    assert results["config"]["image_settings"] == {"do_image_splitting": False}
    metadata = results["configs"]["medvqa_xl_demo_pr_zh"]["metadata"]
    assert metadata["synthetic"]
    assert metadata["dataset_digest"] == steering["vectors"]["demo_pr/zh"]["dataset_digest"]


def test_strength_zero_and_english_equal_the_baseline(tiny):
    baseline = replies(evaluate(f"pretrained={tiny()},method=none", TASKS))
    assert replies(evaluate(f"pretrained={tiny()},strength=0", TASKS)) == baseline
    strong = replies(evaluate(f"pretrained={tiny()},strength=5", TASKS))
    changed = {
        language for (item, language), reply in strong.items() if reply != baseline[item, language]
    }
    assert changed == {"zh", "th"}


def test_the_chat_template_flag_changes_nothing(tiny):
    without = evaluate(f"pretrained={tiny()}", TASKS)
    assert replies(evaluate(f"pretrained={tiny()}", TASKS, apply_chat_template=True)) == replies(
        without
    )


def test_a_system_instruction_and_stop_texts_are_used(tiny):
    arguments = f"pretrained={tiny()},method=none"
    plain = replies(evaluate(arguments, TASKS))
    assert replies(evaluate(arguments, TASKS, system_instruction="Be brief.")) != plain
    stop = max(plain.values(), key=len)[1]
    cut = replies(evaluate(arguments, TASKS, gen_kwargs={"max_gen_toks": 6, "until": [stop]}))
    assert cut == {key: reply.split(stop)[0] for key, reply in plain.items()}


@pytest.mark.parametrize("family", ["idefics3", "llava"])
def test_replies_that_reach_the_limit_are_counted(tiny, family):
    model = SteeredModel(tiny(family), method="none")

    def cut_off():
        results = evaluate(None, TASKS[:1], model=model, limit=2, gen_kwargs={"max_gen_toks": 1})
        return results["results"][TASKS[0]]["cut_off,none"]

    assert cut_off() == 1
    model.model.end_tokens = list(range(model.model.text_config.vocab_size))
    assert cut_off() == 0


def test_calibrates_only_what_is_asked_and_only_once(tiny, calibrations):
    evaluate(f"pretrained={tiny()}", ["medvqa_xl_demo_pr_en"])
    evaluate(f"pretrained={tiny()},method=none", TASKS)
    assert calibrations == []
    evaluate(f"pretrained={tiny()}", ["medvqa_xl_demo_pr_zh"], limit=1)
    evaluate(f"pretrained={tiny()},strength=0.3", ["medvqa_xl_demo_pr_zh"])
    assert calibrations == [20]  # The whole calibration half in two languages, despite the limit.


def test_stale_or_damaged_cached_vectors_are_not_reused(
    tiny, calibrations, empty_cache, monkeypatch
):
    def calibrates(arguments=""):
        before = len(calibrations)
        evaluate(f"pretrained=model,{arguments}", ["medvqa_xl_demo_pr_zh"], limit=1)
        return len(calibrations) > before

    shutil.copytree(tiny(), "model")
    assert calibrates()
    assert not calibrates()
    next(empty_cache.rglob("*.safetensors")).write_bytes(b"damaged")
    assert calibrates()
    assert calibrates("layer=0")
    assert calibrates("do_image_splitting=False")
    assert calibrates("dtype=bfloat16")
    monkeypatch.setattr("lmeval_tasks.prompts.LAYOUT_VERSION", 99)
    assert calibrates()
    shutil.copytree(tiny(seed=1), "model", dirs_exist_ok=True)
    assert calibrates()


def test_calibrating_ahead_fills_the_cache_and_the_file(tiny, vectors, monkeypatch):
    monkeypatch.delattr("steering.calibration._measure")
    cached = evaluate(f"pretrained={tiny()},layer=1,strength=2", TASKS)
    shutil.copytree(tiny(), "moved")
    from_file = evaluate(f"pretrained=moved,vectors={vectors},strength=2", TASKS)
    assert replies(from_file) == replies(cached)
    assert from_file["config"]["steering"]["layer"] == 1

    with safe_open(vectors, "pt") as file:
        record = json.loads(file.metadata()["medvqa_xl"])
    assert record["format"] == 1
    assert record["cells"]["demo_pr/zh"].keys() == {
        *("model", "revision", "dtype", "layer"),
        *("image_settings", "prompt_version", "dataset_digest"),
    }


def test_vectors_that_do_not_fit_the_run_are_errors(tiny, vectors):
    with pytest.raises(MedVqaError, match="at layer 1, not layer 2"):
        evaluate(f"pretrained={tiny()},vectors={vectors},layer=2", TASKS)
    with pytest.raises(MedVqaError, match="calibrated on the model"):
        evaluate(f"pretrained={tiny(seed=1)},vectors={vectors}", TASKS)
    with pytest.raises(MedVqaError, match="no vectors for demo_pr/fr"):
        evaluate(f"pretrained={tiny()},vectors={vectors}", ["medvqa_xl_demo_pr_fr"])


def test_unreadable_vector_files_are_errors(tiny, vectors, tmp_path):
    (tmp_path / "cut").write_bytes(vectors.read_bytes()[:-9])
    save_file({"x": torch.zeros(1)}, "foreign")
    save_file({}, "future", metadata={"medvqa_xl": '{"format": 2}'})
    for name in ("missing", "cut", "foreign"):
        with pytest.raises(MedVqaError, match="not a readable vectors file"):
            SteeredModel(tiny(), vectors=name)
    with pytest.raises(MedVqaError, match="Upgrade"):
        SteeredModel(tiny(), vectors="future")


def test_overflowing_states_are_never_saved(tiny, empty_cache):
    model = SteeredModel(tiny())
    model.model.layers[2].mlp.register_forward_hook(lambda _, __, output: output / 0)
    with pytest.raises(MedVqaError, match="overflows"):
        evaluate(None, TASKS, model=model)
    assert not list(empty_cache.rglob("*.safetensors"))


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ("layer=4", {}, "from 0 to 3"),
        ("layer=-1", {}, "from 0 to 3"),
        ("layer=1.5", {}, "whole number"),
        ("method=repe", {}, "xlrepe, language, medical"),
        ("strength=high", {}, "not a number"),
        ("strength=nan", {}, "not a number"),
        ("strenght=0.2", {}, "Unknown setting: strenght"),
        ("dtype=int4", {}, "Unknown dtype"),
        ("", {"num_fewshot": 2}, "zero-shot"),
        ("batch_tokens=0", {}, "whole number above 0"),
        ("", {"use_cache": "/dev/null/replies"}, "Cannot write"),
        ("", {"system_instruction": "See <image>."}, "2 places for them"),
        ("", {"gen_kwargs": {"do_sample": True}}, "greedily"),
        ("", {"gen_kwargs": {"num_beams": 4}}, "greedily"),
    ],
)
def test_bad_settings_are_named(tiny, arguments, options, message):
    with pytest.raises(MedVqaError, match=message):
        evaluate(f"pretrained={tiny()},{arguments}", TASKS, **options)


def test_an_unknown_layout_of_layers_is_an_error(tiny):
    model = SteeredModel(tiny()).model
    del model.network.get_decoder().layers
    with pytest.raises(MedVqaError, match="Cannot find the decoder layers"):
        _ = model.layers


def test_a_text_only_model_gets_one_message_from_the_command(tmp_path):
    transformers.LlamaConfig().save_pretrained(tmp_path / "llama")
    result = run(
        *(*LM_EVAL, "--model", "hf-steered", "--model_args", "pretrained=llama"),
        *("--tasks", "medvqa_xl_demo_pr_en"),
    )
    assert "does not take images" in error_of(result)


def test_internvl_in_its_own_format_names_the_variant_to_use(tmp_path):
    with pytest.raises(MedVqaError, match="Use OpenGVLab/InternVL3_5-8B-HF"):
        SteeredModel("OpenGVLab/InternVL3_5-8B")
    (tmp_path / "config.json").write_text('{"model_type": "internvl_chat"}')
    with pytest.raises(MedVqaError, match="ends in -HF"):
        SteeredModel(str(tmp_path))


def test_logs_name_images_by_digest_and_never_decode_them_again(tiny, monkeypatch):
    monkeypatch.delattr("lm_eval.utils.convert_pil_to_hash")
    monkeypatch.delattr("lm_eval.utils.convert_bytes_to_hash")
    results = lm_eval("--model_args", f"pretrained={tiny()}", "--tasks", TASKS[2], "--limit", 1)
    ((sample,),), (row,) = results["samples"].values(), rows_of(["demo_siu"], ["th"], 1)
    digests = [hashlib.sha256(image["bytes"]).hexdigest()[:16] for image in row["images"]]
    assert sample["doc"]["images"] == digests


def test_a_model_that_cannot_be_had_gets_one_message():
    arguments = ("--model_args", "pretrained=no/such-model", "--scenarios", "demo")
    assert "Cannot load the model" in error_of(
        run("medvqa-xl", "calibrate", *arguments, HF_HUB_OFFLINE=1)
    )


def test_truncated_weights_get_one_message(tiny, tmp_path):
    weights = shutil.copytree(tiny(), tmp_path / "model") / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-100])
    with pytest.raises(MedVqaError, match="Cannot load the model"):
        SteeredModel("model")
