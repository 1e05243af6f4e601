"""Reads and edits hidden states at the output of one decoder layer."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress

import torch
from torch import Tensor

Edit = Callable[[Tensor], Tensor]


@contextmanager
def editing(layer: torch.nn.Module, edits: Mapping[int, Edit | None]) -> Iterator[None]:
    """Edits the given positions in the next forward pass only, so never a generated token."""

    def hook(_layer: object, _inputs: object, output: Tensor | tuple[Tensor, ...]) -> None:
        handle.remove()
        states = _states(output)
        for position, edit in edits.items():
            if edit is not None:
                states[0, position] = edit(states[0, position])

    handle = layer.register_forward_hook(hook, prepend=True)
    with handle:
        yield


class _Reached(Exception):
    pass


def run_up_to(layer: torch.nn.Module, forward: Callable[[], object]) -> Tensor:
    """The layer's output at each position. The layers above it are not run."""
    found = []

    def hook(_layer: object, _inputs: object, output: Tensor | tuple[Tensor, ...]) -> None:
        found.append(_states(output)[0])
        raise _Reached

    with layer.register_forward_hook(hook), suppress(_Reached):
        forward()
    return found[0]


def _states(output: Tensor | tuple[Tensor, ...]) -> Tensor:
    return output[0] if isinstance(output, tuple) else output
