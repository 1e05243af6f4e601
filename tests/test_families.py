"""Each family against plain `generate`, one prompt at a time, through the `lm_eval` command."""

import functools
import shutil
from contextlib import contextmanager

import numpy as np
import pytest
import torch
import transformers
from reference import PlainModel
from support import lm_eval, prompts_of, replies, rows_of
from tiny_models import FAMILIES

from lmeval_tasks.dataset import open_scenario
from steering.engine import Engine, Job, Wanted
from steering.model import VisionModel

# One and two images, short and long text, and several vectors within one image's batch.
CELLS = [("demo_pr", "en"), ("demo_pr", "zh"), ("demo_vti", "th"), ("demo_siu", "zh")]
TASKS = ",".join(f"medvqa_xl_{scenario}_{language}" for scenario, language in CELLS)
ROWS, TOKENS, VOCABULARY = 4, 10, 320
SHARED = sorted(FAMILIES.keys() - {"llava"})


@contextmanager
def seen_logits():
    """The logits from which any model in this process chooses a token."""
    seen = []

    def hook(module, _, output):
        if getattr(module, "out_features", None) == VOCABULARY:
            seen.append(output[0].clone())

    with torch.nn.modules.module.register_module_forward_hook(hook):
        yield seen


@functools.cache
def expected(pretrained, strength):
    plain, answers, logits = PlainModel(pretrained, layer=1), {}, []
    for scenario, language in CELLS:
        data = open_scenario(scenario)
        pairs = data.rows("calibration", "en"), data.rows("calibration", language)
        steering = plain.steering(*pairs, strength) if strength and language != "en" else None
        with seen_logits() as seen:
            for row in data.rows("test", language)[:ROWS]:
                answers[row["id"], language] = plain.reply(row, TOKENS, steering)
        logits += seen
    return answers, torch.cat(logits)


def assert_like_plain_generate(pretrained, strength, settings=""):
    method = f"strength={strength}" if strength else "method=none"
    with seen_logits() as seen:
        results = lm_eval(
            *("--model_args", f"pretrained={pretrained},layer=1,{method},{settings}"),
            *("--tasks", TASKS, "--limit", ROWS, "--gen_kwargs", f"max_gen_toks={TOKENS}"),
        )
    answers, logits = expected(pretrained, strength)
    assert replies(results) == answers
    assert len(set(answers.values())) > 3
    # Tokens are chosen in another order, so each set of logits is matched with its nearest.
    distances = torch.cdist(torch.cat(seen), logits, p=torch.inf)
    assert distances.amin(0).max() < 2e-3
    assert distances.amin(1).max() < 2e-3
    return results["config"]["sharing"]


@pytest.mark.parametrize("family", SHARED)
@pytest.mark.parametrize(
    ("strength", "batch_tokens"), [(0, None), (0, 1), (20, None), (20, 600), (20, 1)]
)
def test_replies_and_logits_equal_plain_generate(tiny, family, strength, batch_tokens):
    sharing = assert_like_plain_generate(tiny(family), strength, f"batch_tokens={batch_tokens}")
    assert sharing == "packed"
    if strength:
        assert expected(tiny(family), strength)[0] != expected(tiny(family), 0)[0]


@pytest.mark.parametrize("strength", [0, 20])
def test_another_family_takes_the_plain_path_and_says_so(tiny, strength, caplog):
    assert assert_like_plain_generate(tiny("llava"), strength) == "none"
    assert "plain, slow path, since its family (llava" in caplog.text
    network = Engine(VisionModel(tiny("llava"))).model.network
    assert not any(weight.is_mkldnn for weight in network.parameters())


@pytest.mark.parametrize(
    ("setting", "sharing"),
    [({"repetition_penalty": 3.0}, "packed"), ({"min_new_tokens": 4}, "none")],
)
def test_a_checkpoints_generation_settings_apply(tiny, tmp_path, setting, sharing):
    folder = str(shutil.copytree(tiny("qwen2_5_vl"), tmp_path / "model"))
    transformers.GenerationConfig.from_pretrained(folder, **setting).save_pretrained(folder)
    assert assert_like_plain_generate(folder, 0) == sharing
    assert expected(folder, 0)[0] != expected(tiny("qwen2_5_vl"), 0)[0]


