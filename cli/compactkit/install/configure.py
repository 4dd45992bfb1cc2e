"""Changes a setup's config and rules for `init` and `window`, and then syncs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from compactkit.agents.base import UNTESTED, Agent
from compactkit.agents.common.features import WindowEntry, features
from compactkit.agents.common.install import is_in_use
from compactkit.agents.common.window import refuse_unless_taken, takes
from compactkit.agents.registry import agent_named, having
from compactkit.config import VERSION, load_scope
from compactkit.core.errors import UserError, with_file
from compactkit.core.project import clean_rules
from compactkit.edits.entries import Entry, apply_once
from compactkit.edits.lines import is_blank, newline_of, with_lf
from compactkit.edits.yaml_text import YamlText
from compactkit.install.git import Checkout
from compactkit.install.installation import planned_config
from compactkit.install.plan import Plan
from compactkit.install.planner import move_misplaced, sparse_error, sync_global, sync_repository
from compactkit.install.profiles import Profiles
from compactkit.model.context import Context
from compactkit.model.files import data_text, read_text
from compactkit.model.scope import Scope, global_scope, local_scope, team_scope
from compactkit.model.tokens import EarlySize, Window, stored_window


@dataclass(frozen=True)
class Choices:
    """What to add to a setup. None leaves a thing as it is."""

    agents: Sequence[str] = ()
    window: Window | None = None
    rules: Sequence[str] = ()
    statusline: bool | None = None
    subagents: bool | None = None
    compact_early: EarlySize | None = None
    instant: bool | None = None
    confirm: Callable[[Agent], bool] | None = None
    """Asks about an agent that the user has and the repository does not show. None if nobody can be asked."""


def default_scope(context: Context) -> Scope:
    """The team's, unless the user has only a local setup, whose rules must not end up in a commit."""
    team, local = team_scope(context.root), local_scope(context.root)
    if not is_blank(read_text(team.config)):
        config = load_scope(team)
        return local if config and config.local else team
    return local if local.config.exists() else team


def plan_init(context: Context, scope: Scope, choices: Choices) -> Plan:
    if scope.kind == "global":
        plan = Plan(context.at(scope.root))
        names = _write_choices(plan, scope, choices)
        Profiles(plan).add_current(names)
        sync_global(plan, scope, choices.statusline)
        return plan
    if context.root == context.home:
        fix = "Run it in a project, or add --global."
        raise UserError("this is your home folder, where settings apply to every project", fix, context.root)
    if scope.kind == "team" and (error := sparse_error(context)):
        raise error
    plan = Plan(context)
    move_misplaced(plan)
    _write_choices(plan, scope, choices)
    sync_repository(plan, scope, choices.statusline)
    return plan


def _write_choices(plan: Plan, scope: Scope, choices: Choices) -> list[str]:
    """Returns the agents that the choices are for."""
    config = None if is_blank(plan.read(scope.config)) else planned_config(plan, scope)
    configured = config.agents if config else ()
    names = list(choices.agents or configured or _detect_agents(plan, scope, choices.confirm))
    if not config:
        template = data_text("templates/config.yaml").replace("compactkit sync", scope.command("sync"))
        plan.write(scope.config, template, "your config")
    if any(name not in configured for name in names):
        set_in_config(plan, scope, ["agents"], list(dict.fromkeys([*configured, *names])))
    _note_forgotten_agents(plan, scope, [*configured, *names])
    if scope.kind == "local":
        set_in_config(plan, scope, ["local"], True)
    if choices.subagents is False:
        set_in_config(plan, scope, ["subagents"], False)
    elif choices.subagents and config and config.subagents is None:
        set_in_config(plan, scope, ["subagents"], None)
    if choices.window:
        _set_windows(plan, scope, names, choices.window)
    if choices.compact_early:
        _set_early_size(plan, scope, [*configured, *names], choices.compact_early)
    if choices.instant is not None:
        _set_instant(plan, scope, [*configured, *names], choices.instant)
    add_rules(plan, scope, choices.rules)
    return names


