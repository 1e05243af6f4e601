"""CSV that a spreadsheet opens as text, in any script."""

import csv
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from dataset_builder.files import atomic_path

FORMULA = re.compile(r"(?=\s*[=+\-@＝＋－＠])")


def write_csv(path: Path, rows: Sequence[Mapping[str, str]]) -> None:
    # Without the byte order mark, Excel does not take the file for UTF-8.
    with atomic_path(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(rows[0])
        writer.writerows(["'" * bool(FORMULA.match(v)) + v for v in row.values()] for row in rows)
