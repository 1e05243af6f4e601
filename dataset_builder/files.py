"""Where files are kept, and how they are written."""

import csv
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PACKAGE = Path(__file__).parent
DATA = PACKAGE / "data"


def cache_folder(name: str) -> Path:
    """A folder in the Hugging Face cache, so that `HF_HOME` moves it with the rest."""
    from huggingface_hub import cached_assets_path

    return cached_assets_path("medvqa-xl", subfolder=name)


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yields a path to write to, which becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_stored(name: str) -> list[dict[str, str]]:
    with (DATA / name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_stored(name: str, rows: list[dict[str, str]]) -> None:
    with atomic_path(DATA / name) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
