PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
OLDEST = 3.11
NEWEST = 3.15
OLDEST_FOR_HOOK = 3.9
LOCK = requirements-dev.txt
PIP_INSTALL = $(BIN)/pip install --quiet --disable-pip-version-check
QUICK_TESTS = FUZZ_EXAMPLES=$${FUZZ_EXAMPLES:-5} $(BIN)/pytest -q -n auto --maxprocesses 4 -m 'not real and not slow' $(ARGS)

.PHONY: demo quick test lint lint-python test-pythons test-lowest bench setup lock

demo: $(VENV)/.installed
	@$(BIN)/python scripts/demo.py

# For everyday work. It needs only Python and git: no real agent, tmux or browser.
quick: lint-python
	$(QUICK_TESTS)

test: lint
	$(BIN)/pytest -q -n auto --maxprocesses 4 $(ARGS)

lint: setup lint-python
	shellcheck hooks/*.sh .ci/run scripts/find-python scripts/install-* tests/windows/wine-python
	PATH="$(CURDIR)/tests/agents/bin:$$PATH" oxlint templates

lint-python: $(VENV)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# The hook and the plugin on the oldest Python that they support, then everything on both ends of the package's range.
test-pythons: test-hook-python test-python-$(OLDEST) test-python-$(NEWEST)

test-hook-python: setup
	python=$$(scripts/find-python $(OLDEST_FOR_HOOK)) && $(BIN)/pytest -q -n auto --maxprocesses 4 tests/hook --hook-python "$$python"

test-python-%:
	python=$$(scripts/find-python $*) && $(MAKE) test PYTHON="$$python" VENV=.venv-$*

# The quick tests with the lowest allowed version of every direct dependency. The test tools stay as they are locked.
test-lowest:
	python=$$(scripts/find-python $(OLDEST)) && $(MAKE) test-at-lower-bounds PYTHON="$$python" VENV=.venv-lowest

test-at-lower-bounds: $(VENV)/.installed
	$(BIN)/python scripts/lower_bounds.py >$(VENV)/lower-bounds.txt
	$(PIP_INSTALL) --requirement $(VENV)/lower-bounds.txt
	$(QUICK_TESTS)

bench: setup
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.retention
	$(BIN)/python -m benchmarks.hostile
	$(BIN)/python -m benchmarks.show_growth

setup: $(VENV)/.installed tests/agents/bin/.installed
	@scripts/install-tools

# Pins the newest versions that pyproject.toml allows, for every supported Python and system.
lock:
	$(PYTHON) -m venv .venv-lock
	.venv-lock/bin/pip install --quiet --disable-pip-version-check --upgrade uv
	.venv-lock/bin/uv pip compile pyproject.toml --quiet --extra dev --universal --python-version $(OLDEST) --upgrade \
		--custom-compile-command 'make lock' --output-file $(LOCK)

# The second install fetches nothing, so it fails if the lock file does not satisfy pyproject.toml.
$(VENV)/.installed: pyproject.toml $(LOCK)
	$(PYTHON) -m venv $(VENV)
	$(PIP_INSTALL) --requirement $(LOCK)
	$(PIP_INSTALL) --no-index --no-build-isolation --editable '.[dev]'
	@touch $@

tests/agents/bin/.installed: tests/agents/package.json
	scripts/install-tools
	scripts/install-agents

include tests/vscode/Makefile.mk tests/windows/Makefile.mk tests/windows/powershell.mk