def _set_windows(plan: Plan, scope: Scope, names: Sequence[str], window: Window) -> None:
    agents = [agent_named(name) for name in names]
    if not any(takes(agent, window) for agent in agents):
        refuse_unless_taken(agents[0], window)
    for agent in agents:
        if not agent.window:
            plan.note(f"{agent.title} has no window that can be set.")
        elif not takes(agent, window):
            plan.note(
                f"{agent.title} takes no percentage. To set its window: `compactkit window 200k --agent {agent.name}`."
            )
        else:
            set_window_in_config(plan, scope, ["windows", agent.name], window)


def set_window_in_config(plan: Plan, scope: Scope, keys: Sequence[str], window: Window) -> None:
    set_in_config(plan, scope, keys, None if window == "auto" else stored_window(window))


def _set_early_size(plan: Plan, scope: Scope, names: Sequence[str], size: EarlySize) -> None:
    if size == "off":
        set_in_config(plan, scope, ["compact_early"], None)
        return
    set_in_config(plan, scope, ["compact_early"], size)
    able = [agent for agent in having("install") if features(agent).compact]
    if able and not any(agent.name in names for agent in able):
        plan.note(
            f"Only {able[0].title} can compact early, and this setup does not serve it. "
            f"To add it, run `{scope.command('init')} --agent {able[0].name}`."
        )


def _set_instant(plan: Plan, scope: Scope, names: Sequence[str], is_on: bool) -> None:
    set_in_config(plan, scope, ["version"], VERSION)
    set_in_config(plan, scope, ["instant"], is_on)
    if not is_on:
        return
    able = [agent for agent in having("install") if features(agent).instant]
    if served := " and ".join(agent.title for agent in able if agent.name in names):
        plan.note(
            f"With instant compaction, {served} will get a record of the conversation in place of a model's summary. "
            "It is tested with scripted models only: no real API has seen it yet."
        )
        plan.next_steps.append(f"Restart {served}, so that instant compaction is loaded.")
    else:
        plan.note(
            f"No agent of this setup can compact instantly: only {' and '.join(agent.title for agent in able)} can. "
            f"To add {able[0].title}, run `{scope.command('init')} --agent {able[0].name}`."
        )


def _note_forgotten_agents(plan: Plan, scope: Scope, names: Sequence[str]) -> None:
    for agent in having("install"):
        if agent.mistaken_for in names and agent.name not in names and is_in_use(agent, plan.context):
            chosen = agent_named(agent.mistaken_for or "")
            plan.note(
                f"{agent.title} is in use here, and `{chosen.name}` sets up only {chosen.title}. "
                f"To add it, run `{scope.command('init')} --agent {agent.name}`."
            )


def set_in_config(plan: Plan, scope: Scope, keys: Sequence[str], value: Any) -> None:
    plan.write(scope.config, YamlText(plan.read(scope.config) or "").put(keys, value), "your config")


def add_rules(plan: Plan, scope: Scope, rules: Sequence[str]) -> None:
    """Appends each rule as a list item, unless the file has it already."""
    path = scope.rules
    text = plan.read(path)
    if text is None:
        text = data_text("templates/rules.md")
    for rule in rules:
        is_utf8 = rule == rule.encode("utf-8", "replace").decode()
        if not rule.strip() or not is_utf8:
            raise UserError(f"the rule {rule!a} is empty or is not UTF-8 text", "Type it again.")
        item = "- " + "\n  ".join(rule.strip().removeprefix("- ").splitlines())
        if not _bare_lines(item) <= _bare_lines(clean_rules(text)):
            gap = "" if is_blank(text) or text.endswith("\n") else "\n"
            if text.rstrip("\r\n").endswith("-->") and not with_lf(text).endswith("\n\n"):
                gap += "\n"  # Prettier wants a blank line after a comment
            text += f"{gap}{item}\n".replace("\n", newline_of(text))
    plan.write(path, text, "your rules")


def _bare_lines(text: str) -> set[str]:
    """The lines without their indents and list bullets."""
    return {line.strip().lstrip("-*").strip() for line in text.split("\n")}


def _detect_agents(plan: Plan, scope: Scope, confirm: Callable[[Agent], bool] | None) -> list[str]:
    """The agents that the repository uses. Others only if the user agrees, or the first if it would be none."""
    candidates = having("install")
    found = [agent for agent in candidates if is_in_use(agent, plan.context)]
    if not found:
        default = candidates[0]
        plan.note(f"No agent was found here or on PATH, so {default.title} is assumed. Name others with --agent.")
        return [default.name]
    if scope.kind == "global":  # it is for whatever the user has installed
        return [agent.name for agent in found]
    used = [agent for agent in found if has_files_here(agent, plan.context)]
    if confirm:
        chosen = [agent for agent in found if agent in used or confirm(agent)]
    else:
        chosen = used or found[:1]
        _note_left_out(plan, scope, [agent for agent in found if agent not in chosen])
    if not chosen:
        raise UserError("no agent was chosen, so nothing was set up", "Name one with --agent.")
    return [agent.name for agent in chosen]


