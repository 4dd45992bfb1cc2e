import json
import shutil
import sys
import textwrap
from functools import partial

import click

from compactkit import sessions
from compactkit.commands.common import json_option, say
from compactkit.core.dialogue.quote import quote_of
from compactkit.core.events import PLAN, Compaction
from compactkit.core.text import counted, one_line
from compactkit.history.show import Audit, audit
from compactkit.history.show.approvals import Quotation
from compactkit.history.show.losses import Dropped, Losses
from compactkit.history.show.statements import has_options
from compactkit.model.context import Context
from compactkit.model.times import local_time
from compactkit.report import cells
from compactkit.report.data import compaction_object
from compactkit.sessions import Session

_CAVEAT = "The counts and lists are a heuristic: they compare words, so they can miss a finding or flag a paraphrase."
_MOST_LINES = 10
_MOST_LINES_FOR_THE_LAST = 40
_SIZE_OF_A_PIPE = (160, 24)
_LEAST_WIDTH = 60
_NO_BRIEF = {
    "missing": "No brief arrived, so none was restored.",
    "failed": "The hook failed, so none was restored.",
    "cut": "The agent cut the brief, so how many it restored is unknown.",
}


@click.command()
@click.argument("name", metavar="[SESSION]", required=False)
@click.option(
    "--all",
    "list_all",
    is_flag=True,
    help="List every dropped message under every compaction, which is slow in a long session. Default: up to 40 "
    "for the last, and up to 10 new ones for each earlier one.",
)
@click.option("--summary", "with_summary", is_flag=True, help="Print each summary after its lists.")
@json_option
def show(name: str | None, list_all: bool, with_summary: bool, as_json: bool) -> None:
    """Show which of your messages each summary dropped, which approvals it claims, and which orders it made up.

    SESSION is a log's path, a session's id or a unique prefix of an id. Default: the session of the agent that runs
    this, else this repository's latest.

    If a dropped rule is not marked [restored], say it again, or begin it with `pin:`. This compares words and works
    best in English, so it can list a paraphrase as dropped. Secrets are masked, except for an agent that asks about its
    own session.
    """
    context = Context.here()
    [session] = sessions.unmask_own(context, [sessions.find(context, name)])
    audits = list(audit(context, session, list_all))
    if as_json:
        _print_json(session, audits)
        return
    if not audits:
        say(f"The log of session {session.id} shows no summary.")
        return
    for number, result in enumerate(audits, 1):
        event = result.compaction
        facts = ", ".join((local_time(event.time), cells.trigger(event), cells.change(event)))
        say(f"Compaction {number} of {len(audits)}: {facts}", bold=True)
        say(f"  {_held(event, result.losses)}")
        if not event.is_instant:  # its record is the brief
            say(f"  {_restored(event, result.losses)}")
        _print_approvals(result.approvals)
        _print_directives(result.directives)
        _print_dropped(result.losses, list_all, is_last=number == len(audits))
        if with_summary and event.summary:
            say("  record:" if event.is_instant else "  summary:")
            say(textwrap.indent(event.summary.strip(), "  | ", lambda line: True))
        say()
    say(_CAVEAT)
    if not with_summary and any(result.compaction.summary for result in audits):
        say("Add --summary to read the summaries.")


def _print_json(session: Session, audits: list[Audit]) -> None:
    """Converts and writes one compaction at a time, since a long session's lists take tens of megabytes."""
    document = {"agent": session.agent.name, "session": session.id, "compactions": audits, "note": _CAVEAT}
    json.dump(document, sys.stdout, indent=2, default=partial(_as_object, session))
    say()


def _as_object(session: Session, result: Audit) -> dict[str, object]:
    losses = result.losses
    return {
        **compaction_object(session, result.compaction),
        "messages": losses.messages,
        "messages_in_summary": losses.in_summary,
        "messages_restored": losses.restored,
        "messages_kept": losses.kept,
        "messages_dropped": losses.dropped_count,
        "dropped": [_dropped_object(item) for item in losses.dropped],
        "unsourced": [
            *(_approval_object(claim, nearest) for claim, nearest in result.approvals.items()),
            *({"text": text, "kind": "directive"} for text in result.directives),
        ],
        "encrypted": result.compaction.encrypted,
        "summary": result.compaction.summary,
    }


def _approval_object(claim: str, nearest: list[Quotation]) -> dict[str, object]:
    return {"text": claim, "kind": "approval", "nearest": [_quotation_object(quotation) for quotation in nearest]}


