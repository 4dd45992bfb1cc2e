import click

from compactkit.agents.registry import NAMES, agent_named
from compactkit.commands.common import SHORT_ID_LENGTH, json_option, print_json, say
from compactkit.compact import DONE, LIFETIME_MINUTES, Request, choose
from compactkit.model.context import Context


@click.command()
@click.argument("focus", required=False)
@click.option("--session", "name", metavar="SESSION", help="A session's id, a unique prefix of one, or its log's path.")
@click.option("--agent", type=click.Choice(NAMES, case_sensitive=False), help="The agent that runs the session.")
@click.option("--wait", is_flag=True, help="Return only when the session has compacted.")
@json_option
def compact(focus: str | None, name: str | None, agent: str | None, wait: bool, as_json: bool) -> None:
    """Ask a running session to compact as soon as it is idle.

    FOCUS tells the summariser what to keep. The session is the one whose shell runs this command, or else the only one
    that is running in this repository. It needs the module that `init` installs with --compact-early or --instant.
    For an agent that cannot be asked, this says what to type.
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
