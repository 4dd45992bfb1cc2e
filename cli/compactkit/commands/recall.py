from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import click

from compactkit import sessions
from compactkit.commands.common import SHORT_ID_LENGTH, json_option, print_json, say, warn
from compactkit.commands.selecting import progress_bar
from compactkit.core.errors import UserError
from compactkit.core.text import counted
from compactkit.history.recall import search as history
from compactkit.history.recall.matches import Layout, Match, fit, uncut
from compactkit.history.recall.reading import HEADING, Turn
from compactkit.model.context import Context
from compactkit.sessions import Session
from compactkit.sessions.selection import Skipped, select

_HEADING_ROOM = 100
_MAX_WARNINGS = 3


@click.command()
@click.argument("words", metavar="QUERY", nargs=-1)
@click.option(
    "--own",
    "is_own",
    is_flag=True,
    help="Search only the session of the agent that runs this, and fail if that is not known. It does not go with "
    "--all or --session.",
)
@click.option(
    "--session",
    "name",
    metavar="SESSION",
    help="A log's path, a session's id or a unique prefix of an id. Default: the session of the agent that runs "
    "this, else this repository's latest.",
)
@click.option("--all", "is_all", is_flag=True, help="Search every session of this repository, of every agent.")
@click.option(
    "--open", "where", metavar="LINE", help="Print one message whole. LINE is what a search shows in brackets."
)
@click.option("--limit", type=click.IntRange(1, 1000), default=8, show_default=True, help="The most matches to show.")
@click.option(
    "--budget",
    type=click.IntRange(500),
    default=4000,
    show_default=True,
    help="The most characters to print, exchanges included.",
)
@json_option
def recall(
    words: tuple[str, ...],
    is_own: bool,
    name: str | None,
    is_all: bool,
    where: str | None,
    limit: int,
    budget: int,
    as_json: bool,
) -> None:
    """Search a session's messages, commands and tool output, including what compaction removed.

    Plain words in QUERY are ranked by relevance, and match other forms of the same word but no synonyms. An identifier,
    a path or a "quoted phrase" must match exactly, in any letter case. Subagents are searched too. A message is shown
    with the exchange around it.

    Secrets are masked, except for an agent that asks about its own session.

    \b
    Examples:
      compactkit recall database choice
      compactkit recall --all '"connection refused"'
      compactkit recall --open 212
    """
    query = " ".join(words)
    if not (query.strip() or where):
        raise click.UsageError("Give a QUERY, or --open LINE.")
    if is_own and (is_all or name is not None):
        raise click.UsageError("--own searches only your own session. Leave it out to use --all or --session.")
    if where and is_all and not name:
        raise click.UsageError("--open needs one session. Run the command that is shown above the match.")
    is_all = is_all and not where
    context = Context.here()
    skipped: list[Skipped] = []
    if is_all:
        searched, skipped = _every_session(context, name)
    else:
        searched = [sessions.own(context) if is_own else sessions.find(context, name)]
    searched = sessions.unmask_own(context, searched)
    layout = Layout(searched, names_sessions=is_all)
    if where:
        matches = [uncut(passage) for passage in history.whole(searched[0], where, may_leave_session=not is_own)]
    else:
        with progress_bar() as progress:
            results = history.search(searched, query, limit, progress)
        skipped += results.skipped
        matches = fit(results, query, layout, budget - _HEADING_ROOM)
    if not is_all:
        _require_readable(searched[0], skipped)
    if as_json:
        described = [_as_json(match, layout) for match in matches]
        session_id = None if is_all else searched[0].id
        print_json({"session": session_id, "matches": described, "skipped": [asdict(skip) for skip in skipped]})
        return
    say(_heading(len(matches), searched, is_all, is_own, is_opened=bool(where)))
    for match in matches:
        for line, is_label in layout.lines(match):
            say(line, bold=is_label)
    _warn_of(skipped)


def _every_session(context: Context, name: str | None) -> tuple[list[Session], list[Skipped]]:
    """With the one that is named, so that --all can be added to the command in the brief."""
    searched, skipped = select(context, [], everywhere=False, agents=[])
    if name:
        named = sessions.find(context, name)
        if not any(
            (session.path.resolve(), session.log.key) == (named.path.resolve(), named.log.key) for session in searched
        ):
            searched.append(named)
    if not (searched or skipped):
        fix = "Run this in a repository where an agent has worked, or name a log with --session."
        raise UserError(f"no session of {context.root} was found", fix)
    return searched, skipped


def _require_readable(session: Session, skipped: Sequence[Skipped]) -> None:
    for skip in skipped:
        if skip.file == session.path:
            raise UserError(skip.reason, "Name a whole session log that you may read.", skip.file)


def _heading(matches: int, searched: Sequence[Session], is_all: bool, is_own: bool, is_opened: bool) -> str:
    count = counted(matches, "passage") if matches else "no match"
    if is_all:
        main_sessions = sum(not session.subagent for session in searched)
        return f"{HEADING} {count} in this repository's {counted(main_sessions, 'session')}."
    heading = f"{HEADING} {count} in session {searched[0].id[:SHORT_ID_LENGTH]}."
    if not matches:
        step = "Replace --own with --all" if is_own else "Add --all"
        return f"{heading} {step} to search every session of this repository."
    return heading if is_opened else f"{heading} Add --open LINE for one whole."


def _warn_of(skipped: Sequence[Skipped]) -> None:
    for skip in skipped[:_MAX_WARNINGS]:
        warn(f"{skip.file} was not searched: {skip.reason}")
    if len(skipped) > _MAX_WARNINGS:
        warn(f"{len(skipped):,} files in all were not searched. --json lists them.")


def _as_json(match: Match, layout: Layout) -> dict[str, Any]:
    passage = match.passage
    exchange = {"before": _turns(match.before), "after": _turns(match.after)}
    return {
        "text": match.text,
        "role": passage.role,
        "time": passage.time,
        "file": passage.file,
        "line": passage.line,
        "session": passage.session.id,
        "agent": passage.session.agent.name,
        "open": layout.command(passage),
        "rewound": match.was_rewound,
        "exchange": exchange if match.before or match.after else None,
    }


def _turns(turns: Sequence[Turn]) -> list[dict[str, Any]]:
    return [{"role": turn.role, "text": turn.text, "file": turn.source.file, "line": turn.line} for turn in turns]
