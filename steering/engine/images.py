"""Reads each distinct image once, and turns prompts into tokens."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import torch
from torch import Tensor

from dataset_builder.errors import MedVqaError
from lmeval_tasks.prompts import ChatText
from steering.chat import Prompt, encode, needs_start_token
from steering.model import VisionModel


@dataclass(frozen=True)
class Features:
    """The fields of a vision tower's output that a decoder reads, under transformers' names."""

    pooler_output: Any
    deepstack_features: list[Any]


@dataclass(frozen=True)
class Image:
    placeholder: str  # The text that stands for it in a prompt.
    features: Features
    grids: list[Tensor]  # Qwen's count of patches each way.


def join(parts: Sequence[Any]) -> Features:
    def joined(values: Sequence[Any]) -> Any:
        return torch.cat(list(values)) if isinstance(values[0], Tensor) else list(chain(*values))

    by_depth = zip(*(getattr(part, "deepstack_features", ()) for part in parts), strict=True)
    return Features(joined([part.pooler_output for part in parts]), list(map(joined, by_depth)))


class ImageReader:
    """Keeps an image's features until the last of its announced uses."""

    def __init__(self, model: VisionModel, uses: Iterable[bytes]) -> None:
        self.model = model
        self._uses_left = Counter(uses)
        self._kept: dict[bytes, Image] = {}

    def read(self, data: bytes) -> Image:
        image = self._kept.pop(data, None) or self._encode(data)
        self._uses_left[data] -= 1
        if self._uses_left[data]:
            self._kept[data] = image
        return image

    def _encode(self, data: bytes) -> Image:
        placeholder, pixels = preprocess(self.model, data)
        network = self.model.network
        parts = [network.get_image_features(**each, return_dict=True) for each in tiles(pixels)]
        grids = [pixels["image_grid_thw"].cpu()] if "image_grid_thw" in pixels else []
        return Image(placeholder, join(parts), grids)


def preprocess(model: VisionModel, data: bytes) -> tuple[str, dict[str, Tensor]]:
    alone = Prompt(ChatText(model.processor.image_token), (data,))
    inputs = encode(model, alone, return_text_replacement_offsets=True)
    names = ("pixel_values", "pixel_attention_mask", "image_grid_thw")
    pixels = {name: inputs[name] for name in names if name in inputs}
    return inputs["text_replacement_offsets"][0][0]["replacement"], pixels


def tiles(pixels: dict[str, Tensor]) -> Iterator[dict[str, Tensor]]:
    """On a CPU, one tile at a time stays in the cache and takes a fraction of the memory."""
    values = pixels["pixel_values"]
    if "image_grid_thw" in pixels or not values.is_cpu:
        yield pixels
        return
    axis = values.ndim - 4
    for tile in range(values.shape[axis]):
        yield {name: value.narrow(axis, tile, 1) for name, value in pixels.items()}


def tokenize(model: VisionModel, texts: Sequence[str], placeholders: list[str]) -> list[list[int]]:
    expanded = []
    for text in texts:
        first, *rest = text.split(model.processor.image_token)
        if len(rest) != len(placeholders):
            raise MedVqaError(
                f"A prompt has {len(placeholders)} images but {len(rest)} places for them. Check "
                f"{model.name}'s chat template, and leave image tokens out of --system_instruction."
            )
        expanded.append(first + "".join(chain(*zip(placeholders, rest, strict=True))))
    start = needs_start_token(model, texts[0])
    return list(model.processor.tokenizer(expanded, add_special_tokens=start)["input_ids"])
