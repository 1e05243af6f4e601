"""An item as a source gives it, and a row as the dataset holds it."""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple, TypedDict

CALIBRATION, TEST = SPLITS = ("calibration", "test")
LETTERS = "ABCDEFGH"


def short_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def tidy(text: str) -> str:
    return " ".join(text.split())


class Text(NamedTuple):
    """What is translated as one piece."""

    question: str
    options: tuple[str, ...] = ()

    @property
    def fingerprint(self) -> str:
        return short_digest("\n".join(map(tidy, (self.question, *self.options))).encode())


class Label(NamedTuple):
    value: str
    made_by: str  # "metadata", "rule" or "model"


class ImageFile(TypedDict):
    bytes: bytes
    path: str


@dataclass(frozen=True)
class Item:
    id: str
    scenario: str
    split: str
    images: tuple[ImageFile, ...]
    text: Text
    answer: str
    group: str
    anatomy: Label
    factor: Label
    source: str
    license: str
    flags: tuple[str, ...] = ()
    # Positions in `text.options`, as shown. Shuffling after translation lets items share one.
    option_order: tuple[int, ...] = ()
    # How the English came to be.
    english: str = "original"
    # Which English the translations were made from, where a source's copies of it may differ.
    translated_from: str = ""


class Row(TypedDict):
    id: str
    scenario: str
    language: str
    images: list[ImageFile]
    question: str
    options: list[str]
    answer: str
    group: str
    anatomy: str
    factor: str
    source: str
    license: str
    translation: str
    flags: list[str]


Halves = dict[str, list[Row]]
