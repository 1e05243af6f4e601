"""What the engine shares, what it edits, and how it keeps within memory."""

import io
from functools import cache
from unittest.mock import patch

import accelerate
import PIL.Image
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support import evaluate, prompts_of, replies, rows_of
from tiny_models import FAMILIES

from dataset_builder.errors import MedVqaError
from steering import cpu
from steering.chat import encode
from steering.engine import Edit, Engine, Job, Wanted
from steering.engine.attention import Memory
from steering.harness import SteeredModel
from steering.model import VisionModel

EDITS = (None, Edit(0, "minus", torch.neg), Edit(2, "reversed", lambda states: states.flip(-1)))
loaded = cache(VisionModel)


def answers(engine, rows, edits=(None,), max_tokens=6):
    jobs = [Job(prompt, tuple(edits)) for prompt in prompts_of(engine.model, rows)]
    return [outcome.replies for outcome in engine.run(jobs, Wanted(max_tokens), "")]


def plainly(model):
    engine = Engine(model)
    engine.why_not_shared = "a test asks for transformers' own generate"
    return engine


def image(shade, width):
    file = io.BytesIO()
    PIL.Image.new("RGB", (width, 40), (shade, 255 - shade, 40)).save(file, "PNG")
    return {"bytes": file.getvalue()}


@settings(max_examples=12)
@given(
    asked=st.lists(
        st.tuples(
            st.lists(st.sampled_from([image(0, 40), image(120, 90), image(250, 20)]), max_size=2),
            st.text("aไ", max_size=40),
        ),
        min_size=1,
        max_size=6,
    ),
    edits=st.lists(st.sampled_from(EDITS), min_size=1, max_size=3),
    batch_tokens=st.integers(1, 1500),
)
@pytest.mark.parametrize("family", ["idefics3", "gemma3", "qwen3_5", "qwen3_vl"])
def test_any_mix_of_jobs_gives_each_its_own_replies(tiny, family, asked, edits, batch_tokens):
    (row,) = rows_of(["demo_pr"], ["en"], 1)
    rows = [row | {"images": images, "question": question} for images, question in asked]
    model = loaded(tiny(family))
    assert answers(Engine(model, batch_tokens), rows, edits) == answers(plainly(model), rows, edits)


def test_replies_that_outgrow_their_room_start_again(tiny, monkeypatch):
    model = VisionModel(tiny())
    model.end_tokens = [258]
    rows = rows_of(["demo_pr"], ["en"], 2)
    taken, take = [], Memory.take
    monkeypatch.setattr(Memory, "take", lambda self, n: taken.append(n) or take(self, n))
    roomy = answers(Engine(model), rows, EDITS, 70)
    needed = sum(taken)
    assert answers(Engine(model, 420), rows, EDITS, 70) == roomy
    assert sum(taken) > 2 * needed + 32


@pytest.mark.parametrize("family", ["idefics3", "gemma3", "qwen3_5"])
def test_only_the_last_prompt_position_changes(tiny, family):
    model = VisionModel(tiny(family))
    model.end_tokens = [258]
    before, after, fed = [], [], []
    forward = model.layers[1].forward

    def recording(*args, **kwargs):
        output = forward(*args, **kwargs)
        before.append(output[0].clone())
        return output

    model.layers[1].forward = recording
    model.layers[2].register_forward_pre_hook(lambda _, args: after.append(args[0][0].clone()))
    model.network.register_forward_pre_hook(
        lambda _, __, kwargs: fed.append(model.text_of(kwargs["input_ids"][0].tolist())),
        with_kwargs=True,
    )
    plus_one = Edit(1, "plus one", lambda states: states + 1)
    answers(Engine(model), rows_of(["demo_pr"], ["zh"], 2), [plus_one], 4)

    (changed,) = [step for step, old in enumerate(before) if not torch.equal(old, after[step])]
    torch.testing.assert_close(after[changed], before[changed] + 1)
    assert fed[changed - 1].endswith("assistant")
    assert fed[changed] == "::"
    assert len(fed) == changed + 4  # Generated tokens were watched too.


@pytest.mark.parametrize("batch_tokens", [None, 1])
@pytest.mark.parametrize("family", sorted(FAMILIES.keys() - {"llava"}))
def test_each_distinct_image_is_encoded_once(tiny, family, batch_tokens):
    one_tile = {"do_image_splitting": False} if family in ("idefics3", "smolvlm") else {}
    model = VisionModel(tiny(family), **one_tile)
    encoded = []
    model.network.get_encoder("image").register_forward_hook(lambda *_: encoded.append(1))
    a, b, c = image(0, 40), image(100, 40), image(200, 40)
    rows = rows_of(["demo_pr"], ["en", "ja"], 2)
    rows = [row | {"images": each} for row in rows for each in ([a], [b, c], [a, b], [c, c])]
    answers(Engine(model, batch_tokens), rows, max_tokens=2)
    assert len(encoded) == 3


@pytest.mark.parametrize("name", ["mlp.up_proj", "self_attn.q_proj", "self_attn.o_proj"])
def test_settings_share_the_layers_below_their_own(tiny, name):
    model, rows = VisionModel(tiny()), []
    for layer in model.layers:
        block = layer.get_submodule(name)
        block.register_forward_hook(lambda _, args, __: rows.append(args[0].shape[1]))
    answers(Engine(model), rows_of(["demo_pr"], ["zh"], 1), EDITS, max_tokens=1)
    assert rows[-4:] == [1, 2, 2, 3]  # The edits follow layers 0 and 2.


