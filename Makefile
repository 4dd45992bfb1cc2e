PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
OLDEST = 3.11
NEWEST = 3.15
OLDEST_FOR_HOOK = 3.9
LOCK = requirements-dev.txt
PIP_INSTALL = $(BIN)/pip install --quiet --disable-pip-version-check
PYTEST = $(BIN)/pytest -q -n auto --maxprocesses 4
FEW_EXAMPLES = FUZZ_EXAMPLES=$${FUZZ_EXAMPLES:-5}
QUICK_TESTS = $(FEW_EXAMPLES) $(PYTEST) -m 'not real and not slow' $(ARGS)

.PHONY: demo quick test test-all test-suite lint lint-python test-hook-python test-lowest bench setup lock

demo: $(VENV)/.installed
	@$(BIN)/python scripts/demo.py

# For everyday work. It needs only Python and git: no real agent, tmux or browser.
quick: lint-python
	$(QUICK_TESTS)

# The quick tests, and one real compaction in each agent.
test: lint
	$(FEW_EXAMPLES) $(PYTEST) -m 'smoke or not (real or slow)' $(ARGS)

test-all: lint test-suite test-hook-python test-python-$(NEWEST) test-lowest test-vscode test-wine

# Every test that pytest collects. With PowerShell installed, that includes the hook commands for Windows.
test-suite: setup
	@scripts/install-powershell
	$(PYTEST) $(ARGS)

lint: setup lint-python
	shellcheck hooks/*.sh .ci/run scripts/find-python scripts/install-* tests/windows/wine-python
	PATH="$(CURDIR)/tests/agents/bin:$$PATH" oxlint templates

lint-python: $(VENV)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# The hook and the plugin on the oldest Python that they support.
test-hook-python: setup
	python=$$(scripts/find-python $(OLDEST_FOR_HOOK)) && $(FEW_EXAMPLES) $(PYTEST) tests/hook --hook-python "$$python"

# The tests without real agents on another Python, as in `make test-python-3.13`.
test-python-%:
	python=$$(scripts/find-python $*) && $(FEW_EXAMPLES) $(MAKE) test-suite PYTHON="$$python" VENV=.venv-$* ARGS="-m 'not real'"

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
	$(BIN)/python -m benchmarks.instant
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
