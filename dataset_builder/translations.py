"""Translations, found by the fingerprint of the English that they were made from."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from dataset_builder.errors import MedVqaError
from dataset_builder.files import OUR_LANGUAGES, atomic_path, numbered_lines, user_languages
from dataset_builder.items import Item, Text, composed
from dataset_builder.languages import ENGLISH, Language

FORMAT_VERSION = 1
# A line of ours that says anything else was corrected by whoever has this copy.
AS_SHIPPED = "model-translated, model-reviewed"


class Translation(NamedTuple):
    text: Text
    how_made: str
    draft: Text | None = None  # Where a second step refined it.


class Translations:
    """One source's texts in one language: ours, and over them the user's."""

    def __init__(self, language: Language, source: str) -> None:
        self.language = language
        self.file = user_languages() / language.code / f"{source}.jsonl"
        self.users = _read(self.file)
        self.by_fingerprint = _read(OUR_LANGUAGES / language.code / self.file.name) | self.users

    def has(self, item: Item) -> bool:
        return self.language.code == ENGLISH or item.fingerprint in self.by_fingerprint

    def needs(self, fingerprint: str, redo: bool) -> bool:
        found = self.by_fingerprint.get(fingerprint)
        return not found or (
            redo and fingerprint not in self.users and found.how_made == AS_SHIPPED
        )

    def of(self, item: Item) -> Translation:
        if self.language.code == ENGLISH:
            return Translation(item.text, item.english)
        found = self.by_fingerprint.get(item.fingerprint)
        if found is None or len(found.text.options) != len(item.text.options):
            raise MedVqaError(
                f"{self.file} has no translation of {item.id} ({item.text.question[:60]!r}) with "
                f'{len(item.text.options)} options. Add a line with "source": "{item.fingerprint}".'
            )
        return found

    def add(self, entries: list[dict[str, Any]]) -> None:
        """Lines that are there stay as they are, even if written while this run went on."""
        there = _read(self.file)
        lines = [
            json.dumps({"format": FORMAT_VERSION, **entry}, ensure_ascii=False).encode()
            for entry in entries
            if entry["source"] not in there
        ]
        if lines:
            old = self.file.read_bytes().splitlines() if self.file.exists() else []
            with atomic_path(self.file) as draft:
                draft.write_bytes(b"\n".join([*old, *lines, b""]))


def _read(file: Path) -> dict[str, Translation]:
    found: dict[str, Translation] = {}
    for number, line in numbered_lines(file):
        try:
            entry = json.loads(line)
            if entry.get("format", FORMAT_VERSION) != FORMAT_VERSION:
                raise MedVqaError(f"{file} has a newer format. Upgrade medvqa-xl.")
            draft = _text(entry["draft"]) if entry.get("refined_by") else None
            translation = Translation(_text(entry), _string(entry["translation"]), draft)
            if found.setdefault(entry["source"], translation) != translation:
                raise ValueError("an earlier line translates the same source differently")
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else error
            raise MedVqaError(
                f"{file}, line {number}: {cause}. Each source needs one line of UTF-8 "
                'JSON with "source", "question" and "translation".'
            ) from error
    return found


def _text(entry: dict[str, Any]) -> Text:
    return Text(_string(entry["question"]), tuple(map(_string, entry.get("options", ()))))


def _string(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError(f"{value!r} stands where a text should")
    return composed(value.strip())
