"""A piece is a run of new tokens, with the place in memory of every token that it follows."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from steering.engine.images import Image

Indices = NDArray[Any]


@dataclass(frozen=True)
class Piece:
    tokens: list[int]
    # Where the keys and values of its whole sequence are, ending with its own tokens'.
    slots: Indices
    positions: Indices
    # For each of its tokens, the index in the sequence of the last token that it sees.
    last_visible: Indices
    images: list[Image] = field(default_factory=list)
    # Each recurrent layer's state: before the piece until it is fed, then after it.
    recurrent: dict[int, tuple[Tensor, Tensor]] = field(default_factory=dict)

    def follow(self, tokens: list[int], slots: list[int], after: int | None = None) -> "Piece":
        """Text that comes after this piece, or after the first `after` tokens of its sequence."""
        start = len(self.slots) if after is None else after
        indices = np.arange(start, start + len(tokens))
        # Qwen's images take fewer positions than tokens.
        offset = self.positions[:, -1:] - (len(self.slots) - 1)
        all_slots = np.concatenate([self.slots[:start], slots])
        return Piece(tokens, all_slots, indices + offset, indices, recurrent=dict(self.recurrent))


def common_start(first: Any, second: Any) -> int:
    """How many leading values two sequences share."""
    length = min(len(first), len(second))
    different = np.flatnonzero(np.not_equal(first[:length], second[:length]))
    return int(different[0]) if len(different) else length
