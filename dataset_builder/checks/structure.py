"""Checks that need no knowledge of a language."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from functools import cache
from itertools import combinations

from tqdm import tqdm

from dataset_builder.checks.findings import Finding
from dataset_builder.items import LETTERS, Halves, Row, allowed_answers, tidy
from dataset_builder.languages import ENGLISH, LANGUAGES, required_languages
from dataset_builder.pixels import UNREADABLE, pixel_digest


def check_items(halves: Halves) -> Iterator[Finding]:
    by_id: dict[str, list[Row]] = defaultdict(list)
    present: dict[str, dict[str, None]] = defaultdict(dict)
    for half in halves.values():
        for row in half:
            by_id[row["id"]].append(row)
            if row["language"] in LANGUAGES:
                present[row["scenario"]][row["language"]] = None
    for item, rows in by_id.items():
        counts = Counter(row["language"] for row in rows)
        scenario = rows[0]["scenario"]
        for language in dict.fromkeys([*required_languages(scenario), *present[scenario], *counts]):
            if language not in LANGUAGES:
                yield Finding(
                    item, language, "language", "is not a known language; see MEDVQA_XL_LANGUAGES"
                )
            elif counts[language] != 1:
                yield Finding(item, language, "language", f"has {counts[language]} rows, not 1")
        english = next((row for row in rows if row["language"] == ENGLISH), rows[0])
        for row in rows:
            for check, detail in _differences(row, english):
                yield Finding(item, row["language"], check, detail)


def _differences(row: Row, english: Row) -> Iterator[tuple[str, str]]:
    if _files(row) != _files(english):
        yield "images", f"are not those of the {english['language']} row"
    if len(row["options"]) != len(english["options"]):
        yield "options", f"{len(row['options'])}, against {len(english['options'])}"
    if row["answer"] != english["answer"]:
        yield "key", f"{row['answer']!r}, against {english['answer']!r}"
    elif row["answer"] not in allowed_answers(len(english["options"])):
        yield "key", f"{row['answer']!r} is not among the options"
    # A flag excuses the source's own duplicates, and no others.
    excused = _duplicates(english) if "duplicate-options" in row["flags"] else set()
    for one, other in sorted(_duplicates(row) - excused):
        yield "duplicate-options", f"{one} and {other}"


def _files(row: Row) -> list[bytes]:
    return [image["bytes"] for image in row["images"]]


def _duplicates(row: Row) -> set[tuple[str, str]]:
    plain = [
        tidy(unicodedata.normalize("NFKC", each)).casefold().rstrip(".。")
        for each in row["options"]
    ]
    lettered = zip(LETTERS, plain, strict=False)
    return {(a, b) for (a, one), (b, other) in combinations(lettered, 2) if one == other}


def check_halves(halves: Halves) -> Iterator[Finding]:
    @cache
    def picture(file: bytes) -> str | None:
        try:
            return pixel_digest(file)
        except UNREADABLE:
            return None

    first_seen: dict[Hashable, tuple[str, str]] = {}
    for split, rows in halves.items():
        for row in tqdm(rows, f"Checking the {split} images", delay=5, leave=False):
            pictures = [picture(file) for file in _files(row)]
            if not pictures or None in pictures:
                yield Finding(row["id"], row["language"], "images", "are missing or damaged")
            shared = [("id", row["id"]), ("group", row["group"])]
            shared += [("image", each) for each in pictures if each]
            for kind, value in shared:
                other_split, other = first_seen.setdefault((kind, value), (split, row["id"]))
                if other_split != split:
                    detail = f"shares its {kind} with {other} in the {other_split} half"
                    yield Finding(row["id"], row["language"], "halves", detail)
                    break
