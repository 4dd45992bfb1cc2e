"""Which calls of Copilot's hooks have work to do. `preCompact` leaves a marker for the next prompt or tool call."""

from __future__ import annotations

import os
import re

from compactkit.core.gate import PIN_EVENT, SUBAGENT_EVENT, Gate

_MARKDOWN = r"[\\`*_~\[\]<>&]"


class CopilotGate(Gate):
    project_variable = "COPILOT_PROJECT_DIR"

    def admits(self) -> bool:
        session = self.field("sessionId")
        if not session:  # VS Code runs some of these hooks too. It names the key session_id, and has hooks of its own.
            return False
        if self.event == PIN_EVENT:
            return self.may_hold_pin_line() and not self.field("session_id")
        if self.event == SUBAGENT_EVENT:
            return not self.field("session_id")
        if self.event == "mark":
            self.mark(session, self.field("transcriptPath") or self.field("transcript_path"))
            return False
        if self.event == "start":
            # A fork resumes a copy of its parent's log under a new id, for which `preCompact` left no marker.
            if self.field("source") == "resume" and _lacks_a_brief(log_of(session)):
                self.mark(session, log_of(session))
            return False
        from compactkit.core import rest

        return self.take_marker(session) or (self.event == "prompt" and rest.is_owed(session))

    def notice(self, line: str) -> object:
        return progress(line)


def progress(notice: str) -> object:
    """The only output of a hook that Copilot shows. It takes a line of its own, and is rendered as Markdown."""
    return {"type": "progress", "message": re.sub(_MARKDOWN, r"\\\g<0>", notice)} if notice else None


def log_of(session: str) -> str:
    home = os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot")
    return os.path.join(home, "session-state", os.path.basename(session), "events.jsonl")


def _lacks_a_brief(log: str) -> bool:
    """Whether the main agent's last compaction had no brief after it."""
    from compactkit.core.events import MARKER

    if not os.path.isfile(log):
        return False
    lacks = False
    with open(log, "rb") as file:
        for line in file:
            is_compaction = line.startswith(b'{"type":"session.compaction_start"')
            is_brief = line.startswith(b'{"type":"hook.end"') and MARKER.encode() in line
            if (is_compaction or is_brief) and b'"agentId":' not in line:
                lacks = is_compaction
    return lacks


GATE = CopilotGate
