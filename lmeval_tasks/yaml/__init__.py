"""Task and group files. All but _base.yaml are written by `make tasks`."""
