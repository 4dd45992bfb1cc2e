import os
import sys

import pytest

from compactkit.install import machine


@pytest.fixture(autouse=True)
def hook_python(request, home, monkeypatch):
    """With --hook-python, that interpreter is the one that `init` records and the one that the plugin finds."""
    python = request.config.getoption("--hook-python")
    if python:
        monkeypatch.setattr(machine, "sys", type("OtherPython", (), {"executable": python}))
        (home / "old").mkdir()
        (home / "old/python3").symlink_to(python)
        first, _, rest = os.environ["PATH"].partition(":")
        os.environ["PATH"] = f"{first}:{home / 'old'}:{rest}"
    return python or sys.executable
