"""Tables that people fill in: CSV, xlsx and JSON Lines."""

from dataset_builder.tables.reading import Record, read_table
from dataset_builder.tables.writing import write_csv

__all__ = ["Record", "read_table", "write_csv"]
