"""Replies to one prompt that have the same tokens so far are twins below their steered layers.

In a sweep most replies have twins, so the matrix products run once for all of them.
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
                distinct, copies = sources.unique(return_inverse=True)
                for block in _row_by_row_blocks(layer) if len(distinct) < len(own) else ():
                    hooks.enter_context(_run_once_each(block, distinct, copies))
        yield


def _row_by_row_blocks(layer: Any) -> list[torch.nn.Module]:
    attention = layer.self_attn.children() if hasattr(layer, "self_attn") else ()
    return [layer.mlp, *(part for part in attention if isinstance(part, torch.nn.Linear))]


@contextmanager
def _run_once_each(block: Any, distinct: Tensor, copies: Tensor) -> Iterator[None]:
    with (
        block.register_forward_pre_hook(lambda _, inputs: inputs[0][:, distinct]),
        block.register_forward_hook(lambda _, __, output: output[:, copies]),
    ):
        yield
