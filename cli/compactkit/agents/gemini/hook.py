"""Gemini CLI: nothing marks a compression and no edit is stored, so each later request gets the brief."""

from __future__ import annotations

import os
from copy import copy
from functools import partial

from compactkit.agents.gemini.other_hooks import OtherHooks
from compactkit.agents.gemini.transcript import ACKNOWLEDGEMENT, read, typed
from compactkit.core.brief.builder import AgentLimits
from compactkit.core.conversation import Conversation
from compactkit.core.dialogue.quote import attach_quote
from compactkit.core.events import MARKER, Message
from compactkit.core.invocation import HookInvocation
from compactkit.core.jsonl import Row, mapping, mappings, string
from compactkit.core.project import FOLDER, LOCAL_FOLDER

LIMITS = AgentLimits(100_000, restores_plan=False)
_ADDED_BRIEF = f"\n\n{MARKER}\nA model wrote"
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
    """The messages that are whole in the request, with whatever they answer. Each counts for one in the log."""
    replies_before = _replies_before(request)
    kept = []
    for message in reversed(conversation.messages):
        places = replies_before.get((message.role, message.text))
        if not places:
            continue
        if _has_what_it_answers(message, places.pop()):
            kept.append(message)
    return kept


def _replies_before(request: list[Row]) -> dict[tuple[str, str], list[str]]:
    """By the role and text of a user's message: the model's last reply before each time that it was sent."""
    found: dict[tuple[str, str], list[str]] = {}
    reply = ""
    for entry in request:
        content = string(entry.get("content"))
        if entry.get("role") == "model":
            reply = content or reply
        elif entry.get("role") == "user":
            # The request joins a message's parts with nothing between them.
            text = typed.typed_text(content.partition("<hook_context>")[0])
            message = typed.message_of(text, text)
            found.setdefault((message.role, message.text), []).append(reply)
    return found


def _has_what_it_answers(message: Message, reply: str) -> bool:
    if not message.answers:
        return True
    in_request = Message(message.role, message.text)
    return attach_quote(in_request, reply) and in_request.about == message.about
