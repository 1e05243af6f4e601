"""Replies to one prompt that have the same tokens so far are twins below their steered layers.

In a sweep most replies have twins, so the feed-forward blocks run once for all of them.
"""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor


@contextmanager
def sharing_twins(
    layers: Sequence[Any], histories: Sequence[Hashable], last_alike: Sequence[int]
) -> Iterator[None]:
    """Rows with one history are alike in every layer up to their own `last_alike`."""
    first_with: dict[Hashable, int] = {}
    deepest_first = sorted(range(len(histories)), key=lambda row: -last_alike[row])
    twin_of = {row: first_with.setdefault(histories[row], row) for row in deepest_first}
    with ExitStack() as hooks:
        if len(first_with) < len(histories):
            own = torch.arange(len(histories))
            twins, limits = (
                torch.tensor([twin_of[row] for row in own.tolist()]),
                torch.tensor(last_alike),
            )
            for depth, layer in enumerate(layers):
                sources = torch.where(limits >= depth, twins, own)
                hooks.enter_context(_run_once_each(layer.mlp, *sources.unique(return_inverse=True)))
        yield


@contextmanager
def _run_once_each(block: Any, distinct: Tensor, copies: Tensor) -> Iterator[None]:
    with (
        block.register_forward_pre_hook(lambda _, inputs: inputs[0][:, distinct]),
        block.register_forward_hook(lambda _, __, output: output[:, copies]),
    ):
        yield
