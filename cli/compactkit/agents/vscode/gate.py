"""Which calls of VS Code's hooks may have work to do.

No hook marks most of its compactions. This counts their signs in the window's log and in the saved chat, and admits a
call when a count has changed. `signs` then decides whether this chat is owed a brief.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from compactkit.core import markers, rest
from compactkit.core.gate import Gate

CARRIER = "carrier"
"""The marker that names the tool call whose result carries the last brief."""
CHAT_LOG, HOOKS_LOG = "GitHub Copilot Chat.log", "GitHub Copilot Chat Hooks.log"
_LOG_FOLDERS = ("logs/*/exthost*/GitHub.copilot-chat", "logs/*/window*/exthost/GitHub.copilot-chat")
"""A server's layout, then the desktop's."""
_TRANSCRIPT = r"((.*)/User/.*)/GitHub\.copilot-chat/transcripts/([\w-]+)\.jsonl"
_LOGGED_SIGN = rb"ConversationHistory(?:\]|Summarizer\] (?:.*Summarization usage|background compaction completed))"
_SAVED_SIGN = rb'"(?:toolCallRoundId":|Compacted conversation")'
_SEEN = "seen"
_BLOCK_BYTES = 1 << 20


class VsCodeGate(Gate):
    def admits(self) -> bool:
        transcript = self.field("transcript_path")
        # Copilot CLI runs these hooks too, has hooks of its own, and names no such transcript.
        place = re.fullmatch(_TRANSCRIPT, transcript.replace(os.sep, "/"))
        if not place:
            return False
        storage, data_folder, chat = place.groups()
        if self.event == "mark":
            self.mark(chat, transcript)
            return False
        is_marked = self.take_marker(chat)
        if self._lost_last_brief(chat, transcript):
            self.payload["wasLost"] = is_marked = True
        has_new_signs = self._has_new_signs(chat, data_folder, f"{storage}/chatSessions/{chat}.jsonl")
        return is_marked or has_new_signs or (self.event == "prompt" and rest.is_owed(chat))

    def _lost_last_brief(self, chat: str, transcript: str) -> bool:
        """A tool that fails takes the brief with it."""
        carrier = markers.read(CARRIER, chat)
        if carrier is None:
            return False
        ending = re.escape(f'"toolCallId":"{carrier.get("call")}","success":'.encode()) + rb"(\w+)"
        outcomes = list(_matches(ending, transcript))
        if not outcomes and self.event != "prompt":  # the call is still running
            return False
        return markers.take(CARRIER, chat) is not None and b"false" in outcomes

    def _has_new_signs(self, chat: str, data_folder: str, saved_chat: str) -> bool:
        before = markers.read(_SEEN, chat) or {}
        log = str(before.get("log", ""))
        # A reloaded window has a new log, in which the prompt's own hook may not be written yet.
        if (self.event, before.get("event")) != ("tool", "tool"):
            folder = next(log_folders(data_folder, chat), None)
            log = os.path.join(folder, CHAT_LOG) if folder else log
        logged = len(list(_matches(_LOGGED_SIGN, log)))
        logged_before = before.get("logged", 0) if log == before.get("log") else 0

        saved_at = modified(saved_chat)
        saved = saved_before = before.get("saved", 0)
        if saved_at != before.get("saved_at"):
            saved = len(list(_matches(_SAVED_SIGN, saved_chat)))

        now = {"event": self.event, "log": log, "logged": logged, "saved": saved, "saved_at": saved_at}
        if any(before.get(key) != value for key, value in now.items()):
            markers.save(_SEEN, chat, **now)
        return (logged, saved) != (logged_before, saved_before)


def log_folders(data_folder: str, chat: str) -> Iterator[str]:
    """The folder of logs of each window in which a hook has run for this chat, the latest first."""
    from glob import escape, glob

    logs = [path for folder in _LOG_FOLDERS for path in glob(os.path.join(escape(data_folder), folder, HOOKS_LOG))]
    for log in sorted(logs, key=modified, reverse=True):
        if any(_matches(re.escape(os.fsencode(chat)), log)):
            yield os.path.dirname(log)


def modified(path: str) -> float:
    try:
        return os.path.getmtime(path)
    except OSError:
        return 0


def _matches(pattern: bytes, path: str) -> Iterator[bytes]:
    """The editor rotates its logs, and deletes old ones at any time."""
    try:
        with open(path, "rb") as file:
            while lines := file.read(_BLOCK_BYTES) + file.readline():
                yield from re.findall(pattern, lines)
    except OSError:
        return


GATE = VsCodeGate
