PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
EXAMPLE = examples/topicframe-extras
MARKS ?= not slow

.PHONY: demo test docs interface lint benchmark

demo: $(VENV)/.demo
	$(BIN)/topicframe demo

test: $(VENV)/.test
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile -m "$(MARKS)" $(TESTS)

docs: $(VENV)/.test
	$(BIN)/python -m mkdocs build --strict

interface: $(VENV)/.test
	$(BIN)/python -m tools.interface

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

benchmark: $(VENV)/.benchmark
	$(BIN)/python -m tests.benchmarks $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.demo $(VENV)/.benchmark: $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[$*]"
	touch $@

$(VENV)/.test: pyproject.toml $(EXAMPLE)/pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[test]" -e $(EXAMPLE) $(PIP_OPTIONS)
	touch $@
