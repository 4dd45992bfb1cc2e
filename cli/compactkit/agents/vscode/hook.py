"""VS Code: the gate has seen some sign of a compaction. If it is this chat's, the prompt or tool call delivers."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from compactkit.agents.vscode import signs, transcript
from compactkit.agents.vscode.gate import CARRIER
from compactkit.agents.vscode.signs import Chat
from compactkit.agents.vscode.transcript.common import ID_SUFFIX
from compactkit.core import markers, platform, rest, state
from compactkit.core.brief.builder import AgentLimits, Brief
from compactkit.core.conversation import Conversation
from compactkit.core.events import Message
from compactkit.core.invocation import HookInvocation
from compactkit.core.replies import utf16_units, with_context

_TOOL_CAP = 8_000
"""VS Code 1.139.1 moves a part of a tool's result to a file if, with its wrapping, it is over 8,192."""
_PROMPT_CAP = 50_000
"""The most that was tried, and it arrived whole."""
LIMITS = AgentLimits(_TOOL_CAP, utf16_units)


class Deliveries:
    """When a chat was sent a brief. The record is private to the user, and holds nobody's words."""

    def __init__(self, folder: str, chat: str) -> None:
        self._path = os.path.join(folder, f"{chat}.json")
        saved = state.read(self._path)
        times = saved.get("delivered")
        self._times = [each for each in times if isinstance(each, float)] if isinstance(times, list) else []
        """Seconds since the epoch."""
        self.is_postponed = bool(saved.get("postponed"))
        """Whether a brief is known to be owed, and could not be sent yet."""

    @property
    def last(self) -> float:
        return max(self._times, default=0)

    def add(self) -> None:
        self._times.append(time.time())
        self._save(postponed=False)

    def postpone(self) -> None:
        self._save(postponed=True)

    def _save(self, postponed: bool) -> None:
        with suppress(OSError), open(self._path, "w", encoding="ascii") as file:
            json.dump({"version": state.VERSION, "delivered": self._times, "postponed": postponed}, file)


@contextmanager
def _deliveries(env: Mapping[str, str], chat: str) -> Iterator[Deliveries]:
    """Parallel tool calls take turns, so that only the first of them delivers."""
    folder = _folder(env)
    with platform.folder_lock(folder):
        yield Deliveries(folder, chat)


def _folder(env: Mapping[str, str]) -> str:
    for folder in state.usable_folders(env, "vscode"):
        if os.access(folder, os.W_OK):
            return folder
    raise PermissionError(f"cannot write to {platform.state_folder(env)}")


def respond(call: HookInvocation) -> object:
    chat = Chat(call.field("transcript_path"))
    # Only the marker that `PreCompact` left spells the key this way.
    had_precompact = "transcriptPath" in call.payload
    was_lost = "wasLost" in call.payload
    with _deliveries(os.environ, chat.id) as record:
        if not (was_lost or record.is_postponed or signs.is_owed(chat, record.last, had_precompact)):
            return _the_rest(call, chat) if call.event == "prompt" else None
        if call.event == "tool" and chat.timeline.running_subagents:
            record.postpone()
            _ask_to_run_again(call, chat)
            return None
        reply = _reply(call, chat)
        record.add()
        if call.event == "tool":
            _note_carrier(call, chat)
    return reply


def _reply(call: HookInvocation, chat: Chat) -> object:
    rest.take(chat.id)  # this brief supersedes the rest of an earlier one
    brief = _prepare(call, chat)
    if call.event == "tool":
        return with_context("PreToolUse", call.send_first_part(brief, chat.id, chat.transcript))
    return with_context("UserPromptSubmit", call.send(brief))


def _the_rest(call: HookInvocation, chat: Chat) -> object:
    _, unsent = rest.take(chat.id)
    text = call.send_rest(_prepare(call, chat), unsent) if unsent else ""
    return with_context("UserPromptSubmit", text) if text else None


def _prepare(call: HookInvocation, chat: Chat) -> Brief:
    def sent_with_brief(conversation: Conversation) -> list[Message]:
        return [last for last in conversation.messages[-1:] if last.text == call.field("prompt")]

    limits = LIMITS if call.event == "tool" else AgentLimits(_PROMPT_CAP, utf16_units, sent_with_brief)
    return call.prepare(limits, chat.transcript, lambda: call.conversation(transcript.read, chat.transcript))


def _ask_to_run_again(call: HookInvocation, chat: Chat) -> None:
    """A subagent's tool calls come under its parent's id, and the parent would never see a reply to them."""
    markers.save(call.agent, chat.id)


def _note_carrier(call: HookInvocation, chat: Chat) -> None:
    """If this tool fails, its result loses the brief. The gate then asks for another, with `wasLost`."""
    id_in_transcript = call.field("tool_use_id").partition(ID_SUFFIX)[0]
    markers.save(CARRIER, chat.id, call=id_in_transcript)
