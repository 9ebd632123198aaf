# Every target sets up what it needs, from Python and Node.js.
PYTHON ?= python$(shell cat .python-version)
HOLOSCAN_PYTHON ?= python3.13
BIN := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
BASE := .venv-demo/$(BIN)
DEV := .venv/$(BIN)

.PHONY: demo test lint bench demo-model

# Follow a simulated operation, from the base install alone: no PyTorch.
demo: .venv-demo/.installed
	@$(BASE)/surgicue demo $(ARGS)

# Real ROS 2 and Holoscan for the tests. They are pinned for this platform, and elsewhere those tests skip.
platform = $(shell $(1) -c 'import sysconfig; print(sysconfig.get_config_var("SOABI"))' 2>/dev/null)
ifeq ($(call platform,$(PYTHON)),cpython-314-x86_64-linux-gnu)
PEERS += .venv-ros/.installed
endif
ifeq ($(call platform,$(HOLOSCAN_PYTHON)),cpython-313-x86_64-linux-gnu)
PEERS += .venv-holoscan/.installed
endif

test: .venv/.installed $(PEERS)
	$(DEV)/python -m pytest $(ARGS)

lint: .venv/.installed
	$(DEV)/ruff check .
	$(DEV)/ruff format --check .
	$(DEV)/mypy
	$(DEV)/lint-imports

bench: .venv/.installed
	$(DEV)/surgicue bench $(ARGS)

# The model must stay under 1 MB with its float weights, hence the tiny encoder and `hidden`.
# src/surgicue/jobs/demo.py relies on the frame size and the seed given to `simulate`.
DRAFT := build/demo-model
demo-model: .venv/.installed
	rm -rf $(DRAFT)
	mkdir -p $(DRAFT)
	$(DEV)/surgicue simulate $(DRAFT)/cases --train 24 --val 8 --test 0 --seed 1000 --fps 1 --size 192 144
	$(DEV)/python scripts/seeded_weights.py test_efficientnet $(DRAFT)/start.safetensors
	$(DEV)/surgicue train $(DRAFT)/cases/dataset.toml -o $(DRAFT)/demo.surgicue \
		--encoder test_efficientnet --weights $(DRAFT)/start.safetensors \
		--set size=96 --set frozen_stages=0 --set drop_path=0 --set epochs=14 --set learning_rate=4e-3 \
		--set hidden=3 --set dropout=0.1 --set workflow_epochs=2
	@test $$(wc -c < $(DRAFT)/demo.surgicue) -lt 1000000 || { echo "$(DRAFT)/demo.surgicue is over 1 MB." >&2; exit 1; }
	cp $(DRAFT)/demo.surgicue src/surgicue/jobs/demo.surgicue

.venv-demo/.installed: pyproject.toml browser/package-lock.json | .venv-demo/pyvenv.cfg
	$(BASE)/python -m pip install --quiet -e .
	@touch $@

# The tested pair of PyTorch packages goes in first, which spares pip a search among gigabyte wheels.
.venv/.installed: pyproject.toml browser/package-lock.json | .venv/pyvenv.cfg
	$(DEV)/python -m pip install --quiet torch==2.16.0 torchvision==0.29.2
	$(DEV)/python -m pip install --quiet -e ".[dev]"
	@touch $@

.venv-ros/.installed: scripts/environments/ros.txt
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python -m pip install --quiet --no-deps -r $<
	@touch $@

.venv-holoscan/.installed: scripts/environments/holoscan.txt pyproject.toml | .venv/.installed
	$(HOLOSCAN_PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python -m pip install --quiet -e ".[ros]"
	$(@D)/bin/python -m pip install --quiet --no-deps -r $<
	@touch $@

.venv/pyvenv.cfg .venv-demo/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 13))' || \
		{ echo "Surgicue needs Python 3.14 or 3.13; name one, as in: make PYTHON=/usr/bin/python3.13" >&2; exit 1; }
	$(PYTHON) -m venv $(@D) || { rm -f $@; exit 1; }
