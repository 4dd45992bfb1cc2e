"""The contract between an agent's package and the rest of compactkit.

An agent is a subclass of `Agent` that overrides one property for each part that it has. The property imports a module
and returns it, so mypy checks that module against the part's Protocol, and nothing is loaded before it is needed.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol, TypeVar

if TYPE_CHECKING:  # the hook loads this file, and must not load these
    from collections.abc import Callable, Iterable, Iterator, Sequence
    from pathlib import Path

    from compactkit.agents.common.checks import Check
    from compactkit.agents.common.compact import LiveSession
    from compactkit.agents.common.hook_files import Hook
    from compactkit.agents.common.hook_runs import HookRun
    from compactkit.agents.common.install import Read, RulesFile, Setup
    from compactkit.agents.common.launch import LaunchPlan, LaunchRequest, RunningSession
    from compactkit.agents.common.logs import SessionDetails
    from compactkit.agents.common.mock_api import HttpRequest, Json, Kind, MockEnv, Reply, ToolCall
    from compactkit.agents.common.window import Explanation
    from compactkit.core.brief.builder import AgentLimits
    from compactkit.core.events import Event, Start
    from compactkit.core.invocation import HookInvocation
    from compactkit.core.jsonl import Log, Row
    from compactkit.edits.entries import Entry
    from compactkit.model.context import Context
    from compactkit.model.tokens import Window

UNTESTED = "from its documentation, untested"
PLUGIN_NAME = "compactkit"
Part = TypeVar("Part")


class HookPart(Protocol):
    """Delivers the brief. `hooks/hook-NAME.sh` has already decided that there is something to do."""

    LIMITS: AgentLimits

    def respond(self, call: HookInvocation) -> object:
        """The reply in the agent's JSON format, or None to print nothing."""


class StatusLinePart(Protocol):
    def show(self) -> int:
        """Reads the agent's status on standard input, prints one line, and returns the exit status."""


class TranscriptPart(Protocol):
    """The one reader of the agent's log format."""

    def recognises(self, row: Row) -> bool: ...

    def read(self, log: Log, want: str) -> Iterator[Event]: ...


class LogsPart(Protocol):
    """Where the logs are. `common/logs.py` has defaults for all but `files`."""

    def files(self, context: Context) -> Iterable[Path]:
        """Every session log, of every repository."""

    def details(self, log: Log, start: Start) -> SessionDetails:
        """What may have changed since the log began. This runs for every log, so it must read little."""

    def title(self, log: Path, thread: str) -> str | None:
        """A title that the agent keeps outside the log. The reader yields any other."""

    def companions(self, log: Path) -> Iterable[Path]:
        """The logs of a session's subagents, and tool output that it saved separately."""

    def searchable(self, line: bytes) -> bytes:
        """The line, less any part that only repeats the rest."""

    def folder_name(self, root: Path) -> str | None:
        """The folder that holds a repository's logs, for logs that do not name their project."""


class InstallPart(Protocol):
    """What `init` puts into a repository."""

    @property
    def DETECT_PATHS(self) -> Sequence[str]:
        """Paths in a repository that show the agent to be in use there."""

    @property
    def PERSONAL_RULES(self) -> Sequence[str]:
        """Patterns for the instruction files in the home folder. A repository may have the same ones."""

    @property
    def USES_MAIN_CHECKOUT(self) -> Sequence[str]:
        """The kinds of setup whose hooks the agent loads from the main checkout when it runs in a linked worktree."""

    def hook_entries(self, setup: Setup) -> list[Entry]: ...

    def entries(self, setup: Setup) -> list[Entry]:
        """The hook entries and all others."""

    def rules_files(self, setup: Setup) -> list[RulesFile]:
        """Where the rules block may go, best first."""

    def instruction_files(self, root: Path, read: Read) -> list[Path]:
        """The instruction files that the agent would send, each as often as it would send it."""

    def next_steps(self, setup: Setup) -> list[str]: ...


class PersonalHookPart(Protocol):
    """For an agent that has no key for a second hook command, so that a committed hook cannot serve Windows too."""

    def needs_powershell(self, context: Context) -> bool:
        """Whether it runs hooks in PowerShell on this machine."""

    def personal_entries(self, context: Context) -> list[Entry]:
        """The entries in the user's settings that then stand in for the team's hook."""


class PluginPart(Protocol):
    """For an agent that can install compactkit as a plugin."""

    def installed(self, context: Context) -> Path | None:
        """Our plugin's folder, if it is installed and enabled for a session that starts here."""

    def arguments(self, folder: Path) -> list[str]:
        """Arguments that load the plugin in `folder` for one session."""


class WindowPart(Protocol):
    """How the agent decides when to compact."""

    @property
    def VARIABLES(self) -> Sequence[str]:
        """The environment variables that move or stop compaction. None holds a secret."""

    def trigger(self, window: int) -> int:
        """The token count at which the agent compacts, given this window and a model that is large enough."""

    def explain(self, context: Context, model: str | None, args: Sequence[str], probe: bool) -> Explanation:
        """What a session started in `context` with `args` would use. Only with `probe` may it run the agent."""


class WindowSettingPart(Protocol):
    def window_entry(
        self, context: Context, window: Window, scope: str, model: str | None, subagent: str | None
    ) -> Entry:
        """The edit that sets a window outside the config. Raises UserError where the agent has no such key."""


class SubagentWindowPart(Protocol):
    def explain_subagent(self, context: Context, name: str, args: Sequence[str], probe: bool) -> Explanation: ...


class ChecksPart(Protocol):
    """What can silently go wrong in the agent's own files."""

    @property
    def CHECKS(self) -> Sequence[Check]: ...


