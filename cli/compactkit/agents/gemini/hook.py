"""Gemini CLI: nothing marks a compression and no edit is stored, so each later request gets the brief."""

from __future__ import annotations

import os
from collections import Counter
from copy import copy
from functools import partial

from compactkit.agents.gemini.other_hooks import OtherHooks
from compactkit.agents.gemini.transcript import ACKNOWLEDGEMENT, read, typed
from compactkit.core.brief.builder import AgentLimits
from compactkit.core.conversation import Conversation
from compactkit.core.events import MARKER, PROMPT, Message
from compactkit.core.invocation import HookInvocation
from compactkit.core.jsonl import Row, mapping, mappings, string
from compactkit.core.project import FOLDER, LOCAL_FOLDER

LIMITS = AgentLimits(100_000, restores_plan=False)
_ADDED_BRIEF = f"\n\n{MARKER}\nThis conversation was compacted."
"""A hook is given the request as another setup's hook has edited it."""
_SETUPS = {FOLDER: "team", LOCAL_FOLDER: "local", "personal-hooks": "personal", "compactkit": "global"}
"""By the name of the launcher's folder."""
_WITHHELD = "the conversation and pins (withheld, since another BeforeModel hook may redact them)"


def respond(call: HookInvocation) -> object:
    request = mapping(call.payload.get("llm_request"))
    messages = mappings(request.get("messages"))
    acknowledgement = {"role": "model", "content": ACKNOWLEDGEMENT}
    if acknowledgement not in messages[1:]:
        return None
    position = messages.index(acknowledgement, 1)
    summary = messages[position - 1]
    if _ADDED_BRIEF in string(summary.get("content")):
        return None

    setup = _SETUPS.get(os.path.basename(os.environ.get("COMPACTKIT_SETUP", FOLDER)), "unknown")
    others = OtherHooks(os.environ, call.field("cwd") or os.getcwd(), setup)
    if others.would_be_overwritten:
        return None  # `doctor` says so

    limits = copy(LIMITS)
    limits.kept = partial(_kept, messages[position + 1 :])
    text = _brief(call, limits, others)

    # Messages are matched back by position, so none may be added.
    summary["content"] = f"{string(summary.get('content'))}\n\n{text}"
    # The whole request goes back, so that a model or a setting that an earlier hook chose still holds.
    return {"hookSpecificOutput": {"hookEventName": "BeforeModel", "llm_request": request}}


def _brief(call: HookInvocation, limits: AgentLimits, others: OtherHooks) -> str:
    log = call.field("transcript_path")
    # BeforeModel hooks do not see a tool's output, so the brief must not send the model to the log.
    log_to_recall = "" if others.files else log
    if others.all_see_the_brief:
        return call.send(call.prepare(limits, log_to_recall, lambda: call.conversation(read, log)))
    brief = call.prepare(limits, log_to_recall, lambda: Conversation(()))
    brief.content.lacks.append(_WITHHELD)
    return call.send(brief)


def _kept(request: list[Row], conversation: Conversation) -> list[Message]:
    """Gemini CLI keeps the newest part of the conversation, from one of the user's prompts on."""
    prompts = Counter(_typed_in(entry) for entry in request if entry.get("role") == "user")
    messages = conversation.both_sides
    start = len(messages)
    for index in reversed(range(len(messages))):
        message = messages[index]
        if prompts[message.role, message.text]:
            prompts[message.role, message.text] -= 1
            start = index
        elif message.role == PROMPT:
            break
    return messages[start:]


def _typed_in(entry: Row) -> tuple[str, str]:
    # The request joins a message's parts with nothing between them.
    text = typed.typed_text(string(entry.get("content")).partition("<hook_context>")[0])
    message = typed.message_of(text, text)
    return message.role, message.text
