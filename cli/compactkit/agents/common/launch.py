"""What an agent's `launch.py` is given and returns, and a reader of command lines."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from compactkit.model.context import Context
from compactkit.model.tokens import Window

_CHUNK_BYTES = 1 << 20
_MAX_MATCH_BYTES = 200


@dataclass(frozen=True)
class LaunchRequest:
    context: Context
    folder: Path
    """Private to the user, and removed when the agent exits."""
    args: Sequence[str]
    """The user's own arguments for the agent."""
    window: Window | None
    """None leaves the window to the agent's own settings."""
    note: str | None


@dataclass
class LaunchPlan:
    args: list[str]
    env: dict[str, str | None] = field(default_factory=dict)
    """Changes to the caller's environment. None clears a variable."""
    files: dict[Path, str] = field(default_factory=dict)
    """New files, which last as long as the agent runs."""
    advice: str | None = None
    """What the user can do if the window turns out not to be in force."""
    highest: float | None = None
    """For an agent whose threshold is a fraction of the model's limit, the largest that we set."""

    def prepend(self, *args: str | Path) -> None:
        """Ours go first, so that the user's list options, subcommand or `--` cannot swallow them."""
        self.args[:0] = map(str, args)

    def add_file(self, path: Path, text: str) -> Path:
        self.files[path] = text
        return path

    def point_to(self, note: str, folder: Path) -> str:
        """Saves the note and returns a first prompt that names it, for an agent with no better way to take one."""
        path = self.add_file(folder / "handoff.md", note)
        return f"Read the note from an earlier session in {path}. It is background: then wait for my next request."


@dataclass(frozen=True)
class RunningSession:
    pid: int
    id: str | None
    """None if nothing has been said yet, so that there is nothing to resume."""
    waits_for: str | None
    """None if the agent is idle."""
    cwd: Path | None = None
    loses_note: bool = False
    """Whether it holds a handoff note that resuming would drop."""


@dataclass(frozen=True)
class Restart:
    conversation: Callable[[Context, Callable[[int], bool]], RunningSession | None]
    """What the process that the given test picks, by its id, is doing. None if it has not said."""
    resume: Callable[[str | None, Sequence[str]], list[str]]
    """Arguments that go on with a conversation: the given ones, less a prompt and whatever chooses a session."""


@dataclass(frozen=True)
class Syntax:
    """Enough of an agent's command line to tell a value from a prompt. Other options take at most one value."""

    switches: Sequence[str] = ()
    """Options that take no value."""
    lists: Sequence[str] = ()
    """Options that take any number of values."""

    def without(self, args: Sequence[str], *names: str | None) -> list[str]:
        """`args`, less these options and their values. None stands for the words that belong to no option."""
        kept = []
        for name, words in self._split(list(args)):
            if name not in names:
                kept += words
        return kept

    def _split(self, rest: list[str]) -> Iterator[tuple[str | None, list[str]]]:
        """Each option's name, and the words that spell it and its values."""
        while rest and rest[0] != "--":
            word = rest.pop(0)
            if not _is_option(word):
                yield None, [word]
                continue
            name, equals, _ = word.partition("=")
            values: list[str] = []
            if not equals and name not in self.switches:
                while rest and not _is_option(rest[0]) and (not values or name in self.lists):
                    values.append(rest.pop(0))
            yield name, [word, *values]
        yield None, rest


def _is_option(word: str) -> bool:
    return word.startswith("-") and " " not in word.partition("=")[0]


def last_match(log: Path, pattern: bytes) -> bytes | None:
    """The group of the pattern's last match in a log, read from the end."""
    with log.open("rb") as file:
        for end in range(log.stat().st_size, 0, -_CHUNK_BYTES):
            file.seek(max(end - _CHUNK_BYTES, 0))
            if matches := re.findall(pattern, file.read(_CHUNK_BYTES + _MAX_MATCH_BYTES)):
                return bytes(matches[-1])
    return None
