import click

from compactkit import sessions
from compactkit.commands.common import json_option, print_json, say, warn
from compactkit.config import load_scope
from compactkit.core.project import SetupFolder, SetupOptions, history_choice
from compactkit.history.preview import preview
from compactkit.model.context import Context
from compactkit.model.scope import Scope, configured_scopes
from compactkit.model.tokens import CAVEAT, count_tokens


@click.command()
@click.argument("name", metavar="[SESSION]", required=False)
@click.option(
    "--tokens",
    is_flag=True,
    help="Also count its tokens. The count is exact only for OpenAI models. The first use downloads a vocabulary, "
    "and gives up after 60 seconds.",
)
@json_option
def brief(name: str | None, tokens: bool, as_json: bool) -> None:
    """Print the brief that the model would get if the session compacted now.

    SESSION is a log's path, a session's id or a unique prefix of an id. Default: the session of the agent that runs
    this, else this repository's latest.

    Secrets are masked, except for an agent that asks about its own session.
    """
    context = Context.here()
    for command in dict.fromkeys(scope.command("sync") for scope in configured_scopes(context) if _needs_sync(scope)):
        warn(f"the hook does not have your latest config. Run `{command}`.")
    session = sessions.find(context, name) if name else sessions.current(context)
    if session:
        [session] = sessions.unmask_own(context, [session])
    invocation = preview(context, session)
    text = invocation.sent
    token_count = count_tokens(text) if tokens else None
    for fault in invocation.faults:
        warn(str(fault))
    if as_json:
        print_json(
            {
                "agent": session.agent.name if session else None,
                "session": session.id if session else None,
                "text": text,
                "characters": len(text),
                "tokens": token_count,
            }
        )
        return
    say(text)
    if not session:
        say("\nThis repository has no session yet, so none of your words are in it.", err=True)
    if tokens:
        say(f"\n{len(text):,} characters, {token_count:,} tokens ({CAVEAT})", err=True)


def _needs_sync(scope: Scope) -> bool:
    """Whether the config differs from the options that were last compiled for the hook."""
    config = load_scope(scope)
    if config is None:
        return False
    try:
        compiled = SetupOptions(SetupFolder(str(scope.folder), None if scope.kind == "global" else str(scope.root)))
    except (OSError, ValueError, RecursionError):
        return True
    return (
        config.budget != compiled.budget
        or history_choice(config.history) != compiled.history
        or list(config.include) != compiled.include
    )
