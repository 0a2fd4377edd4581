VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet
# pip compiles what it installs, but not an editable checkout.
COMPILE := $(BIN)/python -m compileall -q core edge firmware shore simulator survey training

.PHONY: demo install test lint bench

demo: .venv/base
	@exec $(BIN)/spyhop demo

install: .venv/everything

test: .venv/everything
	@.ci/system-packages
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/everything
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/everything
	@.ci/system-packages
	@$(BIN)/python -m benchmarks $(ONLY)

# One that another Python made is begun afresh.
$(BIN)/python$(VERSION):
	$(PYTHON) -m venv --clear .venv

.venv/base: pyproject.toml | $(BIN)/python$(VERSION)
	@echo "Installing Spyhop in .venv"
	$(PIP) --editable .
	@$(COMPILE)
	@touch $@

.venv/everything: pyproject.toml | $(BIN)/python$(VERSION)
	@echo "Installing Spyhop and every extra in .venv"
	$(PIP) --editable ".[training,survey,postgres,dev]"
	@$(COMPILE)
	@touch $@ .venv/base
