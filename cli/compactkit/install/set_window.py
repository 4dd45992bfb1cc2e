"""Sets a window: in the config if the config manages that value, or else directly in the agent's settings."""

from compactkit.agents.base import UNTESTED, Agent
from compactkit.agents.common.features import WindowEntry, features
from compactkit.agents.common.percent import refuse_unless_taken
from compactkit.config import load_scope
from compactkit.core.errors import UserError, with_file
from compactkit.edits.entries import Entry, apply_once
from compactkit.install.git import Checkout
from compactkit.install.init import set_window_in_config
from compactkit.install.installation import planned_config
from compactkit.install.plan import Plan
from compactkit.install.planner import move_misplaced, sync_repository
from compactkit.model.context import Context
from compactkit.model.scope import Scope, global_scope, local_scope, team_scope
from compactkit.model.tokens import Window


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
