"""Decides whether an event needs the hook at all. Most do not, so a gate imports almost nothing."""

from __future__ import annotations

import os

TYPE_CHECKING = False  # as in `typing`, which is slow to import
if TYPE_CHECKING:
    from compactkit.core.jsonl import Row

PIN_EVENT, SUBAGENT_EVENT = "pin", "subagent"
"""A prompt that may hold a pin line, and a subagent's start."""


class Gate:
    """Admits every event. An agent that needs more has a subclass, named `GATE` in `agents/NAME/gate.py`."""

    project_variable = ""
    """The variable in which the agent names the project's folder, if that is not the hook's working folder."""
    project_key = ""
    """The key under which its input lists the project's folders, if its global hooks run somewhere else."""
    team_hooks_file = ""
    """The file with the team's hook, for an agent that needs a personal hook in its place on Windows."""
    needs_sh = False
    """Whether the agent has no hook command for PowerShell."""

    def __init__(self, agent: str, event: str, payload: Row) -> None:
        self.agent = agent
        self.event = event
        self.payload = payload
        self.reply: object = None
        """What to print for an event that is not admitted."""

    def admits(self) -> bool:
        return True

    def notice(self, line: str) -> object:
        """The reply that shows a line to the user. None if the agent has no way to."""
        return None

    def field(self, name: str) -> str:
        value = self.payload.get(name)
        return value if isinstance(value, str) else ""

    def project(self) -> str:
        """The folder that the agent works in."""
        folders = self.payload.get(self.project_key)
        if isinstance(folders, list) and folders and isinstance(folders[0], str):
            return folders[0]
        return os.environ.get(self.project_variable) or os.getcwd()

    def may_hold_pin_line(self) -> bool:
        """True wherever core/brief/pins.py may find a line in the prompt."""
        text = self.field("prompt").casefold().replace(" ", "").replace("：", ":")
        return "pin:" in text or "forget:" in text

    def mark(self, session: str, log: str) -> None:
        """Notes that the session is owed a brief. Some agents name the log only when the compaction begins."""
        from compactkit.core import markers

        markers.save(self.agent, session, transcriptPath=log)

    def take_marker(self, session: str) -> bool:
        """Whether this call is the one to deliver. The marker's keys join the payload."""
        from compactkit.core import markers

        marker = markers.take(self.agent, session)
        self.payload = {**(marker or {}), **self.payload}
        return marker is not None


def gate_of(agent: str) -> type[Gate]:
    module = f"compactkit.agents.{agent}.gate"
    try:
        gate: type[Gate] = __import__(module, fromlist=["GATE"]).GATE
    except ModuleNotFoundError as error:
        if error.name != module:
            raise
        return Gate
    return gate
