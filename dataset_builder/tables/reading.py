"""Reads a table as people save it: any separator or letter case, titles and empty rows."""

import csv
import io
import json
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import charset_normalizer

from dataset_builder.errors import MedVqaError
from dataset_builder.items import tidy

MOST_BYTES, MOST_ROWS, MOST_COLUMNS = 500_000_000, 1_100_000, 256
TITLE_LINES = 100
DELIMITERS = ",;\t|，"
SPREADSHEET_ERRORS = {"#NAME?", "#VALUE!", "#REF!"}
csv.field_size_limit(MOST_BYTES)

# Each entry is a name that must be there, or names of which one must.
Columns = Sequence[str | tuple[str, ...]]
Rows = Iterable[tuple[str, list[str]]]


class Record(NamedTuple):
    place: str  # Such as "line 7".
    cells: dict[str, str]


def read_table(file: Path, required: Columns, optional: Sequence[str] = ()) -> list[Record]:
    """Every cell is text, as written. Headings are in lower case."""
    header = _Header(file, required, optional)
    try:
        _check_size(file, file.stat().st_size)
        if zipfile.is_zipfile(file):
            return list(_from_xlsx(file, header))
        if file.suffix.lower() in (".jsonl", ".ndjson"):
            return list(_from_json_lines(file, header))
        return list(_from_csv(file, header))
    except OSError as error:
        raise MedVqaError(f"Cannot read {file}: {error.strerror}. Check its name.") from error


def _check_size(file: Path, size: int) -> None:
    if size > MOST_BYTES:
        raise MedVqaError(f"{file} holds over {MOST_BYTES // 10**6} MB. Split it.")


def _text_of(file: Path) -> str:
    # Older encodings cannot be told apart for sure, and a wrong guess would garble replies.
    found = charset_normalizer.from_bytes(
        file.read_bytes(), cp_isolation=["utf_8", "utf_16"], threshold=float("inf")
    ).best()
    if found is None or (found.encoding != "utf_8" and not found.bom):
        raise MedVqaError(f"{file} is not UTF-8 text. Save it as CSV UTF-8, or as xlsx.")
    return str(found)


class _Header:
    def __init__(self, file: Path, required: Columns, optional: Sequence[str]) -> None:
        self.file = file
        self.required = [(each,) if isinstance(each, str) else each for each in required]
        self.used = {*optional, *(name for names in self.required for name in names)}

    @staticmethod
    def names(values: Iterable[str]) -> list[str]:
        # As in "Accuracy (%)".
        plain = (unicodedata.normalize("NFKC", value).replace("\ufeff", "") for value in values)
        return [tidy(value).lower().strip(" #%()[]") for value in plain]

    def matches(self, values: Iterable[str]) -> bool:
        names = self.names(values)
        if not all(set(names).intersection(each) for each in self.required):
            return False
        if twice := sorted(name for name in self.used if names.count(name) > 1):
            raise MedVqaError(f"{self.file} has two columns named {twice[0]}. Keep one.")
        return True

    def missing(self, place: str = "header row") -> MedVqaError:
        wanted = ", ".join(" or ".join(names) for names in self.required)
        return MedVqaError(f"{self.file} has no {place} with the columns {wanted}. Name them so.")

    def records(self, headings: list[str], rows: Rows) -> Iterator[Record]:
        names = self.names(headings)
        while not names[-1]:
            names.pop()
        for place, values in rows:
            filled = [value.strip() for value in values if value.strip()]
            is_comment = len(filled) == 1 and values[0].lstrip().startswith("#")
            if not filled or is_comment or self.names(values[: len(names)]) == names:
                continue
            if any(map(str.strip, values[len(names) :])):
                raise MedVqaError(
                    f"{self.file}, {place}: {len(values)} values under {len(names)} headings. "
                    "Put quotes around a value that holds the separator, or add a heading."
                )
            cells = dict(zip(names, values + [""] * len(names), strict=False))
            for name in self.used:
                if cells.get(name) in SPREADSHEET_ERRORS:
                    raise MedVqaError(
                        f"{self.file}, {place}: a spreadsheet took the {name} for a formula and "
                        f"left {cells[name]}. Format the column as text, and enter it again."
                    )
            yield Record(place, cells)


def _from_csv(file: Path, header: _Header) -> Iterator[Record]:
    lines = io.StringIO(_text_of(file), newline=None)
    for start, line in enumerate(islice(lines, TITLE_LINES), start=1):
        for delimiter in DELIMITERS:
            headings = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            if header.matches(headings):
                return header.records(headings, _csv_rows(file, lines, delimiter, start))
    raise header.missing()


def _csv_rows(file: Path, lines: Iterable[str], delimiter: str, start: int) -> Rows:
    # Strictly, or a quote that is never closed would swallow the rows below it.
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for values in reader:
            yield f"line {line}", values
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise MedVqaError(
            f"{file}, line {line}: {error}. Close each quote right before a separator, and double "
            "those inside a value."
        ) from error


def _from_xlsx(file: Path, header: _Header) -> Iterator[Record]:
    """From every sheet that has the header."""
    import openpyxl
    from openpyxl.utils.escape import unescape

    found = False
    try:
        with zipfile.ZipFile(file) as archive:
            _check_size(file, sum(member.file_size for member in archive.infolist()))
        with (
            file.open("rb") as content,
            closing(openpyxl.load_workbook(content, read_only=True, data_only=True)) as book,
        ):
            for sheet in book.worksheets:
                cells = sheet.iter_rows(max_row=MOST_ROWS, max_col=MOST_COLUMNS, values_only=True)
                rows = (
                    (f"{sheet.title} row {number}", [unescape(_as_text(each)) for each in values])
                    for number, values in enumerate(cells, start=1)
                    if any(each is not None for each in values)
                )
                for _, headings in islice(rows, TITLE_LINES):
                    if header.matches(headings):
                        found = True
                        yield from header.records(headings, rows)
    except (zipfile.BadZipFile, SyntaxError, LookupError, ValueError) as error:
        raise MedVqaError(f"{file} is not a whole xlsx file. Save it as xlsx or CSV.") from error
    if not found:
        raise header.missing()


def _from_json_lines(file: Path, header: _Header) -> Iterator[Record]:
    for number, line in enumerate(io.StringIO(_text_of(file), newline=None), start=1):
        if not line.strip():
            continue
        try:
            entry = dict(json.loads(line).items())
        except (ValueError, AttributeError, RecursionError) as error:
            raise MedVqaError(
                f"{file}, line {number} is not a JSON object ({error}). Write one on each line."
            ) from error
        if not header.matches(entry):
            raise header.missing(f"object on line {number}")
        values = map(_as_text, entry.values())
        yield Record(f"line {number}", dict(zip(header.names(entry), values, strict=True)))


def _as_text(value: Any) -> str:
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value)
