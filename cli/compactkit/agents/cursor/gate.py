"""Which calls of Cursor's hooks have work to do: from its documentation, untested."""

from __future__ import annotations

from compactkit.core.gate import Gate


class CursorGate(Gate):
    needs_sh = True
    project_variable = "CURSOR_PROJECT_DIR"
    project_key = "workspace_roots"

    def admits(self) -> bool:
        session = self.field("conversation_id")
        if self.event == "mark":
            self.mark(session, self.field("transcript_path"))
            return True  # the hook records the compaction for `report`
        return self.take_marker(session)


GATE = CursorGate
