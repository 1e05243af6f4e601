PYTHON ?= python3
BIN := .venv/bin
BENCH := $(BIN)/python benchmarks/engine

.PHONY: demo test lint tasks bench bench-gpu

demo: .venv/installed
	$(BIN)/medvqa-xl demo

test: .venv/installed-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

tasks: .venv/installed
	$(BIN)/python -m lmeval_tasks.generate_yaml

bench: .venv/installed
	$(BENCH)/speed.py --one-tile
	$(BENCH)/speed.py --scenarios pr aar --groups 2 --most-images 6 --batch-sizes 1 4 --probe-once
	$(BENCH)/speed.py --scenarios siu vti --groups 1 --most-images 2 --batch-sizes 1
	$(BENCH)/sweep.py
	$(BENCH)/memory.py

bench-gpu: .venv/installed
	for model in google/gemma-3-12b-it Qwen/Qwen3.5-9B; do \
		$(BENCH)/speed.py --model $$model --device cuda --dtype bfloat16 \
			--groups 16 --batch-sizes 1 8 32 || exit; \
	done

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -e '.[dev]'
	touch $@ .venv/installed
