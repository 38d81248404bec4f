PYTHON ?= python$(shell cat .python-version)
BIN = .venv/bin
INSTALL = $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test test-nodes test-install lint

demo: .venv/installed
	$(BIN)/raysenti demo

test: .venv/installed-dev
	$(BIN)/pytest

test-nodes: .venv/installed-dev
	unshare --map-root-user --net $(BIN)/pytest -m nodes tests/nodes

test-install: .venv/installed-dev
	$(BIN)/pytest -m install tests/install $(if $(FROM),-k $(FROM))

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	@$(PYTHON) -c '' || { echo "raysenti needs $(PYTHON). Install it, or name it: make PYTHON=/path/to/python"; exit 1; }
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[dev]'
	@touch .venv/installed $@

include benchmarks/bench.mk
