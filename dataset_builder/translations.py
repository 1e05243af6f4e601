"""Our translations, found by the fingerprint of the English that they were made from."""

import json
from typing import NamedTuple

from dataset_builder.errors import MedVqaError
from dataset_builder.items import Item, Text
from dataset_builder.languages import ENGLISH, Language


class Translation(NamedTuple):
    text: Text
    how_made: str


def _text(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError(f"{value!r} stands where a text should")
    return value.strip()


class Translations:
    """One source's texts in one language."""

    def __init__(self, language: Language, source: str) -> None:
        self.language = language
        self.file = language.folder / f"{source}.jsonl"
        self.by_fingerprint = {} if language.code == ENGLISH else self._read()

    def of(self, item: Item) -> Translation:
        if self.language.code == ENGLISH:
            return Translation(item.text, item.english)
        fingerprint = item.translated_from or item.text.fingerprint
        found = self.by_fingerprint.get(fingerprint)
        if found is None or len(found.text.options) != len(item.text.options):
            raise MedVqaError(
                f"{self.file} has no translation of {item.id} ({item.text.question[:60]!r}) with "
                f'{len(item.text.options)} options. Add a line with "source": "{fingerprint}".'
            )
        return found

    def _read(self) -> dict[str, Translation]:
        found: dict[str, Translation] = {}
        for number, line in enumerate(self.file.read_bytes().splitlines(), start=1):
            if not line.strip():
                continue
            try:
                entry = json.loads(line)
                text = Text(_text(entry["question"]), tuple(map(_text, entry.get("options", ()))))
                translation = Translation(text, entry["translation"])
                if found.setdefault(entry["source"], translation) != translation:
                    raise ValueError("an earlier line translates the same source differently")
            except (ValueError, KeyError, TypeError) as error:
                raise MedVqaError(
                    f"{self.file}, line {number}: {error}. Each source needs one line of UTF-8 "
                    'JSON with "source", "question" and "translation".'
                ) from error
        return found
