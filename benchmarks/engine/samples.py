"""Small datasets of whole image groups, which stand for a scenario's test half."""

import os
import random
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from math import inf, log
from pathlib import Path

from dataset_builder.build import collect_items, translate_items
from dataset_builder.items import CALIBRATION, TEST, Item
from hub_card.card import Build
from hub_card.writing import write_folder

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
DRAWS = 500
TOKENS = 32  # Some of SmolVLM's replies loop up to any limit, which would be all that is timed.


@cache
def _test_half(scenario: str) -> list[Item]:
    return [item for item in collect_items([scenario])[0] if item.split == TEST]


def typical_groups(scenario: str, count: int, seed: int, most_images: float = inf) -> list[Item]:
    """Of seeded draws, the one most like the half in questions an image and in text length."""
    items, chance = _test_half(scenario), random.Random(seed)
    groups = sorted({item.group for item in items})
    draws = [set(chance.sample(groups, count)) for _ in range(DRAWS)]
    samples = [[item for item in items if item.group in draw] for draw in draws]
    samples = [each for each in samples if sum(len(item.images) for item in each) <= most_images]
    whole = _shape(items)
    return min(
        samples,
        key=lambda sample: sum(abs(log(a / b)) for a, b in zip(_shape(sample), whole, strict=True)),
    )


def _shape(items: list[Item]) -> tuple[float, float]:
    images = {image["bytes"] for item in items for image in item.images}
    length = sum(len(item.text.question) + len("".join(item.text.options)) for item in items)
    return len(items) / len(images), length / len(items)


def one_question_an_image(scenario: str, count: int, seed: int) -> list[Item]:
    by_group = {item.group: item for item in _test_half(scenario)}
    return random.Random(seed).sample(list(by_group.values()), count)


@contextmanager
def as_dataset(items: list[Item]) -> Iterator[Path]:
    """Both halves hold the same items, so that calibration and testing do the same rows."""
    items = items + [replace(item, split=CALIBRATION) for item in items]
    with tempfile.TemporaryDirectory() as folder:
        write_folder(Path(folder), Build(items, [], translate_items(items), []))
        before = dict(os.environ)
        os.environ["MEDVQA_XL_DATASET"] = folder
        try:
            yield Path(folder)
        finally:
            os.environ.clear()
            os.environ.update(before)
