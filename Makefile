PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
PARTS := datasets methods protocols reports

.PHONY: run test lint docs results

run: .venv/installed
	$(BIN)/bench run --protocol novel_nontarget

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/installed-dev .typing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --package targbench $(PARTS:%=--package targbench.%)

docs: .venv/installed
	printf '# Methods\n\nThe cards that `bench list methods` shows, written here by `make docs`.\n\n' > docs/methods.md
	$(BIN)/bench list methods >> docs/methods.md

results: .venv/installed-dev
	$(BIN)/python docs/publish.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[dev,xgbod]"
	touch $@ .venv/installed

.typing:
	mkdir -p $@/core $@/parts/targbench
	ln -s ../../bench $@/core/targbench
	for part in $(PARTS); do ln -s ../../../$$part $@/parts/targbench/$$part; done
