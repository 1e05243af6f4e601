"""Plants faults in a built dataset, and counts those that the checks catch.

Usage: python benchmarks/planted_faults.py DATASET [--labse]
"""

import copy
import random
import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tabulate import tabulate

from dataset_builder.checks import run_checks
from dataset_builder.items import CALIBRATION, TEST, Halves, Row
from hub_card.folder import read_folder

PLANTS = 100
# Written apart from the checks' own word lists.
SIDES = {
    "zh": ("左", "右"),
    "ja": ("左", "右"),
    "es": ("izquierd", "derech"),
    "fr": ("gauche", "droit"),
    "th": ("ซ้าย", "ขวา"),
    "ar": ("أيسر", "أيمن"),
    "bg": ("ляв", "дясн"),
}
AFFIRMED_AND_NEGATED = {
    "zh": [("可见", "未见"), ("有", "没有"), ("有", "无")],
    "ja": [("認める", "認めない"), ("あります", "ありません"), ("はある", "はない")],
    "es": [("hay ", "no hay "), ("con ", "sin "), ("se observa", "no se observa")],
    "fr": [("avec ", "sans "), ("il y a ", "il n'y a pas "), ("une ", "aucune ")],
    "th": [("พบ", "ไม่พบ"), ("มี", "ไม่มี")],
    "ar": [("يوجد", "لا يوجد"), ("توجد", "لا توجد"), ("مع ", "دون ")],
    "bg": [("има ", "няма "), (" с ", " без "), (" се ", " не се ")],
}


class Planter:
    """Each method spoils one row, and says whether it could."""

    def __init__(self, halves: Halves) -> None:
        self.halves = halves
        self.chance = random.Random(0)
        self.rows = {(row["id"], row["language"]): copy.copy(row) for row in halves[TEST]}

    def _question(self, row: Row, text: str) -> bool:
        changed, row["question"] = text != row["question"], text
        return changed

    def _options(self, row: Row, positions: list[int]) -> bool:
        options = row["options"]
        row["options"] = [options[i] for i in positions if i < len(options)]
        return row["options"] != options

    def missing_language(self, row: Row) -> bool:
        self.halves[TEST].remove(row)
        return True

    def other_image(self, row: Row) -> bool:
        before, row["images"] = row["images"], self.chance.choice(self.halves[TEST])["images"]
        return row["images"] != before

    def option_dropped(self, row: Row) -> bool:
        return self._options(row, [0, 1])

    def other_key(self, row: Row) -> bool:
        row["answer"] = {"yes": "no", "no": "yes", "A": "B"}.get(row["answer"], "A")
        return True

    def duplicate_options(self, row: Row) -> bool:
        return self._options(row, [0, 1, 1, 3])

    def group_in_both_halves(self, row: Row) -> bool:
        row["group"] = self.chance.choice(self.halves[CALIBRATION])["group"]
        return True

    def image_in_both_halves(self, row: Row) -> bool:
        row["images"] = self.chance.choice(self.halves[CALIBRATION])["images"]
        return True

    def other_language(self, row: Row) -> bool:
        language = self.chance.choice([code for code in SIDES if code != row["language"]])
        return self._question(row, self.rows[row["id"], language]["question"])

    def question_in_english(self, row: Row) -> bool:
        return self._question(row, self.rows[row["id"], "en"]["question"])

    def option_in_english(self, row: Row) -> bool:
        before = row["options"]
        row["options"] = self.rows[row["id"], "en"]["options"][:1] + before[1:]
        return row["options"] != before

    def changed_digit(self, row: Row) -> bool:
        text = row["question"]
        if not (digits := [match.start() for match in re.finditer("[0-9]", text)]):
            return False
        at = self.chance.choice(digits)
        return self._question(row, f"{text[:at]}{int(text[at]) % 9 + 1}{text[at + 1 :]}")

    def swapped_side(self, row: Row) -> bool:
        old, new = self.chance.sample(SIDES[row["language"]], 2)
        has_side = re.search(r"\b(left|right)\b", self.rows[row["id"], "en"]["question"])
        return bool(has_side) and self._question(row, row["question"].replace(old, new, 1))

    def lost_negation(self, row: Row) -> bool:
        affirmed, negated = self.chance.choice(AFFIRMED_AND_NEGATED[row["language"]])
        return self._question(row, row["question"].replace(negated, affirmed, 1))

    def negation_only_in_english(self, row: Row) -> bool:
        english = next(each for each in self.halves[TEST] if each["id"] == row["id"])
        return self._question(
            english, re.sub(r"\b(Is there|shows) ", r"\1 no ", english["question"], count=1)
        )

    def added_negation(self, row: Row) -> bool:
        affirmed, negated = self.chance.choice(AFFIRMED_AND_NEGATED[row["language"]])
        return self._question(row, row["question"].replace(affirmed, negated, 1))

    def other_items_question(self, row: Row) -> bool:
        alike = [
            each
            for each in self.rows.values()
            if (each["scenario"], each["language"]) == (row["scenario"], row["language"])
        ]
        return self._question(row, self.chance.choice(alike)["question"])

    def swapped_options(self, row: Row) -> bool:
        return self._options(row, [1, 0, 2, 3])


