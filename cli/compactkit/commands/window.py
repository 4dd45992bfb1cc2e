from collections.abc import Sequence
from dataclasses import dataclass, replace

import click

from compactkit.agents.base import Agent
from compactkit.agents.common.window import Explanation, takes
from compactkit.agents.registry import agent_named, having
from compactkit.commands import changes
from compactkit.commands.common import WindowValue, WithAgentArguments, agent_choice, json_option, print_json, say, warn
from compactkit.config import load
from compactkit.core.errors import UserError
from compactkit.core.platform import IS_WINDOWS
from compactkit.install.configure import plan_window
from compactkit.install.plan import Plan, locked
from compactkit.model.context import Context
from compactkit.model.scope import local_scope
from compactkit.model.tokens import Percent, Window, window_text
from compactkit.window import as_object, configured_window, explain, lost_value, warnings, where

_RESTART = "any running session keeps its old window: restart it, or run `compactkit launch --restart`."
_LABEL_WIDTH = 13


@dataclass(frozen=True)
class _Target:
    context: Context
    agent: Agent
    model: str | None
    subagent: str | None
    args: Sequence[str]

    def explain(self) -> Explanation:
        explanation = explain(self.context, self.agent, self.model, self.args, subagent=self.subagent)
        if not self.agent.window_needs_launch:
            return explanation
        return replace(explanation, at_launch=configured_window(self.context, load(self.context.root), self.agent))


@click.command(cls=WithAgentArguments)
@click.argument("value", type=WindowValue(), required=False, metavar="[VALUE] [-- AGENT_ARGS]")
@click.option(
    "--agent",
    "name",
    type=agent_choice("window", "install"),
    help="Default: the first in the config that has a window setting and takes VALUE, else Claude Code.",
)
@click.option(
    "--model",
    metavar="ID",
    help="Show the window for this model, or set it for this model alone. For OpenCode, write PROVIDER/MODEL.",
)
@click.option(
    "--subagent",
    metavar="NAME",
    help="Show or set this Claude Code subagent's window, which can only lower the session's.",
)
@click.option(
    "--scope",
    type=click.Choice(["project", "local", "user"]),
    help="Save VALUE for the team (project), for you in this repository (local), or for you everywhere (user). "
    "Default: where `init` wrote.",
)
@click.option("--dry-run", is_flag=True, help="Show the lines that VALUE would change, and change nothing.")
@json_option
def window(
    value: Window | None,
    name: str | None,
    model: str | None,
    subagent: str | None,
    scope: str | None,
    dry_run: bool,
    as_json: bool,
    args: Sequence[str],
) -> None:
    """Show or set the compaction window, which decides when an agent compacts.

    Without VALUE, this shows the window that a new session would get here, where it comes from, and any settings
    without effect. AGENT_ARGS are the arguments that you start the agent with.

    VALUE is 200000, 200k, 0.5M or 200,000, and at least 100k. `auto` removes the setting. Copilot CLI and Gemini CLI
    also take a share of the model's limit, from 10% to 90%. In a repository that is set up, VALUE goes into the config
    too. A running session keeps its old window until you restart it.

    \b
    Examples:
      compactkit window 200k
      compactkit window 60% --agent copilot
      compactkit window -- --autocompact 300k
    """
    if value is None and (scope or dry_run):
        raise click.UsageError("--scope and --dry-run need a VALUE.")
    if model and subagent:
        raise click.UsageError("--model does not go with --subagent, whose file names its model.")
    context = Context.here()
    agent = agent_named(name) if name else _default_agent(context, value)
    target = _Target(context, agent, model, subagent, args)
    if value is not None:
        _set(target, value, scope, dry_run, as_json)
    elif as_json:
        print_json(as_object(agent, target.explain()))
    else:
        _show(context, agent, target.explain())


def _configured_agents(context: Context) -> list[Agent]:
    """The agents in the config that have a window."""
    config = load(context.root)
    agents = [agent_named(name) for name in config.agents] if config else []
    return [agent for agent in agents if agent.window]


def _default_agent(context: Context, value: Window | None) -> Agent:
    agents = _configured_agents(context) or having("window")
    return next((agent for agent in agents if takes(agent, value)), agents[0])


