"""What each part of an agent must offer. No hook loads this file."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Protocol

from compactkit.agents.common.checks import Check
from compactkit.agents.common.features import Features
from compactkit.agents.common.hook_files import HookLog
from compactkit.agents.common.install import Read, RulesFile, Setup
from compactkit.agents.common.launch import LaunchPlan, LaunchRequest, Restart
from compactkit.agents.common.log import SessionLog
from compactkit.agents.common.mock_api import HttpRequest, Json, Kind, MockEnv, Reply, ToolCall
from compactkit.agents.common.window import Explanation
from compactkit.core.brief.builder import AgentLimits
from compactkit.core.invocation import HookInvocation
from compactkit.core.jsonl import Row
from compactkit.edits.entries import Entry
from compactkit.model.context import Context


class HookPart(Protocol):
    """Delivers the brief. What calls it may be a launcher script, or a plugin of the agent's."""

    LIMITS: AgentLimits

    def respond(self, call: HookInvocation) -> object:
        """The reply in the agent's JSON format, or None to print nothing."""


class StatusLinePart(Protocol):
    def show(self) -> int:
        """Reads the agent's status on standard input, prints one line, and returns the exit status."""


class LogPart(Protocol):
    """The agent's sessions. Each gives its own events, so no caller knows how they are stored."""

    def sessions(self, context: Context) -> Iterable[SessionLog]:
        """Every session, of every repository.

        A store that cannot be listed gives one `UnreadableStore`, so that other agents are still read.
        """

    def sessions_in(self, path: Path, record: Row) -> Sequence[SessionLog]:
        """The sessions in a file that the user names, or none if it is not this agent's.

        `record` is empty at first. If no agent knows the file by itself, all are shown each of its first JSON records.
        """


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

    @property
    def FEATURES(self) -> Features: ...

    def hook_entries(self, setup: Setup) -> list[Entry]: ...

    def entries(self, setup: Setup) -> list[Entry]:
        """The hook entries and all others."""

    def rules_files(self, setup: Setup) -> list[RulesFile]:
        """Where the rules block may go, best first. For the global setup, the user's own file, by its full path."""

    def instruction_files(self, root: Path, read: Read) -> list[Path]:
        """The instruction files that the agent would send, each as often as it would send it."""

    def next_steps(self, setup: Setup) -> list[str]: ...


class WindowPart(Protocol):
    """How the agent decides when to compact."""

    @property
    def VARIABLES(self) -> Sequence[str]:
        """The environment variables that move or stop compaction. None holds a secret."""

    def trigger(self, window: int) -> int:
        """The token count at which the agent compacts, given this window and a model that is large enough."""

    def explain(self, context: Context, model: str | None, args: Sequence[str], probe: bool) -> Explanation:
        """What a session started in `context` with `args` would use. Only with `probe` may it run the agent."""

    @property
    def explain_subagent(self) -> Callable[[Context, str, Sequence[str], bool], Explanation] | None:
        """The same for the named subagent. None where a subagent has no window of its own."""


class ChecksPart(Protocol):
    """What can silently go wrong in the agent's own files."""

    @property
    def CHECKS(self) -> Sequence[Check]: ...

    @property
    def HOOK_LOG(self) -> HookLog | None:
        """None unless the agent's logs show that a hook failed."""


class LaunchPart(Protocol):
    """How to start the agent with a window and a handoff note."""

    @property
    def MARKERS(self) -> Sequence[str]:
        """Variables by which the agent tells its child processes that they run inside it."""

    @property
    def RESTART(self) -> Restart | None:
        """None unless the agent shows which conversation it holds, and when it is idle."""

    def start(self, request: LaunchRequest) -> LaunchPlan: ...


class MockApiPart(Protocol):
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
