"""What an agent's `install.py` is given, and the hook commands that it builds on."""

import re
import shlex
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from compactkit.agents.base import Agent
from compactkit.core import platform
from compactkit.core.errors import UserError
from compactkit.core.project import FOLDER, LOCAL_FOLDER
from compactkit.edits.entries import LAUNCHER, LOCAL_LAUNCHER
from compactkit.model.context import Context
from compactkit.model.scope import ScopeKind, global_scope
from compactkit.model.tokens import Percent

Read = Callable[[Path], str | None]
TIMEOUT_SECONDS = 30
START_RULES = "start.txt"
"""In a local setup's folder: its rules, as a hook prints them at the start of a session."""
PERSONAL_HOOK = "personal hook for Windows"


@dataclass(frozen=True)
class Setup:
    context: Context
    read: Read
    """Reads a file as it would be without our entries."""
    note: Callable[[str], None]
    kind: ScopeKind
    window: int | Percent | None
    subagents: Mapping[str, int | Literal["off"]] | None
    """None leaves out all that we ship."""
    statusline: bool
    rules_targets: Sequence[Path] = ()
    """The files that were chosen to hold the rules block."""
    compact_early: int | Literal["manual"] | None = None
    instant: bool = False
    """Whether this setup turns instant compaction on. `Options.instant` says whether it is in force."""

    @property
    def root(self) -> Path:
        return self.context.root

    @property
    def window_scope(self) -> str:
        """For an agent that has settings for a project and for the user, and no local ones."""
        return "user" if self.kind == "global" else "project"

    def name(self, name: str) -> str:
        """A local setup's files get names that no teammate commits, since `git pull` overwrites ignored files."""
        return local_name(name) if self.kind == "local" else name


def local_name(name: str) -> str:
    stem, _, suffix = name.rpartition(".")
    return f"{stem}.local.{suffix}"


@dataclass(frozen=True)
class RulesFile:
    name: str
    header: str = ""
    """What the file must begin with, if we create it."""


class UnknownSubagent(UserError):
    def __init__(self, name: str, scope: str, known: Sequence[str]) -> None:
        fix = f"Use one of: {', '.join(known)}." if known else "Check the name."
        super().__init__(f"there is no {scope} subagent named `{name}`", fix)
        self.name = name


def is_windows(context: Context) -> bool:
    """Whether the agents here are Windows programs. They are also for a Python from MSYS2, which sees only OS."""
    return platform.IS_WINDOWS or context.env.get("OS") == "Windows_NT"


def quiet_bash() -> dict[str, str]:
    """Variables that keep a hook's bash from reading a start-up file, whose output would spoil the reply.

    It reads $BASH_ENV, or else ~/.bashrc if it is the outermost shell and its input is a socket, as under Node.
    """
    return {"BASH_ENV": "", "SHLVL": "1"}


def is_in_use(agent: Agent, context: Context, installed_counts: bool = True) -> bool:
    if agent.install and any((context.root / path).exists() for path in agent.install.DETECT_PATHS):
        return True
    if installed_counts and agent.program:
        return bool(shutil.which(agent.program, path=context.env.get("PATH", "")))
    return False


def one_window_only(agent: Agent, scope: str, model: str | None, subagent: str | None) -> None:
    """Refuses the options that make no sense for an agent with one window, set per project or per user."""
    if model or subagent:
        raise UserError(f"{agent.title} has no window per model or subagent", "Leave out --model and --subagent.")
    if scope == "local":
        raise UserError(f"{agent.title} has no local settings file", "Use --scope project or --scope user.")


# Some agents tie trust to a hook's command, so what these functions return must never change.


def command(agent: str, event: str, launcher: str = LAUNCHER) -> str:
    """The team's command, for a hook that runs at the root. It exits 0 even if the launcher is gone."""
    return f"sh {launcher} {agent} {event} 2>/dev/null || true"


def pins_script(agent: str) -> str:
    """What the hooks for pins give the launcher in place of an agent's name. Codex's trust depends on it."""
    return f"{agent}-pins"


def skipped_by_powershell(line: str) -> str:
    """The same POSIX command, which PowerShell takes for a comment in place of failing on it."""
    return f"echo `# <#` >/dev/null; {line} #> >$null"


def command_from_below(agent: str, event: str) -> str:
    """The team's command, for a hook that may run in a subfolder."""
    go_to_root = 'until [ -e .compactkit ] || [ -e .git ] || [ "$PWD" = / ]; do cd .. || break; done'
    return f"{go_to_root}; {command(agent, event)}"


def personal_command(setup: Setup, agent: str, event: str, first: str = "", home: str = "~") -> str | None:
    """The command of a local or a global setup.

    `first` is shell code that goes to the agent's project folder, and `home` is how the shell names the home folder.
    """
    if setup.kind == "team":
        return None
    launcher = _global_launcher(setup.context, home) if setup.kind == "global" else _local_launcher(first)
    return command(agent, f"{event} {setup.kind}", launcher)


