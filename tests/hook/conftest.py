import os
import sys
from pathlib import Path

import pytest

from compactkit.core import platform, state
from tests.support.run import write


@pytest.fixture(autouse=True)
def hook_python(request, home, monkeypatch):
    """With --hook-python, that interpreter is the one that `init` records and the one that the plugin finds."""
    python = request.config.getoption("--hook-python")
    if python:
        monkeypatch.setattr(state, "sys", type("OtherPython", (), {"executable": python}))
        (home / "old").mkdir()
        (home / "old/python3").symlink_to(python)
        first, _, rest = os.environ["PATH"].partition(":")
        os.environ["PATH"] = f"{first}:{home / 'old'}:{rest}"
    return python or sys.executable


@pytest.fixture
def python_starts(home, hook_python):
    """Counts the starts of the recorded interpreter."""
    spy = write(home / "python", f'#!/bin/sh\necho >> "{home}/starts"\nexec "{hook_python}" "$@"\n')
    spy.chmod(0o755)
    record = Path(platform.state_folder(os.environ), "interpreter")
    write(record, record.read_text().replace(hook_python, str(spy)))
    return lambda: len((home / "starts").read_text()) if (home / "starts").exists() else 0