def _quotation_object(quotation: Quotation) -> dict[str, object]:
    message = quotation.message
    source = "rules" if message is None else "plan" if message.role == PLAN else "message"
    return {
        "text": quotation.text,
        "answers": quotation.answers or None,
        "source": source,
        "time": message.time if message else None,
        "line": message.line if message else None,
    }


def _dropped_object(item: Dropped) -> dict[str, object]:
    return {
        "text": item.text,
        "time": item.message.time,
        "line": item.message.line,
        "kind": item.kind,
        "answers": quote_of(item.message) or None,
        "partial": item.is_partial,
        "new": item.is_new,
        "restored": item.is_restored,
    }


def _held(event: Compaction, losses: Losses) -> str:
    messages = counted(losses.messages, "message")
    kept = f" The agent kept {losses.kept:,} word for word." if losses.kept else ""
    if losses.in_summary is not None:
        holder = "The summary"
        if event.is_instant:
            holder = "It was instant: a record stood in the summary's place, and"
        elif event.is_replaced:
            holder = "A plugin's text stood in the summary's place, and"
        return f"{holder} holds {losses.in_summary:,} of your {messages}.{kept}"
    if event.is_replaced:
        return f"A plugin chose what stayed of your {messages}, with no summary.{kept}"
    why = "is encrypted" if event.encrypted else "is not in the log"
    return f"The summary {why}, so what it holds of your {messages} is unknown.{kept}"


def _restored(event: Compaction, losses: Losses) -> str:
    if event.brief in _NO_BRIEF:
        return _NO_BRIEF[event.brief]
    if losses.restored is None:
        return "How many a brief restored is unknown: the log records none."
    return f"The brief restored {losses.restored:,}."


def _print_approvals(approvals: dict[str, list[Quotation]]) -> None:
    if approvals:
        say("  approvals that the summary claims (check each against your nearest words):", fg="yellow")
    for claim, nearest in approvals.items():
        say(f"    - {claim}")
        for quotation in nearest:
            start = f"        {_source(quotation)}: "
            say(start + _with_question(quotation.text, quotation.answers, _width() - len(start)))
        if not nearest:
            say("        Nothing that you said before it shares a word with this.")


def _source(quotation: Quotation) -> str:
    if quotation.message is None:
        return "your rules"
    who = "you approved the plan" if quotation.message.role == PLAN else "you"
    return f"{who}, line {quotation.message.line}"


def _print_directives(directives: list[str]) -> None:
    if directives:
        say("  unsourced directives (the summary gives them, and neither you nor the rules did):", fg="red")
    for text in directives:
        say(f"    - {text}")


def _width() -> int:
    return max(_LEAST_WIDTH, shutil.get_terminal_size(_SIZE_OF_A_PIPE).columns)


def _print_dropped(losses: Losses, list_all: bool, is_last: bool) -> None:
    """The last summary is the one that the agent has now. Each earlier one shows only what it was the first to lack."""
    if not losses.dropped_count:
        return
    shown = losses.dropped
    if not list_all:
        shown = shown[:_MOST_LINES_FOR_THE_LAST] if is_last else [item for item in shown if item.is_new][:_MOST_LINES]
    new = sum(item.is_new for item in losses.dropped)
    count = f"{losses.dropped_count:,}"
    if new < losses.dropped_count:
        count += f", {new:,} of them for the first time"
    say(f"  dropped ({count}; likeliest instructions first):", fg="yellow")
    width = _width()
    for item in shown:
        start = "    - [restored] " if item.is_restored else "    - "
        say(start + _line(item, width - len(start)))
    if len(shown) < losses.dropped_count:
        say(f"    … {losses.dropped_count - len(shown):,} more, which --all lists")


def _line(item: Dropped, width: int) -> str:
    """A text that is too long is shown from its likeliest instruction on."""
    text = item.text
    start = text.find(item.lead)
    if start > 0 and start + len(item.lead) > width:
        text = f"…{text[start:]}"
    return _with_question(text, quote_of(item.message), width)


def _with_question(text: str, quote: str, width: int) -> str:
    """One line: the user's words, and what they answer if there is room."""
    text = one_line(text, width)
    room = width - len(f"{text} (answering “”)")
    if not quote or room < _LEAST_WIDTH // 2:
        return text
    if len(quote) > room:
        quote = _clipped(quote, room)
    return f"{text} (answering “{quote}”)"


def _clipped(quote: str, room: int) -> str:
    """A chosen option stands at the start of a quote, and a question at its end."""
    if has_options(quote) or "?" not in quote:
        return one_line(quote, room)
    asked = quote[: quote.rfind("?") + 1]
    return asked if len(asked) <= room else f"…{asked[1 - room :]}"
