PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
ARCHIVE ?= dist/environment.tar.gz
JAVA := $(if $(JAVA_HOME),$(JAVA_HOME)/bin/java,java)

.PHONY: demo install generated test test-deployment test-spark-3.5 lint lock environment compose-demo java

demo: java $(INSTALLED)
	@$(BIN)/notestat demo --out runs/demo --overwrite

install: java $(INSTALLED)

# A Spark job on a small table waits on one thread, so two processes share the files, each with one session.
test: java $(INSTALLED)
	$(BIN)/pytest --numprocesses 2 --dist loadfile

# A standalone cluster, Spark Connect, faults, the notebooks and installing from a wheel.
test-deployment: java $(INSTALLED)
	$(BIN)/pytest -m deployment --numprocesses 2 --dist loadfile

test-spark-3.5: java
	$(PYTHON) -m venv build/spark-3.5
	grep -iv -e '^pyspark==' -e '^py4j==' requirements.lock > build/spark-3.5/requirements.txt
	build/spark-3.5/bin/pip install --quiet --requirement build/spark-3.5/requirements.txt 'pyspark==3.5.*' --editable .
	build/spark-3.5/bin/pytest tests/cli tests/inputs tests/spark tests/commands

# For spark-submit --archives. The workers need this Python at the same path, and bring their own pyspark.
environment:
	$(PYTHON) -m venv --clear build/environment
	build/environment/bin/pip install --quiet --constraint requirements.lock .
	build/environment/bin/pip uninstall --quiet --yes pyspark py4j
	mkdir -p $(dir $(ARCHIVE))
	tar --create --gzip --file $(ARCHIVE) --directory build/environment .

compose-demo:
	mkdir -p data
	NOTESTAT_UID=$$(id -u) docker compose run --build --rm demo

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The type stub and the jobs, after a change to a command or an option.
generated: $(INSTALLED)
	$(BIN)/python scripts/generate.py

# Pins the newest versions that pyproject.toml allows.
lock:
	$(PYTHON) -m venv --clear build/lock
	build/lock/bin/pip install --quiet '.[dev]' 'torch==2.13.0'
	build/lock/bin/pip freeze --exclude notestat | sed 's/+cpu$$//' > requirements.lock

java:
	@$(if $(shell "$(JAVA)" -version 2>&1 | grep -E 'version "(1[7-9]|[2-9][0-9])'),:,\
	$(error Spark needs Java 17 or later, and none was found. Install it, or set JAVA_HOME))

$(INSTALLED): pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("notestat needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	@echo "Installing into .venv. The first time, this takes a few minutes."
	@$(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet --requirement requirements.lock --editable .
	@touch $@
