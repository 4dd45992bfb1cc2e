"""The config files that Codex 0.177.3 reads, and those that it skips."""

import os
import tomllib
from collections.abc import Sequence
from pathlib import Path

from compactkit.agents.common.settings_files import read_toml, up_to_root
from compactkit.agents.common.window import last_option, options
from compactkit.core.jsonl import mapping, nested
from compactkit.core.platform import system_folder
from compactkit.core.repository import in_main_checkout, main_checkout
from compactkit.core.settings import SettingsFile, SettingsStack, UnreadReason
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
    for assignment in reversed(options(args, "-c", "--config")):
        key, _, text = assignment.partition("=")
        stack.add(SettingsFile("-c", "flag", data={key.strip(): _flag_value(text)}))
    unread_reason = None if trusted(context) else UNTRUSTED
    for folder in project_folders(context):
        stack.add(read_toml(folder / "config.toml", "project"), unread_reason)
    if profile := last_option(args, "-p", "--profile"):
        stack.add(read_toml(user_folder(context) / f"{profile}.config.toml", "profile"))
    stack.add(user_config(context))
    system = system_folder(context.env, "codex", windows=r"C:\ProgramData\OpenAI\Codex")
    stack.add(read_toml(Path(system, "config.toml"), "system"))
    return stack


def project_folders(context: Context) -> list[Path]:
    return [folder / ".codex" for folder in up_to_root(context) if folder / ".codex" != user_folder(context)]


def hooks_file(project_folder: Path) -> Path:
    """In a linked worktree, Codex loads the main checkout's file instead, and ties trust to that path."""
    return Path(in_main_checkout(str(project_folder.parent)), project_folder.name, "hooks.json")


def trusted(context: Context) -> bool:
    projects = {os.path.normcase(name): table for name, table in mapping(user_config(context).get("projects")).items()}
    for folder in (context.cwd, context.root, main_checkout(str(context.cwd))):
        if level := nested(projects, (os.path.normcase(str(folder)), "trust_level")):
            return bool(level == "trusted")
    return False


def _flag_value(text: str) -> object:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text
