"""What a build knew besides its rows, so that the card can be written again without sources."""

import csv
import json
from pathlib import Path

from dataset_builder.errors import MedVqaError
from dataset_builder.items import Halves, Item, Label, LeftOut
from dataset_builder.languages import ENGLISH
from dataset_builder.reviews import text_of

LABELS, NOTES = "labels.csv", "build.json"


def write_labels(items: list[Item], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["id", "anatomy", "anatomy_by", "factor", "factor_by"])
        writer.writerows([item.id, *item.anatomy, *item.factor] for item in items)


def write_notes(items: list[Item], left_out: list[LeftOut], path: Path) -> None:
    clues = {
        item.id: [item.option_order, {name: str(clue) for name, clue in item.clues.items()}]
        for item in items
        if item.clues
    }
    path.write_text(json.dumps({"left_out": left_out, "clues": clues}))


def read_notes(folder: Path, halves: Halves) -> tuple[list[Item], list[LeftOut]]:
    """The items are the English rows, so their options are already in the order shown."""
    english = {
        row["id"]: (split, row)
        for split, rows in halves.items()
        for row in rows
        if row["language"] == ENGLISH
    }
    try:
        # Builds of 0.1.0 have no notes.
        notes = json.loads((folder / NOTES).read_bytes()) if (folder / NOTES).exists() else {}
        with (folder / LABELS).open(encoding="utf-8-sig", newline="") as file:
            labels = {each["id"]: each for each in csv.DictReader(file)}
        items = []
        for name in dict.fromkeys([*(each for each in labels if each in english), *english]):
            split, row = english[name]
            order, clues = notes.get("clues", {}).get(name, ((), {}))
            items.append(
                Item(
                    id=name,
                    scenario=row["scenario"],
                    split=split,
                    images=tuple(row["images"]),
                    text=text_of(row),
                    answer=row["answer"],
                    group=row["group"],
                    anatomy=Label(row["anatomy"], labels[name]["anatomy_by"]),
                    factor=Label(row["factor"], labels[name]["factor_by"]),
                    source=row["source"],
                    license=row["license"],
                    flags=tuple(row["flags"]),
                    option_order=tuple(order),
                    clues=clues,
                )
            )
        return items, [LeftOut(*each) for each in notes.get("left_out", ())]
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise MedVqaError(
            f"{folder} lacks a whole {LABELS} or {NOTES} ({error}). Run `medvqa-xl build` again."
        ) from error
