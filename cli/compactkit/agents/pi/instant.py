"""Answers pi's `session_before_compact` with a record and the first entry to keep."""

from __future__ import annotations

import os
from binascii import crc32

from compactkit.agents.pi.transcript import SKILL, command_of, our_data, read
from compactkit.core import instant, platform, state
from compactkit.core.instant import Call, Extra, HandOver, Step, Window
from compactkit.core.invocation import HookInvocation
from compactkit.core.jsonl import Log, Row, count, mapping, mappings, string, text_of

_UNFINISHED = ("aborted", "error")


class _Entry:
    """A record that may be in the context."""

    def __init__(self, line: int, row: Row) -> None:
        self.line, self.id = line, string(row.get("id"))
        self.message = mapping(row.get("message")) or row
        self.role = string(self.message.get("role") or row.get("type"))

    @property
    def size(self) -> int:
        texts = (string(self.message.get(key)) for key in ("content", "summary", "command", "output"))
        return sum(map(instant.size, texts)) + sum(map(instant.block_size, mappings(self.message.get("content"))))


def replacement(call: HookInvocation, log: str) -> tuple[str, str | None]:
    """The record, and the id of the entry at which the tail starts, if there is a tail. Raises HandOver."""
    if call.field("focus").strip():
        raise HandOver(instant.HAS_FOCUS)
    if not os.path.isfile(log):
        raise HandOver("this session has no log")
    entries, extras = _context(log, call.payload["entries"])
    compacted_at = max((entry.line for entry in entries if entry.role == "compaction"), default=0)
    answers = (
        each for each in entries if each.role == "assistant" and each.message.get("stopReason") not in _UNFINISHED
    )
    if compacted_at and all(answer.line < compacted_at for answer in answers):
        raise HandOver(instant.ASKED_AGAIN)
    limit, tokens = (count(call.payload.get(key)) or 0 for key in ("limit", "tokens"))
    window = Window(limit, tokens, is_mid_turn=entries[-1].role in ("toolResult", "user"))
    window.steps = [
        Step(entry.line, entry.size, may_start_tail=entry.role != "toolResult", may_stay=entry.role != "compaction")
        for entry in entries
    ]
    window.calls = _calls(entries, log)
    window.extras = extras
    record, start = instant.compact(call, log, call.conversation(read, log), window)
    return record, entries[start].id if start < len(entries) else None


def _context(path: str, ids: list[str]) -> tuple[list[_Entry], list[Extra]]:
    """The entries with these ids, as extensions have edited them, and the skills and templates among them."""
    wanted, found = set(ids), {}
    log = Log(path)
    for row in log.rows():
        if row.get("id") in wanted:
            found[row["id"]] = _Entry(log.line, row)
        elif row.get("type") == "context_edit" and row.get("targetId") in found and row.get("replacement"):
            found[row["targetId"]].message.update(row["replacement"])
        elif (data := our_data(row)).get("rewritten") in found:
            found[data["rewritten"]].message = data["sent"]
    if len(found) < len(wanted):
        raise HandOver(instant.NOT_ALL_LOGGED)
    entries = [found[name] for name in ids if found[name].role != "system"]
    extras = {}
    last_prompt = next((entry for entry in reversed(entries) if entry.role == "user"), None)
    for entry in entries:
        skill = SKILL.fullmatch(text_of(entry.message.get("content"))) if entry.role == "user" else None
        if skill:
            extras[skill["name"]] = Extra(entry.line, f"Skill {skill['name']}", skill["body"], is_in_use=True)
        elif command := command_of(entry.message):
            name, template = command.split()[0], text_of(entry.message.get("content"))
            extras[name] = Extra(entry.line, f"Prompt template {name}", template, is_in_use=entry is last_prompt)
        elif entry.role == "branch_summary":
            summary = string(entry.message.get("summary"))
            extras[entry.id] = Extra(entry.line, "Summary of a branch that the user left", summary, is_in_use=True)
    return entries, list(extras.values())


def _calls(entries: list[_Entry], log: str) -> list[Call]:
    """pi has no folder for a session's files, so the calls are saved in ours."""
    folder = os.path.join(platform.state_folder(os.environ), "calls")
    state.make_private_folder(os.environ, folder)
    state.remove_old(folder)
    session = f"{crc32(os.fsencode(log)):08x}"
    calls: list[Call] = []
    by_id: dict[str, Call] = {}
    for entry in entries:
        for index, block in enumerate(mappings(entry.message.get("content"))):
            if block.get("type") == "toolCall":
                new = Call(
                    entry.line, string(block.get("id")), string(block.get("name")), mapping(block.get("arguments"))
                )
                new.file = os.path.join(folder, f"{session}-{entry.line}-{index}.txt")
                calls.append(new)
                by_id[new.id] = new
        if answered := by_id.get(string(entry.message.get("toolCallId"))):
            answered.set_result(text_of(entry.message.get("content")), has_failed=bool(entry.message.get("isError")))
    return calls
