"""What a setup keeps on this machine alone: where compactkit is installed, and the personal hooks for Windows.

A personal hook stands in for a team's where an agent has no key for a second command. It goes into the user's own
settings, so every repository shares it, and it stays until the last one is uninstalled. It runs a launcher in the
state folder, because a hook in the user's settings also runs in untrusted repositories.
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from compactkit.agents.common.features import features
from compactkit.agents.common.install import PERSONAL_HOOK, is_windows, personal_hooks_folder
from compactkit.agents.registry import NAMES, agent_named
from compactkit.core import platform, state
from compactkit.core.errors import UserError
from compactkit.edits.entries import Entry, WholeFile
from compactkit.install.generated import launcher_scripts
from compactkit.install.git import Checkout
from compactkit.install.plan import Plan
from compactkit.install.reconcile import Reconciler
from compactkit.model.scope import team_scope

_VERSION = 1
Users = dict[str, list[str]]
"""The agents that need a personal hook, by the root of each repository."""


def record_interpreter(home: Path, env: Mapping[str, str]) -> bool:
    """True if it replaced the record of another installation. Raises OSError if the home folder is read-only."""
    env = {**env, "HOME": str(home)}
    replaced = state.record_program(env, "interpreter")
    Path(platform.state_folder(env), state.NOT_STARTED).unlink(missing_ok=True)
    return replaced


def sync_personal_hooks(plan: Plan, root: Path, agents: Sequence[str]) -> None:
    """`agents` are those of the team's setup in `root`, or none when it is uninstalled."""
    context = plan.context
    if not is_windows(context):
        return
    folder = personal_hooks_folder(context)
    users_file = folder / "repositories.json"
    users = _parse_users(plan.read(users_file), users_file)
    if needing := [name for name in agents if _entries_of(plan, name)]:
        users[root.as_posix()] = needing
    elif users.pop(root.as_posix(), None):
        # A repository that was deleted can never be uninstalled, and must not keep the hooks.
        users = {other: names for other, names in users.items() if team_scope(Path(other)).is_installed}
    text = json.dumps({"version": _VERSION, "repositories": users}, indent=2) + "\n"
    plan.write(users_file, text if users else None, PERSONAL_HOOK)

    in_use = [name for name in NAMES if any(name in names for names in users.values())]
    scripts = launcher_scripts(in_use) if in_use else {}
    entries: list[Entry] = [WholeFile(folder / name, script, generated=True) for name, script in scripts.items()]
    for name in in_use:
        entries += _entries_of(plan, name)
    plan.roots.add(context.home)
    Reconciler(plan, folder / "personal.json", Checkout(context.home, is_home=True)).reconcile(entries)
    for name in needing:
        title = agent_named(name).title
        if any(entry.path.resolve() == change.path for entry in _entries_of(plan, name) for change in plan.changes):
            plan.note(f"{title} cannot run the team's hook on this machine, so your own settings get one that it can.")


def _entries_of(plan: Plan, name: str) -> list[Entry]:
    part = features(agent_named(name)).personal_hook
    return part.personal_entries(plan.context) if part and part.needs_powershell(plan.context) else []


def _parse_users(text: str | None, path: Path) -> Users:
    if text is None:
        return {}
    try:
        data = json.loads(text)
        if data["version"] > _VERSION:
            raise UserError("a newer compactkit wrote this file", "Upgrade compactkit.", path)
        return {root: list(names) for root, names in data["repositories"].items()}
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        fix = "Delete it, and run `compactkit sync` in each of your repositories."
        raise UserError(f"the list of repositories is damaged: {error}", fix, path) from error
