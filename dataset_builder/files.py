"""Where files are kept, and how they are written."""

import csv
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from dataset_builder.errors import MedVqaError
from dataset_builder.items import short_digest

PACKAGE = Path(__file__).parent
DATA, OUR_LANGUAGES = PACKAGE / "data", PACKAGE / "languages"
LANGUAGE_FILE = "language.yaml"
# A language's code names a config and a task, so it cannot be one of theirs.
LANGUAGE_CODE = re.compile(r"(?!(all|pr|aar|siu|vti)$)[a-z]{2,3}(-[a-z0-9]{2,8})?")


def user_languages() -> Path:
    """The user's own languages and translations: a folder for each code."""
    return Path(os.environ.get("MEDVQA_XL_LANGUAGES") or "medvqa-xl-languages").expanduser()


def user_language_files() -> list[Path]:
    files = sorted(user_languages().resolve().glob(f"*/{LANGUAGE_FILE}"))
    for folder in (file.parent for file in files):
        if not LANGUAGE_CODE.fullmatch(folder.name):
            raise MedVqaError(f"Name {folder} by its language's code in lower case: de, or pt-br.")
    return files


def cache_folder(name: str) -> Path:
    """A folder in the Hugging Face cache, so that `HF_HOME` moves it with the rest."""
    from huggingface_hub import cached_assets_path

    return cached_assets_path("medvqa-xl", subfolder=name)


def lock_for(path: Path) -> FileLock:
    """Kept in the cache, so that no stray file appears beside `path`."""
    return FileLock(cache_folder("locks") / short_digest(bytes(path.resolve())))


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


def numbered_lines(file: Path) -> list[tuple[int, bytes]]:
    """Those that are not empty. A file that does not exist has none."""
    lines = file.read_bytes().splitlines() if file.exists() else []
    return [(number, line) for number, line in enumerate(lines, start=1) if line.strip()]


def read_stored(name: str) -> list[dict[str, str]]:
    with (DATA / name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_stored(name: str, rows: list[dict[str, str]]) -> None:
    with atomic_path(DATA / name) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
