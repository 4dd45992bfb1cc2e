"""Copies our files and hooks as they are on disk, without the user's other settings, for `verify` to run on."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from compactkit.agents.base import Agent, required
from compactkit.agents.common.features import features
from compactkit.agents.common.install import Read, Setup
from compactkit.core.errors import UserError, with_file
from compactkit.core.project import FileText, Options, Rules, is_inside
from compactkit.edits import toml_text
from compactkit.edits.entries import calls_launcher
from compactkit.edits.json_text import JsonText
from compactkit.install.planner import InstalledSetup, installed_plugin, installed_setups, not_set_up, sparse_error
from compactkit.model.context import Context
from compactkit.model.files import read_text
from compactkit.model.scope import Scope, ScopeKind, global_scope, local_scope, team_scope

_COPIED_SUFFIXES = ("sh", "json", "md")
_HOOK_SWITCHES = ("version", "disableAllHooks", "hooksConfig")


@dataclass(frozen=True)
class SetupCopy:
    """Each file's text, by its relative path. A hook that was edited or removed is copied in that state."""

    project: dict[str, str]
    main_checkout: dict[str, str] | None
    """None unless the project is a linked worktree."""
    home: dict[str, str]
    plugin: Path | None
    sync_command: str | None
    """None if only the plugin serves the agent."""


def our_setup(context: Context, agent: Agent, scratch: Context) -> SetupCopy:
    """`scratch` describes the home folder that the copy is for."""
    setups = installed_setups(context)
    serving = [setup.scope for setup in setups if setup.serves(agent)]
    plugin = installed_plugin(context, agent)
    if not serving and not plugin:
        raise _not_served(context, agent, setups)
    if not plugin:
        _require_hooks_in_main_checkout(context, agent, serving)
    root, main = context.root, local_scope(context.root).root
    project = _checkout_files(context, agent, root)
    main_checkout = _checkout_files(context, agent, main) if main != root else None
    sync_command = serving[-1].command("sync") if serving else None
    return SetupCopy(project, main_checkout, _home_files(context, agent, scratch), plugin, sync_command)


def _not_served(context: Context, agent: Agent, setups: list[InstalledSetup]) -> UserError:
    if not setups:
        return sparse_error(context) or not_set_up(context)
    init = setups[-1].scope.command("init")
    return UserError(f"this repository is not set up for {agent.title}", f"Run `{init} --agent {agent.name}`.")


def _require_hooks_in_main_checkout(context: Context, agent: Agent, serving: list[Scope]) -> None:
    """The agent's run would fail too, but could not say why."""
    main = local_scope(context.root).root
    if main == context.root or any(scope.kind not in required(agent.install).USES_MAIN_CHECKOUT for scope in serving):
        return
    if not any(calls_launcher(text) for _, text in _hook_files(context, agent, main)):
        raise UserError(
            f"in a linked worktree {agent.title} loads the main checkout's hooks, and ours are not there",
            "Merge the setup into the main checkout's branch, or run `compactkit init --global`.",
        )


def _checkout_files(context: Context, agent: Agent, root: Path) -> dict[str, str]:
    files = dict(_hook_files(context, agent, root))
    scopes = [scope for scope in (team_scope(root), local_scope(root)) if scope.root == root]
    for name, fault in Rules(str(root), context.env).faults.items():  # or the copy would pass where the hook fails
        raise UserError(f"the hook cannot send {name}: {fault}", "Make it a regular file that you can read.")
    for path in (path for scope in scopes for path in _our_files(scope)):
        if is_inside(str(root), str(path)):
            files[str(path.relative_to(root))] = FileText(str(path)).text
    for kind in ("team", "local"):
        for path in _module_paths(context.at(root), agent, kind):
            if is_inside(str(root), str(path)) and (text := read_text(path)):
                files[str(path.relative_to(root))] = text
    options = Options(str(root), context.env)
    for name in options.include:
        with suppress(OSError, ValueError):
            files[name] = options.read_included(name).text
    return files


