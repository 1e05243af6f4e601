"""Keeps finished jobs on disk, for resuming and for `--use_cache`."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from dataset_builder.errors import MedVqaError
from dataset_builder.files import atomic_path, lock_for

FORMAT_VERSION = 1


class Store:
    """JSON Lines of [format, key, outcome]. A key digests all that its outcome depends on."""

    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, lock_for(path)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
        except OSError as error:
            raise MedVqaError(f"Cannot write {path}: {error}. Choose another place.") from error

    def read(self, keys: Collection[str]) -> dict[str, Any]:
        return {key: outcome for key, outcome in self._entries() if key in keys}

    def forget(self, keys: Collection[str]) -> None:
        with self._lock, atomic_path(self.path) as draft:
            draft.write_text(_lines(each for each in self._entries() if each[0] not in keys))

    def _entries(self) -> Iterator[tuple[str, Any]]:
        with self.path.open("rb") as file:
            for line in file:
                with suppress(ValueError, TypeError):  # A kill can cut a line short.
                    version, key, outcome = json.loads(line)
                    if version == FORMAT_VERSION:
                        yield key, outcome

    def add(self, outcomes: Mapping[str, Any]) -> None:
        with self._lock, self.path.open("a", encoding="ascii") as file:
            file.write(_lines(outcomes.items()))


def _lines(entries: Iterable[tuple[str, Any]]) -> str:
    return "".join("\n" + json.dumps([FORMAT_VERSION, *each]) for each in entries)
