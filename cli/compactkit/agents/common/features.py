"""What only some agents can have set up. An agent's `install.py` lists its own in `FEATURES`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from compactkit.agents.base import Agent
from compactkit.agents.common.install import Setup
from compactkit.edits.entries import Entry
from compactkit.model.context import Context
from compactkit.model.tokens import Window

WindowEntry = Callable[[Context, Window, str, str | None, str | None], Entry]
"""The edit that sets a window, for a scope, a model and a subagent. Raises UserError where there is no such key."""


@dataclass(frozen=True)
class PersonalHook:
    """For an agent that has no key for a second hook command, so that a committed hook cannot serve Windows too."""

    needs_powershell: Callable[[Context], bool]
    personal_entries: Callable[[Context], list[Entry]]
    """The entries in the user's settings that stand in for the team's hook where it needs PowerShell."""


@dataclass(frozen=True)
class Plugin:
    """For an agent that can install compactkit as a plugin."""

    installed: Callable[[Context], Path | None]
    """Our plugin's folder, if it is installed and enabled for a session that starts here."""
    arguments: Callable[[Path], list[str]]
    """Arguments that load the plugin in a folder for one session."""


@dataclass(frozen=True)
class LiveSession:
    id: str
    cwd: Path


@dataclass(frozen=True)
class EarlyCompaction:
    """For an agent that can run a module of ours, which compacts between turns and takes `compactkit compact`."""

    module_entries: Callable[[Setup], list[Entry]]
    """The module's files. The agent reads them only from the worktree that it runs in."""
    has_module: Callable[[Context], bool]
    """Whether any setup has installed the module for this repository."""
    live_sessions: Callable[[Context], list[LiveSession]]
    """The sessions that are running on this machine, in any repository."""


@dataclass(frozen=True)
class Features:
    window_entry: WindowEntry | None = None
    personal_hook: PersonalHook | None = None
    plugin: Plugin | None = None
    compact: EarlyCompaction | None = None
    instant: bool = False
    """Whether we can answer its compactions in place of the summary, once a setup has `instant` on."""


def features(agent: Agent) -> Features:
    return agent.install.FEATURES if agent.install else Features()
