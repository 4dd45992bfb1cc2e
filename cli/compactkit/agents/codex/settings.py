"""The config files that Codex 0.177.3 reads, and those that it skips."""

import base64
import os
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path

from compactkit.agents.common.settings_files import read_plist, read_toml, up_to_root
from compactkit.agents.common.window import last_option, options
from compactkit.core.jsonl import mapping, nested
from compactkit.core.platform import IS_WINDOWS, managed_preferences, real_path, system_folder
from compactkit.core.repository import in_main_checkout, main_checkout
from compactkit.core.settings import ReadError, SettingsFile, SettingsStack, UnreadReason
from compactkit.model.context import Context

KEY = "model_auto_compact_token_limit"
CONTEXT = "model_context_window"
UNTRUSTED = UnreadReason("the project is not trusted", "Start `codex` here and accept its question about trust.")


def user_folder(context: Context) -> Path:
    return context.folder("CODEX_HOME", ".codex")


def user_config(context: Context) -> SettingsFile:
    return read_toml(user_folder(context) / "config.toml", "user")


def load(context: Context, args: Sequence[str] = ()) -> SettingsStack:
    stack = SettingsStack()
    # The managed config outranks even the command line.
    managed_folder = user_folder(context) if IS_WINDOWS else _system_folder(context)
    for file in _managed(context, "config_toml_base64", managed_folder / "managed_config.toml"):
        stack.add(file)
    for assignment in reversed(options(args, "-c", "--config")):
        key, _, text = assignment.partition("=")
        stack.add(SettingsFile("-c", "flag", data={key.strip(): _flag_value(text)}))
    unread_reason = None if trusted(context) else UNTRUSTED
    for folder in project_folders(context):
        stack.add(read_toml(folder / "config.toml", "project"), unread_reason)
    if profile := last_option(args, "-p", "--profile"):
        stack.add(read_toml(user_folder(context) / f"{profile}.config.toml", "profile"))
    stack.add(user_config(context))
    stack.add(read_toml(_system_folder(context) / "config.toml", "system"))
    return stack


def requirements(context: Context) -> SettingsStack:
    """The administrator's constraints, which no config can override."""
    return SettingsStack(_managed(context, "requirements_toml_base64", _system_folder(context) / "requirements.toml"))


def project_folders(context: Context) -> list[Path]:
    folders = [folder / ".codex" for folder in up_to_root(context)]
    return [folder for folder in folders if real_path(str(folder)) != real_path(str(user_folder(context)))]


def path_in_trust_key(context: Context, file: SettingsFile) -> Path:
    """Codex follows the links in CODEX_HOME, but not those in ~/.codex, a project's .codex or the file itself."""
    if context.env.get("CODEX_HOME") and file.path.parent == user_folder(context):
        return Path(real_path(str(file.path.parent)), file.path.name)
    return file.path


def hooks_file(project_folder: Path) -> Path:
    """In a linked worktree, Codex loads the main checkout's file instead, and ties trust to that path."""
    return Path(in_main_checkout(str(project_folder.parent)), project_folder.name, "hooks.json")


def trusted(context: Context) -> bool:
    projects = {os.path.normcase(name): table for name, table in mapping(user_config(context).get("projects")).items()}
    for folder in (context.cwd, context.root, main_checkout(str(context.cwd))):
        if level := nested(projects, (os.path.normcase(str(folder)), "trust_level")):
            return bool(level == "trusted")
    return False


def _system_folder(context: Context) -> Path:
    return Path(system_folder(context.env, "codex", windows=r"C:\ProgramData\OpenAI\Codex"))


def _managed(context: Context, preference: str, path: Path) -> Iterator[SettingsFile]:
    """macOS device management holds the same TOML as the file at `path`, in base64, and outranks it."""
    for name in managed_preferences(context.env, "com.openai.codex"):
        if encoded := read_plist(Path(name), "managed").get(preference):
            try:
                yield SettingsFile(name, "managed", data=tomllib.loads(base64.b64decode(encoded).decode()))
            except (TypeError, ValueError):
                error = ReadError(f"{preference} is not TOML in base64", "Ask your administrator to fix it.")
                yield SettingsFile(name, "managed", error=error)
    yield read_toml(path, "managed")


def _flag_value(text: str) -> object:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text