def _home_files(context: Context, agent: Agent, scratch: Context) -> dict[str, str]:
    """The personal files, which the plugin reads too, and the user-level hooks."""
    scope, scratch_folder = global_scope(context), global_scope(scratch).folder
    files = {scratch_folder / path.name: FileText(str(path)).text for path in _our_files(scope)}
    # A variable may have moved the agent's folder, or ours. The copy has neither where the variable says.
    originals = _hook_paths(context.at(context.home), agent, "global")
    copies = _hook_paths(scratch.at(scratch.home), agent, "global")
    for (original, comments), copy in zip(originals.items(), copies, strict=True):
        if text := _our_part(original, comments):
            files[copy] = text.replace(str(scope.folder), str(scratch_folder))
    modules = zip(_module_paths(context, agent, "global"), _module_paths(scratch, agent, "global"), strict=True)
    files |= {copy: text for original, copy in modules if (text := read_text(original))}
    return {str(path.relative_to(scratch.home)): text for path, text in files.items()}


def _module_paths(context: Context, agent: Agent, kind: ScopeKind) -> list[Path]:
    """The files that instant compaction needs besides the hooks."""
    compact = features(agent).compact
    setup = Setup(context, read_text, lambda note: None, kind, None, {}, statusline=False, instant=True)
    return [entry.path for entry in compact.module_entries(setup)] if compact and features(agent).instant else []


def _our_files(scope: Scope) -> list[Path]:
    return [path for suffix in _COPIED_SUFFIXES for path in scope.folder.glob(f"[!.]*.{suffix}")]


def _hook_files(context: Context, agent: Agent, root: Path) -> Iterator[tuple[str, str]]:
    """Our part of each file in a checkout that can hold the team's or the local hooks."""
    checkout = context.at(root)
    # In the home folder, the user's own settings have the name of a project's.
    users = _hook_paths(context.at(context.home), agent, "global")
    for kind in ("team", "local"):
        # The copy lacks the user's other settings, so our hooks go where they would without those.
        copies = _hook_paths(checkout, agent, kind, read=lambda path: None)
        for (path, comments), copy in zip(_hook_paths(checkout, agent, kind).items(), copies, strict=True):
            if path.is_relative_to(root) and path not in users and (text := _our_part(path, comments)):
                yield str(copy.relative_to(root)), text


def _hook_paths(context: Context, agent: Agent, kind: ScopeKind, read: Read = read_text) -> dict[Path, bool]:
    """The files that hold the agent's hooks, and whether each may have comments."""
    setup = Setup(context, read, lambda note: None, kind, None, {}, statusline=False)
    entries = required(agent.install).hook_entries(setup)
    hooks = [entry for entry in entries if entry.path.suffix in (".json", ".toml", ".js")]
    return {entry.path: getattr(entry, "comments", False) for entry in hooks}


def _our_part(path: Path, comments: bool) -> str | None:
    text = read_text(path)
    if not text or path.suffix == ".js":  # a script is ours as a whole
        return text
    with with_file(path):
        data = toml_text.parse(text) if path.suffix == ".toml" else JsonText(text, comments=comments).data
        return json.dumps(_only_ours(data), indent=2, ensure_ascii=False)


def _only_ours(settings: dict[str, Any]) -> dict[str, Any]:
    """Our hooks, and the keys that decide whether hooks run at all."""
    switches = {key: value for key, value in settings.items() if key in _HOOK_SWITCHES}
    hooks = settings.get("hooks")
    events = {event: _our_hooks(items) for event, items in hooks.items()} if isinstance(hooks, dict) else {}
    return {**switches, "hooks": {event: items for event, items in events.items() if items}}


def _our_hooks(items: Any) -> list[Any]:
    """An item is a hook, or a group with its own list of `hooks`."""
    if not isinstance(items, list):
        return []
    ours = [item for item in items if isinstance(item, dict) and calls_launcher(item)]
    return [{**item, "hooks": _our_hooks(item["hooks"])} if "hooks" in item else item for item in ours]
