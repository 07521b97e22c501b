PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable

.PHONY: demo serve test lint docs wheels

# Status 1 means that there are findings, as there should be.
demo: .venv/installed
	@$(BIN)/manifest-review check --base examples/base examples/head || test $$? -eq 1

serve: .venv/installed
	$(BIN)/manifest-review serve

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

docs: .venv/installed
	$(BIN)/python -m tools.generate

# The installation tests take every dependency from here, so that they need no network.
wheels: .venv/installed
	$(BIN)/pip wheel --quiet --disable-pip-version-check --constraint constraints.txt --wheel-dir .tools/wheels . hatchling
	rm .tools/wheels/manifest_review-*

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	@$(BIN)/python -m compileall -q bot rules
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[dev]'
	@$(BIN)/python -m compileall -q bot rules
	@touch $@ .venv/installed
