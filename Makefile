PYTHON ?= python3
CORES ?= all
# For example: make FLAGS="--configfile config/quick.yaml"
FLAGS ?=
export PATH := $(CURDIR)/.venv/bin:$(PATH)
BIN := .venv/bin

.PHONY: run lint test test-slurm validate experiments pictures results-page bench

run: .venv/installed
	$(BIN)/partonladder run $(FLAGS) --cores $(CORES)

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile workflow/rules
	$(BIN)/mypy

test: lint
	$(BIN)/python -m compileall -q workflow/partonladder
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

test-slurm: .venv/installed-test
	$(BIN)/pytest -m "slurm and not long"

validate: .venv/installed-test
	$(BIN)/pytest --numprocesses 2 --dist loadgroup -m long

# For example: make experiments FLAGS="--only grid"
experiments: .venv/installed-test
	PYTHONPATH=tests/helpers $(BIN)/python -m experiments $(FLAGS)

pictures: .venv/installed
	$(BIN)/python -m experiments.pictures $(FLAGS)

# For example: make results-page FLAGS="--global-lhc results"
results-page: .venv/installed-test
	PYTHONPATH=tests/helpers $(BIN)/python -m experiments.results_page $(FLAGS)

bench: .venv/installed-test
	$(BIN)/pip install -qq --constraint envs/requirements.txt --editable ".[peers]"
	PYTHONPATH=tests/helpers $(BIN)/python -m benchmarks $(FLAGS)

.venv/installed: envs/requirements.txt
	@$(PYTHON) envs/check_platform.py
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -qq --requirement envs/requirements.txt
	$(BIN)/pip install -qq --no-deps --editable .
	$(BIN)/python -m compileall -q workflow/partonladder
	touch $@

.venv/installed-test: .venv/installed envs/requirements-test.txt
	$(BIN)/pip install -qq --constraint envs/requirements.txt --requirement envs/requirements-test.txt
	touch $@
