PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: setup run test check constraints

setup: $(READY)

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "flipwatch needs Python 3.11 or later. Name one: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev,dask]"
	touch $@

run: $(READY)
	$(BIN)/flipwatch run $(CONFIG)

test: $(READY)
	$(BIN)/pytest --numprocesses 2 --dist loadfile

check: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pins what .venv holds now. A local suffix such as +cpu names a build, not a version.
constraints:
	$(BIN)/python -m pip list --format freeze --exclude flipwatch --exclude pip | sed 's/+.*//' > constraints.txt
