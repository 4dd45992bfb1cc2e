import click

from compactkit.agents.registry import NAMES, agent_named
from compactkit.commands.common import SHORT_ID_LENGTH, json_option, print_json, say
from compactkit.compact import DONE, LIFETIME_MINUTES, Request, choose
from compactkit.model.context import Context


@click.command()
@click.argument("focus", required=False)
@click.option(
    "--session",
    "name",
    metavar="SESSION",
    help="A session's id, a unique prefix of one, or its log's path. Default: the session whose shell runs this, "
    "else the only one running in this repository.",
)
@click.option(
    "--agent",
    type=click.Choice(NAMES, case_sensitive=False),
    help="The agent that runs the session. For one that cannot be asked, this prints what to type.",
)
@click.option(
    "--wait",
    is_flag=True,
    help="Return only when the session has compacted. It has no effect when a session asks for itself.",
)
@json_option
def compact(focus: str | None, name: str | None, agent: str | None, wait: bool, as_json: bool) -> None:
    """Ask a running Claude Code session to compact as soon as it is idle.

    FOCUS tells the summariser what to keep, in at most 10,000 characters. The session needs the module that `init`
    installs with --compact-early or --instant.

    A request lasts for 30 minutes, and a later one replaces it. It waits while a dialog is open, and leaves a
    half-typed prompt as it is. The exit status is 1 if no session can take it, or if it is refused or expires.

    \b
    Example:
      compactkit compact "keep the notes on the parser"
    """
    context = Context.here()
    target = choose(context, name, agent_named(agent) if agent else None, focus)
    target.require_module(context)
    request = Request(context, target.session)
    if not request.send(focus):
        raise target.no_answer()
    # A session cannot compact while its own turn waits for this command.
    if wait and not target.is_caller:
        request.wait(lambda: target.is_running(context))
    status = request.status()
    session = f"Session {target.session[:SHORT_ID_LENGTH]}"
    if as_json:
        print_json({"agent": target.agent.name, "session": target.session, "focus": focus, "status": status})
    elif status == DONE:
        say(f"{session} has compacted.")
    elif target.is_caller:
        say(f"This session will compact when the turn ends, if that is within {LIFETIME_MINUTES} minutes.")
    else:
        say(f"{session} will compact as soon as it is idle, if that is within {LIFETIME_MINUTES} minutes.")
