"""`make test-lowest` runs the quick tests with the versions that scripts/lower_bounds.py prints."""

import subprocess
import sys
import tomllib

from packaging.requirements import Requirement
from packaging.version import Version

from tests.support.run import CHECKOUT


def test_every_direct_dependency_is_pinned_to_its_lower_bound():
    printed = subprocess.check_output([sys.executable, CHECKOUT / "scripts/lower_bounds.py"], text=True)
    pins = dict(line.split("==") for line in printed.splitlines())
    declared = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert list(pins) == [Requirement(requirement).name for requirement in declared]
    assert Version(pins["click"]) >= Version("8.4")  # the first in which ParamType takes a type argument
