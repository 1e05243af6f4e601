"""Runs all the questions on one image in a single row, behind their shared prefix.

A mask lets each token see only the prefix and its own question. There is no padding, and the
prefix is held once. This is exact only where every layer has full attention and plain positions.
"""

import copy
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor

from steering.chat import Prompt
from steering.hooks import Edit, editing, run_up_to
from steering.model import VisionModel
from steering.prefix import SharedPrefix

# Attention within a pass is quadratic, masked or not, so long rows are cut into passes.
TOKENS_PER_PASS = 512
PREFIX = -1


class _Row:
    """A cache, and which prompt owns each of its positions."""

    def __init__(self, prefix: SharedPrefix) -> None:
        self.network = prefix.model.network
        self.start = prefix.length
        # Layers replace their tensors and never write into them, so shallow copies are enough.
        self.cache: Any = copy.copy(prefix.cache)
        self.cache.layers = [copy.copy(layer) for layer in prefix.cache.layers]
        self.owners = torch.full((prefix.length,), PREFIX)

    def feed(self, new_tokens: dict[int, list[int]]) -> Tensor:
        """Appends tokens to some prompts, and gives the logits after each one's last."""
        owners = torch.tensor([owner for owner, tokens in new_tokens.items() for _ in tokens])
        self.owners = torch.cat([self.owners, owners])
        visible = (self.owners == owners[:, None]) | (self.owners == PREFIX)
        visible = visible.tril(len(self.owners) - len(owners))
        dtype, device = self.network.dtype, self.network.device
        mask = torch.zeros(visible.shape, dtype=dtype).masked_fill(~visible, torch.finfo(dtype).min)
        logits: Tensor = self.network(
            input_ids=torch.tensor(
                [[t for each in new_tokens.values() for t in each]], device=device
            ),
            position_ids=(visible.sum(-1) - 1)[None].to(device),
            attention_mask=mask[None, None].to(device),
            cache=self.cache,
            use_cache=True,
            logits_to_keep=torch.tensor(_last_positions(new_tokens), device=device),
        ).logits[0]
        return logits

    def absorb(self, others: Sequence["_Row"]) -> None:
        self.owners = torch.cat([self.owners, *(other.owners[self.start :] for other in others)])
        for depth, layer in enumerate(self.cache.layers):
            theirs = [other.cache.layers[depth] for other in others]
            layer.keys = torch.cat(
                [layer.keys, *(each.keys[:, :, self.start :] for each in theirs)], 2
            )
            layer.values = torch.cat(
                [layer.values, *(each.values[:, :, self.start :] for each in theirs)], 2
            )

    def keep_only(self, owners: Sequence[int]) -> None:
        kept = torch.isin(self.owners, torch.tensor([PREFIX, *owners])).nonzero()[:, 0]
        if len(kept) < len(self.owners):
            self.owners = self.owners[kept]
            for layer in self.cache.layers:
                here = kept.to(layer.keys.device)
                layer.keys = layer.keys.index_select(2, here)
                layer.values = layer.values.index_select(2, here)


def _last_positions(new_tokens: dict[int, list[int]]) -> list[int]:
    return [end - 1 for end in accumulate(map(len, new_tokens.values()))]


def _passes(prefix: SharedPrefix) -> Iterator[dict[int, list[int]]]:
    suffixes: dict[int, list[int]] = {}
    for owner, tokens in enumerate(prefix.tokens):
        suffix = tokens[prefix.length :]
        if suffixes and sum(map(len, suffixes.values())) + len(suffix) > TOKENS_PER_PASS:
            yield suffixes
            suffixes = {}
        suffixes[owner] = suffix
    yield suffixes


def last_states(model: VisionModel, prompts: Sequence[Prompt]) -> Tensor:
    prefix = SharedPrefix(model, prompts, reply_tokens=0)
    run_up_to(model.steered_layer, prefix.run)
    return torch.cat(
        [
            run_up_to(model.steered_layer, partial(_Row(prefix).feed, each))[_last_positions(each)]
            for each in _passes(prefix)
        ]
    )


def generate(
    model: VisionModel, prompts: Sequence[Prompt], edits: Sequence[Edit | None], max_tokens: int
) -> list[list[int]]:
    prefix = SharedPrefix(model, prompts, max_tokens)
    prefix.run()
    rows, first_tokens = [], []
    for suffixes in _passes(prefix):
        rows.append(_Row(prefix))
        at_last = zip(_last_positions(suffixes), suffixes, strict=True)
        with editing(model.steered_layer, {place: edits[owner] for place, owner in at_last}):
            first_tokens += rows[-1].feed(suffixes).argmax(-1).tolist()
    row = _Row(prefix)
    row.absorb(rows)
    del rows

    replies = [[token] for token in first_tokens]
    while unfinished := {
        owner: reply[-1:]
        for owner, reply in enumerate(replies)
        if reply[-1] not in model.end_tokens and len(reply) < max_tokens
    }:
        row.keep_only(list(unfinished))
        for owner, token in zip(unfinished, row.feed(unfinished).argmax(-1).tolist(), strict=True):
            replies[owner].append(token)
    return replies
