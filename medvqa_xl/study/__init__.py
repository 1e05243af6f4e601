"""`medvqa-xl study`. files.py, which the report reads, needs no torch."""
