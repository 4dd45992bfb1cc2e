"""Which calls of Claude Code's hooks have work to do. Other agents run these hooks too."""

from __future__ import annotations

import os

from compactkit.core.gate import PIN_EVENT, Gate

_OTHER_AGENTS_VARIABLES = ("COPILOT_CLI", "COPILOT_PROJECT_DIR", "CURSOR_PROJECT_DIR", "CURSOR_VERSION")


class ClaudeGate(Gate):
    project_variable = "CLAUDE_PROJECT_DIR"
    team_hooks_file = ".claude/settings.json"

    def admits(self) -> bool:
        if self._is_run_by_another_agent():
            return False
        if self.event == PIN_EVENT:
            return self.may_hold_pin_line()
        if self.payload.get("source", "compact") != "compact":
            return False
        if self.event.isdigit():  # the hook for a later part of a long brief
            from compactkit.agents.claude.parts import Relay

            self.reply = Relay(self.payload).receive(int(self.event))
            return False
        return True

    def notice(self, line: str) -> object:
        return {"systemMessage": line}

    def _is_run_by_another_agent(self) -> bool:
        # Another agent's variables can outlive it, so Claude Code's own comes first.
        if self.field("session_id") == os.environ.get("CLAUDE_CODE_SESSION_ID"):
            return False
        if "cursor_version" in self.payload or "GitHub.copilot-chat" in self.field("transcript_path"):
            return True
        return any(map(os.environ.get, _OTHER_AGENTS_VARIABLES))


GATE = ClaudeGate
