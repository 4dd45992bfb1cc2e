"""Finds and reads a Claude Code session's settings files, and knows which of them 2.1.358 drops."""

from __future__ import annotations

import json
import os
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NoReturn

from compactkit.core import platform
from compactkit.core.repository import main_checkout
from compactkit.core.settings import ReadError, SchemaError, SettingsFile, SettingsStack

Keys = tuple[Any, ...]
_BOOLEANS = """
    agentPushNotifEnabled allowAllClaudeAiMcps allowClaudeInChromeWithManagedMcp allowManagedHooksOnly
    allowManagedMcpServersOnly allowManagedPermissionRulesOnly allowNestedModelAccessUnderForceLogin
    alwaysThinkingEnabled autoCompactEnabled autoContinueAtUsageLimit autoDreamEnabled autoMemoryEnabled
    autoScrollEnabled autoUploadSessions axScreenReader bashEditDiffEnabled channelsEnabled disableAgentView
    disableAllHooks disableArtifact disableBundledSkills disableClaudeAiConnectors disableCommandPluginSources
    disableDirectMcpSkills disableMcpEvents disableRemoteControl disableReplyCheck disableSideloadFlags
    disableSkillShellExecution disableWindowsBashCommandSplit disableWorkflows emojiCompletionEnabled
    enableAllProjectMcpServers enableArtifact enableWorkflows enforceAvailableModels fastMode
    fastModePerSessionOptIn fileCheckpointingEnabled forceRemoteSettingsRefresh idleCompaction includeCoAuthoredBy
    includeGitInstructions inputNeededNotifEnabled isolatePeerMachines precomputeCompactionEnabled
    prefersReducedMotion promptSuggestionEnabled remoteControlAtStartup respectGitignore respondToBashCommands
    showClearContextOnPlanAccept showMessageTimestamps showThinkingSummaries showTurnDuration
    skipAutoPermissionPrompt skipDangerousModePermissionPrompt skipWebFetchPreflight spinnerTipsEnabled
    switchModelsOnFlag syncClaudeAiPlugins syncClaudeAiSkills syntaxHighlightingDisabled terminalProgressBarEnabled
    terminalTitleFromRename todoFeatureEnabled useAutoModeDuringPlan verbose voiceEnabled
    wheelScrollAccelerationEnabled workflowKeywordTriggerEnabled wslInheritsWindowsSettings
"""
_STRINGS = """
    $schema advisorModel agent apiKeyHelper attributionProject autoMemoryDirectory awsAuthRefresh
    awsCredentialExport claudeMd customHeadersHelper downloadsMirrorUrl gcpAuthRefresh language minimumVersion model
    otelHeadersHelper outputStyle plansDirectory pluginTrustMessage prUrlTemplate processWrapper proxyAuthHelper
    requiredMaximumVersion requiredMinimumVersion timeZone
"""
_LISTS = """
    allowedChannelPlugins allowedHttpHookUrls availableModels blockedMarketplaces claudeMdExcludes
    companyAnnouncements disabledMcpjsonServers enabledMcpjsonServers fallbackModel httpHookAllowedEnvVars
    pluginSuggestionMarketplaces sshConfigs strictKnownMarketplaces
"""
_OBJECTS = "env modelOverrides skillOverrides worktree spinnerVerbs pluginConfigs remote voice autoMode"
_COMMAND = {"type!": {"command"}, "command!": str, "padding": float, "refreshInterval": float}
_MODES = {"acceptEdits", "auto", "bypassPermissions", "default", "dontAsk", "manual", "plan"}
_HANDLER = {"type!": {"command", "prompt", "agent", "http", "mcp_tool"}, "args": [str], "timeout": float, "async": bool}
_HOOK_GROUPS = [{"matcher": str, "hooks!": [_HANDLER]}]
# These hooks can deny an action, so a malformed one drops the whole file. Any other is only skipped.
GUARD_EVENTS = ("PreToolUse", "PermissionRequest", "PreSkillShellCommand")
_SETTINGS = {
    **dict.fromkeys(_BOOLEANS.split(), bool),
    **dict.fromkeys(_STRINGS.split(), str),
    **dict.fromkeys(_LISTS.split(), list),
    **dict.fromkeys(_OBJECTS.split(), dict),
    "attribution": ({"commit": str, "pr": str}, bool),
    "autoUpdatesChannel": {"latest", "stable", "rc"},
    "cleanupPeriodDays": range(1, 2**53),
    "defaultShell": {"bash", "powershell"},
    "enabledPlugins": {"*": (bool, list)},
    "feedbackSurveyRate": float,
    "fileSuggestion": _COMMAND,
    "permissions": {"allow": list, "ask": list, "deny": list, "additionalDirectories": [str], "defaultMode": _MODES},
    "sandbox": {"enabled": bool, "autoAllowBashIfSandboxed": bool, "excludedCommands": [str], "network": dict},
    "statusLine": _COMMAND,
    "tui": {"default", "fullscreen"},
}
_TYPE_NAMES = {bool: "true or false", str: "a string", list: "a list", dict: "an object", float: "a number"}

