"""Upstream sources -> English items -> rows in every language -> Parquet."""
