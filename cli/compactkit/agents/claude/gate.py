"""Which calls of Claude Code's hooks have work to do. Other agents run these hooks too."""

from __future__ import annotations

import os

from compactkit.core.gate import PIN_EVENT, Gate

_OTHER_AGENTS_VARIABLES = ("COPILOT_CLI", "COPILOT_PROJECT_DIR", "CURSOR_PROJECT_DIR", "CURSOR_VERSION")
CLEARED_LOG, CLEARED_BY = "cleared_log", "cleared_by_prompt"
"""The keys that join the payload at the start of a session that replaces a cleared one."""
_CLEARED = "cleared"


class ClaudeGate(Gate):
    project_variable = "CLAUDE_PROJECT_DIR"
    team_hooks_file = ".claude/settings.json"

    def admits(self) -> bool:
        if self._is_run_by_another_agent():
            return False
        if self.event == PIN_EVENT:
            return self.may_hold_pin_line()
        if self.field("hook_event_name") == "SessionEnd" or self.field("source") == "clear":
            return self.event == "brief" and self._follows_a_clear()
        if self.payload.get("source", "compact") != "compact":
            return False
        if self.event.isdigit():  # the hook for a later part of a long brief
            from compactkit.agents.claude.parts import Relay

            self.reply = Relay(self.payload).receive(int(self.event))
            return False
        return True

    def notice(self, line: str) -> object:
        return {"systemMessage": line}

    def _follows_a_clear(self) -> bool:
        """Only SessionEnd names the log that is cleared, and only SessionStart can speak. One process fires both."""
        from compactkit.core import markers

        process = os.environ.get("CLAUDE_PID", "unknown")
        if self.field("hook_event_name") == "SessionEnd":
            if self.field("reason") == "clear":
                facts = {CLEARED_LOG: self.field("transcript_path"), CLEARED_BY: self.field("prompt_id")}
                markers.save(_CLEARED, process, **facts)
            return False
        self.payload = {**self.payload, **(markers.take(_CLEARED, process) or {})}
        return bool(self.field(CLEARED_LOG))

    def _is_run_by_another_agent(self) -> bool:
        # Another agent's variables can outlive it, so Claude Code's own comes first.
        if self.field("session_id") == os.environ.get("CLAUDE_CODE_SESSION_ID"):
            return False
        if "cursor_version" in self.payload or "GitHub.copilot-chat" in self.field("transcript_path"):
            return True
        return any(map(os.environ.get, _OTHER_AGENTS_VARIABLES))


GATE = ClaudeGate
