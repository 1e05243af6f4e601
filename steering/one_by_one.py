"""Runs each prompt through transformers' `generate`, from a shared prefix where that is exact."""

import copy
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from steering.chat import Prompt, encode
from steering.hooks import Edit, editing, run_up_to
from steering.model import VisionModel
from steering.prefix import SharedPrefix, check_length

# Each of these is tested against plain `generate`.
SHARES_PREFIX = {"gemma3", "idefics3", "internvl", "qwen2_5_vl", "qwen3_5", "qwen3_vl", "smolvlm"}


def _inputs(model: VisionModel, prompts: Sequence[Prompt], max_tokens: int) -> Iterator[Any]:
    if model.network.config.model_type not in SHARES_PREFIX:
        for prompt in prompts:
            inputs = encode(model, prompt)
            check_length(model, inputs["input_ids"].shape[1], max_tokens)
            yield inputs
        return
    # Qwen keeps its position offsets on the model, so no other image may run until these are done.
    prefix = SharedPrefix(model, prompts, max_tokens)
    prefix.run()
    for tokens in prefix.tokens:
        ids = torch.tensor([tokens], device=model.network.device)
        cache = copy.deepcopy(prefix.cache)
        yield {"input_ids": ids, "attention_mask": torch.ones_like(ids), "cache": cache}


def _generate(model: VisionModel, inputs: Any, max_tokens: int) -> list[int]:
    output = model.network.generate(
        **inputs,
        do_sample=False,
        num_beams=1,
        max_new_tokens=max_tokens,
        eos_token_id=model.end_tokens,
        pad_token_id=model.end_tokens[0],
        cache_implementation=None,
    )
    reply: list[int] = output[0, inputs["input_ids"].shape[1] :].tolist()
    return reply


def last_states(model: VisionModel, prompts: Sequence[Prompt]) -> Tensor:
    return torch.stack(
        [
            run_up_to(model.steered_layer, partial(_generate, model, inputs, 1))[-1].clone()
            for inputs in _inputs(model, prompts, max_tokens=1)
        ]
    )


def generate(
    model: VisionModel, prompts: Sequence[Prompt], edits: Sequence[Edit | None], max_tokens: int
) -> list[list[int]]:
    replies = []
    for inputs, edit in zip(_inputs(model, prompts, max_tokens), edits, strict=True):
        with editing(model.steered_layer, {-1: edit}):
            replies.append(_generate(model, inputs, max_tokens))
    return replies
