"""Runs a real agent in a scratch home folder, with none of the user's keys, proxies or settings."""

import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from uuid import uuid4

from compactkit.agents.base import Agent
from compactkit.agents.common.mock_api import MockEnv
from compactkit.agents.contract import MockApiPart
from compactkit.core.errors import UserError
from compactkit.core.platform import process_group
from compactkit.verify.script import ScriptedModel, Step
from compactkit.verify.server import serving

TIMEOUT = 120  # seconds
_TAIL_CHARACTERS = 600
_INHERITED_VARIABLES = ("PATH", "LANG", "LC_ALL", "TERM", "TZ")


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
