"""The paper's kind of SIU: MMXU's questions on MIMIC-CXR-JPG films. Both are restricted."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path

from dataset_builder.errors import MedVqaError
from dataset_builder.items import LETTERS, SPLITS, Text, as_code, short_digest, tidy
from dataset_builder.tables import read_table

KINDS = ("improved", "no change", "worsen")
# Of each kind, in each half: 536 in all.
QUOTAS = dict(zip(SPLITS, [(90, 89, 89), (89, 90, 89)], strict=True))
SEED = "medvqa-xl-1"
# Only this much of a path is used, so that none can lead out of the user's folder.
FILM = re.compile(r"(?:^|/)(files/p\d+/(p\d+)/s\d+/[\w-]+\.jpg)$")
COLUMNS = ("id", "content_type", "question", "options", "answer")


@dataclass(frozen=True)
class Entry:
    id: str
    kind: str
    text: Text
    answer: str
    patient: str
    films: tuple[str, str]  # Prior, current.


def draw(file: Path) -> dict[str, list[Entry]]:
    """Each half's entries, whatever the order of the file's lines."""
    entries = sorted(_distinct(file), key=lambda entry: _lot(entry.id))
    patients = sorted({entry.patient for entry in entries}, key=_lot)
    half_of = {patient: SPLITS[number % 2] for number, patient in enumerate(patients)}
    pools: dict[tuple[str, str], list[Entry]] = defaultdict(list)
    for entry in entries:
        pools[half_of[entry.patient], entry.kind].append(entry)
    most = min(len(pools[split, kind]) for split in SPLITS for kind in KINDS)
    if not most:
        raise MedVqaError(
            f"{file} has too few rows to give each half every kind of change. "
            "Give the whole MMXU-test.jsonl."
        )
    return {
        split: [
            entry
            for kind, quota in zip(KINDS, quotas, strict=True)
            for entry in _letters_in_turn(pools[split, kind])[: min(quota, most)]
        ]
        for split, quotas in QUOTAS.items()
    }


def _lot(name: str) -> str:
    return short_digest(f"{SEED} {name}".encode())


def _letters_in_turn(entries: list[Entry]) -> list[Entry]:
    by_key = defaultdict(list)
    for entry in entries:
        by_key[entry.answer].append(entry)
    return list(filter(None, chain(*zip_longest(*by_key.values()))))


def _distinct(file: Path) -> Iterator[Entry]:
    """A question that is asked twice of the same films counts once, or not if its keys differ."""
    by_id: dict[str, Entry] = {}
    asked = defaultdict(list)
    for place, cells in read_table(file, [*COLUMNS, "prior_image_path", "cur_image_path"]):
        try:
            entry = _entry(cells)
            if by_id.setdefault(entry.id, entry) != entry:
                raise ValueError("an earlier row has the same id")
        except (ValueError, LookupError, TypeError) as error:
            raise MedVqaError(
                f"{file}, {place}: {error}. Give MMXU-test.jsonl unchanged."
            ) from error
        asked[entry.text, entry.films].append(entry)
    for same in asked.values():
        if len({entry.answer for entry in same}) == 1:
            yield min(same, key=lambda entry: entry.id)


def _entry(cells: dict[str, str]) -> Entry:
    lettered = json.loads(cells["options"])
    letters = list(LETTERS[: len(lettered)])
    if not isinstance(lettered, dict) or sorted(lettered) != letters:
        raise ValueError("the options are not an object with the keys A, B and so on")
    text = Text(cells["question"].strip(), tuple(tidy(str(lettered[each])) for each in letters))
    kind, answer = as_code(cells["content_type"]), as_code(cells["answer"]).upper()
    if kind not in KINDS:
        raise ValueError(f"content_type is not one of {', '.join(KINDS)}")
    if answer not in letters or not all([cells["id"].strip(), text.question, *text.options]):
        raise ValueError("the answer is not an option's letter, or a text is empty")
    prior, current = _film(cells["prior_image_path"]), _film(cells["cur_image_path"])
    if prior[2] != current[2]:
        raise ValueError("the two films are of different patients")
    return Entry(as_code(cells["id"]), kind, text, answer, current[2], (prior[1], current[1]))


def _film(cell: str) -> re.Match[str]:
    path = json.loads(cell)[0] if cell.startswith("[") else cell
    if not (match := FILM.search(path.strip())):
        raise ValueError("an image path is not like files/p12/p12000001/s50000001/NAME.jpg")
    return match
