"""Answers `templates/pi.js`, which puts the brief after the summary in each request."""

from __future__ import annotations

from compactkit.agents.pi.transcript import read
from compactkit.core.brief.builder import AgentLimits
from compactkit.core.conversation import Conversation
from compactkit.core.events import PROMPT, Message
from compactkit.core.gate import PIN_EVENT
from compactkit.core.invocation import HookInvocation
from compactkit.core.jsonl import Row

LIMITS = AgentLimits(100_000, restores_plan=False)


def respond(call: HookInvocation) -> object:
    if call.event == PIN_EVENT:
        return {"notice": call.acknowledge(read, call.field("log"), Message(PROMPT, call.field("prompt")))}
    if call.event == "mark":
        return _before_compaction(call) if call.options.instant else {"record": None}

    def kept(conversation: Conversation) -> list[Message]:
        return [message for message in conversation.both_sides if (message.time or "") > call.field("kept_after")]

    text = call.brief(AgentLimits(LIMITS.cap, kept=kept, restores_plan=False), read, call.field("log"))
    return {"text": text, "notice": call.notice(why_not_instant=call.field("why_not_instant"))}


def _before_compaction(call: HookInvocation) -> Row:
    from compactkit.agents.pi.instant import replacement
    from compactkit.core.instant import HandOver

    try:
        record, first_kept = replacement(call, call.field("log"))
    except HandOver as reason:
        return {"record": None, "why": str(reason)}
    except Exception as error:
        call.faults.append(error)
        return {"record": None, "why": "compactkit failed"}
    return {"record": record, "first_kept": first_kept, "notice": call.notice(is_instant=True)}
