PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint tasks bench

demo: .venv/installed
	$(BIN)/medvqa-xl demo

test: .venv/installed-dev
	$(BIN)/pytest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

tasks: .venv/installed
	$(BIN)/python -m lmeval_tasks.generate_yaml

bench: .venv/installed
	$(BIN)/python benchmarks/speed.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -e '.[dev]'
	touch $@ .venv/installed
