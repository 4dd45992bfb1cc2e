import click

from compactkit.commands.common import json_option, print_json, say
from compactkit.history.handoff import DEFAULT_BUDGET, MIN_BUDGET, note, session_to_hand_off
from compactkit.model.context import Context


@click.command()
@click.argument("name", metavar="[SESSION]", required=False)
@click.option(
    "--budget",
    type=click.IntRange(MIN_BUDGET),
    default=DEFAULT_BUDGET,
    show_default=True,
    help="The note's maximum length, in characters.",
)
@json_option
def handoff(name: str | None, budget: int, as_json: bool) -> None:
    """Print a note from which a fresh session can carry on.

    The note holds the rules, pins, an open goal, the last approved plan, the conversation and the state of the work.
    Its last line says what was left out. Secrets are masked by pattern, so read it before it goes to another vendor.

    SESSION is a log's path, a session's id or a unique prefix of an id. Default: the session of the agent that runs
    this, else this repository's latest. Just after /clear, it is the session that was cleared.

    `compactkit launch AGENT --from SESSION` starts any agent with the note.
    """
    context = Context.here()
    session = session_to_hand_off(context, name)
    text = note(context, session, budget)
    if as_json:
        print_json({"agent": session.agent.name, "session": session.id, "text": text})
    else:
        say(text)
