"""An administrator's settings that stop hooks. Claude Code and Copilot CLI use the same keys."""

from collections.abc import Iterable, Iterator

from compactkit.agents.common.checks import Finding, error, info
from compactkit.agents.common.settings_files import location
from compactkit.core.settings import SettingsFile

PLUGINS_ONLY = "strictPluginOnlyCustomization"
ASK_ADMINISTRATOR = "Ask your administrator to allow your hooks."


def managed_hooks_only(file: SettingsFile, key: str) -> Finding:
    message = f"{key} is true, so only your administrator's hooks run, and no brief is sent after a compaction."
    return error("hooks-disabled", message, ASK_ADMINISTRATOR, *location(file, key))


def check_plugins_only(managed: Iterable[SettingsFile], program: str, has_our_plugin: bool) -> Iterator[Finding]:
    """`managed` has the highest precedence first. Lists add up, and true or false replaces what is below it."""
    for file in managed:
        locked = file.get(PLUGINS_ONLY)
        if locked is False:
            return
        if locked is True or (isinstance(locked, list) and "hooks" in locked):
            yield _plugins_only(file, program, has_our_plugin)
            return


def _plugins_only(file: SettingsFile, program: str, has_our_plugin: bool) -> Finding:
    seen = f"{PLUGINS_ONLY} allows only the hooks of plugins, so those in your and the project's files do not run."
    where = location(file, PLUGINS_ONLY)
    if has_our_plugin:
        return info("hooks-disabled", f"{seen} compactkit's plugin is installed.", "Keep the plugin enabled.", *where)
    fix = (
        f"Install compactkit's plugin: run `{program} plugin marketplace add FOLDER` on a checkout of compactkit, "
        f"then `{program} plugin install compactkit@compactkit`. Or ask your administrator to allow your hooks."
    )
    return error("hooks-disabled", seen, fix, *where)
