"""Qwen3.5's linear attention, which carries a state from token to token and takes no mask."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import DynamicCache

from steering.engine.pieces import Piece
from steering.model import VisionModel


class PieceByPiece(torch.nn.Module):
    """Unpacks a row into batches of equally long pieces, each with its own sequence's state."""

    def __init__(self, mixer: Any, config: Any) -> None:
        super().__init__()
        self.mixer = mixer
        self.config = config

    def forward(self, hidden_states: Tensor, packed: Any, **_: object) -> Tensor:
        pieces: Sequence[Piece] = packed.pieces
        inputs = hidden_states[0].split([len(piece.tokens) for piece in pieces])
        by_length: dict[int, list[int]] = {}
        for index, piece in enumerate(pieces):
            by_length.setdefault(len(piece.tokens), []).append(index)
        outputs: dict[int, Tensor] = {}
        for batch in by_length.values():
            mixed = self._mix(torch.stack([inputs[i] for i in batch]), [pieces[i] for i in batch])
            outputs.update(zip(batch, mixed, strict=True))
        packed.stop_if_last(self.mixer.layer_idx)
        return torch.cat([outputs[index] for index in range(len(pieces))])[None]

    def _mix(self, inputs: Tensor, pieces: list[Piece]) -> Any:
        layer = self.mixer.layer_idx
        cache = DynamicCache(config=self.config)
        if layer in pieces[0].recurrent:  # In one pass, all pieces start a sequence or none does.
            recent, state = zip(*(piece.recurrent[layer] for piece in pieces), strict=True)
            cache.update_conv_state(torch.stack(recent), layer)
            cache.update_recurrent_state(torch.stack(state), layer)
        output = self.mixer(hidden_states=inputs, cache=cache)
        states: Any = cache.get_conv_state(layer), cache.get_recurrent_state(layer)
        for piece, *after in zip(pieces, *states, strict=True):
            piece.recurrent[layer] = tuple(after)
        return output


def recurrent_layers(model: VisionModel) -> list[Any]:
    return [layer for layer in model.layers if hasattr(layer, "linear_attn")]


def state_bytes(model: VisionModel) -> int:
    """The size of one sequence's states, which are float32."""
    mixers = [layer.linear_attn for layer in recurrent_layers(model)]
    return sum(
        4 * (each.value_dim * each.head_k_dim + each.conv_dim * each.conv_kernel_size)
        for each in mixers
    )
