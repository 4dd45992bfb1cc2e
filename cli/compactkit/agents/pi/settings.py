"""pi's settings files, and its trust in a folder."""

from collections.abc import Sequence
from pathlib import Path

from compactkit.agents.common.settings_files import read_json
from compactkit.agents.common.window import last_option
from compactkit.core.jsonl import mapping
from compactkit.core.settings import SettingsFile, SettingsStack, UnreadReason
from compactkit.model.context import Context

PROJECT_SETTINGS = ".pi/settings.json"
UNTRUSTED = UnreadReason("the project is not trusted", "Start `pi` here and trust the folder, or type /trust.")
ELSEWHERE = UnreadReason(
    "pi reads .pi/ only in the folder that it starts in", "Start it at the root, or run `compactkit init --global`."
)


def user_folder(context: Context, args: Sequence[str] = ()) -> Path:
    named = last_option(args, "--agent-dir")
    return Path(named or context.folder("PI_CODING_AGENT_DIR", ".pi/agent")).expanduser()


def is_trusted(context: Context, args: Sequence[str] = ()) -> bool:
    if flags := [word for word in args if word in ("--approve", "-a", "--no-approve", "-na")]:
        return flags[-1] in ("--approve", "-a")
    saved = read_json(user_folder(context, args) / "trust.json", "user")
    here = context.cwd.resolve()
    for folder in (here, *here.parents):
        if isinstance(decision := saved.get(str(folder)), bool):
            return decision
    default: object = read_json(user_folder(context, args) / "settings.json", "user").get("defaultProjectTrust")
    return default == "always"


def load(context: Context, args: Sequence[str] = ()) -> SettingsStack:
    stack = SettingsStack()
    stack.add(read_json(context.cwd / PROJECT_SETTINGS, "project"), None if is_trusted(context, args) else UNTRUSTED)
    if context.cwd != context.root:
        stack.add(read_json(context.root / PROJECT_SETTINGS, "project"), ELSEWHERE)
    stack.add(read_json(user_folder(context, args) / "settings.json", "user"))
    return stack


def has_key(file: SettingsFile, *keys: str) -> bool:
    """Even with the value null, which pi does not take for unset."""
    return keys[-1] in mapping(file.get(*keys[:-1]))


def is_token_count(value: object) -> bool:
    """JavaScript has one type of number, so 30000.0 and 3e4 are whole too."""
    return isinstance(value, (int, float)) and not isinstance(value, bool) and value >= 0 and value % 1 == 0


def our_extensions(folder: Path) -> list[Path]:
    """`folder` is the user's, or a project's `.pi`."""
    return sorted(folder.glob("extensions/compactkit*.js"))


def loads_our_extension(context: Context, args: Sequence[str] = ()) -> bool:
    if "--no-extensions" in args or "-ne" in args:
        return False
    in_project = our_extensions(context.cwd / ".pi") and is_trusted(context, args)
    return bool(in_project or our_extensions(user_folder(context, args)))
