# Every target sets up what it needs, from Python 3.11 or later.
PYTHON ?= python3
BIN := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
BASE := .venv-demo/$(BIN)
DEV := .venv/$(BIN)

.PHONY: demo test lint

# Follow a simulated operation, from the base install alone: no PyTorch.
demo: .venv-demo/.installed
	@$(BASE)/surgicue demo $(ARGS)

test: .venv/.installed
	$(DEV)/python -m pytest $(ARGS)

lint: .venv/.installed
	$(DEV)/ruff check .
	$(DEV)/ruff format --check .
	$(DEV)/mypy
	$(DEV)/lint-imports

.venv-demo/.installed: pyproject.toml | .venv-demo/pyvenv.cfg
	$(BASE)/python -m pip install --quiet -e .
	@touch $@

# The tested pair of PyTorch packages goes in first, which spares pip a search among gigabyte wheels.
.venv/.installed: pyproject.toml | .venv/pyvenv.cfg
	$(DEV)/python -m pip install --quiet torch==2.14.1 torchvision==0.29.1
	$(DEV)/python -m pip install --quiet -e ".[dev]"
	@touch $@

.venv/pyvenv.cfg .venv-demo/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Surgicue needs Python 3.11 or later; name one, as in: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(@D) || { rm -f $@; exit 1; }
