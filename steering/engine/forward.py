"""One forward pass of the unchanged model over pieces that are packed into a single row."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import AttentionInterface

from steering.engine.attention import Attention, Memory
from steering.engine.blocks import make_blocks
from steering.engine.hardware import hardware_of
from steering.engine.hooks import FarEnough
from steering.engine.images import join
from steering.engine.pieces import Piece
from steering.engine.recurrent import PieceByPiece, recurrent_layers
from steering.model import VisionModel

PACKED = "medvqa_xl_packed"
# Not cuDNN's, which plans anew for each shape: here nearly every call has its own.
KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class Pass:
    def __init__(
        self,
        model: VisionModel,
        memory: Memory,
        pieces: Sequence[Piece],
        last_layer: int | None = None,
    ) -> None:
        self.model, self.memory, self.pieces, self.last_layer = model, memory, pieces, last_layer
        self.attention = Attention(make_blocks(pieces, hardware_of(model)), model.network.device)
        slots = np.concatenate([piece.slots[-len(piece.tokens) :] for piece in pieces])
        self.slots = torch.from_numpy(slots).to(model.network.device)

    def run(self) -> Tensor:
        """The logits after every token, unless `last_layer` ends the pass with `FarEnough`."""
        tokens = [token for piece in self.pieces for token in piece.tokens]
        positions = torch.from_numpy(np.concatenate([piece.positions for piece in self.pieces], 1))
        features = [image.features for piece in self.pieces for image in piece.images]
        device = self.slots.device
        with _packed_layers(self.model), sdpa_kernel(KERNELS):
            logits: Tensor = self.model.network(
                input_ids=torch.tensor([tokens], device=device),
                position_ids=(positions if len(positions) == 1 else positions[:, None]).to(device),
                mm_encoder_outputs={"image": join(features)} if features else None,
                use_cache=False,
                packed=self,
            ).logits
        return logits[0]

    def stop_if_last(self, layer: int) -> None:
        if layer == self.last_layer:
            raise FarEnough


@contextmanager
def _packed_layers(model: VisionModel) -> Iterator[None]:
    config = model.network.get_decoder().config
    usual = config._attn_implementation
    recurrent = recurrent_layers(model)
    config._attn_implementation = PACKED
    for layer in recurrent:
        layer.linear_attn = PieceByPiece(layer.linear_attn, config)
    try:
        yield
    finally:
        config._attn_implementation = usual
        for layer in recurrent:
            layer.linear_attn = layer.linear_attn.mixer


def _attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    _mask: None,
    *,
    packed: Pass,
    scaling: float,
    sliding_window: int | None = None,
    **_: object,
) -> tuple[Tensor, None]:
    stored = packed.memory.write(module.layer_idx, packed.slots, key, value)
    packed.stop_if_last(module.layer_idx)
    return packed.attention(query, stored, scaling, sliding_window), None


AttentionInterface.register(PACKED, _attention)
