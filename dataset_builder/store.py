"""Keeps finished jobs on disk, for resuming and for `--use_cache`."""

import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from dataset_builder.errors import MedVqaError

FORMAT_VERSION = 1


class Store:
    """JSON Lines of [format, key, outcome]. A key digests all that its outcome depends on."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
        except OSError as error:
            raise MedVqaError(f"Cannot write {path}: {error}. Choose another place.") from error

    def read(self, keys: Collection[str]) -> dict[str, Any]:
        found = {}
        with self.path.open("rb") as file:
            for line in file:
                with suppress(ValueError, TypeError):  # A kill can cut a line short.
                    version, key, outcome = json.loads(line)
                    if version == FORMAT_VERSION and key in keys:
                        found[key] = outcome
        return found

    def add(self, outcomes: Mapping[str, Any]) -> None:
        with self.path.open("a", encoding="ascii") as file:
            file.write(
                "".join("\n" + json.dumps([FORMAT_VERSION, *each]) for each in outcomes.items())
            )
