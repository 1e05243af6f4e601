"""Plans a pass's attention: which queries meet which keys, in as few, full calls as pays.

Neighbouring pieces share a row of keys, and a mask keeps each token to its own sequence and its
layer's window. Rows with equally many queries are stacked into a block, which is one call.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from steering.engine.hardware import Hardware
from steering.engine.pieces import Indices, Piece, common_start

ELSEWHERE = np.iinfo(np.int32).max
USUAL_ROWS = 10  # In a block of reply tokens, which share the cost of the call.


class _Span(NamedTuple):
    """Consecutive tokens of one piece."""

    slots: Indices
    places: Indices  # In the pass.
    indices: Indices  # In their sequence.
    last_visible: Indices


class _Row:
    def __init__(self, spans: list[_Span]) -> None:
        self.spans = spans
        self.queries = sum(len(span.places) for span in spans)
        self.slots = np.unique(np.concatenate([span.slots for span in spans]))


class Block:
    def __init__(self, rows: list[_Row]) -> None:
        spans = [span for row in rows for span in row.spans]
        self.shape = len(rows), rows[0].queries
        self.places = np.concatenate([span.places for span in spans])
        self._indices = np.concatenate([span.indices for span in spans])[:, None]
        self._last_visible = np.concatenate([span.last_visible for span in spans])[:, None]
        # Shorter rows repeat their first keys, masked: an unwritten slot could hold a NaN.
        self._slots = np.stack([np.resize(row.slots, len(rows[0].slots)) for row in rows])
        key_indices = np.full((len(spans), self._slots.shape[1]), ELSEWHERE, np.int32)
        row_of_span = [row for row in rows for _ in row.spans]
        for number, (row, span) in enumerate(zip(row_of_span, spans, strict=True)):
            key_indices[number, np.searchsorted(row.slots, span.slots)] = np.arange(len(span.slots))
        self._key_indices = key_indices.repeat([len(span.places) for span in spans], 0)
        self._prepared: dict[object, tuple[Tensor, Tensor]] = {}

    def slots_and_mask(self, like: Tensor, group: int, window: int | None) -> tuple[Tensor, Tensor]:
        """The mask has `group` rows for each query."""
        kind = like.device, like.dtype, window
        if kind not in self._prepared:
            hidden = self._key_indices > self._last_visible
            if window:
                hidden |= self._key_indices <= self._indices - window
            mask = like.new_zeros(hidden.shape)
            mask.masked_fill_(torch.from_numpy(hidden).to(like.device), -torch.inf)
            mask = mask.unflatten(0, self.shape).repeat_interleave(group, 1)[:, None]
            self._prepared[kind] = torch.from_numpy(self._slots).flatten().to(like.device), mask
        return self._prepared[kind]


def make_blocks(pieces: Sequence[Piece], hardware: Hardware) -> list[Block]:
    """A row joins a block while its padding costs less than a call of its own."""
    blocks: list[list[_Row]] = []
    for row in sorted(_rows(pieces, hardware), key=lambda row: (row.queries, -len(row.slots))):
        if blocks and blocks[-1][0].queries == row.queries:
            keys = len(blocks[-1][0].slots)
            padding = hardware.attention_cost(row.queries, keys - len(row.slots))
            if padding < hardware.call_cost and keys * len(blocks[-1]) < hardware.block_keys:
                blocks[-1].append(row)
                continue
        blocks.append([row])
    return list(map(Block, blocks))


def _rows(pieces: Sequence[Piece], hardware: Hardware) -> Iterator[_Row]:
    """A span joins the row before it while the masked-out work costs less than a new row."""
    replying = all(len(piece.tokens) == 1 for piece in pieces)
    row_cost, cost = hardware.call_cost / (USUAL_ROWS if replying else 1), hardware.attention_cost
    row: list[_Span] = []
    size = 0, 0
    for span in _spans(pieces, hardware.span_tokens):
        alone = len(span.places), len(span.slots)
        shared = common_start(span.slots, row[-1].slots) if row else 0
        joined = size[0] + alone[0], size[1] + alone[1] - shared
        if row and cost(*joined) > cost(*size) + cost(*alone) + row_cost:
            yield _Row(row)
            row, joined = [], alone
        row.append(span)
        size = joined
    yield _Row(row)


def _spans(pieces: Sequence[Piece], longest: int) -> Iterator[_Span]:
    """Long pieces are cut, so that early tokens skip the keys that come after them."""
    place = 0
    for piece in pieces:
        before = len(piece.slots) - len(piece.tokens)
        for start in range(0, len(piece.tokens), longest):
            last_visible = piece.last_visible[start : start + longest]
            own = np.arange(start, start + len(last_visible))
            yield _Span(
                piece.slots[: last_visible[-1] + 1], place + own, before + own, last_visible
            )
        place += len(piece.tokens)
