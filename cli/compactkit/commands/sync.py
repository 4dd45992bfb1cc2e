import click

from compactkit.commands import changes
from compactkit.commands.common import json_option, print_json, say
from compactkit.core.errors import UserError
from compactkit.core.text import counted
from compactkit.install.plan import locked
from compactkit.install.planner import plan_sync
from compactkit.model.context import Context
from compactkit.model.scope import global_scope, team_scope


@click.command()
@click.option(
    "--check",
    is_flag=True,
    help="Show what would change, and change nothing. The exit status is 1 if anything would, which suits CI.",
)
@click.option("--global", "is_global", is_flag=True, help="Sync the global setup, and not this repository's.")
@json_option
def sync(check: bool, is_global: bool, as_json: bool) -> None:
    """Bring the installed files in line with .compactkit/config.yaml and rules.md.

    Run it after you edit either, add a worktree, or upgrade or move compactkit. It covers the team's setup and your
    local one. Lines that you typed inside compactkit's block of an instruction file are moved to a file beside it.
    """
    context = Context.here()
    scope = global_scope(context) if is_global else team_scope(context.root)
    with locked(scope.root):
        plan = plan_sync(context, scope, is_check=check)
        if not check:
            plan.apply()
            changes.remember_installation(context)
    if as_json:
        print_json(changes.as_object(plan, not check))
    else:
        changes.show_plan(plan, as_diff=check)
        if not (plan.changes or plan.unwritable):
            say("Everything is in line with the config.")
    drifted = len(plan.changes) + len(plan.unwritable)
    if check and drifted:
        fix = f"Run `{scope.command('sync')}`." if plan.changes else "Change the read-only files as the notes say."
        raise UserError(f"drift from the config in {counted(drifted, 'file')}", fix)
