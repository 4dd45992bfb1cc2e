"""Finds the setups that serve a folder, and plans their `sync` and `uninstall`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from compactkit.agents.base import Agent, required
from compactkit.agents.common.features import features
from compactkit.agents.registry import agent_named
from compactkit.config import Config, load_scope
from compactkit.core import platform
from compactkit.core.errors import UserError
from compactkit.edits.lines import is_blank
from compactkit.install.generated import stop_ignoring
from compactkit.install.git import Checkout
from compactkit.install.installation import Installation, LocalInstallation, planned_config, tracked_error
from compactkit.install.plan import Plan
from compactkit.model.context import Context
from compactkit.model.scope import Scope, configured_scopes, local_scope, team_scope


def plan_sync(context: Context, scope: Scope | None = None, is_check: bool = False) -> Plan:
    """For the global scope, or else for all of the repository's setups."""
    if scope and scope.kind == "global":
        plan = Plan(context.at(scope.root))
        sync_global(plan, scope)
    else:
        plan = Plan(context)
        plan.is_check = is_check
        sync_repository(plan)
    return plan


def plan_uninstall(context: Context, purge: bool, scope: Scope | None = None) -> Plan:
    """For one scope, or else for all of the repository's setups."""
    if scope and scope.kind == "global":
        plan = Plan(context.at(scope.root))
        Installation(plan, scope).uninstall(purge)
        return plan
    plan = Plan(context)
    local = local_scope(context.root)
    if local.folder.exists():
        LocalInstallation(plan, local).uninstall(purge)
    if scope is None:
        Installation(plan, team_scope(context.root)).uninstall(purge)
    elif is_local_in_teams_folder(plan, local.root):
        Installation(plan, team_scope(local.root)).uninstall(purge)
    return plan


def sync_global(plan: Plan, scope: Scope, statusline: bool | None = None) -> None:
    config = planned_config(plan, scope)
    if not config:
        raise UserError("there is no global setup", "Run `compactkit init --global`.", scope.folder)
    Installation(plan, scope).sync(config, statusline)


def sync_repository(plan: Plan, scope: Scope | None = None, statusline: bool | None = None) -> None:
    """Syncs `scope`, or else the setups that are installed, or else those that have a config."""
    context = plan.context
    move_misplaced(plan)
    team, local = team_scope(context.root), local_scope(context.root)
    configs = {each: config for each in (local, team) if (config := planned_config(plan, each))}
    if not configs:
        raise sparse_error(context) or not_set_up(context)
    installed = [each for each in configs if plan.read(each.receipt) or plan.read(each.launcher)]
    wanted = [scope] if scope else installed or list(configs)
    # The local setup goes first, to take its entries out of any file that is now the team's.
    beside = None
    if local in wanted or local in installed:
        beside = LocalInstallation(plan, local, coming=team if team in wanted else None)
        beside.sync(configs[local], statusline if scope == local else None)
    if team in wanted:
        Installation(plan, team, beside).sync(configs[team], statusline)
        if error := sparse_error(context, [change.path for change in plan.changes]):
            raise error
        if beside:  # again, since it needs no subagent or skill that the team now has
            LocalInstallation(plan, local).sync(configs[local])
        _note_main_checkout(plan, configs[team], main=local.root)


def is_local_in_teams_folder(plan: Plan, root: Path) -> bool:
    """Release 0.1.0 kept a --local setup there, and setting `local: true` by hand asks for a move."""
    team = team_scope(root)
    config = None if is_blank(plan.read(team.config)) else planned_config(plan, team)
    return bool(config and config.local)


def move_misplaced(plan: Plan) -> None:
    """Moves a setup to the folder that its config's `local` names."""
    root = plan.context.root
    local = local_scope(root)
    plan.roots.add(local.root)
    for team in map(team_scope, dict.fromkeys((root, local.root))):
        if is_local_in_teams_folder(plan, team.root):
            if team.config in Checkout(team.root).tracked():
                raise tracked_error(team.config)
            _move(Installation(plan, team), local)
    local_config = planned_config(plan, local)
    if local_config and local_config.local is False:
        _move(LocalInstallation(plan, local), team_scope(root))


