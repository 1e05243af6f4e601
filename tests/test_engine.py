"""The engine against plain `generate`, one prompt at a time."""

import numpy as np
import pytest
import torch
from reference import PlainModel
from support import evaluate, replies
from tiny_models import FAMILIES

from dataset_builder.errors import MedVqaError
from lmeval_tasks.dataset import open_scenario
from lmeval_tasks.prompts import prompt_for
from steering import engine
from steering.chat import encode, make_prompt
from steering.model import VisionModel


def rows_of(scenarios, languages, count):
    return [
        row
        for scenario in scenarios
        for language in languages
        for row in open_scenario(scenario).rows("test", language)[:count]
    ]


def prompts_of(model, rows):
    return [make_prompt(model, prompt_for(row), row) for row in rows]


@pytest.mark.parametrize("family", FAMILIES)
def test_replies_equal_plain_generate_steered_and_not(tiny, family):
    # One and two images, short and long text, and several vectors within one image's batch.
    cells = [("demo_pr", "en"), ("demo_pr", "zh"), ("demo_vti", "th"), ("demo_siu", "zh")]
    tasks = [f"medvqa_xl_{scenario}_{language}" for scenario, language in cells]
    arguments = f"pretrained={tiny(family)},layer=1,strength=20"
    baseline = replies(evaluate(f"{arguments},method=none", tasks, limit=4))
    steered = replies(evaluate(arguments, tasks, limit=4))

    plain = PlainModel(tiny(family), layer=1)
    for scenario, language in cells:
        data = open_scenario(scenario)
        pairs = data.rows("calibration", "en"), data.rows("calibration", language)
        steering = None if language == "en" else plain.steering(*pairs, strength=20)
        for row in data.rows("test", language)[:4]:
            assert baseline[row["id"], language] == plain.reply(row, 6)
            assert steered[row["id"], language] == plain.reply(row, 6, steering)
    assert steered != baseline
    assert len(set(baseline.values())) > 3


@pytest.mark.parametrize("family", FAMILIES)
def test_calibration_states_equal_a_plain_forward_pass(tiny, family):
    model, plain = VisionModel(tiny(family), layer=3), PlainModel(tiny(family), layer=3)
    rows = rows_of(["demo_pr", "demo_siu"], ["en", "th"], 3)
    states = engine.last_states(model, prompts_of(model, rows))
    np.testing.assert_allclose(states, [plain.state(row) for row in rows], rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("family", ["idefics3", "gemma3"])
def test_only_the_last_prompt_position_changes(tiny, family):
    model = VisionModel(tiny(family), layer=1)
    prompts = prompts_of(model, rows_of(["demo_pr"], ["zh"], 2))
    before, after, fed = [], [], []
    layers = model.network.get_decoder().layers
    layers[1].mlp.register_forward_hook(lambda *_: before.append(None))
    forward = layers[1].forward

    def recording(*args, **kwargs):
        output = forward(*args, **kwargs)
        before[-1] = output[0].clone()
        return output

    layers[1].forward = recording
    layers[2].register_forward_pre_hook(lambda _, args: after.append(args[0][0].clone()))
    model.network.register_forward_pre_hook(
        lambda _, __, kwargs: fed.append(kwargs["input_ids"][0].tolist()), with_kwargs=True
    )
    model.end_tokens = [258]
    engine.generate(model, prompts, [lambda state: state + 1] * 2, 4, "plus one")

    decode = model.processor.tokenizer.decode
    changed = []
    for tokens, old, new in zip(fed, before, after, strict=True):
        for position in (old != new).any(-1).nonzero()[:, 0].tolist():
            torch.testing.assert_close(new[position], old[position] + 1)
            changed.append(decode(tokens[: position + 1])[-10:])
    assert changed == ["assistant:", "assistant:"]
    assert len(fed) > 4  # Generated tokens were watched too.


@pytest.mark.parametrize("family", sorted(FAMILIES.keys() - {"llava"}))
def test_an_image_is_encoded_once_for_all_its_questions_and_languages(tiny, family):
    model = VisionModel(tiny(family))
    encoded = []
    model.network.register_forward_pre_hook(
        lambda _, __, kwargs: encoded.append(kwargs.get("pixel_values") is not None),
        with_kwargs=True,
    )
    prompts = prompts_of(model, rows_of(["demo_pr", "demo_aar"], ["en", "ja", "ar"], 4))
    engine.generate(model, prompts, [None] * len(prompts), 2, None)
    assert sum(encoded) == 2
    engine.last_states(model, prompts)
    assert sum(encoded) == 4


def test_a_prompt_has_one_start_token_and_thinking_off(tiny):
    model = VisionModel(tiny("gemma3"))
    (prompt,) = prompts_of(model, rows_of(["demo_pr"], ["en"], 1))
    text = model.processor.decode(encode(model, prompt)["input_ids"][0])
    assert text.count("<bos>") == 1
    assert text.endswith("assistant:")


@pytest.mark.parametrize(
    ("family", "settings"),
    [("idefics3", {"do_image_splitting": False}), ("qwen3_5", {"max_pixels": 1024})],
)
def test_image_settings_reach_the_processor(tiny, family, settings):
    def length(model):
        (prompt,) = prompts_of(model, rows_of(["demo_pr"], ["en"], 1))
        return encode(model, prompt)["input_ids"].shape[1]

    assert length(VisionModel(tiny(family), **settings)) < length(VisionModel(tiny(family)))


def test_an_overlong_prompt_is_an_error(tiny):
    with pytest.raises(MedVqaError, match="do not fit"):
        evaluate(
            f"pretrained={tiny()}", ["medvqa_xl_demo_pr_en"], gen_kwargs={"max_gen_toks": 16_380}
        )


def test_an_interrupted_job_resumes_where_it_stopped(tiny, empty_cache):
    model = VisionModel(tiny())
    prompts = prompts_of(model, rows_of(["demo_pr"], ["zh"], 8))
    calls = []

    def edit(state):
        calls.append(1)
        if len(calls) == 5:
            raise KeyboardInterrupt
        return -state

    with pytest.raises(KeyboardInterrupt):
        engine.generate(model, prompts, [edit] * 8, 4, "minus")
    (checkpoint,) = empty_cache.rglob("*.jsonl")
    checkpoint.write_bytes(checkpoint.read_bytes() + b'\n[2, ["cut sh')
    other_job = engine.generate(model, prompts, [None] * 8, 4, None)
    resumed = engine.generate(model, prompts, [edit] * 8, 4, "minus")
    assert len(calls) == 5 + 4
    assert not checkpoint.exists()
    assert resumed == engine.generate(model, prompts, [edit] * 8, 4, "minus")
    assert resumed[:4] != other_job[:4]


def test_real_smolvlm_replies_equal_plain_generate(downloaded, built, monkeypatch):
    monkeypatch.setenv("MEDVQA_XL_DATASET", str(built))
    name = downloaded("HuggingFaceTB/SmolVLM-256M-Instruct")
    languages = ["en", "zh", "th", "bg"]
    results = evaluate(
        f"pretrained={name},do_image_splitting=False,method=none",
        [f"medvqa_xl_pr_{language}" for language in languages],
        limit=2,
        gen_kwargs={"max_gen_toks": 12},
    )
    plain = PlainModel(name, layer=15, do_image_splitting=False)
    rows = rows_of(["pr"], languages, 2)
    assert replies(results) == {(r["id"], r["language"]): plain.reply(r, 12) for r in rows}
    assert len(results["config"]["model_sha"]) == 40