# Each fault, and the check that must name it.
FAULTS: dict[Callable[[Planter, Row], bool], str] = {
    Planter.missing_language: "language",
    Planter.other_image: "images",
    Planter.option_dropped: "options",
    Planter.other_key: "key",
    Planter.duplicate_options: "duplicate-options",
    Planter.group_in_both_halves: "halves",
    Planter.image_in_both_halves: "halves",
    Planter.other_language: "script",
    Planter.question_in_english: "untranslated",
    Planter.option_in_english: "untranslated",
    Planter.changed_digit: "number",
    Planter.swapped_side: "side",
    Planter.lost_negation: "negation",
    Planter.negation_only_in_english: "negation",
    Planter.added_negation: "negation",
    Planter.other_items_question: "meaning",
    Planter.swapped_options: "meaning",
}


def plant(
    halves: Halves, fault: Callable[[Planter, Row], bool]
) -> tuple[Halves, set[tuple[str, str]]]:
    """A copy with at most one fault an item, and the rows that hold them."""
    spoiled = {split: [copy.copy(row) for row in rows] for split, rows in halves.items()}
    planter = Planter(spoiled)
    rows = [row for row in spoiled[TEST] if row["language"] != "en"]
    planted: dict[str, str] = {}
    for row in planter.chance.sample(rows, len(rows)):
        if len(planted) < PLANTS and row["id"] not in planted and fault(planter, row):
            planted[row["id"]] = row["language"]
    return spoiled, set(planted.items())


def caught(halves: Halves, fault: Callable[[Planter, Row], bool], embed: object) -> str:
    spoiled, planted = plant(halves, fault)
    findings = run_checks(spoiled, embed if FAULTS[fault] == "meaning" else None)
    named = {(each.id, each.language) for each in findings if each.check == FAULTS[fault]}
    return f"{len(planted & named)}/{len(planted)}"


if __name__ == "__main__":
    from medvqa_xl.labse import load_labse

    dataset = read_folder(Path(sys.argv[1]))
    embed = load_labse() if "--labse" in sys.argv else None
    short, long = (
        {
            split: [row for row in rows if (row["scenario"] == "vti") == is_vti]
            for split, rows in dataset.items()
        }
        for is_vti in (False, True)
    )
    table = [
        [
            fault.__name__.replace("_", " "),
            *map(partial(caught, fault=fault, embed=embed), (short, long)),
        ]
        for fault, check in FAULTS.items()
        if embed or check != "meaning"
    ]
    print(tabulate(table, ["Planted fault", "PR, AAR and SIU", "VTI"], tablefmt="github"))
