PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready

.PHONY: demo test test-full test-slow lint docs conformance bench bench-service pins

demo: $(READY)
	$(BIN)/kernelgate demo

test: $(READY)
	$(BIN)/pytest -n auto --dist loadfile

# Needs the programs that .ci/run installs, and fails without them.
test-full: $(READY)
	$(BIN)/pytest -n auto --dist loadfile -m full

test-slow: $(READY)
	$(BIN)/pytest -m slow

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs the clones and files that CONTRIBUTING.md lists.
conformance: $(READY)
	$(BIN)/python -m benchmarks.conformance

bench: $(READY)
	$(BIN)/python -m benchmarks.speed

bench-service: $(READY)
	$(BIN)/python -m benchmarks.service

# Rewrites the references that are generated from the code.
docs: $(READY)
	$(BIN)/python -m docs.generate

pins: $(READY)
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-header --no-annotate \
		--output-file constraints.txt pyproject.toml

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=PATH")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraint constraints.txt --editable '.[dev]'
	$(BIN)/python -m compileall -q bot cli config engine workers
	touch $@