OPTIONAL_SCOPES = ("local", "project", "user")
_SCOPES_WITHOUT_SCHEMA = ("managed", "global")
MACHINE_POLICY_KEY = r"HKLM\SOFTWARE\Policies\ClaudeCode"
USER_POLICY_KEY = r"HKCU\SOFTWARE\Policies\ClaudeCode"
_PREFERENCE_DOMAIN = "com.anthropic.claudecode"


def schema_errors(data: dict[str, Any]) -> Iterator[SchemaError]:
    yield from _errors(data, _SETTINGS, ())
    hooks = data.get("hooks")
    if isinstance(hooks, list) and hooks:
        yield SchemaError(("hooks",), "must be an object")
    for event in GUARD_EVENTS:
        if data.get(event):
            yield SchemaError((event,), "belongs inside hooks")
        if isinstance(hooks, dict) and hooks.get(event) is not None:
            yield from hook_errors(event, hooks[event])


def hook_errors(event: str, groups: object) -> Iterator[SchemaError]:
    return _errors(groups, _HOOK_GROUPS, ("hooks", event))


def _errors(value: Any, shape: Any, keys: Keys) -> Iterator[SchemaError]:
    if isinstance(shape, tuple):
        shape = type(value) if type(value) in shape else shape[0]
    if shape is _HANDLER and isinstance(value, dict) and value.get("type") == "command":
        shape = {**shape, "command!": str}
    if not _fits(value, shape):
        yield SchemaError(keys, f"must be {_describe(shape)}")
    elif isinstance(shape, list):
        for index, item in enumerate(value):
            yield from _errors(item, shape[0], (*keys, index))
    elif isinstance(shape, dict):
        yield from _object_errors(value, shape, keys)


def _object_errors(value: dict[str, Any], shape: dict[str, Any], keys: Keys) -> Iterator[SchemaError]:
    required = [key.removesuffix("!") for key in shape if key.endswith("!")]
    for key in required:
        if key not in value:
            yield SchemaError(keys, f'has no "{key}"')
    for key, item in value.items():
        if item_shape := shape.get(key) or shape.get(f"{key}!") or shape.get("*"):
            yield from _errors(item, item_shape, (*keys, key))


def _fits(value: Any, shape: Any) -> bool:
    """Looks at the value itself, not at what a list or an object holds."""
    if isinstance(shape, set):
        return isinstance(value, str) and value in shape
    json_type = float if type(value) is int else type(value)
    if isinstance(shape, range):
        return json_type is float and shape.start <= value < shape.stop and value == int(value)
    return json_type is _type_of(shape)


def _describe(shape: Any) -> str:
    if isinstance(shape, set):
        return " or ".join(f'"{word}"' for word in sorted(shape))
    if isinstance(shape, range):
        return f"a whole number from {shape.start} up"
    return _TYPE_NAMES[_type_of(shape)]


def _type_of(shape: Any) -> type:
    return shape if isinstance(shape, type) else type(shape)


class SessionSettings(SettingsStack):
    """A session's settings files, and its environment once their `env` blocks are applied."""

    def __init__(
        self,
        env: Mapping[str, str],
        cwd: str,
        home: str,
        flag_file: SettingsFile | None = None,
        scopes: Collection[str] = OPTIONAL_SCOPES,
    ) -> None:
        super().__init__()
        for file in _files(env, cwd, home, flag_file, scopes):
            if file and all(file.filename != higher.filename for higher in self.read):
                self.read.append(file)
        self.process_env = env
        self.env = dict(env)
        for file in reversed(self.active):
            self.env.update(env_block(file))

    def files_with(self, *keys: str) -> list[SettingsFile]:
        """Leaves out `.claude.json`, from which only a few keys are read."""
        return [file for file in super().files_with(*keys) if file.scope != "global"]


def read_settings(filename: str, scope: str) -> SettingsFile | None:
    if not os.path.isfile(filename):
        return None
    try:
        with open(filename, encoding="utf-8", errors="replace", newline="") as file:
            return parse_settings(filename, scope, file.read())
    except OSError as error:
        return SettingsFile(filename, scope, error=_read_error(str(error.strerror)))


