"""Maintainers' scripts that draw the stored files in `dataset_builder/data`."""