def test_tied_embeddings_give_the_same(tiny, tmp_path):
    folder = str(shutil.copytree(tiny("gemma3"), tmp_path / "model"))
    network = transformers.AutoModelForImageTextToText.from_pretrained(tiny("gemma3"))
    network.config.tie_word_embeddings = True
    network.lm_head.weight = network.get_input_embeddings().weight
    network.save_pretrained(folder)
    model, plain = VisionModel(folder), PlainModel(folder, 1)
    assert model.network.lm_head.weight is model.network.get_input_embeddings().weight
    rows = rows_of(["demo_pr"], ["en"], 1)
    with seen_logits() as seen:
        Engine(model).run([Job(each, (None,)) for each in prompts_of(model, rows)], Wanted(1), "")
        plain.reply(rows[0], 1)
    torch.testing.assert_close(*seen, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("family", SHARED)
def test_half_precision_runs_and_stays_near_float32(tiny, family):
    def first_logits(dtype):
        model = VisionModel(tiny(family), dtype=dtype)
        prompts = prompts_of(model, rows_of(["demo_siu"], ["en", "zh"], 2))
        with seen_logits() as seen:
            Engine(model).run([Job(prompt, (None,)) for prompt in prompts], Wanted(2), "")
        return seen[0].float()

    exact = first_logits("float32")
    for dtype in ("bfloat16", "float16"):
        assert torch.cosine_similarity(first_logits(dtype), exact).min() > 0.9


@pytest.mark.parametrize("family", FAMILIES)
def test_states_equal_a_plain_forward_pass(tiny, family):
    model = VisionModel(tiny(family))
    rows = rows_of(["demo_pr", "demo_siu"], ["en", "th"], 2)
    rows += [row | {"images": []} for row in rows[:3]]
    jobs = list(map(Job, prompts_of(model, rows)))
    for layers in [(0,), (3, 1)]:
        plain = [PlainModel(tiny(family), layer) for layer in layers]
        states = [each.states for each in Engine(model).run(jobs, Wanted(0, layers), "")]
        wanted = [[each.state(row) for each in plain] for row in rows]
        np.testing.assert_allclose(torch.stack(states), wanted, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("idefics3", {"do_image_splitting": False}),
        ("qwen3_5", {"max_pixels": 1024}),
        ("internvl", {"max_patches": 4, "min_patches": 3}),
        (
            "gemma3",
            {
                "do_pan_and_scan": True,
                "pan_and_scan_min_crop_size": 16,
                "pan_and_scan_min_ratio_to_activate": 1.0,
            },
        ),
    ],
)
def test_image_settings_apply_as_in_the_processor(tiny, family, settings):
    rows = rows_of(["demo_pr", "demo_siu"], ["en"], 1)

    def states(model):
        jobs = list(map(Job, prompts_of(model, rows)))
        return torch.cat([each.states for each in Engine(model).run(jobs, Wanted(0, (3,)), "")])

    plain = PlainModel(tiny(family), 3, **settings)
    found = states(VisionModel(tiny(family), **settings))
    np.testing.assert_allclose(found, [plain.state(row) for row in rows], rtol=1e-3, atol=1e-3)
    assert not torch.allclose(found, states(VisionModel(tiny(family))), atol=0.01)


def test_real_smolvlm_replies_equal_plain_generate(downloaded, built, monkeypatch):
    monkeypatch.setenv("MEDVQA_XL_DATASET", str(built))
    name = downloaded("HuggingFaceTB/SmolVLM-256M-Instruct")
    languages = ["en", "zh", "th", "bg"]
    results = lm_eval(
        *("--model_args", f"pretrained={name},do_image_splitting=False,method=none"),
        *("--tasks", ",".join(f"medvqa_xl_pr_{language}" for language in languages)),
        *("--limit", 2, "--gen_kwargs", "max_gen_toks=12"),
    )
    plain = PlainModel(name, layer=15, do_image_splitting=False)
    rows = rows_of(["pr"], languages, 2)
    assert replies(results) == {(r["id"], r["language"]): plain.reply(r, 12) for r in rows}
    assert len(results["config"]["model_sha"]) == 40
