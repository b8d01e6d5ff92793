PYTHON ?= python3
BIN := .venv/bin
CORE := .venv/installed-core
INSTALLED := .venv/installed
ARCHIVE ?= dist/environment.tar.gz
# Starts a recipe's line. It fetches Java into .venv where none fits.
WITH_JAVA := JAVA_HOME=$$($(BIN)/notestat java --fetch) && export JAVA_HOME &&

.PHONY: demo install generated docs pictures notebooks test test-deployment test-installation test-spark-3.5 lint lock environment compose-demo java

demo: $(CORE)
	@$(WITH_JAVA) $(BIN)/notestat demo --out runs/demo --overwrite

install: java $(INSTALLED)

# A Spark job on a small table waits on one thread, so two processes share the files, each with one session.
test: $(INSTALLED)
	$(WITH_JAVA) $(BIN)/pytest --numprocesses 2 --dist loadfile

# A standalone cluster, Spark Connect, a stand-in for S3, faults, the manual's examples and the notebooks.
test-deployment: $(INSTALLED)
	$(WITH_JAVA) $(BIN)/pytest -m 'deployment and not installation' --numprocesses 2 --dist loadfile

# A new clone with no Java, a wheel, a git URL, and a cluster that runs from the packed archive.
test-installation: $(INSTALLED)
	$(WITH_JAVA) $(BIN)/pytest -m installation --numprocesses 2 --dist loadfile

test-spark-3.5:
	$(PYTHON) -m venv build/spark-3.5
	grep -iv -e '^pyspark==' -e '^py4j==' requirements.lock > build/spark-3.5/constraints.txt
	build/spark-3.5/bin/pip install --quiet --constraint build/spark-3.5/constraints.txt 'pyspark==3.5.*' --editable '.[dev]'
	build/spark-3.5/bin/notestat java --fetch
	build/spark-3.5/bin/pytest tests/cli tests/inputs tests/spark tests/commands

# For spark-submit --archives. The workers need this Python at the same path. spark-submit brings pyspark.
environment:
	rm -rf build/lib # setuptools would pack the modules of an earlier build too
	$(PYTHON) -m venv --clear build/environment
	build/environment/bin/pip install --quiet --constraint requirements.lock .
	build/environment/bin/pip uninstall --quiet --yes pyspark py4j py-rattler
	mkdir -p $(dir $(ARCHIVE))
	tar --create --directory build/environment . | gzip --fast > $(ARCHIVE)

compose-demo:
	mkdir -p data
	NOTESTAT_UID=$$(id -u) docker compose run --build --rm demo

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The manual as a site with search, which needs no network.
docs: $(CORE)
	@$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[docs]'
	$(BIN)/sphinx-build --quiet --fail-on-warning --write-all docs build/docs
	@echo "The manual: build/docs/index.html"

# The manual's pictures, from its own examples. This needs chromium.
pictures: $(INSTALLED)
	$(WITH_JAVA) $(BIN)/python -m scripts.pictures

# Runs the notebooks, and stores their outputs.
notebooks: $(INSTALLED)
	$(WITH_JAVA) $(BIN)/python -m scripts.notebooks

# The type stub, the jobs and the manual's reference, after a change to a command or an option.
generated: $(INSTALLED)
	$(BIN)/python scripts/generate.py
	$(BIN)/python scripts/reference.py

# Pins the newest versions that pyproject.toml allows.
lock:
	$(PYTHON) -m venv --clear build/lock
	build/lock/bin/pip install --quiet '.[dev]' 'torch==2.13.0'
	build/lock/bin/pip freeze --exclude notestat | sed 's/+cpu$$//' > requirements.lock

java: $(CORE)
	@$(BIN)/notestat java --fetch

$(CORE): pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 14) or sys.exit("notestat needs Python 3.11, 3.12 or 3.13. Try: make PYTHON=python3.13")'
	@echo "Installing into .venv. The first time, this takes a few minutes."
	@$(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet --constraint requirements.lock --editable .
	@touch $@

$(INSTALLED): $(CORE)
	@echo "Installing the networks' and the tests' packages."
	@$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[dev]'
	@touch $@