def _global_launcher(context: Context, home: str) -> str:
    """From the home folder where it can be, so that the settings serve on each of the user's machines."""
    path = global_scope(context).launcher
    if path.is_relative_to(context.home):
        return f"{home}/{shlex.quote(path.relative_to(context.home).as_posix())}"
    return shlex.quote(path.as_posix())


def local_file(name: str) -> str:
    """A shell word for a file in the local setup's folder, from any worktree."""
    return _local_launcher("").replace("/hook.sh", f"/{name}")


def _local_launcher(first: str) -> str:
    """It names no variable, because Gemini CLI fills those in when it reads its settings."""
    go_to_root = f"until [ -e {LOCAL_FOLDER} ] || [ -e .git ] || [ . -ef .. ]; do cd .. || break; done"
    go_to_main_checkout = f'[ -e {LOCAL_FOLDER} ] || cd "$(git rev-parse --git-common-dir 2>/dev/null)/.."'
    return f'"$({first}{go_to_root}; {go_to_main_checkout}; pwd)/{LOCAL_LAUNCHER}"'


# The commands for Windows run in PowerShell 5.1 and 7. They hold no double quote, which a command line may lose, and
# only one variable, because Gemini CLI fills in each `$NAME` that is also in the environment.

_ALLOW_SCRIPTS = "[Environment]::SetEnvironmentVariable('PSExecutionPolicyPreference', 'Bypass')"
"""What `powershell -ExecutionPolicy Bypass` does: it lasts for this process, and a Group Policy outranks it."""
_SINGLE_QUOTES = re.compile("['\u2018-\u201b]")


def windows_command(setup: Setup, agent: str, event: str) -> str:
    """The PowerShell command for any kind of setup. It prints no error and exits 0, even if the launcher is gone."""
    if setup.kind == "global":
        launcher = _launcher_in(setup.context, global_scope(setup.context).folder)
        return _guarded(f"& {launcher} {agent} {event} global")
    if setup.kind == "team":
        steps = [_find_root(FOLDER), f"if ($ckRoot) {{ & ($ckRoot + '/{FOLDER}/hook.ps1') {agent} {event} }}"]
        return _guarded("; ".join(steps))
    # A linked worktree's .git holds "gitdir: MAIN/.git/worktrees/NAME".
    main_checkout = "[IO.File]::ReadAllText($ckRoot + '/.git').Substring(8).Trim() + '/../../..'"
    steps = [
        _find_root(LOCAL_FOLDER),
        "if (-not $ckRoot) { exit 0 }",
        f"if (-not {_exists(LOCAL_FOLDER)}) {{ $ckRoot = [IO.Path]::Combine($ckRoot, {main_checkout}) }}",
        f"& ($ckRoot + '/{LOCAL_FOLDER}/hook.ps1') {agent} {event} local",
    ]
    return _guarded("; ".join(steps))


def windows_command_at_root(agent: str, event: str) -> str:
    """The team's command, for a hook that runs at the root. PowerShell 5.1 misreads a relative path below a `[`."""
    return _guarded(f"& ([IO.Path]::GetFullPath('{FOLDER}/hook.ps1')) {agent} {event}")


def personal_hook_command(context: Context, agent: str, event: str) -> str:
    """The command that stands in for the team's. install/machine.py explains."""
    return _guarded(f"& {_launcher_in(context, personal_hooks_folder(context))} {agent} {event} personal")


def personal_hooks_folder(context: Context) -> Path:
    return Path(platform.state_folder(context.env), "personal-hooks")


def _guarded(code: str) -> str:
    return f"try {{ {_ALLOW_SCRIPTS}; {code} }} catch {{ }}; exit 0"


def _launcher_in(context: Context, folder: Path) -> str:
    """The launcher in one of the user's own folders, as a PowerShell string."""
    path = folder / "hook.ps1"
    if path.is_relative_to(context.home):
        path = "~" / path.relative_to(context.home)
    return "'" + _SINGLE_QUOTES.sub(r"\g<0>\g<0>", path.as_posix()) + "'"


def _find_root(folder: str) -> str:
    """Sets $ckRoot to the nearest folder that holds `folder` or .git, or else to nothing."""
    keep_going = f"$ckRoot -and -not {_exists(folder)} -and -not {_exists('.git')}"
    go_up = "$ckRoot = [IO.Path]::GetDirectoryName($ckRoot)"
    return f"$ckRoot = [IO.Directory]::GetCurrentDirectory(); while ({keep_going}) {{ {go_up} }}"


def _exists(name: str) -> str:
    return f"(Test-Path -LiteralPath ($ckRoot + '/{name}'))"
