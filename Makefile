PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint packaging benchmarks

demo: .venv/.product
	@.ci/system-packages drawing
	@mkdir -p out && rm -f out/demo.h5
	$(BIN)/glyphfold demo -o out/demo.h5 --picture out/demo.png

test: .venv/.development
	@.ci/system-packages drawing testing
	$(BIN)/pytest -q -n 2 --dist loadfile

lint: .venv/.development node_modules/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

packaging: .venv/.development
	.ci/packaging

benchmarks: .venv/.development
	@.ci/system-packages drawing testing peers
	$(BIN)/python -m pip install --quiet --editable '.[peers]'
	$(BIN)/python -m benchmarks

$(BIN)/python:
	$(PYTHON) -m venv .venv

node_modules/.installed: package.json
	@.ci/system-packages linting
	npm install --silent --no-audit --no-fund
	@touch $@

.venv/.product: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --editable .
	@touch $@

.venv/.development: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@ .venv/.product
