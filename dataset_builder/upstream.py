"""Gets a source's files from `MEDVQA_XL_SOURCES`, or else by download."""

import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from dataset_builder.errors import MedVqaError
from dataset_builder.files import cache_folder
from dataset_builder.items import ImageFile, short_digest


class SourceError(MedVqaError):
    """A source's file cannot be had, or is not the one that we know."""


@dataclass(frozen=True)
class Upstream:
    title: str
    folder: str  # Its name under MEDVQA_XL_SOURCES.
    downloads: dict[str, str]  # File name -> address.
    contents: str  # What a user who fetches it by hand must put in the folder.


class SourceFiles:
    """A source's files by name, at any depth, loose or inside zip archives."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._readers: dict[str, Callable[[], bytes]] = {}
        self._archives: list[zipfile.ZipFile] = []

    def scan(self) -> None:
        for path in sorted(self.folder.rglob("*")):
            if path.suffix == ".zip":
                with _unreadable(path.name):
                    archive = zipfile.ZipFile(path)
                self._archives.append(archive)
                for name in archive.namelist():
                    member = zipfile.Path(archive, name)
                    self._readers.setdefault(member.name, member.read_bytes)
            else:
                self._readers[path.name] = path.read_bytes

    def close(self) -> None:
        for archive in self._archives:
            archive.close()

    def read(self, name: str, digest: str | None = None) -> bytes:
        if name not in self._readers:
            raise SourceError(f"{name!r} is missing from {self.folder}")
        with _unreadable(name):
            content = self._readers[name]()
        if digest is not None and short_digest(content) != digest:
            raise SourceError(f"{name!r} in {self.folder} is altered or truncated")
        return content

    def image(self, name: str, digest: str) -> ImageFile:
        return ImageFile(bytes=self.read(name, digest), path=name)


@contextmanager
def _unreadable(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise SourceError(f"{name!r} is damaged or truncated ({error})") from error


@contextmanager
def open_source(upstream: Upstream) -> Iterator[SourceFiles]:
    """Adds the remedy to any `SourceError` that the block raises."""
    given = os.environ.get("MEDVQA_XL_SOURCES")
    root = Path(given).expanduser() if given else cache_folder("sources")
    files = SourceFiles(root / upstream.folder)
    downloaded: list[Path] = []
    try:
        if not given:
            downloaded = [
                _download(url, files.folder, name) for name, url in upstream.downloads.items()
            ]
        files.scan()
        yield files
    except SourceError as error:
        files.close()
        # A bad download must not stay in the cache, or trying again could never help.
        for path in downloaded:
            path.unlink(missing_ok=True)
        raise SourceError(
            f"{upstream.title}: {error}.\n"
            f"Put {upstream.contents} in a folder DIR/{upstream.folder}/ and set "
            "MEDVQA_XL_SOURCES=DIR. They come from:\n  " + "\n  ".join(upstream.downloads.values())
        ) from error
    finally:
        files.close()


def _download(url: str, folder: Path, name: str) -> Path:
    import pooch

    # No checksum here: archives are made on request, so callers verify what is inside.
    downloader = pooch.HTTPDownloader(progressbar=True, timeout=120)
    try:
        pooch.get_logger().setLevel("WARNING")
        return Path(pooch.retrieve(url, None, name, folder, downloader=downloader))
    except OSError as error:
        raise SourceError(f"{url} could not be downloaded ({type(error).__name__})") from error
