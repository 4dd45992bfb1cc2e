"""An agent: a few facts, and up to eight parts.

A part is the module of that name in the agent's package, and is loaded on first use. The package also assigns each part
under `TYPE_CHECKING`, so that mypy checks it against its Protocol in `contract.py`.
"""

from __future__ import annotations

from importlib import import_module

TYPE_CHECKING = False  # every hook call loads this file, and `typing` is slow to import
if TYPE_CHECKING:
    from typing import TypeVar

    from compactkit.agents import contract

    Part = TypeVar("Part")

UNTESTED = "from its documentation, untested"
PLUGIN_NAME = "compactkit"


class Parts:
    """A part is None if the agent's package has no such module."""

    hook: contract.HookPart | None
    log: contract.LogPart | None
    install: contract.InstallPart | None
    window: contract.WindowPart | None
    checks: contract.ChecksPart | None
    launch: contract.LaunchPart | None
    mock_api: contract.MockApiPart | None
    statusline: contract.StatusLinePart | None

    if not TYPE_CHECKING:  # otherwise mypy would accept any attribute

        def __getattr__(self, name: str) -> object:
            if name not in PARTS:
                raise AttributeError(name)
            return _module_if_any(f"{type(self).__module__}.{name}")


PARTS = tuple(Parts.__annotations__)


class Agent(Parts):
    name: str
    title: str
    program: str | None = None
    """The command that starts it."""
    package: str | None = None
    """The npm package that holds the program."""
    tested: str | None = None
    """The release that the tests run. None means that all we do for it comes from its documentation."""
    mistaken_for: str | None = None
    """The agent that people may choose when they mean this one."""
    window_is_fraction = False
    """Whether its threshold is a share of the model's limit, so that it can take a percentage."""
    window_needs_launch = False
    """Whether it has no setting for a window, so that only `launch` can apply one."""
    trusts_hooks_by_place = False
    """Whether a hook loses the user's trust when its index in its file changes."""
    compact_command: str | None = None
    """What a user types to compact."""
    compact_takes_focus = False
    """Whether words after that command reach the summariser."""
    profile_variable: str | None = None
    """The one that moves its user folder, with which people keep several accounts."""
    shell_variable: str | None = None
    """One that the agent sets for the commands that it runs: the one with the session's id, if there is one."""


def required(part: Part | None) -> Part:
    """For a caller that chose the agent by this part, as with `registry.having`."""
    if part is None:
        raise LookupError("the agent lacks a part that it was chosen for")
    return part


def _module_if_any(name: str) -> object:
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        if error.name != name:  # the part is there, and something that it needs is not
            raise
        return None
