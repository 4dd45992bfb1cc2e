"""Gemini CLI: nothing marks a compression and no edit is stored, so each later request gets the brief."""

from __future__ import annotations

import os
import sys
from collections import Counter
from copy import copy
from functools import partial

from compactkit.agents.gemini import transcript
from compactkit.agents.gemini.gate import ACKNOWLEDGEMENT
from compactkit.agents.gemini.other_hooks import OtherHooks
from compactkit.agents.gemini.transcript import read
from compactkit.core.brief.builder import AgentLimits
from compactkit.core.brief.pins import NOT_FOUND, Pins
from compactkit.core.conversation import Conversation
from compactkit.core.events import MARKER, PROMPT, Message
from compactkit.core.invocation import HookInvocation
from compactkit.core.jsonl import Row, mapping, mappings, string
from compactkit.core.project import FOLDER, LOCAL_FOLDER
from compactkit.core.stored_brief import StoredBrief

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

    text = _brief(call, others, string(summary.get("content")), messages[position + 1 :])

    # Messages are matched back by position, so none may be added.
    summary["content"] = f"{string(summary.get('content'))}\n\n{text}"
    # The whole request goes back, so that a model or a setting that an earlier hook chose still holds.
    return {"hookSpecificOutput": {"hookEventName": "BeforeModel", "llm_request": request}}


def _brief(call: HookInvocation, others: OtherHooks, summary: str, later: list[Row]) -> str:
    """`later` is the rest of the request, after the summary's acknowledgement."""
    log = call.field("transcript_path")
    conversation = call.conversation(read, log) if others.all_see_the_brief else Conversation(())
    prompts = [_typed_in(entry) for entry in later if entry.get("role") == "user"]
    # BeforeModel hooks do not see a tool's output, so the brief must not send the model to the log.
    log_to_recall = "" if others.files else log
    sources = [_history(conversation, summary, prompts), log_to_recall, others.all_see_the_brief]
    stored = StoredBrief(call.root, log or call.field("session_id"), sources)
    if text := stored.read():
        return text

    limits = copy(LIMITS)
    limits.kept = partial(_kept, prompts)
    brief = call.prepare(limits, log_to_recall, lambda: conversation)
    if not others.all_see_the_brief:
        brief.content.lacks.append(_WITHHELD)
    text = call.send(brief)
    if not call.faults:
        stored.save(text)
    return text


def _history(conversation: Conversation, summary: str, prompts: list[Message]) -> object:
    """Changes with a compression, with a rewind to before it, and with a `forget:`."""
    compressed_at = conversation.compactions[-1].line if conversation.compactions else sys.maxsize
    earlier = [message.text for message in conversation.messages if message.line < compressed_at]
    # Read by itself, a `forget:` line finds nothing to forget.
    forgotten = [words for prompt in prompts for words in Pins([prompt]).changes.get(NOT_FOUND, ())]
    # What comes before the summary holds the date, and is written anew on a resume.
    return summary.rpartition("</session_context>")[2], compressed_at, earlier, forgotten


def _kept(in_request: list[Message], conversation: Conversation) -> list[Message]:
    """Gemini CLI keeps the newest part of the conversation, from one of the user's prompts on."""
    prompts = Counter((prompt.role, prompt.text) for prompt in in_request if prompt.text)
    logged = {(message.role, message.text) for message in conversation.messages}
    # A custom command stands in the request as its template, which matches nothing in the conversation.
    templates = sum(count for prompt, count in prompts.items() if prompt not in logged)
    messages = conversation.both_sides
    start = len(messages)
    for index in reversed(range(len(messages))):
        message = messages[index]
        if prompts[message.role, message.text]:
            prompts[message.role, message.text] -= 1
            start = index
        elif message.runs_the_agent and templates:
            templates -= 1
            start = index
        elif message.role == PROMPT or message.runs_the_agent:
            break
    return messages[start:]


def _typed_in(entry: Row) -> Message:
    # The request joins a message's parts with nothing between them.
    text = transcript.typed_text(string(entry.get("content")).partition("<hook_context>")[0])
    return transcript.message_of(text, text)
