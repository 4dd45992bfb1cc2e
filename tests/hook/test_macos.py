"""The launcher under the conditions of a Mac and of Git Bash, made up on this system."""

import os
from pathlib import Path

import pytest

from compactkit.core import platform
from tests.support.hooks import compaction, forget_compactkit, text_in
from tests.support.logs import LOGS
from tests.support.run import CHECKOUT, init_from_cache, write

RULE = "Never push to main."
TYPED = "Always use tabs."
BROKEN = "#!/bin/sh\nexit 1\n"


@pytest.fixture(autouse=True)
def set_up(repo):
    init_from_cache("--agent", "claude", "--agent", "copilot", "--rule", RULE)
    forget_compactkit()


def record(python):
    entry = CHECKOUT / "cli/compactkit/runtime/start.py"
    write(Path(platform.state_folder(os.environ), "interpreter"), f"2\n{python}\n{entry}\n")


def brief(**env):
    return text_in(compaction("claude", LOGS["claude"]().chat(TYPED, "Now add retries.").compact().save(), **env))


@pytest.mark.parametrize("is_gone", [True, False], ids=["gone", "broken"])
def test_another_python_stands_in_for_the_recorded_one_and_for_apples_stub(home, hook_python, is_gone):
    if not is_gone:
        write(home / "old-python", BROKEN).chmod(0o755)
    record(home / "old-python")
    write(home / "stub/python3", BROKEN).chmod(0o755)
    (home / "good one").mkdir()
    (home / "good one/python3").symlink_to(hook_python)
    text = brief(PATH=f"{home}/stub:{home}/good one:{os.environ['PATH']}")
    assert TYPED in text
    assert "-m compactkit" not in text  # that Python lacks the packages that `recall` needs


@pytest.mark.parametrize("system", ["Windows_NT", ""])
def test_only_git_bash_takes_userprofile_for_the_home_folder(tmp_path, hook_python, system):
    record(hook_python)
    assert (TYPED in brief(OS=system, USERPROFILE=str(tmp_path / "profile"))) == (not system)
