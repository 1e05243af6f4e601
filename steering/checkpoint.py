"""Keeps a long job's finished steps on disk, so that a killed run resumes."""

import json
from contextlib import suppress
from typing import Self

from dataset_builder.files import cache_folder


class Checkpoint:
    """`job` must be a digest of everything that the results depend on."""

    def __init__(self, job: str) -> None:
        self.path = cache_folder("checkpoints") / f"{job}.jsonl"
        self.done: dict[int, list[str]] = {}

    def __enter__(self) -> Self:
        self._file = self.path.open("a+b")
        self._file.seek(0)
        for line in self._file:
            with suppress(ValueError):  # A kill can cut a line short.
                step, results = json.loads(line)
                self.done[step] = results
        return self

    def save(self, step: int, results: list[str]) -> None:
        self.done[step] = results
        self._file.write(b"\n" + json.dumps([step, results]).encode())
        self._file.flush()

    def __exit__(self, failure: object, *_: object) -> None:
        self._file.close()
        if failure is None or not self.done:
            self.path.unlink(missing_ok=True)
