"""The settings files that Copilot CLI 1.0.102 reads or skips, and our plugin as they record it."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from compactkit.agents.base import PLUGIN_NAME
from compactkit.agents.common.settings_files import read_json, read_plist
from compactkit.core.jsonl import mapping, mappings, string
from compactkit.core.platform import managed_preferences, system_folder
from compactkit.core.settings import SettingsFile, SettingsStack, UnreadReason
from compactkit.model.context import Context

UNTRUSTED = UnreadReason("the folder is not trusted", "Start `copilot` here and let it remember the folder.")


def user_folder(context: Context) -> Path:
    return context.folder("COPILOT_HOME", ".copilot")


def load(context: Context) -> SettingsStack:
    stack = SettingsStack()
    unread_reason = None if trusted(context) else UNTRUSTED
    for scope, name in (("local", "settings.local.json"), ("project", "settings.json")):
        stack.add(read_json(context.root / ".github/copilot" / name, scope, comments=True), unread_reason)
    stack.add(read_json(user_folder(context) / "settings.json", "user", comments=True))
    return stack


def managed(context: Context) -> list[SettingsFile]:
    """The administrator's settings. Unlike Claude Code, Copilot has no folder of drop-in files for them."""
    plists = [read_plist(Path(name), "managed") for name in managed_preferences(context.env, "com.github.copilot")]
    folder = system_folder(context.env, "github-copilot", "GitHubCopilot", r"C:\Program Files\GitHubCopilot")
    return [*plists, read_json(Path(folder, "managed-settings.json"), "managed")]


def trusted(context: Context) -> bool:
    if context.env.get("COPILOT_ALLOW_ALL") == "true":
        return True
    folders = read_json(user_folder(context) / "config.json", "user", comments=True).get("trustedFolders")
    if not isinstance(folders, list):
        return False
    return any(context.cwd.is_relative_to(os.path.realpath(str(folder))) for folder in folders)


def installed_plugin(context: Context) -> Path | None:
    folders = (*_copied(context), *_loaded_in_place(context))
    return next((Path(folder) for folder in folders if folder and Path(folder).is_dir()), None)


def plugin_arguments(folder: Path) -> list[str]:
    return ["--plugin-dir", str(folder)]


def _copied(context: Context) -> Iterator[str]:
    config = read_json(user_folder(context) / "config.json", "user", comments=True)
    for plugin in _ours(config.get("installedPlugins")):
        switch = load(context).get("enabledPlugins", f"{PLUGIN_NAME}@{plugin.get('marketplace')}")
        is_enabled = plugin.get("enabled") if switch is None else switch
        if is_enabled:
            yield string(plugin.get("cache_path"))


def _loaded_in_place(context: Context) -> Iterator[str]:
    """A plugin from a marketplace in a local folder is not copied, and only the settings name it."""
    stack = load(context)
    for name, marketplace in mapping(stack.get("extraKnownMarketplaces")).items():
        folder = string(mapping(mapping(marketplace).get("source")).get("path"))
        if folder and stack.get("enabledPlugins", f"{PLUGIN_NAME}@{name}"):
            listing = read_json(Path(folder, ".claude-plugin/marketplace.json"), "plugin")
            for plugin in _ours(listing.get("plugins")):
                yield str(Path(folder, string(plugin.get("source"))))


def _ours(plugins: object) -> list[Mapping[str, Any]]:
    return [plugin for plugin in mappings(plugins) if plugin.get("name") == PLUGIN_NAME]
