"""Which calls of Codex's hooks have work to do."""

from __future__ import annotations

from compactkit.core.gate import PIN_EVENT, Gate


class CodexGate(Gate):
    def admits(self) -> bool:
        # Only a subagent has an agent_id, and only a subagent gets no SessionStart.
        if self.event == "mark":
            self.mark(self.field("agent_id"), self.field("transcript_path"))
            return False
        if self.event == "tool":
            return self.take_marker(self.field("agent_id"))
        if self.event == PIN_EVENT:
            return self.may_hold_pin_line()
        return True

    def notice(self, line: str) -> object:
        return {"systemMessage": line}


GATE = CodexGate
