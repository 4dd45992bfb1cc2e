"""OpenCode: its plugin asks once for each compaction, and adds the brief to every later request. No edit is stored."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from compactkit.agents.opencode import database, transcript
from compactkit.core import events as ev
from compactkit.core import platform, state
from compactkit.core.brief.builder import AgentLimits, pins_for_subagent
from compactkit.core.conversation import Conversation
from compactkit.core.errors import UserError
from compactkit.core.gate import PIN_EVENT, SUBAGENT_EVENT
from compactkit.core.invocation import HookInvocation
from compactkit.core.jsonl import Log, mappings, string
from compactkit.core.stored_brief import StoredBrief
from compactkit.core.text import counted

LIMITS = AgentLimits(100_000, restores_plan=False)


def respond(call: HookInvocation) -> object:
    reader = _Reader(_rewritten(call))
    if call.event == "rewritten":
        return None
    call.session_key = call.field("session", "parent")
    log = _database_with(call.session_key)
    if call.event == PIN_EVENT:
        prompt = transcript.typed_message(mappings(call.payload.get("parts")))
        return {"notice": call.acknowledge(partial(reader.read, call.session_key), log, prompt)}
    if call.event == SUBAGENT_EVENT:
        pins = call.pins_to_pass_on(partial(reader.read, call.session_key), log)
        return {"text": pins_for_subagent(pins, LIMITS.cap, len)} if pins else None
    return _brief(call, log, reader)


def _brief(call: HookInvocation, log: str, reader: _Reader) -> object:
    # The key changes with a compaction, and with a prompt that may hold `forget:`.
    stored = StoredBrief(call.root, call.session_key, call.field("key"))
    if text := stored.read():
        return {"text": text}
    if parent := call.field("parent"):
        call.read_parents_pins(partial(reader.read, parent), log)
    limits = AgentLimits(LIMITS.cap, kept=partial(_said_since, call.field("kept_since")), restores_plan=False)
    conversation = call.conversation(partial(reader.read, call.session_key), log)
    # `recall` would show the originals.
    brief = call.prepare(limits, "" if reader.withheld else log, lambda: conversation)
    if reader.withheld:
        brief.content.lacks.append(f"{counted(len(reader.withheld), 'message')} that another plugin had rewritten")
    text = call.send(brief)
    if not call.faults and not call.log_problem:
        stored.save(text)
    return {"text": text, "notice": call.notice()}


def _said_since(time: str, conversation: Conversation) -> list[ev.Message]:
    """OpenCode keeps the newest messages of both sides, from one of them on."""
    return [message for message in conversation.both_sides if time and (message.time or "") >= time]


class _Reader:
    """Leaves out the messages that the model never got as they are stored, since a plugin may have redacted them."""

    def __init__(self, rewritten: set[str]) -> None:
        self._rewritten = rewritten
        self.withheld: set[str] = set()

    def read(self, session: str, log: Log, want: str) -> Iterator[ev.Event]:
        for event in transcript.read(log, want, session):
            if isinstance(event, (ev.Message, ev.Todos)) and event.time in self._rewritten:
                self.withheld.add(str(event.time))
            else:
                yield event


def _rewritten(call: HookInvocation) -> set[str]:
    """The times of such messages, which also hold in a fork. They are saved, as no later event has them again."""
    path = os.path.join(platform.state_folder(os.environ), "opencode-rewritten.jsonl")
    known: set[str] = set()
    with suppress(FileNotFoundError), open(path, "rb") as file:
        for line in file:
            with suppress(ValueError):
                known.update(json.loads(line)["times"])
    given = call.payload.get("rewritten")
    if new := set(map(string, given if isinstance(given, list) else ())) - known:
        state.write_private(os.environ, path, json.dumps({"version": state.VERSION, "times": sorted(new)}), "a")
    return known | new


def _database_with(session: str) -> str:
    """Empty if there is none at all."""
    paths = database.paths(os.environ, os.path.expanduser("~"))
    for path in paths[:-1]:
        with suppress(UserError), database.opened(path) as connection:
            if connection.execute("select id from session where id = ?", (session,)).fetchone():
                return path
    return paths[-1] if paths else ""