def _move(installation: Installation, target: Scope) -> None:
    plan, source = installation.plan, installation.scope
    files = ((source.config, target.config, "your config"), (source.rules, target.rules, "your rules"))
    for old, new, _ in files:
        if plan.read(new) is not None:
            fix = f"Merge {plan.context.show(old)} into it by hand, or correct `local:` in the config."
            raise UserError(f"a setup cannot move here from {source.folder.name}/, since this file exists", fix, new)
    had_statusline = installation.has_statusline
    was_installed = source.is_installed
    installation.uninstall(purge=False)
    for old, new, why in files:
        plan.write(new, plan.read(old), why)
        if not old.is_symlink():
            plan.write(old, None, why)
        elif old == source.config:
            raise UserError("the setup must move, but its config is a link", f"Move it to {new} by hand.", old)
    stop_ignoring(plan, source)
    plan.note(f"Your setup moves from {source.folder.name}/ to {target.folder.name}/, and its hook commands change.")
    config = planned_config(plan, target)
    if config and was_installed:
        moved = LocalInstallation(plan, target) if target.kind == "local" else Installation(plan, target)
        moved.sync(config, had_statusline)


def _note_main_checkout(plan: Plan, config: Config, main: Path) -> None:
    if main == plan.context.root:
        return
    in_main = planned_config(plan, team_scope(main))
    for agent in map(agent_named, config.agents):
        if "team" in required(agent.install).USES_MAIN_CHECKOUT and not (in_main and agent.name in in_main.agents):
            plan.note(
                f"In a worktree, {agent.title} loads the hooks and trust of the main checkout, {main}. "
                "It gets no brief here until that has these files too, or you run `compactkit init --global`."
            )


def not_set_up(context: Context) -> UserError:
    return UserError("this repository is not set up", "Run `compactkit init`.", context.root)


def sparse_error(context: Context, paths: list[Path] | None = None) -> UserError | None:
    """Writing a file that a sparse checkout leaves out would replace the team's. By default, its config and rules."""
    team = team_scope(context.root)
    absent = [path for path in (team.config, team.rules, *(paths or ())) if not path.exists()]
    left_out = Checkout(context.root).left_out() if absent else set()
    hidden = [path for path in absent if path in left_out]
    if not hidden:
        return None
    folders = " ".join(dict.fromkeys(path.relative_to(context.root).parts[0] for path in hidden))
    fix = f"Run `git sparse-checkout add {folders}` first, or set up with --local or --global."
    return UserError("the team has this file, but your sparse checkout leaves it out", fix, hidden[0])


def ignored_files(context: Context) -> list[Path]:
    """The team's files that git ignores, so that a clone would lack them."""
    plan, team = Plan(context), team_scope(context.root)
    if not team.receipt.exists() or is_local_in_teams_folder(plan, team.root):
        return []
    installation = Installation(plan, team)
    return installation.checkout.ignored([team.config, team.rules, team.receipt, *installation.shared.receipt.files])


@dataclass(frozen=True)
class InstalledSetup:
    scope: Scope
    config: Config

    def serves(self, agent: Agent) -> bool:
        return agent.name in self.config.agents


def installed_setups(context: Context) -> list[InstalledSetup]:
    """The narrowest comes last. Raises UserError for an invalid config."""
    configs = [(scope, load_scope(scope)) for scope in configured_scopes(context) if scope.is_installed]
    return [InstalledSetup(scope, config) for scope, config in configs if config]


def installed_plugin(context: Context, agent: Agent) -> Path | None:
    plugin = features(agent).plugin
    return plugin.installed(context) if plugin else None


def how_to_check(agents: Sequence[Agent]) -> str:
    """A sentence on how to see whether these agents get the brief, which never names a command that would refuse."""
    if platform.IS_WINDOWS or not any(agent.mock_api for agent in agents):
        return "Compact a session and send a prompt. `compactkit doctor --verbose` then says whether a brief was sent."
    option = f" --agent {agents[0].name}" if len(agents) == 1 else ""
    return f"`compactkit verify{option}` proves delivery, with no key and no tokens."
