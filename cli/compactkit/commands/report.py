import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from datetime import datetime
from pathlib import Path

import click

from compactkit.agents.registry import agent_named
from compactkit.commands.common import agent_choice, json_option, print_json, say, warn
from compactkit.commands.selecting import all_option, paths_argument, progress_bar
from compactkit.core.errors import UserError
from compactkit.model.context import Context
from compactkit.model.files import data_text
from compactkit.model.times import parse_since
from compactkit.report import data
from compactkit.report.notices import add_refills, add_setups
from compactkit.report.scan import Report, scan
from compactkit.sessions.selection import select
from compactkit.sessions.session import logs_in

_GROUP_AND_OTHERS = 0o077


def _since(ctx: click.Context, param: click.Parameter, value: str | None) -> datetime | None:
    try:
        return None if value is None else parse_since(value)
    except UserError as error:
        raise click.BadParameter(f"{error}. {error.fix}") from error


@click.command()
@paths_argument
@all_option
@click.option("--agent", "agents", multiple=True, type=agent_choice("log"), help="Only this agent. Repeatable.")
@click.option(
    "--since",
    metavar="WHEN",
    callback=_since,
    help="Only what is this recent: 90m, 12h, 7d, 2w, today, yesterday, or a date or time such as 2026-12-01.",
)
@json_option
@click.option(
    "--csv",
    "as_csv",
    is_flag=True,
    help="Print the `compactions` of --json as CSV, without title, branch and project. A cell that a spreadsheet "
    "would run as a formula gets a leading apostrophe.",
)
@click.option(
    "--html",
    metavar="FILE",
    type=click.Path(path_type=Path, dir_okay=False),
    help="Write one page of charts, which works offline and holds no conversation text. It replaces an earlier "
    "page, and refuses any other existing file.",
)
@click.option(
    "--with-text",
    is_flag=True,
    help="Add titles, branches, summaries and the details of notices to the page. Secrets are masked, and only you"
    " can read the file.",
)
@click.option("--schema", is_flag=True, help="Print the JSON Schema of --json.")
def report(
    paths: tuple[Path, ...],
    everywhere: bool,
    agents: tuple[str, ...],
    since: datetime | None,
    as_json: bool,
    as_csv: bool,
    html: Path | None,
    with_text: bool,
    schema: bool,
) -> None:
    """List the compactions in session logs, and what needs action.

    PATH is a log, or a folder to search, of any agent and repository. Default: this repository's sessions, of every
    agent.

    In the table, `tokens` has the agent's own figures before and after, `next` is the real size of the next request,
    and `took` is the wait. `brief` says whether compactkit's brief arrived. An arrow
    marks a subagent, and a dash a value that the log lacks. Times are local.

    \b
    Examples:
      compactkit report --all --since 7d
      compactkit report --html report.html
    """
    if as_json and as_csv:
        raise click.UsageError("Give --json or --csv, not both.")
    if schema:
        click.echo(data_text(data.SCHEMA), nl=False)
        return
    context = Context.here()
    if html:
        _refuse_to_overwrite(html)
    sessions, skipped = select(context, paths, everywhere, [agent_named(name) for name in agents])
    with progress_bar() as progress:
        scanned = scan(sessions, skipped, since, sizes=bool(html), text=with_text, progress=progress)
    add_refills(scanned)
    add_setups(scanned, context)
    if html:
        _write_page(scanned, html, context.home, since, with_text)
    if as_json:
        print_json(data.as_object(scanned))
    elif as_csv:
        data.write_csv(scanned, sys.stdout)
        for skip in scanned.skipped:
            warn(f"skipped {skip.file}: {skip.reason}")
    elif not (sessions or skipped):
        hint = "" if paths or everywhere else " --all reads those of every repository."
        say(f"No session logs were found.{hint}")
    elif not html:
        _print_table(scanned, context)


def _print_table(scanned: Report, context: Context) -> None:
    from compactkit.report import terminal

    for line, colour in terminal.lines(scanned, context):
        if colour:
            say(line, fg=colour)
        else:
            say(line)


def _refuse_to_overwrite(path: Path) -> None:
    """With FILE forgotten, as in `--html logs/*.jsonl`, the shell puts the first log in its place."""
    from compactkit.report.page import is_page

    if path.is_file() and path.stat().st_size and not is_page(path):
        what = "a file that is not a compactkit report"
        with suppress(UserError):
            logs_in(path)
            what = "a session log"
        fix = "Name the page right after --html, as in `--html report.html`."
        raise UserError(f"the page would overwrite {what}", fix, path)


def _write_page(scanned: Report, path: Path, home: Path, since: datetime | None, with_text: bool) -> None:
    from compactkit.install.plan import write_all
    from compactkit.report.cells import headline
    from compactkit.report.page import page

    html = page(scanned, home, since, with_text)
    if path.exists() and not path.is_file():  # such as /dev/stdout
        path.write_text(html, encoding="utf-8")
    else:
        with _private(path) if with_text else nullcontext():
            write_all([(path.resolve(), html)])
    say(f"{headline(scanned)}\nWrote {path}", err=True)


@contextmanager
def _private(path: Path) -> Iterator[None]:
    """The page is written for the user alone to read, as the logs that it quotes are."""
    if path.exists():  # a file that is replaced keeps its mode
        path.chmod(path.stat().st_mode & ~_GROUP_AND_OTHERS)
    previous = os.umask(_GROUP_AND_OTHERS)
    try:
        yield
    finally:
        os.umask(previous)