def _set(target: _Target, value: Window, scope: str | None, dry_run: bool, as_json: bool) -> None:
    context, agent = target.context, target.agent
    with locked(context.root):
        plan = plan_window(context, agent, value, scope, target.model, target.subagent)
        if _is_for_the_team(plan, scope):
            plan.note("This changes the whole team's window, once you commit it. For you alone, use --scope local.")
        if not dry_run:
            plan.apply()
    explanation, problems = (None, []) if dry_run else _outcome(target, plan, value)
    if as_json:
        details = as_object(agent, explanation) if explanation else {}
        notes = [*plan.notes, *(explanation.notes if explanation else ())]
        print_json({**changes.as_object(plan, not dry_run), **details, "notes": notes, "warnings": problems})
        return
    changes.show_plan(plan, as_diff=dry_run)
    if not plan.changes:
        say("Nothing to change.")
    if explanation:
        say()
        _show(context, agent, explanation)
    for problem in problems:
        warn(problem)
    others = [other.name for other in _configured_agents(context) if other is not agent and takes(other, value)]
    if others and not (target.model or target.subagent):
        say(f"This was for {agent.title} alone. Add --agent for {' or '.join(others)}.")


def _is_for_the_team(plan: Plan, scope: str | None) -> bool:
    context = plan.context
    changed = [change.path for change in plan.changes if change.path.is_relative_to(context.root)]
    is_personal = scope in ("local", "user") or local_scope(context.root).config in changed
    return context.in_git and bool(changed) and not is_personal


def _outcome(target: _Target, plan: Plan, value: Window) -> tuple[Explanation | None, list[str]]:
    try:
        explanation = target.explain()
    except UserError as error:  # only a warning, since the value is already saved
        return None, [f"{error}. {error.fix}"]
    problems = list(warnings(plan, target.agent, value, explanation, target.subagent))
    if plan.changes:
        problems.append(_RESTART)
    return explanation, problems


def _show(context: Context, agent: Agent, explanation: Explanation) -> None:
    say(f"{agent.title}, {explanation.model}" if explanation.model else agent.title, bold=True)
    if explanation.window is not None:
        cap = f" ({explanation.asked:,} is capped by the model)" if explanation.capped else ""
        _row("Window", f"{explanation.window:,} tokens{cap}")
    _row("Compacts at", _trigger(context, explanation))
    if explanation.early:
        _row("Early", _early(explanation))
    _row("From", where(context, explanation.source))
    if explanation.at_launch:
        _row("At launch", _at_launch(agent, explanation.at_launch, explanation.limit))
    if explanation.limit:
        _row("Model limit", f"{explanation.limit:,} tokens")
    if explanation.assumed:
        _row("Assumed", explanation.assumed)
        if IS_WINDOWS:
            _row("", "On Windows no agent is asked, since it cannot be kept from your own files there.")
    if explanation.overridden:
        say("\nSet, but without effect", bold=True)
    for setting in explanation.overridden:
        say(f"  {lost_value(context, setting)}\n    {setting.why}")
    if explanation.notes:
        say("\n" + "\n".join(explanation.notes))


def _trigger(context: Context, explanation: Explanation) -> str:
    if explanation.off:
        return f"never: switched off by {where(context, explanation.off)}"
    if explanation.unknown:
        return f"not known: {explanation.unknown}"
    share = "" if explanation.fraction is None else f"{explanation.fraction * 100:.3g}% of the model's limit"
    if explanation.compacts_at is None:
        return f"{share}, which is not known here" if share else "never, until a request is refused as too long"
    tokens = f"{explanation.compacts_at:,} tokens"
    return f"{tokens} ({share})" if share else tokens


def _at_launch(agent: Agent, window: Window, limit: int | None) -> str:
    command = f"`compactkit launch {agent.name}`"
    if isinstance(window, Percent):
        return f"{window} of the model's limit, if you start it with {command}"
    if limit:
        return f"{window_text(window)} tokens, if you start it with {command}"
    return f"{window_text(window)} tokens cannot be applied without the model's limit: set a percentage, such as 60%"


def _early(explanation: Explanation) -> str:
    if not isinstance(explanation.early, int):
        return "only on `compactkit compact`"
    if explanation.early_is_too_high:
        return f"{explanation.early:,} tokens, which is too high to come first"
    return f"when a turn ends above {explanation.early:,} tokens"


def _row(label: str, text: str) -> None:
    say(f"  {label:<{_LABEL_WIDTH}}{text}")
