"""Codex: SessionStart fires after a compaction, except in a subagent or when Codex exits before the next turn."""

from __future__ import annotations

import os

from compactkit.agents.codex.cap import MOST_BYTES, cap_for
from compactkit.agents.codex.transcript import find_thread, messages, read
from compactkit.core import events as ev
from compactkit.core.brief.builder import AgentLimits, pins_for_subagent
from compactkit.core.brief.pins import Pins
from compactkit.core.conversation import Conversation
from compactkit.core.gate import PIN_EVENT, SUBAGENT_EVENT
from compactkit.core.invocation import HookInvocation
from compactkit.core.replies import utf8_bytes, with_context, with_notice

_NO_LOG = "compactkit: this session has no log, so pins cannot be restored. Put lasting rules in .compactkit/rules.md."


def _kept(conversation: Conversation) -> list[ev.Message]:
    """The user's messages that the last compaction lists, and all that either side has said since."""
    compaction = last_compaction(conversation)
    if not compaction:
        return []
    listed = set(compaction.kept)

    def is_kept(message: ev.Message) -> bool:
        if message.line > compaction.line and not message.file:
            return True
        return message.role in (ev.PROMPT, ev.INTERJECTION, ev.TASK) and message.text.strip() in listed

    return list(filter(is_kept, conversation.both_sides))


LIMITS = AgentLimits(MOST_BYTES, utf8_bytes, _kept, restores_plan=False)


def respond(call: HookInvocation) -> object:
    if call.event == PIN_EVENT:
        return _acknowledge(call)
    if call.event == SUBAGENT_EVENT:
        return _pass_on_pins(call)
    return _send_brief(call)


def _pass_on_pins(call: HookInvocation) -> object:
    pins = call.pins_to_pass_on(read, _main_log(call))
    if not pins:
        return None
    event = "SubagentStart"
    return with_context(event, pins_for_subagent(pins, cap_for(event, call.root, os.environ), utf8_bytes))


def _acknowledge(call: HookInvocation) -> object:
    if call.field("agent_id"):  # UserPromptSubmit fires for a subagent's task too
        return None
    prompt = ev.Message(ev.PROMPT, messages.typed_text(call.field("prompt")))
    if not call.field("transcript_path"):  # as with `codex exec --ephemeral`
        return with_notice(_NO_LOG) if Pins([prompt]).changes and call.claim() else None
    return with_notice(call.acknowledge(read, call.field("transcript_path"), prompt))


def _main_log(call: HookInvocation) -> str:
    """A subagent's hook is given its own log, and the main thread's id."""
    return find_thread(call.field("transcript_path"), call.field("session_id")) or ""


def _send_brief(call: HookInvocation) -> object:
    if call.event != "tool" and not call.claim():  # for a tool call, the gate has taken the marker
        return None
    path = call.field("transcript_path")
    if call.field("source") == "resume" and not is_owed(call.conversation(read, path)):
        return None
    event = "PostToolUse" if call.event == "tool" else "SessionStart"
    if call.field("agent_id"):
        call.read_parents_pins(read, _main_log(call))
    brief = call.prepare(LIMITS, path, lambda: call.conversation(read, path))
    reply = with_context(event, call.send(brief, cap_for(event, call.root, os.environ)))
    return with_notice(call.notice(), reply)


def last_compaction(conversation: Conversation) -> ev.Compaction | None:
    return next((event for event in reversed(conversation.compactions) if event.is_applied_summary), None)


def is_owed(conversation: Conversation) -> bool:
    """A compaction in the turn that is starting now fires `compact` next; one from before the exit never will."""
    compaction = last_compaction(conversation)
    return bool(compaction and compaction.brief is None and compaction.line < conversation.turn_end.line)
