"""compactkit as users install it, away from the checkout."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from compactkit.verify.proof import briefs
from tests.e2e.scenario import RULE, assert_restored, compact_once, copy_of_checkout, without_compactkit
from tests.support.run import git, write

pytestmark = pytest.mark.real


def run(*command, env=None):
    done = subprocess.run([str(part) for part in command], env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(source):
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", source)
    return next(source.glob("dist/*.whl"))


def git_url(source):
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Release"]):
        git(*command, cwd=source)
    return f"git+{source.as_uri()}"


def install(package, folder):
    """Installs offline into a new virtual environment, and returns its `bin` folder."""
    venv = folder / "venv"
    python = venv / "bin/python"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    # Only the libraries: Python reads no .pth file in a folder that a .pth file adds, so not the checkout's.
    write(next(venv.glob("lib/*/site-packages")) / "libraries.pth", sysconfig.get_path("purelib") + "\n")
    assert run(python, "-c", "import importlib.util as u; print(u.find_spec('compactkit'))") == "None\n"
    source = copy_of_checkout(folder / "source")
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--ignore-installed"]
    run(python, "-m", "pip", "install", *offline, package(source))
    shutil.rmtree(source)
    assert Path(run(python, "-c", "import compactkit; print(compactkit.__file__)")).is_relative_to(venv)
    return venv / "bin"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installed_copy_sets_up_delivers_and_verifies(start, tmp_path, package):
    compactkit = install(package, tmp_path) / "compactkit"
    agent = start("claude")
    without_compactkit(agent)

    run(compactkit, "init", "--agent", "claude", "--rule", RULE, "--compact-early=manual", env=agent.env)

    assert_restored(compact_once(agent))
    run(compactkit, "verify", env=agent.env)


def test_gemini_goes_on_with_its_instruction_file_after_pip_uninstall(start, tmp_path):
    programs = install(wheel, tmp_path)
    agent = start("gemini")
    without_compactkit(agent)
    run(programs / "compactkit", "init", "--agent", "gemini", "--rule", RULE, env=agent.env)

    run(programs / "python", "-m", "pip", "uninstall", "--yes", "compactkit")

    request = compact_once(agent)
    assert RULE in request.text
    assert briefs(request) == []


def test_an_installed_copy_verifies_opencode(start, tmp_path):
    compactkit = install(wheel, tmp_path) / "compactkit"
    agent = start("opencode")
    without_compactkit(agent)

    run(compactkit, "init", "--global", "--agent", "opencode", "--rule", RULE, env=agent.env)

    assert "OpenCode 1.19.5" in run(compactkit, "verify", env=agent.env)
