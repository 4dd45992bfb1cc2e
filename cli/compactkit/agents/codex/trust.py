"""Whether the user has trusted a hook, by the rules of Codex 0.177.3."""

from compactkit.agents.codex.digest import digest, snake_case
from compactkit.agents.common.hook_files import Hook
from compactkit.core.settings import SettingsFile


def untrusted_reason(user_config: SettingsFile, hook: Hook, on_windows: bool) -> str | None:
    """Why Codex skips the hook, or None if it is trusted. The text speaks of a file's hooks, in the plural."""
    event = snake_case(hook.event)
    key = f"{hook.file.path}:{event}:{hook.index}:{hook.index_in_group}"
    if user_config.get("hooks", "state", key, "enabled") is False:
        return "they are switched off"
    trusted_hash = user_config.get("hooks", "state", key, "trusted_hash")
    if not trusted_hash:
        return "they have not been trusted"
    if trusted_hash != digest(hook.event, hook.matcher, hook.entry, on_windows):
        return "they have changed since they were trusted"
    return None
