# Every target but test-gpu sets up its own virtual environment first.
# Pass options as: make study ARGS="--config sample"
PYTHON ?= python3
VENV ?= .venv
# On Linux, torch brings gigabytes of CUDA. TORCH=cpu takes its small CPU build instead.
TORCH ?=
BIN := $(VENV)/bin

.PHONY: study notebooks test pytest pytest-study pytest-others test-cluster test-simulations test-ray-up test-gpu bench docs lint format

study: $(VENV)/.installed-study
	$(BIN)/python -m study.search $(ARGS)

notebooks: $(VENV)/.installed-notebooks
	$(BIN)/jupyter lab analysis/notebooks $(ARGS)

test: $(VENV)/.installed-test
	$(MAKE) --jobs=2 pytest-study pytest-others lint

# Two halves, one for each of two cores.
pytest-study: $(VENV)/.installed-test
	$(BIN)/pytest tests/study $(ARGS)

pytest-others: $(VENV)/.installed-test
	$(BIN)/pytest --ignore tests/study $(ARGS)

pytest: $(VENV)/.installed-test
	$(BIN)/pytest $(ARGS)

test-cluster: $(VENV)/.installed-test
	$(BIN)/pytest -m cluster $(ARGS)

test-simulations: $(VENV)/.installed-test
	$(BIN)/pytest -m simulation $(ARGS)

test-ray-up: $(VENV)/.installed-test
	PATH="$(abspath $(BIN)):$$PATH" tests/ray_up.sh
	PATH="$(abspath $(BIN)):$$PATH" unshare --net --mount --pid --fork --mount-proc --kill-child python -m tests.aws.ray_up

# It installs nothing: it uses the virtual environment if there is one, and else PYTHON, which needs only torch,
# transformers, numpy and pytest.
GPU_PYTHON := $(or $(wildcard $(BIN)/python),$(PYTHON))
test-gpu:
	$(GPU_PYTHON) -m pytest tests/gpu $(ARGS)
	$(GPU_PYTHON) -m tests.benchmarks.fit --device cuda --shape bert-base --problems 500 --epochs 3
	$(GPU_PYTHON) -m tests.benchmarks.sharing

# Both sides of a comparison get the workers' memory settings. One alone: make bench BENCH=fit ARGS="--device cuda"
# These run only by name: host lora memory start resume report
BENCH ?= fit regret search scoring interfaces overhead
bench: $(VENV)/.installed-bench
	for name in $(BENCH); do $(BIN)/python -m tests.benchmarks $$name $(ARGS) || exit; done

docs: $(VENV)/.installed-test
	$(BIN)/python -m tests.docs.rebuild

lint: $(VENV)/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.installed-test
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15) and "Python 3.11 to 3.14 is needed: make PYTHON=python3.11")'
	@case "$$(uname -sm) $$(uname -r)" in Linux* | "Darwin arm64 2"[3-9].* | "Darwin arm64 "[3-9]?.*) ;; \
		*) echo "Linux, or Apple Silicon with macOS 14 or later, is needed" >&2; exit 1;; esac
	$(PYTHON) -m venv $(VENV)
	@# Debian 12's own pip finds no typing-extensions in torch's index.
	$(BIN)/python -m pip install --quiet --upgrade pip

$(VENV)/.installed-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(if $(TORCH),$(BIN)/pip install --constraint constraints.txt torch --index-url https://download.pytorch.org/whl/$(TORCH))
	$(BIN)/pip install --constraint constraints.txt --editable ".$(if $(filter-out study,$*),[$*])"
	touch $@
