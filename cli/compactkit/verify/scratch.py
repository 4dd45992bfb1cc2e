"""A scratch repository and home folder that hold a copy of the setups that serve the user's folder."""

import json
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from compactkit.agents.base import Agent
from compactkit.agents.common.features import features
from compactkit.agents.contract import MockApiPart
from compactkit.core import platform
from compactkit.core.errors import UserError
from compactkit.core.project import LOCAL_FOLDER
from compactkit.install.setup_copy import SetupCopy, our_setup
from compactkit.model.context import Context
from compactkit.model.files import read_text
from compactkit.model.scope import global_scope
from compactkit.verify.sandbox import Sandbox, sandbox, write_files

# A plugin may be loaded straight from a developer's checkout.
_NOT_PLUGIN_FILES = shutil.ignore_patterns(".git", ".venv", "node_modules", "__pycache__")
_GIT_IDENTITY = ("-c", "user.name=compactkit", "-c", "user.email=verify@example.com")


@contextmanager
def scratch_copy(context: Context, agent: Agent, api: MockApiPart) -> Iterator[tuple[Sandbox, SetupCopy]]:
    with TemporaryDirectory(prefix="compactkit-verify-", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        project, home = folder / "project", folder / "home"
        variables = _config_variable(context, home)
        copy = our_setup(context, agent, Context(project, project, home, variables))
        project.mkdir()
        with sandbox(agent, api, project, home, context.env) as scratch:
            scratch.env |= variables
            if copy.main_checkout is not None:
                _add_worktree(scratch, folder / "main")
                write_files(folder / "main", copy.main_checkout)
            elif context.in_git:
                _git(scratch, "init")
            write_files(project, copy.project)
            if context.in_git:  # the team's `include:` reaches only tracked files
                _git(scratch, "add", "--", ".", f":(exclude){LOCAL_FOLDER}")
            _add_to_home(home, copy.home)
            # Copy the user's record of the interpreter, so that a stale one fails here as in a real session.
            if record := read_text(Path(platform.state_folder(context.env), "interpreter")):
                write_files(Path(platform.state_folder(scratch.env)), {"interpreter": record})
            if copy.plugin and (plugin := features(agent).plugin):
                shutil.copytree(copy.plugin, folder / "plugin", symlinks=True, ignore=_NOT_PLUGIN_FILES)
                scratch.options += plugin.arguments(folder / "plugin")
            yield scratch, copy


def _config_variable(context: Context, home: Path) -> dict[str, str]:
    """Keeps a moved config folder at the same place in the home folder, because a hook may name it by `~`."""
    parent = global_scope(context).folder.parent
    if not context.env.get("XDG_CONFIG_HOME") or not parent.is_relative_to(context.home) or ".." in parent.parts:
        return {}
    return {"XDG_CONFIG_HOME": str(home / parent.relative_to(context.home))}


def _add_to_home(home: Path, files: Mapping[str, str]) -> None:
    """Our hooks may belong in a settings file that already points the agent at the scripted model."""
    for name, text in files.items():
        existing = read_text(home / name)
        write_files(home, {name: json.dumps(json.loads(existing) | json.loads(text), indent=2) if existing else text})


def _add_worktree(scratch: Sandbox, main: Path) -> None:
    """Agents differ in which checkout's hooks they load, so the copy of a worktree must be a real one."""
    steps = (
        ("init", str(main)),
        ("-C", str(main), *_GIT_IDENTITY, "commit", "--allow-empty", "--message", "Start"),
        ("-C", str(main), "worktree", "add", str(scratch.cwd)),
    )
    if not all(_git(scratch, *step) for step in steps):
        raise UserError("git could not make a scratch worktree", "Check that `git` is on PATH and works.")


def _git(scratch: Sandbox, *arguments: str) -> bool:
    if not shutil.which("git", path=scratch.env.get("PATH")):
        return False
    done = subprocess.run(["git", *arguments], cwd=scratch.cwd, env=scratch.env, capture_output=True, check=False)
    return done.returncode == 0
