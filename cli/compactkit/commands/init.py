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
    "--agent",
    "agents",
    multiple=True,
    type=agent_choice("install"),
    help="Set up this agent. Repeatable. Default: those in the config, else those with files in the repository. In"
    " a terminal, it asks about others on your PATH.",
)
@click.option(
    "--window",
    type=WindowValue(),
    help="Set these agents' compaction window: 200000, 200k or 0.5M, and at least 100k. Copilot CLI and Gemini CLI"
    " also take 10% to 90%. `auto` removes it. Default: no window is changed.",
)
@click.option(
    "--compact-early",
    type=EarlySizeValue(),
    help="Have Claude Code compact when a turn ends above this size, such as 120k, and at least 20k. `manual` "
    "allows only `compactkit compact`, and `off` removes it. Restart the agent afterwards.",
)
@click.option(
    "--instant/--no-instant",
    default=None,
    help="In Claude Code and pi, compact with no summary and no model call. It is off by default, because no real "
    "API has seen it yet. It needs `history: on` in the config, and a restart of the agent.",
)
@click.option(
    "--rule",
    "rules",
    multiple=True,
    metavar="TEXT",
    help="Add this line to rules.md, which comes back after each compaction. Repeatable.",
)
@click.option(
    "--global",
    "is_global",
    is_flag=True,
    help="Set up for you alone, in every folder. This changes no repository, and keeps its files in "
    "~/.config/compactkit/.",
)
@click.option(
    "--local/--no-local",
    default=None,
    help="Set up for you alone in this repository, with nothing to commit, or for the team. Default: the team, "
    "unless you have only a local setup here.",
)
@click.option(
    "--subagents/--no-subagents",
    default=None,
    help="Install or leave out three subagents that keep test runs, logs and searches out of the main context. "
    "Default: installed, except with --global.",
)
@click.option(
    "--statusline/--no-statusline",
    default=None,
    help="Add or remove a status line in Claude Code that shows the room left. It is for you alone, and never "
    "replaces one that you have.",
)
@click.option(
    "--dry-run", is_flag=True, help="Show the lines that would change, with secrets masked, and change nothing."
)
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
    """Set up the hooks that put your rules and your conversation back after each compaction.

    By default the setup is the team's: it goes into .compactkit/ and the agents' files, for you to commit. Running
    `init` again only adds to it. `compactkit uninstall` takes it out.

    \b
    Examples:
      compactkit init --rule 'Never push to main.'
      compactkit init --local --agent claude --window 200k
      compactkit init --global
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
