"""Runs a real agent in a scratch home and repository, with a copy of the user's setups but none of their keys."""

import json
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from uuid import uuid4

from compactkit.agents.base import Agent
from compactkit.agents.common.features import features
from compactkit.agents.common.mock_api import MockEnv
from compactkit.agents.contract import MockApiPart
from compactkit.core import platform
from compactkit.core.errors import UserError
from compactkit.core.platform import process_group
from compactkit.core.project import LOCAL_FOLDER
from compactkit.install.setup_copy import SetupCopy, our_setup
from compactkit.model.context import Context
from compactkit.model.files import read_text
from compactkit.model.scope import global_scope
from compactkit.verify.script import ScriptedModel, Step, serving

TIMEOUT = 120  # seconds
_TAIL_CHARACTERS = 600
_INHERITED_VARIABLES = ("PATH", "LANG", "LC_ALL", "TERM", "TZ")

# A plugin may be loaded straight from a developer's checkout.
_NOT_PLUGIN_FILES = shutil.ignore_patterns(".git", ".venv", "node_modules", "__pycache__")
_GIT_IDENTITY = ("-c", "user.name=compactkit", "-c", "user.email=verify@example.com")


@dataclass
class Sandbox:
    agent: Agent
    model: ScriptedModel
    env: dict[str, str]
    cwd: Path
    session: str | None = None
    """None starts a new session at the next prompt."""
    options: list[str] = field(default_factory=list)
    """More arguments for each prompt."""

    def say(self, prompt: str, *steps: Step) -> str:
        """Types a prompt. The model takes the steps in order, and then ends the turn."""
        resume = self.session is not None
        self.session = self.session or str(uuid4())
        self.model.steps.extend(steps)
        return self.run(*self.options, *self.model.api.arguments(prompt, self.session, resume))

    def run(self, *arguments: str) -> str:
        """Runs the agent's program, and returns what it printed."""
        # A file, not a pipe: a process that the agent leaves behind would hold a pipe open.
        with TemporaryFile("w+", encoding="utf-8", errors="replace") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            with process_group([str(self.agent.program), *arguments], cwd=self.cwd, env=self.env, **streams) as process:
                problem = _finish(process)
            output.seek(0)
            printed = output.read().strip()
        if problem:
            raise UserError(
                f"{self.agent.title} {problem}" + (f": {output_tail(printed)}" if printed else ""),
                f"Check that `{self.agent.program}` starts in this repository. "
                f"The release that compactkit is tested with is {self.agent.package}@{self.agent.tested}.",
            )
        return printed


@contextmanager
def sandbox(
    agent: Agent, api: MockApiPart, project: Path, home: Path, user_env: Mapping[str, str]
) -> Iterator[Sandbox]:
    """Starts a scripted model and points the agent at it. `home` is written to, so it must be a scratch folder."""
    model = ScriptedModel(api)
    with serving(model.answer) as url:
        mock_env = MockEnv(home, project, url)
        write_files(home, api.home_files(mock_env))
        (home / "tmp").mkdir(parents=True, exist_ok=True)
        env = {name: user_env[name] for name in _INHERITED_VARIABLES if name in user_env}
        env |= {"HOME": str(home), "TMPDIR": str(home / "tmp"), **api.environment(mock_env)}
        yield Sandbox(agent, model, env, project)


def output_tail(printed: str) -> str:
    """The end of an agent's output, for an error message."""
    return printed[-_TAIL_CHARACTERS:]


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def _finish(process: "subprocess.Popen[bytes]") -> str | None:
    """Waits for the process, and says what went wrong."""
    try:
        status = process.wait(TIMEOUT)
    except subprocess.TimeoutExpired:
        return f"did not finish within {TIMEOUT} seconds"
    return f"stopped with status {status}" if status else None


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
            scratch.cwd = project / context.cwd.relative_to(context.root)
            scratch.cwd.mkdir(parents=True, exist_ok=True)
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
