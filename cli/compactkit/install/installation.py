"""One setup, of any kind: the entries that its config asks for, held against its receipts."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

from compactkit.agents.base import UNTESTED, Agent, required
from compactkit.agents.common.features import features
from compactkit.agents.common.install import START_RULES, RulesFile, Setup, UnknownSubagent
from compactkit.agents.registry import agent_named
from compactkit.config import Config
from compactkit.config import parse as parse_config
from compactkit.core.errors import UserError
from compactkit.core.git import is_tracked, refusal
from compactkit.core.platform import spelled_as_on_disk
from compactkit.core.project import Refused, SetupFolder, is_inside
from compactkit.edits.entries import STATUS_LINE, Block, Entry, WholeFile
from compactkit.edits.entries.base import SUBFOLDERS
from compactkit.edits.yaml_text import YamlText
from compactkit.install import rules
from compactkit.install.generated import generated_files, stop_ignoring
from compactkit.install.git import Checkout
from compactkit.install.machine import sync_personal_hooks
from compactkit.install.plan import Plan, is_writable
from compactkit.install.profiles import Profiles
from compactkit.install.reconcile import Reconciler
from compactkit.model.scope import Scope, team_scope

_SCHEMA_COMMENT = re.compile(r"# yaml-language-server: \$schema=config\.schema\.json\r?\n")

_WORKTREE_RECEIPT = "worktree-{}.json"


def planned_config(plan: Plan, scope: Scope) -> Config | None:
    plan.guard(scope.config)
    text = plan.read(scope.config)
    return None if text is None else parse_config(text, scope.root, scope.config)


class Installation:
    """The team's setup or the global one. `LocalInstallation` adds what --local needs."""

    def __init__(self, plan: Plan, scope: Scope, beside: "Installation | None" = None) -> None:
        """`beside` is the user's local setup, which must not change what is planned for the team."""
        plan.roots.add(scope.root)
        self.plan = plan
        self.scope = scope
        self.root = scope.root
        self.checkout = Checkout(self.root, is_home=scope.kind == "global")
        self.shared = Reconciler(plan, scope.receipt, self.checkout)
        self.personal = Reconciler(plan, scope.folder / "personal.json", self.checkout)
        self._beside = beside

    @property
    def has_statusline(self) -> bool:
        return any(entry.why == STATUS_LINE for entry in (*self.shared.entries, *self.personal.entries))

    def sync(self, config: Config, statusline: bool | None = None) -> None:
        """A `statusline` of None keeps it as it is."""
        if self.scope.kind == "team" and (message := refusal(str(self.root))):
            self.plan.note(f"git refuses to work here, so the brief will lack the state of the files. {message}")
        for name in config.include:
            if self.scope.kind != "global" and not (self.root / name).is_file():
                self.plan.note(f"`{name}`, under `include:` in the config, is not a file, so the brief will lack it.")
            elif self.scope.kind == "team" and not is_tracked(str(self.root), str((self.root / name).resolve())):
                self.plan.note(
                    f"git does not track `{name}`, so the team's config cannot send it. "
                    "Add it to git, or list it under `include:` in your local or global config."
                )
        try:
            wanted = self._wanted(config, self.has_statusline if statusline is None else statusline)
        except UnknownSubagent as error:
            line = YamlText(self.plan.read(self.scope.config) or "").line(["subagents", error.name])
            raise UserError(error.cause, error.fix, self.scope.config, line) from error
        self._drop_schema_comment()
        # Only the team's receipt is committed, so only it leaves the personal entries to another.
        personal = [entry for entry in wanted if entry.personal and self.scope.kind == "team"]
        self._sync_personal(personal)
        self._reconcile(self.shared, [entry for entry in wanted if entry not in personal], self.scope.kind == "local")
        if self.scope.kind == "team":
            stop_ignoring(self.plan, self.scope)
            sync_personal_hooks(self.plan, self.root, config.agents)

    def uninstall(self, purge: bool) -> None:
        is_receipt_lost = self.scope.launcher.exists() and not self.shared.exists
        if is_receipt_lost and (config := planned_config(self.plan, self.scope)):
            notes = list(self.plan.notes)
            wanted = self._wanted(config, statusline=False)
            self.plan.notes[:] = notes
            self.shared.adopt(wanted)
        self.personal.reconcile([])
        self.shared.reconcile([])
        if self.scope.kind == "team":
            sync_personal_hooks(self.plan, self.root, [])
        if purge:
            for path, why in ((self.scope.config, "your config"), (self.scope.rules, "your rules")):
                if not path.is_symlink():
                    self.plan.write(path, None, why)
            stop_ignoring(self.plan, self.scope)

    def _sync_personal(self, entries: list[Entry]) -> None:
        """A clone lacks the hooks for subfolders, so that is no drift."""
        entries = [entry for entry in entries if entry.why != SUBFOLDERS or self._may_serve_subfolders(entry.path)]
        if self.plan.is_check and not self.has_statusline:
            return
        files = {self.plan.guard(entry.path) for entry in entries}
        hidden = self.checkout.exclude_entries([self.personal.path, *files]) if entries else []
        self.personal.reconcile([*entries, *hidden])

    def _may_serve_subfolders(self, path: Path) -> bool:
        real = self.plan.real(path)
        if real in self.personal.receipt.files:
            return True
        if self._beside and real in self._beside.shared.receipt.files:  # the local setup serves them
            return False
        if is_inside(str(self.root), str(path)) and not (path.exists() and is_tracked(str(self.root), str(real))):
            return True
        self.plan.note(
            f"{self.plan.context.show(path)} is shared, so it gets no hooks for sessions that start in a subfolder. "
            "`compactkit init --global` serves those."
        )
        return False

    def _drop_schema_comment(self) -> None:
        """Releases before 0.3.0 put a schema beside the config. An editor would report that it is gone."""
        schema = self.scope.folder / "config.schema.json"
        if self.shared.wrote(schema) or self.plan.read(schema) is None:
            text = self.plan.read(self.scope.config) or ""
            self.plan.write(self.scope.config, _SCHEMA_COMMENT.sub("", text), "your config")

    def _reconcile(self, reconciler: Reconciler, entries: list[Entry], hidden: bool) -> None:
        """`hidden` keeps the receipt, and each file that holds only our entries, out of `git status`."""
        if hidden and entries:
            files = {self.plan.guard(entry.path) for entry in entries}
            ours = [path for path in files if self._without_ours(path) is None or reconciler.is_only_our_block(path)]
            entries = [*entries, *self.checkout.exclude_entries([reconciler.path, *ours], "compactkit-local")]
        reconciler.reconcile(entries)

    def _without_ours(self, path: Path) -> str | None:
        """The file's text with our entries reverted, or None if the file would not exist then."""
        if self.scope.kind != "global" and not is_inside(str(self.root), str(path)):
            return "(a file outside the repository)"
        text = self.plan.read(path)
        if self._beside:
            text = self._beside.shared.without_ours(path, text)
        return self.shared.without_ours(path, self.personal.without_ours(path, text))

    def _setup(self, config: Config, statusline: bool) -> Setup:
        context = self.plan.context.at(self.root)
        read = cache(self._without_ours)
        setup = Setup(context, read, self.plan.note, self.scope.kind, None, config.subagents, statusline)
        return replace(setup, compact_early=config.compact_early, instant=bool(config.instant))

    def _wanted(self, config: Config, statusline: bool) -> list[Entry]:
        plan = self.plan
        agents = [agent_named(name) for name in config.agents]
        setup = self._setup(config, statusline)
        rules_targets = self._rules_targets(agents, setup)
        if self.scope.kind == "team":
            _require_exact_names(agents, setup)
        target_paths = [self.root / file.name for file in rules_targets]
        entries = generated_files(plan, self.scope, config, self.shared.wrote)
        profiles = Profiles(plan) if self.scope.kind == "global" else None
        if profiles:
            entries.append(profiles.entry(agents))
        for agent in agents:
            agent_setup = replace(setup, window=config.windows.get(agent.name), rules_targets=target_paths)
            for context in profiles.contexts(agent, setup.context) if profiles else [setup.context]:
                entries += self._entries_of(agent, replace(agent_setup, context=context))
            label = agent.title if agent.tested else f"{agent.title} ({UNTESTED})"
            steps = [f"{label}: {step}" for step in required(agent.install).next_steps(agent_setup)]
            plan.next_steps += [step for step in steps if step not in plan.next_steps]
        # The block describes our subagents, but not one of the user's that has the same name.
        our_files = [entry for entry in entries if isinstance(entry, WholeFile) and self._is_ours(entry)]
        return [*entries, *rules.blocks(self.scope, rules_targets, self._rules_text(), our_files)]

    def _rules_text(self) -> str:
        """Only what the hook would send may be copied into an instruction file."""
        path = self.scope.rules
        self.plan.guard(path)
        top = None if self.scope.kind == "global" else str(self.root)
        try:
            SetupFolder(str(self.scope.folder), top).check(str(path))
        except Refused as reason:
            raise UserError(f"this file is a link, and {reason}", "Or make it a regular file.", path) from reason
        text = self.plan.read(path) or ""
        if "\0" in text:
            line = text.count("\n", 0, text.index("\0")) + 1
            raise UserError("the file is not UTF-8 text from here on", "Type those lines again, as UTF-8.", path, line)
        return text

    def _entries_of(self, agent: Agent, setup: Setup) -> list[Entry]:
        early = features(agent).compact
        module = early.module_entries(setup) if early else []
        personal_rules = self._global_block(agent, setup) if self.scope.kind == "global" else []
        return [*required(agent.install).entries(setup), *module, *personal_rules]

    def _global_block(self, agent: Agent, setup: Setup) -> list[Block]:
        """The rules in the user's own instruction file, which holds from the first request."""
        text = self._rules_text()
        if not rules.section(text):
            return []
        files = required(agent.install).rules_files(setup)
        writable = [file for file in files if is_writable(self.plan.real(Path(file.name)))]
        if not files:
            setup.note(f"{agent.title} gets the rules only in the brief: it reads no file that we may edit.")
        return rules.blocks(self.scope, (writable or files)[:1], text, [])

    def _rules_targets(self, agents: list[Agent], setup: Setup) -> list[RulesFile]:
        if self.scope.kind == "global":
            return []
        current = [self.plan.real(entry.path) for entry in self.shared.entries if isinstance(entry, Block)]
        return rules.choose(agents, setup, current, self._may_hold_rules, self.plan.real)

    def _may_hold_rules(self, path: Path) -> bool:
        return is_inside(str(self.root), str(path))

    def _is_ours(self, file: WholeFile) -> bool:
        return self.shared.wrote(file.path) or file.is_ours(self.plan.read(file.path) or "", {})


