"""Feeds prompts up to their last token, each shared start once."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import reduce
from typing import NamedTuple

import numpy as np

from steering.engine import families
from steering.engine.attention import Memory
from steering.engine.forward import Pass
from steering.engine.hardware import hardware_of
from steering.engine.hooks import FarEnough
from steering.engine.images import Image
from steering.engine.pieces import Piece, common_start
from steering.engine.recurrent import recurrent_layers
from steering.model import VisionModel


class Group(NamedTuple):
    """Prompts that are the same up to their last image, as tokens, in sorted order."""

    prompts: list[list[int]]
    images: list[Image]


class Ready(NamedTuple):
    """A prompt that lacks only its last token, which is the one that is steered."""

    tokens: list[int]
    before_last: Piece

    def last_piece(self, memory: Memory) -> Piece:
        return self.before_last.follow(self.tokens[-1:], memory.take(1), len(self.tokens) - 1)


def shared_lengths(model: VisionModel, prompts: list[list[int]]) -> list[int]:
    """How many tokens each prompt takes from the one before; the first, from their common root."""
    starts = [prompt[:-1] for prompt in prompts]
    with_previous = list(map(common_start, starts, starts[1:]))
    root = reduce(min, with_previous, len(starts[0]))
    if recurrent_layers(model):  # Their state is kept only where a piece ends.
        return [root] * len(prompts)
    return [root, *with_previous]


def prefill(
    model: VisionModel, memory: Memory, groups: Sequence[Group], last_layer: int
) -> list[Ready]:
    lengths = [shared_lengths(model, group.prompts) for group in groups]
    roots = [
        _root(model, memory, group.prompts[0][: shared[0]], group.images)
        for group, shared in zip(groups, lengths, strict=True)
    ]
    _feed(model, memory, roots, last_layer)

    ready, rests = [], []
    for group, shared, root in zip(groups, lengths, roots, strict=True):
        piece = root
        for prompt, length in zip(group.prompts, shared, strict=True):
            piece = root if length == len(root.tokens) else piece
            if rest := prompt[length:-1]:
                piece = piece.follow(rest, memory.take(len(rest)), after=length)
                rests.append(piece)
            ready.append(Ready(prompt, piece))
    _feed(model, memory, rests, last_layer)
    return ready


def _root(model: VisionModel, memory: Memory, tokens: list[int], images: list[Image]) -> Piece:
    positions = families.positions(model, tokens, [grid for each in images for grid in each.grids])
    slots = np.array(memory.take(len(tokens)))
    return Piece(tokens, slots, positions, families.last_visible(model, tokens), images)


def _feed(model: VisionModel, memory: Memory, pieces: list[Piece], last_layer: int) -> None:
    # A small memory means that little is to spare for activations either.
    for some in _passes(pieces, min(hardware_of(model).pass_tokens, memory.size // 4)):
        with suppress(FarEnough):
            Pass(model, memory, some, last_layer).run()


def _passes(pieces: list[Piece], most_tokens: int) -> Iterator[list[Piece]]:
    start = tokens = 0
    for end, piece in enumerate(pieces, 1):
        tokens += len(piece.tokens)
        if tokens >= most_tokens or end == len(pieces):
            yield pieces[start:end]
            start, tokens = end, 0