def test_shared_text_is_fed_once(tiny):
    model = VisionModel(tiny())
    fed = []
    model.network.register_forward_pre_hook(
        lambda _, __, kwargs: fed.extend(kwargs["input_ids"][0].tolist()), with_kwargs=True
    )
    (row,) = rows_of(["demo_pr"], ["en"], 1)
    rows = [row | {"question": text} for text in ("Left lung?", "Right?", "Left hilum?", "Right?")]
    answers(Engine(model), rows, EDITS, max_tokens=1)
    assert [model.text_of(fed).count(text) for text in ("user", "Left", "Right")] == [1, 1, 1]


def run_out_of_memory_above(monkeypatch, tokens, error):
    write = Memory.write

    def limited(self, layer, *args):
        if self.size > tokens and layer == 2:
            raise error
        return write(self, layer, *args)

    monkeypatch.setattr(Memory, "write", limited)


def real_allocation_failure():
    with pytest.raises(RuntimeError) as failure:
        torch.empty(2**60, dtype=torch.uint8)
    return failure.value


@pytest.mark.parametrize("error", [torch.OutOfMemoryError(), real_allocation_failure()])
def test_batches_shrink_when_memory_runs_out(tiny, monkeypatch, caplog, error):
    arguments, tasks = f"pretrained={tiny()},strength=3", ["medvqa_xl_demo_pr"]
    roomy = replies(evaluate(arguments, tasks, limit=3))
    run_out_of_memory_above(monkeypatch, 700, error)
    assert replies(evaluate(arguments, tasks, limit=3)) == roomy
    assert "Going on with batch_tokens=" in caplog.text
    run_out_of_memory_above(monkeypatch, 20, error)
    with pytest.raises(MedVqaError, match="out of memory on a single prompt"):
        evaluate(arguments, tasks, limit=3)


def test_other_errors_are_not_taken_for_a_lack_of_memory(tiny, monkeypatch):
    run_out_of_memory_above(monkeypatch, 0, RuntimeError("something else"))
    with pytest.raises(RuntimeError, match="something else"):
        evaluate(f"pretrained={tiny()}", ["medvqa_xl_demo_pr_en"])


@pytest.mark.filterwarnings("ignore:The following device_map keys")
@pytest.mark.parametrize("family", ["gemma3", "qwen3_5"])
def test_a_model_whose_layers_are_dispatched_gives_the_same(
    tiny, family, tmp_path, monkeypatch, empty_cache
):
    monkeypatch.setattr(cpu, "AVAILABLE", False)  # As when any weight is off the CPU.
    tasks = ["medvqa_xl_demo_pr_zh", "medvqa_xl_demo_siu_th"]
    sharded = SteeredModel(tiny(family), layer=1, strength=20)
    names = [name for name, _ in sharded.model.network.named_parameters()]
    names += [name for name, _ in sharded.model.network.named_buffers()]
    places = {name: "cpu" for name in names if "language_model.layers.1." not in name}
    places["model.language_model.layers.1"] = "disk"
    accelerate.dispatch_model(sharded.model.network, places, offload_dir=tmp_path / "disk")
    assert next(sharded.model.layers[1].parameters()).is_meta
    found = replies(evaluate(None, tasks, model=sharded))
    for vectors in empty_cache.rglob("*.safetensors"):
        vectors.unlink()
    assert found == replies(evaluate(f"pretrained={tiny(family)},layer=1,strength=20", tasks))


@given(queries=st.integers(200, 400), keys=st.integers(250, 500), masked=st.booleans())
@settings(max_examples=6)
@patch.object(cpu, "AVX512", True)
def test_onednn_attention_equals_pytorchs(queries, keys, masked):
    torch.manual_seed(keys)
    query, (key, value) = torch.randn(2, 3, queries, 8), torch.randn(2, 2, 3, keys, 8)
    mask = torch.rand(2, 1, queries, keys).round().log() if masked else None
    torch.testing.assert_close(
        cpu.attention(query, key, value, mask, 0.3),
        torch.nn.functional.scaled_dot_product_attention(query, key, value, mask, scale=0.3),
    )


@pytest.mark.parametrize("family", FAMILIES)
def test_a_prompt_has_one_start_token_and_thinking_off(tiny, family):
    model = VisionModel(tiny(family))
    (prompt,) = prompts_of(model, rows_of(["demo_pr"], ["en"], 1))
    text = model.processor.decode(encode(model, prompt)["input_ids"][0])
    assert text.count("<bos>") == 1
    assert text.endswith("assistant:")


@pytest.mark.parametrize("family", FAMILIES)
def test_an_overlong_prompt_is_an_error(tiny, family):
    with pytest.raises(MedVqaError, match="do not fit"):
        evaluate(
            f"pretrained={tiny(family)}",
            ["medvqa_xl_demo_pr_en"],
            system_instruction="Be brief. " * 1700,
        )


@pytest.mark.parametrize("family", ["gemma3", "llava"])
def test_overflowing_logits_are_an_error_not_a_reply(tiny, family):
    model = SteeredModel(tiny(family), method="none")
    model.model.layers[3].mlp.register_forward_hook(lambda _, __, output: output / 0)
    with pytest.raises(MedVqaError, match="overflows"):
        evaluate(None, ["medvqa_xl_demo_pr_en"], model=model)
