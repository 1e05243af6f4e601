"""Attention for many pieces in one unpadded row, over keys and values that are stored once."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from steering import cpu
from steering.engine.blocks import Block


class Memory:
    """Each layer's keys and values, as [slot, key or value, head, width]."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.free = list(reversed(range(size)))
        self._layers: dict[int, Tensor] = {}

    def take(self, count: int) -> list[int]:
        return [self.free.pop() for _ in range(count)]

    def write(self, layer: int, slots: Tensor, key: Tensor, value: Tensor) -> Tensor:
        new = torch.stack([key[0].transpose(0, 1), value[0].transpose(0, 1)], 1)
        if layer not in self._layers:
            self._layers[layer] = new.new_empty(self.size, *new.shape[1:])
        return self._layers[layer].index_copy_(0, slots.to(new.device), new)


class Attention:
    def __init__(self, blocks: Sequence[Block], device: torch.device) -> None:
        self._blocks = blocks
        self._order = torch.from_numpy(np.concatenate([each.places for each in blocks])).to(device)

    def __call__(self, query: Tensor, stored: Tensor, scale: float, window: int | None) -> Tensor:
        """From queries as [1, head, token, width] to outputs as [1, token, head, width]."""
        order = self._order.to(query.device)
        key_heads = stored.shape[2]
        group = query.shape[1] // key_heads
        # Heads that share keys become rows of one head, so that no key is repeated.
        by_key_head = query[0].unflatten(0, (key_heads, group)).transpose(1, 2)[:, order]
        parts = by_key_head.split([len(block.places) for block in self._blocks], 1)
        outputs = []
        for block, part in zip(self._blocks, parts, strict=True):
            rows, width = block.shape[0], query.shape[-1]
            slots, mask = block.slots_and_mask(query, group, window)
            gathered = stored.index_select(0, slots).view(rows, -1, 2, key_heads, width)
            keys, values = gathered.permute(2, 0, 3, 1, 4)
            queries = part.reshape(key_heads, rows, -1, width).transpose(0, 1)
            output = cpu.attention(queries, keys, values, mask, scale)
            outputs.append(output.unflatten(2, (-1, group)).transpose(1, 2).flatten(0, 1))
        joined = torch.cat(outputs).flatten(1, 2)
        return torch.empty_like(joined).index_copy_(0, order, joined)[None]
