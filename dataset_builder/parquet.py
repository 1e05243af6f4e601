"""Rows to Parquet and back, with each image held once on disk and in memory."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from dataset_builder.items import Row, short_digest

# The Hub's viewer reads a whole row group at a time.
MAX_GROUP_ROWS = 100
MAX_GROUP_BYTES = 90_000_000
READ_ROWS = 24  # Each holds its own copy of its images, until it is read.


def write_rows(rows: list[Row], path: Path) -> None:
    from datasets import Features, Image, List, Value

    lists = {"images": List(Image()), "options": List(Value("string"))}
    lists["flags"] = lists["options"]
    columns = {name: lists.get(name, Value("string")) for name in Row.__annotations__}
    schema = Features(columns).arrow_schema
    # Parquet's dictionary stores an image once per row group, as long as the dictionary fits.
    with pq.ParquetWriter(
        path,
        schema,
        dictionary_pagesize_limit=MAX_GROUP_BYTES,
        write_page_index=True,
        write_statistics=["id", "scenario", "language"],
    ) as writer:
        for batch in _row_groups(rows):
            writer.write_table(pa.Table.from_pylist(batch, schema))


def _row_groups(rows: list[Row]) -> Iterator[list[Row]]:
    """Breaks between groups where it can, since a break inside one stores its image twice."""
    batch: list[Row] = []
    for _, members in groupby(rows, key=lambda row: row["group"]):
        group = list(members)
        if batch and not _fits(batch + group):
            yield batch
            batch = []
        for row in group:
            if batch and not _fits([*batch, row]):
                yield batch
                batch = []
            batch.append(row)
    if batch:
        yield batch


def _fits(rows: list[Row]) -> bool:
    size = sum(len(image["bytes"]) for row in rows for image in row["images"])
    return len(rows) <= MAX_GROUP_ROWS and size <= MAX_GROUP_BYTES


def read_rows(paths: Iterable[Path]) -> list[Row]:
    rows: list[Row] = []
    distinct: dict[bytes, bytes] = {}
    for path in paths:
        with pq.ParquetFile(path) as file:
            for batch in file.iter_batches(READ_ROWS):
                for row in batch.to_pylist():
                    for image in row["images"]:
                        image["bytes"] = distinct.setdefault(image["bytes"], image["bytes"])
                    rows.append(row)
    return rows


def digest_rows(rows: Iterable[object]) -> str:
    """Depends on content alone, whereas a file's bytes also depend on pyarrow's version."""
    encoder = json.JSONEncoder(sort_keys=True, default=cache(short_digest))
    digest = hashlib.sha256()
    for row in rows:
        digest.update(encoder.encode(row).encode())
    return digest.hexdigest()[:16]
