"""The synthetic demo set: questions on drawn phantoms, whose answers follow from the drawing."""

import random
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from dataset_builder.items import CALIBRATION, LETTERS, TEST, ImageFile, Item, Label, Text
from dataset_builder.phantoms import CHEST_WIDTH, Phantom, draw

# Few enough for two CPU cores to finish the demo in minutes.
SPLIT_OF_PHANTOM = [CALIBRATION] * 5 + [TEST] * 4
SIDES = ("right", "left")
EFFUSIONS = (("right",), ("left",), SIDES, ())
CHANGES = ("Decreased", "Unchanged", "Increased")
BIOPSY = Text(
    "A 64-year-old smoker is to have a biopsy of the nodule. Which site should be sampled?",
    ("Upper right lung", "Lower right lung", "Upper left lung", "Lower left lung"),
)
DRAIN = Text(
    "A 71-year-old woman is short of breath. Any pleural effusion is to be drained. "
    "Where is a drain needed?",
    ("On the right only", "On the left only", "On both sides", "On neither side"),
)


class Question(NamedTuple):
    scenario: str
    text: Text
    answer: bool | int  # Yes or no, or the position of the right option.
    anatomy: str
    factor: str


def items() -> list[Item]:
    found = []
    for number, split in enumerate(SPLIT_OF_PHANTOM):
        group = f"phantom-{number:02}"
        current = _phantom(number)
        nodule_change, heart_change = number % 3, (number + number // 3) % 3
        prior = replace(
            current,
            nodule_radius=current.nodule_radius - 6 * (nodule_change - 1),
            heart_width=current.heart_width - 24 * (heart_change - 1),
        )
        films = (draw(prior, f"{group}-prior"), draw(current, group))
        questions = _questions(current, SIDES[number // 2 % 2], nodule_change, heart_change)
        found += [_item(question, films, group, split) for question in questions]
    return found


def _phantom(number: int) -> Phantom:
    return Phantom(
        seed=number,
        nodule_side=SIDES[number % 2],
        nodule_is_upper=number % 4 < 2,
        nodule_radius=random.Random(number).randint(10, 13),
        heart_width=120 if number % 4 in (0, 3) else 76,
        effusions=EFFUSIONS[(number + 1) % 4],
    )


def _questions(
    phantom: Phantom, side: str, nodule_change: int, heart_change: int
) -> Iterator[Question]:
    text = Text(f"Is there a nodule in the {side} lung?")
    yield Question("pr", text, phantom.nodule_side == side, "lung", "nodule")
    text = Text(f"Is there a pleural effusion on the {side} side?")
    yield Question("pr", text, side in phantom.effusions, "pleura", "effusion")

    text = Text("Is the nodule in the upper half of the lung?")
    yield Question("aar", text, phantom.nodule_is_upper, "lung", "position")
    text = Text("Is the heart wider than half the width of the chest?")
    yield Question("aar", text, phantom.heart_width > CHEST_WIDTH / 2, "heart", "size")

    text = Text("How has the size of the nodule changed since the prior image?", CHANGES)
    yield Question("siu", text, nodule_change, "lung", "nodule")
    text = Text("How has the width of the heart changed since the prior image?", CHANGES)
    yield Question("siu", text, heart_change, "heart", "cardiomegaly")

    site = 2 * SIDES.index(phantom.nodule_side) + (not phantom.nodule_is_upper)
    yield Question("vti", BIOPSY, site, "lung", "biopsy")
    yield Question("vti", DRAIN, EFFUSIONS.index(phantom.effusions), "pleura", "drainage")


def _item(question: Question, films: tuple[ImageFile, ...], group: str, split: str) -> Item:
    scenario = f"demo_{question.scenario}"
    answers = LETTERS if question.text.options else ("no", "yes")
    return Item(
        id=f"{scenario}-{group}-{question.factor}",
        scenario=scenario,
        split=split,
        images=films if question.scenario == "siu" else films[1:],
        text=question.text,
        answer=answers[question.answer],
        group=group,
        anatomy=Label(question.anatomy, "metadata"),
        factor=Label(question.factor, "metadata"),
        source="synthetic",
        license="CC0-1.0",
        flags=("synthetic",),
        english="model-written",
    )