def _require_exact_names(agents: list[Agent], setup: Setup) -> None:
    """A disk that ignores letter case takes `claude.md` for `CLAUDE.md`. A teammate's would need other files."""

    def read(path: Path) -> str | None:
        text = setup.read(path)
        stored = Path(spelled_as_on_disk(str(path)))
        if text is not None and stored.name != path.name:
            cause = f"this disk takes the file for {path.name}, but agents on Linux would not read it"
            rename = f"git mv {setup.context.show(stored)} {setup.context.show(path)}"
            raise UserError(cause, f"Rename it, as with `{rename}`, or set up with --local.", stored)
        return text

    for agent in agents:
        required(agent.install).instruction_files(setup.root, read)


def tracked_error(path: Path) -> UserError:
    fix = "Set up without --local, or leave out the agent or the window that needs this file."
    return UserError("--local leaves nothing to commit, but git tracks this file", fix, path)


class LocalInstallation(Installation):
    """The --local setup, which changes nothing that git tracks and serves every worktree."""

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
        agents = map(agent_named, config.agents)
        needing_a_copy = [agent for agent in agents if self._needs_own_hooks(agent) or _module(agent, setup)]
        self._sync_worktrees([*map(agent_named, config.agents)] if needing_a_copy else [], setup)
        if needing_a_copy and self.checkout.top:
            titles = " and ".join(agent.title for agent in needing_a_copy)
            step = f"After you add a worktree, run `compactkit sync` to give {titles} the hooks and rules there."
            if step not in self.plan.next_steps:
                self.plan.next_steps.append(step)

    def uninstall(self, purge: bool) -> None:
        self._sync_worktrees([], self._setup(Config(()), statusline=False))
        super().uninstall(purge)

    def _wanted(self, config: Config, statusline: bool) -> list[Entry]:
        wanted = super()._wanted(config, statusline)
        if text := rules.section(self._rules_text()):
            wanted.append(WholeFile(self.scope.folder / START_RULES, text + "\n", generated=True))
        return wanted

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

    def _needs_own_hooks(self, agent: Agent) -> bool:
        """Beside a bare clone, an agent finds no main checkout to read them from."""
        is_beside_bare_clone = bool(self.checkout.linked_worktrees()) and (self.root / ".git").is_file()
        return is_beside_bare_clone or "local" not in required(agent.install).USES_MAIN_CHECKOUT

    def _sync_worktrees(self, agents: list[Agent], setup: Setup) -> None:
        """Copies the hooks, modules and rules that agents read only in a worktree. git's exclude file covers all."""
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
        wanted = self._worktree_blocks(setup, tracked) if agents else []
        setup = replace(setup, subagents=None, rules_targets=[block.path for block in wanted])
        for agent in agents:
            wanted += [entry for entry in _module(agent, setup) if self.plan.guard(entry.path) not in tracked]
            # A file of hooks may also say which instruction files are read.
            hook_files = {entry.path for entry in required(agent.install).hook_entries(setup)}
            entries = [entry for entry in required(agent.install).entries(setup) if entry.path in hook_files]
            if not self._needs_own_hooks(agent) or agent.name in self._team_agents(root):
                continue
            if tracked.isdisjoint(self.plan.guard(entry.path) for entry in entries):
                wanted += entries
            else:
                self.plan.note(f"{agent.title} gets no brief in {setup.context.root}: git tracks its settings there.")
        reconciler.reconcile(wanted)

    def _worktree_blocks(self, setup: Setup, tracked: set[Path]) -> list[Entry]:
        """The rules, in the files that the main checkout has them in, since git is told to hide only those."""
        blocks = [entry for entry in self.shared.entries if isinstance(entry, Block) and entry.holds_rules]
        copies = [replace(block, path=setup.root / block.path.relative_to(self.root)) for block in blocks]
        if self._team_agents(setup.root):
            copies = [copy for copy in copies if ".local." in copy.path.name]
        inside = [copy for copy in copies if is_inside(str(setup.root), str(copy.path))]
        return [copy for copy in inside if self.plan.real(copy.path) not in tracked]


def _module(agent: Agent, setup: Setup) -> list[Entry]:
    early = features(agent).compact
    return early.module_entries(setup) if early else []


def _forget_overwritten(reconciler: Reconciler, tracked: set[Path]) -> None:
    """A file that we created and git now tracks came with a teammate's commit, and holds nothing of ours."""
    files = reconciler.receipt.files
    for path in [path for path, record in files.items() if record.created and path in tracked]:
        del files[path]
