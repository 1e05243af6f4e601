"""Writes a report's folder, replacing only what an earlier report wrote and nobody has changed."""

from pathlib import Path

from dataset_builder.errors import MedVqaError
from dataset_builder.files import atomic_path
from dataset_builder.items import short_digest

# A line for each file of ours: its digest and its path.
LEDGER = ".medvqa-xl-report"


def write_files(out: Path, files: dict[str, bytes]) -> None:
    try:
        _write_files(out, files)
    except OSError as error:
        raise MedVqaError(f"Cannot write to {out}: {error}. Choose another --out.") from error


def _write_files(out: Path, files: dict[str, bytes]) -> None:
    ledger = out / LEDGER
    old = set(ledger.read_bytes().splitlines()) if ledger.exists() else set()
    new = {_entry(name, content) for name, content in files.items()}

    def is_ours(path: Path) -> bool:
        name = path.relative_to(out).as_posix()
        return path.is_file() and _entry(name, path.read_bytes()) in old | new

    for path in (out / name for name in files):
        if path.exists() and not is_ours(path):
            raise MedVqaError(
                f"{path} is not as a report left it, and would be overwritten. "
                "Move it, or choose another --out."
            )
    # Listed before they are written, so that an interrupted report can be written again.
    _write(ledger, b"\n".join(sorted(old | new)))
    for name, content in files.items():
        _write(out / name, content)
    for path in [*out.glob("tables/*"), *out.glob("figures/*")]:
        if path.relative_to(out).as_posix() not in files and is_ours(path):
            path.unlink()
    _write(ledger, b"\n".join(sorted(new)))


def _entry(name: str, content: bytes) -> bytes:
    return f"{short_digest(content)} {name}".encode()


def _write(path: Path, content: bytes) -> None:
    with atomic_path(path) as draft:
        draft.write_bytes(content)
