# Needs only Python 3.11 or later. Each target makes .venv if it is missing, with the versions in requirements.lock.
PYTHON ?= python3
HOST ?= 127.0.0.1
PORT ?= 8000
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: run test lint bench wheel lock

run: .venv/has-runtime
	$(BIN)/gfxlens serve --host $(HOST) --port $(PORT)

test: .venv/has-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs llvm-22, librocrand1, librocsparse0 and wrk. `make bench ROWS="mc cold"` runs some rows.
bench: .venv/has-runtime
	$(BIN)/python -m tools.bench $(ROWS)

wheel: .venv/has-dev
	$(BIN)/hatchling build --target wheel

# Keeps the pins that still fit. `make lock UPGRADE=--upgrade` moves them all.
lock: | $(BIN)/python
	$(INSTALL) uv
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --no-annotate --quiet \
		--custom-compile-command "make lock" --output-file requirements.lock $(UPGRADE)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: set PYTHON=")'
	$(PYTHON) -m venv .venv

.venv/has-runtime: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) --constraint requirements.lock --editable .
	@touch $@

.venv/has-dev: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) --constraint requirements.lock --editable '.[dev]'
	@touch $@ .venv/has-runtime
