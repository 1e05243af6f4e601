"""Reads and edits hidden states at the outputs of decoder layers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field

from torch import Tensor
from torch.nn import Module

Output = Tensor | tuple[Tensor, ...]


@dataclass(frozen=True)
class Edit:
    """`name` keys stored replies, so it must differ whenever `apply` does."""

    layer: int
    name: str
    apply: Callable[[Tensor], Tensor] = field(compare=False)


class FarEnough(Exception):
    """Ends a forward pass whose upper layers are not needed."""


@contextmanager
def editing(layers: Sequence[Module], edits: Mapping[int, Edit | None]) -> Iterator[None]:
    """Edits the given positions in the next forward pass only, so never a generated token."""
    positions: dict[Edit, list[int]] = {}
    for position, edit in edits.items():
        if edit is not None:
            positions.setdefault(edit, []).append(position)
    with ExitStack() as hooks:
        for edit, places in positions.items():
            hooks.enter_context(_edit_once(layers[edit.layer], edit, places))
        yield


@contextmanager
def _edit_once(layer: Module, edit: Edit, positions: list[int]) -> Iterator[None]:
    def hook(_layer: object, _inputs: object, output: Output) -> None:
        handle.remove()
        states = _states(output)
        states[positions] = edit.apply(states[positions])

    with layer.register_forward_hook(hook, prepend=True) as handle:
        yield


def record(
    layers: Sequence[Module], forward: Callable[[], object], positions: slice
) -> list[Tensor]:
    """Each layer's output at the positions, in float32. Nothing above them is run."""
    found: dict[Module, Tensor] = {}

    def hook(layer: Module, _inputs: object, output: Output) -> None:
        found[layer] = _states(output)[positions].float().to("cpu", copy=True)
        if found.keys() == set(layers):
            raise FarEnough

    with ExitStack() as hooks, suppress(FarEnough):
        for layer in layers:
            hooks.enter_context(layer.register_forward_hook(hook))
        forward()
    return [found[layer] for layer in layers]


def _states(output: Output) -> Tensor:
    return (output[0] if isinstance(output, tuple) else output)[0]
