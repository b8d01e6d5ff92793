PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
JAVA := $(if $(JAVA_HOME),$(JAVA_HOME)/bin/java,java)

.PHONY: demo install test lint lock java

demo: java $(INSTALLED)
	@$(BIN)/notestat demo --out runs/demo --overwrite

install: java $(INSTALLED)

test: java $(INSTALLED)
	$(BIN)/pytest

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pins the newest versions that pyproject.toml allows.
lock:
	$(PYTHON) -m venv --clear build/lock
	build/lock/bin/pip install --quiet '.[dev]'
	build/lock/bin/pip freeze --exclude notestat > requirements.lock

java:
	@$(if $(shell "$(JAVA)" -version 2>&1 | grep -E 'version "(1[7-9]|[2-9][0-9])'),:,\
	$(error Spark needs Java 17 or later, and none was found. Install it, or set JAVA_HOME))

$(INSTALLED): pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("notestat needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	@echo "Installing into .venv. The first time, this takes a few minutes."
	@$(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet --requirement requirements.lock --editable .
	@touch $@
