import sys

import click

from compactkit.agents.base import Agent
from compactkit.agents.registry import agent_named
from compactkit.commands import changes
from compactkit.commands.common import EarlySizeValue, WindowValue, agent_choice, json_option, print_json, say
from compactkit.config import load_scope
from compactkit.core.project import BOTH_SIDES, Options, clean_rules
from compactkit.install.configure import Choices, default_scope, plan_init
from compactkit.install.plan import Plan, locked
from compactkit.install.planner import how_to_check, ignored_files
from compactkit.model.context import Context
from compactkit.model.files import read_text
from compactkit.model.scope import Scope, global_scope, local_scope, team_scope
from compactkit.model.tokens import EarlySize, Window

_MAX_NAMES_SHOWN = 4


@click.command()
@click.option(
    "--agent", "agents", multiple=True, type=agent_choice("install"), help="Repeatable. Default: those used here."
)
@click.option("--window", type=WindowValue(), help="Compact at this size, such as 200k. Default: leave it as it is.")
@click.option(
    "--compact-early",
    type=EarlySizeValue(),
    help="In Claude Code, compact when a turn ends above this size. `manual`: only on `compactkit compact`. Or `off`.",
)
@click.option(
    "--instant/--no-instant", default=None, help="Compact with no summary and no wait. No real API has seen it yet."
)
@click.option("--rule", "rules", multiple=True, metavar="TEXT", help="A rule that must survive. Repeatable.")
@click.option("--global", "is_global", is_flag=True, help="For you, in every repository: change none of them.")
@click.option("--local/--no-local", default=None, help="For you alone, in this repository: leave nothing to commit.")
@click.option("--subagents/--no-subagents", default=None, help="Install the three subagents that compactkit ships.")
@click.option("--statusline/--no-statusline", default=None, help="Show the room left in Claude Code's status line.")
@click.option("--dry-run", is_flag=True, help="Show the diff and change nothing.")
@json_option
def init(
    agents: tuple[str, ...],
    window: Window | None,
    compact_early: EarlySize | None,
    instant: bool | None,
    rules: tuple[str, ...],
    is_global: bool,
    local: bool | None,
    subagents: bool | None,
    statusline: bool | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Set this repository up, so that your rules and your own words come back after every compaction.

    Safe to repeat: it adds to what is there. `compactkit uninstall` takes it out again.
    """
    context = Context.here()
    scope = _chosen_scope(context, is_global, local)
    may_ask = sys.stdin.isatty() and sys.stdout.isatty() and not as_json
    choices = Choices(
        agents, window, rules, statusline, subagents, compact_early, instant, _confirm if may_ask else None
    )
    with locked(scope.root):
        plan = plan_init(context, scope, choices)
        if not dry_run:
            plan.apply()
            changes.remember_installation(context)
    if scope.kind == "team" and (ignored := ignored_files(context)):
        names = context.show_some(ignored, _MAX_NAMES_SHOWN)
        plan.note(f"git ignores {names}, so a teammate's clone will lack them. Add them with `git add --force`.")
    if scope.kind == "team" and plan.changes and (window or compact_early):
        plan.note("This changes when the whole team's agents compact, once you commit it. For you alone, use --local.")
    if scope.kind == "team" and plan.changes and instant is not None:
        plan.note("This changes how the whole team's agents compact, once you commit it. For you alone, use --local.")
    if instant is not None and not dry_run:
        _note_instant_without_effect(plan, context, instant)
    if scope.kind == "local" and local is None:
        plan.note("This added to your --local setup. To start one for the team, add --no-local.")
    if as_json:
        print_json({**changes.as_object(plan, not dry_run), "next_steps": plan.next_steps})
    elif dry_run:
        changes.show_plan(plan, as_diff=True)
        say("Dry run: nothing was changed.")
    else:
        _report(plan, scope)


def _chosen_scope(context: Context, is_global: bool, local: bool | None) -> Scope:
    if is_global and local:
        raise click.UsageError("Choose one of --global and --local.")
    if is_global:
        return global_scope(context)
    if local is None:
        return default_scope(context)
    return local_scope(context.root) if local else team_scope(context.root)


def _note_instant_without_effect(plan: Plan, context: Context, instant: bool) -> None:
    options = Options(str(context.root), context.env)
    if options.instant != instant:
        flag = "--instant" if instant else "--no-instant"
        plan.note(
            f"Instant compaction stays {'on' if options.instant else 'off'} here, because a narrower setup says so. "
            f"To change that for you alone, run `compactkit init --local {flag}`."
        )
    elif instant and options.history != BOTH_SIDES:
        plan.note(
            f"`history` is `{options.history}` here, so every compaction is handed over to the normal summary. "
            "Instant compaction needs `history: on`."
        )


def _confirm(agent: Agent) -> bool:
    return click.confirm(f"You have {agent.title}, but nothing shows that this repository uses it. Set it up?")


def _report(plan: Plan, scope: Scope) -> None:
    context = plan.context
    place = "every repository, for you" if scope.kind == "global" else context.root
    if plan.unwritable:
        say(f"Set up {place}, except for the read-only settings below:")
    else:
        say(f"Set up {place}:" if plan.changes else "Already set up: nothing changed.")
    changes.show_plan(plan)
    steps = []
    if not clean_rules(read_text(scope.rules) or ""):
        steps.append(f"Write your rules in {context.show(scope.rules)}, then run `{scope.command('sync')}`.")
    config = load_scope(scope)
    steps += [*plan.next_steps, how_to_check([agent_named(name) for name in config.agents] if config else [])]
    if plan.changes and context.in_git and scope.kind == "team":
        steps.append("Commit these files, so that teammates get the rules too.")
    say("\nNext:")
    for step in steps:
        say(f"  - {step}")
