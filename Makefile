# `make demo` and `make test` set up everything that they need.
PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/.tools/bin:$(PATH):/usr/sbin
LAPTOP_TESTS := angles forecasting importers rating reports setup

.PHONY: demo test lint test-jetpack

demo: .venv/demo.done
	$(BIN)/bankside demo $(ARGS)

test: lint .tools/done
	$(BIN)/pytest --numprocesses 4 --dist worksteal $(ARGS)

# The gateway's tests on what JetPack 6 has: Python 3.10 and numpy 1.26, without torch.
test-jetpack: .tools/jetpack.done
	.tools/jetpack/bin/pytest --numprocesses 4 --dist worksteal $(LAPTOP_TESTS:%=--ignore tests/%) $(ARGS)

lint: .venv/test.done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/demo.done: pyproject.toml | $(BIN)/python
	@echo "Installing; the first time takes a minute or two."
	$(BIN)/pip install --quiet --editable '.[demo]'
	touch $@

.venv/test.done: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet torch==2.13.0 --editable '.[train,demo,test]'
	touch $@

.tools/done: tests/install-servers.sh
	tests/install-servers.sh .tools
	touch $@

.tools/jetpack.done: pyproject.toml .tools/done
	.tools/bin/python3.10 -m venv .tools/jetpack
	.tools/jetpack/bin/pip install --quiet 'numpy==1.26.*' --editable '.[demo,test]'
	touch $@
