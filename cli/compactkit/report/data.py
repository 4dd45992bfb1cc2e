"""The report for programs: JSON and CSV."""

import csv
import json
from typing import Any, TextIO

from compactkit.core.events import Compaction
from compactkit.core.text import printable
from compactkit.model.files import data_text
from compactkit.model.times import parse_time
from compactkit.report import cells
from compactkit.report.notices import Notice, notices
from compactkit.report.scan import Report, Thread
from compactkit.sessions import Session

VERSION = 1
SCHEMA = "templates/report.schema.json"
_DELIVERED = {"delivered": True, "cut": False, "failed": False, "missing": False}
_FORMULA_PREFIXES = ("=", "+", "-", "@")


def as_object(report: Report) -> dict[str, Any]:
    return {
        "version": VERSION,
        "compactions": [compaction_object(thread.session, event) | _names(thread) for thread, event in report.rows],
        "sessions": [_session(thread) for thread in report.threads],
        "notices": [_notice(notice) for notice in notices(report)],
        "skipped": [{"file": str(skip.file), "reason": skip.reason} for skip in report.skipped],
        "totals": cells.totals(report),
    }


def compaction_object(session: Session, event: Compaction) -> dict[str, Any]:
    """The keys of `templates/report.schema.json`."""
    return {
        "agent": session.agent.name,
        "session": session.id,
        "subagent": event.subagent or session.subagent,
        "time": event.time if parse_time(event.time) else None,
        "kind": event.kind,
        "trigger": event.trigger,
        "outcome": event.outcome,
        "tokens_before": event.tokens_before,
        "tokens_after": event.tokens_after,
        "next_request_tokens": event.next_request_tokens,
        "brief_delivered": _DELIVERED.get(event.brief or ""),
        "brief": event.brief,
        "reminder_delivered": event.reminder,
        "hook_failures": event.hook_failures,
        "messages_removed": event.messages_removed,
        "duration_ms": event.duration_ms,
        "reason": event.reason,
        "verified": event.verified,
        "file": str(session.path),
        "instant": event.is_instant,
        "early": event.is_early,
    }


def write_csv(report: Report, out: TextIO) -> None:
    columns = json.loads(data_text(SCHEMA))["$defs"]["compaction"]["required"]
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(columns)
    for thread, event in report.rows:
        row = compaction_object(thread.session, event)
        writer.writerow([_csv_cell(row[column]) for column in columns])


def _csv_cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return value
    text = printable(value)
    # A leading apostrophe stops a spreadsheet from running the cell as a formula.
    may_be_formula = text.startswith(_FORMULA_PREFIXES) or text[:1].isspace()
    return f"'{text}" if may_be_formula else text


def _identifiers(thread: Thread) -> dict[str, Any]:
    return {"agent": thread.session.agent.name, "session": thread.session.id, "subagent": thread.subagent}


def _names(thread: Thread) -> dict[str, Any]:
    return {"title": thread.title, "branch": thread.branch, "project": thread.project}


def _notice(notice: Notice) -> dict[str, Any]:
    words = {"message": notice.message, "detail": notice.detail, "fix": notice.fix}
    return {"id": notice.id, **_identifiers(notice.thread), **_names(notice.thread), **words}


def _session(thread: Thread) -> dict[str, Any]:
    session = thread.session
    return {
        **_identifiers(thread),
        "file": str(session.path),
        **_names(thread),
        "cwd": session.cwd,
        "started": session.started,
        "compactions": len(thread.summaries),
        "unreadable_lines": thread.unreadable_lines,
    }
