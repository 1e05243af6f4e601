"""Greedy inference, image by image."""

from collections.abc import Callable, Sequence
from types import ModuleType

import torch
from torch import Tensor
from tqdm import tqdm

from dataset_builder.parquet import digest_rows
from steering import one_by_one, packed
from steering.chat import Prompt
from steering.checkpoint import Checkpoint
from steering.hooks import Edit
from steering.model import VisionModel

PACKS = {"idefics3", "internvl", "smolvlm"}
# Generation settings that leave greedy decoding a plain argmax, which is all that packing does.
PLAIN_SETTINGS = {
    *("bos_token_id", "eos_token_id", "pad_token_id", "max_length", "max_new_tokens"),
    *("do_sample", "temperature", "top_k", "top_p", "use_cache", "cache_implementation"),
    *("output_attentions", "output_hidden_states", "transformers_version", "_from_model_config"),
}


def _strategy(model: VisionModel) -> ModuleType:
    packs = (
        model.network.config.model_type in PACKS
        and model.text_config.model_type in ("llama", "qwen2", "qwen3")
        and not getattr(model.text_config, "use_sliding_window", False)
        and model.network.generation_config.to_diff_dict().keys() <= PLAIN_SETTINGS
    )
    return packed if packs else one_by_one


def sharing(model: VisionModel) -> str:
    """How much work the questions on one image share, for the record."""
    if _strategy(model) is packed:
        return "packed"
    return "prefix" if model.network.config.model_type in one_by_one.SHARES_PREFIX else "none"


def generate(
    model: VisionModel,
    prompts: Sequence[Prompt],
    edits: Sequence[Edit | None],
    max_tokens: int,
    edits_name: object,
) -> list[str]:
    """Each prompt's reply. `edits_name` is JSON that differs whenever the edits do."""

    def reply(group: list[int]) -> list[str]:
        tokens = _strategy(model).generate(
            model, [prompts[i] for i in group], [edits[i] for i in group], max_tokens
        )
        return list(model.processor.tokenizer.batch_decode(tokens, skip_special_tokens=True))

    return _by_image(model, prompts, reply, "Answering", (max_tokens, edits_name))


def last_states(model: VisionModel, prompts: Sequence[Prompt]) -> Tensor:
    """The output of the model's chosen layer at each prompt's last token, in float32."""

    def states(group: list[int]) -> list[str]:
        found = _strategy(model).last_states(model, [prompts[i] for i in group])
        return [state.numpy().tobytes().hex() for state in found.float().cpu()]

    encoded = _by_image(model, prompts, states, "Calibrating", None)
    return torch.stack(
        [torch.frombuffer(bytearray.fromhex(each), dtype=torch.float32) for each in encoded]
    )


@torch.inference_mode()
def _by_image(
    model: VisionModel,
    prompts: Sequence[Prompt],
    work: Callable[[list[int]], list[str]],
    title: str,
    settings: object,
) -> list[str]:
    groups: dict[object, list[int]] = {}
    marker = getattr(model.processor, "image_token", None)
    for index, (text, images) in enumerate(prompts):
        up_to_images = text.rpartition(str(marker))[0]
        groups.setdefault((up_to_images, images), []).append(index)

    identity = (model.revision, model.dtype, model.layer, model.image_settings)
    results = [""] * len(prompts)
    with (
        Checkpoint(digest_rows([title, identity, settings, *prompts])) as checkpoint,
        tqdm(total=len(prompts), desc=title, unit="prompt", smoothing=0.05) as progress,
    ):
        for number, group in enumerate(groups.values()):
            if number not in checkpoint.done:
                checkpoint.save(number, work(group))
            for index, result in zip(group, checkpoint.done[number], strict=True):
                results[index] = result
            progress.update(len(group))
    return results
