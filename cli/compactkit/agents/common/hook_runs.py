"""What a session log shows of the hooks that ran."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from compactkit.agents.common.hook_files import Hook
from compactkit.core.events import FailedHook
from compactkit.core.jsonl import Row
from compactkit.model.context import Context


@dataclass
class HookRun:
    """One time that an event fired."""

    event: str
    detail: str
    """What a matcher is compared with, such as the tool's name. It may be empty."""
    time: str
    failures: list[FailedHook] = field(default_factory=list)
    successes: list[str] = field(default_factory=list)
    """The commands that the log says have worked. A hook that works and prints nothing may not be logged."""


@dataclass(frozen=True)
class HookLog:
    """How to find the hooks' runs in an agent's log."""

    failure_marks: Sequence[bytes]
    """A log that holds none of these has no failure, and need not be parsed."""
    runs: Callable[[Iterable[Row]], Iterable[HookRun]]
    declared: Callable[[Context, str, str], list[Hook]]
    """The hooks in today's settings that a failure can have come from, given its event and its logged command."""
