"""Whether the agent is still at work, and who began its turn."""

from __future__ import annotations

from compactkit.agents.claude.transcript import typed
from compactkit.core.events import Event, TurnEnd, Wakeup
from compactkit.core.jsonl import Log, Row, mapping, mappings

_WORKING, _FINISHED, _UNKNOWN = "working", "finished", "unknown"
_AFTER_A_TURN = ("turn_duration", "stop_hook_summary")
_PART_OF_THE_USERS_TURN = ("Continue from where you left off", "Base directory for this skill")


class Turns:
    """Its state is line numbers and a few fixed words, so it lives in the log's notes."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._state: Row = log.notes.setdefault("turns", {"line": 0, "status": _WORKING, "woke_at": 0, "cause": ""})

    def replied(self, line: int, row: Row) -> None:
        if line <= self._state["line"]:
            return
        message = mapping(row.get("message"))
        blocks = mappings(message.get("content"))
        stop_reason = message.get("stop_reason", "end_turn")
        if stop_reason == "tool_use" or any(block.get("type") == "tool_use" for block in blocks):
            self._set(line, _WORKING)
        else:  # some releases log each block before the reason is known
            self._set(line, _FINISHED if stop_reason else _UNKNOWN)

    def user_spoke(self) -> None:
        self._set(self._log.line, _WORKING)

    def command_given(self) -> None:
        """A local command leaves the turn as it was. The `isMeta` rows after any command are its own text."""
        self._state["command_at"] = self._log.line

    def other_user_row(self, row: Row, text: str) -> None:
        """A `user` row that holds no message of the user's."""
        line = self._log.line
        cause = typed.wakeup_cause(row, text)
        if text.startswith(typed.INTERRUPTED):
            self._set(line, _FINISHED)
        elif text.startswith(typed.STOP_HOOK):  # the hook sent the agent back to the same request
            self._set(line, _WORKING)
        elif cause or (row.get("isMeta") and self._is_idle() and _asks_for_a_turn(text)):
            self._set(line, _WORKING)
            self._state.update(woke_at=line, cause=cause or "Claude Code")

    def system_row(self, row: Row) -> None:
        if self._state["status"] != _UNKNOWN:
            return
        if row.get("subtype") in _AFTER_A_TURN:
            self._state["status"] = _FINISHED
        elif row.get("subtype") == "compact_boundary":  # an automatic one comes only before a request
            is_automatic = mapping(row.get("compactMetadata")).get("trigger") == "auto"
            self._state["status"] = _WORKING if is_automatic else _FINISHED

    def events(self) -> list[Event]:
        events: list[Event] = []
        if self._state["woke_at"]:
            events.append(Wakeup(self._state["cause"], self._state["cause"] in typed.OWN_WORK))
            events[-1].line = self._state["woke_at"]
        if self._state["status"] != _WORKING:
            events.append(TurnEnd(certain=self._state["status"] == _FINISHED))
            events[-1].line = self._state["line"]
        return events

    def _is_idle(self) -> bool:
        return bool(self._state["status"] == _FINISHED and self._state["line"] > self._state.get("command_at", 0))

    def _set(self, line: int, status: str) -> None:
        self._state.update(line=line, status=status)


def _asks_for_a_turn(text: str) -> bool:
    return bool(text) and not text.startswith((*typed.NOTICES, *_PART_OF_THE_USERS_TURN))
