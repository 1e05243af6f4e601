"""Sizes that suit a CPU or a GPU. They change speed and memory, not what is computed."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import torch

from steering.engine.recurrent import state_bytes
from steering.model import VisionModel

CPU_MEMORY = 768 * 2**20
GPU_SHARE = 0.4  # Of what the model leaves free. The rest is for activations and logits.
# Larger batches gain little speed, and lose more when a run is killed.
MOST_TOKENS, MOST_STATES = 2**16, 1024


@dataclass(frozen=True)
class Hardware:
    pass_tokens: int  # In one forward pass over prompts.
    replies: int  # Written side by side.
    span_tokens: int
    block_keys: int
    # In units of one query against one key:
    call_cost: int
    gather_cost: int

    def attention_cost(self, queries: int, keys: int) -> int:
        return keys * (self.gather_cost + queries)


CPU = Hardware(
    pass_tokens=1024, replies=336, span_tokens=96, block_keys=2048, call_cost=2000, gather_cost=2
)
GPU = Hardware(
    pass_tokens=8192,
    replies=1024,
    span_tokens=2048,
    block_keys=65_536,
    call_cost=600_000,
    gather_cost=50,
)


def hardware_of(model: VisionModel) -> Hardware:
    return CPU if model.network.device.type == "cpu" else GPU


def token_bytes(model: VisionModel) -> int:
    """The size of one token's keys and values, in all the layers that have them."""
    attentions: list[Any] = [
        layer.self_attn for layer in model.layers if hasattr(layer, "self_attn")
    ]
    width = sum(each.head_dim for each in attentions) * model.text_config.num_key_value_heads
    return int(2 * width * model.network.dtype.itemsize)


def default_batch_tokens(model: VisionModel) -> int:
    """From total memory, not free memory, so that a resumed run forms the same batches."""
    weights: Counter[torch.device] = Counter()
    for weight in model.network.parameters():
        weights[weight.device] += weight.numel() * weight.element_size()
    spare = [
        GPU_SHARE * (torch.cuda.mem_get_info(device)[1] - size)
        for device, size in weights.items()
        if device.type == "cuda"
    ]
    most = MOST_TOKENS * token_bytes(model) + MOST_STATES * state_bytes(model)
    memory = sum(spare) if spare else max(CPU_MEMORY, weights.total() / 4)
    return int(min(memory, most) / token_bytes(model))


def is_out_of_memory(error: BaseException) -> bool:
    # Only CUDA's allocator has an error class for it.
    in_words = re.search("can't allocate memory|out of memory", str(error))
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or in_words is not None