class HookRunsPart(Protocol):
    """For an agent whose logs show that a hook failed."""

    @property
    def FAILURE_MARKS(self) -> Sequence[bytes]:
        """A log that holds none of these has no failure, and need not be parsed."""

    def runs(self, rows: Iterable[Row]) -> Iterable[HookRun]: ...

    def declared(self, context: Context, event: str, logged: str) -> list[Hook]:
        """The hooks in today's settings that a failure, with `logged` as its command, can have come from."""


class LaunchPart(Protocol):
    """How to start the agent with a window and a handoff note."""

    @property
    def MARKERS(self) -> Sequence[str]:
        """Variables by which the agent tells its child processes that they run inside it."""

    def start(self, request: LaunchRequest) -> LaunchPlan: ...


class RestartPart(Protocol):
    """For an agent that shows which conversation it holds and when it is idle."""

    def conversation(self, context: Context, is_ours: Callable[[int], bool]) -> RunningSession | None:
        """What the process that `is_ours` picks is doing. None if it has not said."""

    def resume(self, conversation: str | None, args: Sequence[str]) -> list[str]:
        """Arguments that go on with the conversation: `args`, less a prompt and whatever chooses a session."""


class CompactPart(Protocol):
    """For an agent that can run a module of ours, which compacts between turns and takes `compactkit compact`."""

    def module_entries(self, setup: Setup) -> list[Entry]:
        """The module's files. The agent reads them only from the worktree that it runs in."""

    def has_module(self, context: Context) -> bool:
        """Whether any setup has installed the module for this repository."""

    def live_sessions(self, context: Context) -> list[LiveSession]:
        """Those that are running on this machine, in any repository."""


class MockApi(Protocol):
    """How to run the real agent against a scripted model: its wire format, its scratch home and its command line."""

    @property
    def FULL(self) -> int:
        """A reported size at which the agent compacts, whatever its window, and does not yet give up."""

    @property
    def COMPACT(self) -> str | None:
        """The prompt that compacts by hand, if that works without a terminal."""

    @property
    def TRUST(self) -> str | None:
        """What the scratch home grants, and the user has to grant in their own."""

    def home_files(self, mock_env: MockEnv) -> dict[str, str]:
        """Files that let the agent start with no dialog, by path relative to the home folder."""

    def environment(self, mock_env: MockEnv) -> dict[str, str]: ...

    def arguments(self, prompt: str, session: str, resume: bool) -> list[str]:
        """Runs one prompt and exits. An agent that picks its own session ids resumes the latest."""

    def kind(self, post: HttpRequest) -> Kind: ...

    def from_subagent(self, post: HttpRequest) -> bool: ...

    def encode(self, post: HttpRequest, reply: Reply, name: str) -> Json | list[Json]:
        """One JSON document, or a list of server-sent events. `name` is unique, to make ids from."""

    def shell(self, command: str) -> ToolCall: ...

    def delegate(self, task: str, subagent: str | None) -> ToolCall:
        """Starts the named subagent, or the agent's general one."""


class Agent:
    """Each part is None unless the agent's subclass provides it."""

    name: str
    title: str
    program: str | None = None
    """The command that starts it."""
    package: str | None = None
    """The npm package that holds the program."""
    tested: str | None = None
    """The release that the tests run. None means that all we do for it comes from its documentation."""
    config_version = 1
    """The first version of the config that may list it. An older compactkit then asks to be upgraded."""
    mistaken_for: str | None = None
    """The agent that people may choose when they mean this one."""
    window_is_fraction = False
    """Whether its threshold is a share of the model's limit, so that it can take a percentage."""
    window_needs_launch = False
    """Whether it has no setting for a window, so that only `launch` can apply one."""
    trusts_hooks_by_place = False
    """Whether a hook loses the user's trust when its index in its file changes."""
    logs_are_line_based = True
    """Whether a line of a log can be parsed without the others. Not so where each line edits one saved state."""
    logs_copy_messages = False
    """Whether a compaction logs the kept messages again, so that only the whole log shows which are copies."""
    compact_command: str | None = None
    """What a user types to compact."""
    compact_takes_focus = False
    """Whether words after that command reach the summariser."""
    shell_variable: str | None = None
    """One that the agent sets for the commands that it runs: the one with the session's id, if there is one."""

    @property
    def hook(self) -> HookPart | None:
        return None

    @property
    def status_line(self) -> StatusLinePart | None:
        return None

    @property
    def transcript(self) -> TranscriptPart | None:
        return None

    @property
    def logs(self) -> LogsPart | None:
        return None

    @property
    def install(self) -> InstallPart | None:
        return None

    @property
    def personal_hook(self) -> PersonalHookPart | None:
        return None

    @property
    def plugin(self) -> PluginPart | None:
        return None

    @property
    def window(self) -> WindowPart | None:
        return None

    @property
    def window_setting(self) -> WindowSettingPart | None:
        return None

    @property
    def subagent_window(self) -> SubagentWindowPart | None:
        return None

    @property
    def checks(self) -> ChecksPart | None:
        return None

    @property
    def hook_runs(self) -> HookRunsPart | None:
        return None

    @property
    def launch(self) -> LaunchPart | None:
        return None

    @property
    def restart(self) -> RestartPart | None:
        return None

    @property
    def compact(self) -> CompactPart | None:
        return None

    @property
    def mock_api(self) -> MockApi | None:
        return None


def required(part: Part | None) -> Part:
    """For a caller that chose the agent by this part, as with `registry.having`."""
    if part is None:
        raise LookupError("the agent lacks a part that it was chosen for")
    return part