def has_files_here(agent: Agent, context: Context) -> bool:
    """An editor's folder does not show that its agent is used, unless the files that the agent reads are there too."""
    agents = [agent, agent_named(agent.mistaken_for)] if agent.mistaken_for else [agent]
    return all(is_in_use(each, context, installed_counts=False) for each in agents)


def _note_left_out(plan: Plan, scope: Scope, agents: Sequence[Agent]) -> None:
    for agent in agents:
        plan.note(
            f"{agent.title} was left out, since nothing shows that this repository uses it. "
            f"To add it, run `{scope.command('init')} --agent {agent.name}`."
        )


def plan_window(
    context: Context,
    agent: Agent,
    value: Window,
    scope: str | None,
    model: str | None = None,
    subagent: str | None = None,
) -> Plan:
    """`scope` defaults to that of the repository's setup, or else to `project`."""
    plan = Plan(context, may_move_typed_lines=False)
    window_entry = features(agent).window_entry
    if not (window_entry and agent.window):
        raise UserError(f"{agent.title} has no window that can be set ({UNTESTED})", "Choose another agent.")
    refuse_unless_taken(agent, value)
    move_misplaced(plan)
    setups = _setups(plan, agent)
    setup_scope = scope if scope in setups else next(iter(setups), None)
    is_for_everywhere = scope == "user" or not (scope or setup_scope)
    if agent.window_needs_launch and is_for_everywhere and not (model or subagent) and _is_global(plan, agent):
        set_window_in_config(plan, global_scope(context), ["windows", agent.name], value)
        return plan
    if subagent:
        config = planned_config(plan, setups[setup_scope]) if setup_scope else None
        lists_subagents = bool(agent.window.explain_subagent and config and config.subagents is not None)
        config_has_key = lists_subagents and scope in (None, "project", "local")
    else:
        config_has_key = scope in (None, setup_scope)
    if setup_scope and config_has_key and not model:
        if subagent:
            window_entry(context, value, "project", None, subagent)  # refuses an unknown name
        keys = ["subagents", subagent] if subagent else ["windows", agent.name]
        set_window_in_config(plan, setups[setup_scope], keys, value)
        sync_repository(plan, setups[setup_scope])
        # After removing our entry, the user's earlier value applies again, so `auto` goes on to remove that too.
        # Our subagents keep their default window.
        if value != "auto" or subagent or not _can_remove_window(window_entry, context):
            return plan
    scope = scope or setup_scope or "project"
    entry = window_entry(context, value, scope, model, subagent)
    is_new = plan.read(entry.path) is None
    _apply(plan, entry)
    if scope == "local" and is_new and plan.read(entry.path) is not None:
        # A separate block, because the file is the user's and stays after `uninstall`.
        for exclusion in Checkout(context.root).exclude_entries([entry.path], "compactkit-window"):
            _apply(plan, exclusion)
    return plan


def _setups(plan: Plan, agent: Agent) -> dict[str, Scope]:
    """The repository's setups for the agent, by the scope of their window. The one that wins comes first."""
    setups = {}
    for scope in (local_scope(plan.context.root), team_scope(plan.context.root)):
        config = planned_config(plan, scope) if plan.read(scope.receipt) else None
        if config and agent.name in config.agents:
            setups["local" if scope.kind == "local" else "project"] = scope
    return setups


def _is_global(plan: Plan, agent: Agent) -> bool:
    config = load_scope(global_scope(plan.context))
    return config is not None and agent.name in config.agents


def _apply(plan: Plan, entry: Entry) -> None:
    with with_file(entry.path):
        plan.write(entry.path, apply_once(entry, plan.read(entry.path)), entry.why)


def _can_remove_window(window_entry: WindowEntry, context: Context) -> bool:
    try:
        return bool(window_entry(context, "auto", "project", None, None))
    except UserError:
        return False
