"""The --local setup, which changes nothing that git tracks and serves every worktree."""

from dataclasses import replace
from pathlib import Path

from compactkit.agents.base import Agent, required
from compactkit.agents.common.features import features
from compactkit.agents.common.install import Setup
from compactkit.agents.registry import agent_named
from compactkit.config import Config
from compactkit.core.errors import UserError
from compactkit.edits.entries import Entry
from compactkit.install.git import Checkout
from compactkit.install.installation import Installation, planned_config
from compactkit.install.plan import Plan
from compactkit.install.reconcile import Reconciler
from compactkit.model.scope import Scope, team_scope

_WORKTREE_RECEIPT = "worktree-{}.json"


def tracked_error(path: Path) -> UserError:
    fix = "Set up without --local, or leave out the agent or the window that needs this file."
    return UserError("--local leaves nothing to commit, but git tracks this file", fix, path)


class LocalInstallation(Installation):
    def __init__(self, plan: Plan, scope: Scope, coming: Scope | None = None) -> None:
        """`coming` is a team's setup that the same plan goes on to install."""
        super().__init__(plan, scope)
        self._coming = coming
        self._tracked = self.checkout.tracked()
        _forget_overwritten(self.shared, self._tracked)
        if scope.config in self._tracked:
            raise UserError(
                "git tracks this personal file", f"Run `git rm -r --cached {scope.folder.name}`.", scope.config
            )

    def sync(self, config: Config, statusline: bool | None = None) -> None:
        super().sync(config, statusline)
        for change in self.plan.changes:
            if change.path in self._tracked and change.path in self.shared.receipt.files:
                raise tracked_error(change.path)
        setup = self._setup(config, statusline=False)
        needing_a_copy = [
            agent for agent in map(agent_named, config.agents) if _needs_own_hooks(agent) or _module(agent, setup)
        ]
        self._sync_worktrees(needing_a_copy, setup)
        if needing_a_copy and self.checkout.top:
            titles = " and ".join(agent.title for agent in needing_a_copy)
            step = f"After you add a worktree, run `compactkit sync` to give {titles} the hooks there."
            if step not in self.plan.next_steps:
                self.plan.next_steps.append(step)

    def uninstall(self, purge: bool) -> None:
        self._sync_worktrees([], self._setup(Config(()), statusline=False))
        super().uninstall(purge)

    def _team_agents(self, root: Path) -> tuple[str, ...]:
        team = team_scope(root)
        is_installed = team == self._coming or self.plan.read(team.launcher) is not None
        config = planned_config(self.plan, team) if is_installed else None
        return config.agents if config else ()

    def _entries_of(self, agent: Agent, setup: Setup) -> list[Entry]:
        """The team's hook sends the local rules too, so it needs none of ours beside it in the team's own file."""
        entries = super()._entries_of(agent, setup)
        if agent.name not in self._team_agents(self.root):
            return entries
        teams_files = {entry.path for entry in required(agent.install).hook_entries(replace(setup, kind="team"))}
        spare = [entry for entry in required(agent.install).hook_entries(setup) if entry.path in teams_files]
        return [entry for entry in entries if entry not in spare]

    def _may_hold_rules(self, path: Path) -> bool:
        """Beside a team's setup, only a file with a personal name is sure never to be committed."""
        is_personal = ".local." in path.name or not self._team_agents(self.root)
        return is_personal and super()._may_hold_rules(path) and self.plan.real(path) not in self._tracked

    def _sync_worktrees(self, agents: list[Agent], setup: Setup) -> None:
        """Copies the hooks and modules that agents read only from their own worktree. git's exclude file covers all."""
        worktrees = self.checkout.linked_worktrees()
        receipts = {self.scope.folder / _WORKTREE_RECEIPT.format(name): root for name, root in worktrees.items()}
        for receipt in self.scope.folder.glob(_WORKTREE_RECEIPT.format("*")):
            if receipt not in receipts:
                self.plan.write(receipt, None, "receipt")
        for receipt, root in receipts.items():
            if agents or receipt.exists():
                self._sync_worktree(root, receipt, agents, setup)

    def _sync_worktree(self, root: Path, receipt: Path, agents: list[Agent], setup: Setup) -> None:
        self.plan.roots.add(root)
        checkout = Checkout(root)
        tracked = checkout.tracked()
        reconciler = Reconciler(self.plan, receipt, checkout)
        _forget_overwritten(reconciler, tracked)
        setup = replace(
            setup, context=setup.context.at(root), read=lambda path: reconciler.without_ours(path, self.plan.read(path))
        )
        wanted: list[Entry] = []
        for agent in agents:
            wanted += [entry for entry in _module(agent, setup) if self.plan.guard(entry.path) not in tracked]
            entries = required(agent.install).hook_entries(setup)
            if not _needs_own_hooks(agent) or agent.name in self._team_agents(root):
                continue
            if tracked.isdisjoint(self.plan.guard(entry.path) for entry in entries):
                wanted += entries
            else:
                self.plan.note(f"{agent.title} gets no brief in {setup.context.root}: git tracks its settings there.")
        reconciler.reconcile(wanted)


def _needs_own_hooks(agent: Agent) -> bool:
    return "local" not in required(agent.install).USES_MAIN_CHECKOUT


def _module(agent: Agent, setup: Setup) -> list[Entry]:
    early = features(agent).compact
    return early.module_entries(setup) if early else []


def _forget_overwritten(reconciler: Reconciler, tracked: set[Path]) -> None:
    """A file that we created and git now tracks came with a teammate's commit, and holds nothing of ours."""
    files = reconciler.receipt.files
    for path in [path for path, record in files.items() if record.created and path in tracked]:
        del files[path]