def parse_settings(filename: str, scope: str, text: str) -> SettingsFile:
    try:
        data = _parse_object(text)
    except json.JSONDecodeError as error:
        cause = f"{error.msg}, column {error.colno}"
        return SettingsFile(filename, scope, text, error=_read_error(cause, error.lineno))
    except (ValueError, RecursionError) as error:
        return SettingsFile(filename, scope, text, error=_read_error(str(error)))
    errors = () if scope in _SCOPES_WITHOUT_SCHEMA else schema_errors(data)
    return SettingsFile(filename, scope, text, data, schema_errors=errors)


def env_block(file: SettingsFile) -> dict[str, str]:
    """The variables that a file sets."""
    block = file.get("env")
    if not isinstance(block, dict):
        return {}
    return {name: _as_text(value) for name, value in block.items()}


def _files(
    env: Mapping[str, str], cwd: str, home: str, flag_file: SettingsFile | None, scopes: Collection[str]
) -> Iterator[SettingsFile | None]:
    yield from _managed(env)
    yield flag_file
    if "local" in scopes:
        checkout = main_checkout(cwd)
        if checkout and checkout != home:
            yield read_settings(os.path.join(checkout, ".claude", "settings.local.json"), "local")
        yield read_settings(os.path.join(cwd, ".claude", "settings.local.json"), "local")
    if "project" in scopes:
        yield read_settings(os.path.join(cwd, ".claude", "settings.json"), "project")
    config_dir = env.get("CLAUDE_CONFIG_DIR")
    if "user" in scopes:
        user_folder = config_dir or os.path.join(home, ".claude")
        yield read_settings(os.path.join(user_folder, "settings.json"), "user")
    yield read_settings(os.path.join(config_dir or home, ".claude.json"), "global")


def _managed(env: Mapping[str, str]) -> list[SettingsFile]:
    """The highest source that holds anything applies alone, unless it asks to be merged with the lower ones."""
    plists = [[_read_plist(filename)] for filename in platform.managed_preferences(env, _PREFERENCE_DOMAIN)]
    sources = [*plists, [_read_registry(env, MACHINE_POLICY_KEY)], _managed_files(env)]
    found: list[SettingsFile] = []
    for source in sources:
        files = [file for file in source if file]
        if any(file.data or file.error for file in files):
            found += files
            if not any(file.get("managedSourcesBehavior") == "merge" for file in found):
                break
    if found:
        return found
    # The user can write this key, so it never stands beside an administrator's settings.
    users_policy = _read_registry(env, USER_POLICY_KEY)
    return [users_policy] if users_policy and not users_policy.error else []


def _managed_files(env: Mapping[str, str]) -> list[SettingsFile | None]:
    folder = platform.system_folder(env, "claude-code", mac="ClaudeCode", windows=r"C:\Program Files\ClaudeCode")
    drop_ins = os.path.join(folder, "managed-settings.d")
    names = sorted(os.listdir(drop_ins), reverse=True) if os.access(drop_ins, os.R_OK) else []
    filenames = [os.path.join(drop_ins, name) for name in names if name.endswith(".json") and not name.startswith(".")]
    filenames.append(os.path.join(folder, "managed-settings.json"))
    return [read_settings(filename, "managed") for filename in filenames]


def _read_plist(filename: str) -> SettingsFile | None:
    if not os.path.isfile(filename):
        return None
    import plistlib

    try:
        with open(filename, "rb") as file:
            text = json.dumps(plistlib.load(file), default=str)
    except Exception as error:  # plistlib lets the errors of its parsers through
        return SettingsFile(filename, "managed", error=_read_error(str(error)))
    return parse_settings(filename, "managed", text)


def _read_registry(env: Mapping[str, str], key: str) -> SettingsFile | None:
    if env.get("COMPACTKIT_SYSTEM_DIR"):  # it stands in for all of this machine's policies
        return None
    try:
        text = platform.registry_text(key, "Settings")
    except OSError as error:
        return SettingsFile(key, "managed", error=_read_error(str(error.strerror)))
    return None if text is None else parse_settings(key, "managed", text)


def _parse_object(text: str) -> dict[str, Any]:
    data = json.loads(text.lstrip("\ufeff").rstrip() or "{}", parse_constant=_refuse)
    if not isinstance(data, dict):
        _refuse("anything but an object")
    return data


def _refuse(what: str) -> NoReturn:
    raise ValueError(f"settings cannot hold {what}")


def _read_error(cause: str, line: int | None = None) -> ReadError:
    return ReadError(cause, f"Fix the syntax: {cause}.", line)


def _as_text(value: object) -> str:
    """JavaScript's `String(value)`."""
    if isinstance(value, list):
        return ",".join(map(_as_text, value))
    return value if isinstance(value, str) else json.dumps(value)
