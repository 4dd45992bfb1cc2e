import click

from compactkit.commands import changes
from compactkit.commands.common import json_option, print_json, say
from compactkit.install.plan import locked
from compactkit.install.planner import plan_uninstall
from compactkit.model.context import Context
from compactkit.model.scope import global_scope, local_scope, team_scope


@click.command()
@click.option("--purge", is_flag=True, help="Also remove your config and rules.")
@click.option("--global", "is_global", is_flag=True, help="Take out the global setup, and not this repository's.")
@click.option("--local", is_flag=True, help="Take out only your --local setup, and keep the team's.")
@click.option(
    "--dry-run", is_flag=True, help="Show the lines that would change, with secrets masked, and change nothing."
)
@json_option
def uninstall(purge: bool, is_global: bool, local: bool, dry_run: bool, as_json: bool) -> None:
    """Take out what compactkit put in, and restore any value that it replaced.

    Your own edits stay. By default it takes out this repository's team and local setups, and keeps their config and
    rules.
    """
    if is_global and local:
        raise click.UsageError("Choose one of --global and --local.")
    context = Context.here()
    only = global_scope(context) if is_global else local_scope(context.root) if local else None
    with locked(only.root if only else context.root):
        plan = plan_uninstall(context, purge, only)
        if not dry_run:
            plan.apply()
    if as_json:
        print_json(changes.as_object(plan, not dry_run))
        return
    changes.show_plan(plan, as_diff=dry_run)
    if not (plan.changes or plan.unwritable):
        say("compactkit has nothing installed here.")
    for scope in [only] if only else [team_scope(context.root), local_scope(context.root)]:
        if not dry_run and scope.config.exists():
            folder, command = context.show(scope.folder), scope.command("uninstall")
            say(f"Your config and rules stay in {folder}/. `{command} --purge` removes them too.")
