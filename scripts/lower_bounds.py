"""Prints each direct dependency pinned to its lower bound, as a requirements file for `make test-lowest`."""

import sys
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
for requirement in project["dependencies"]:
    if ">=" not in requirement:
        sys.exit(f"pyproject.toml: {requirement} has no lower bound. Give it one with >=.")
    print(requirement.replace(">=", "=="))
