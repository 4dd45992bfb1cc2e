"""Where each system keeps things, and how it spells a path."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping

IS_WINDOWS = sys.platform == "win32"
IS_MAC = sys.platform == "darwin"


def home_folder(env: Mapping[str, str]) -> str:
    return _named_home(env) or os.path.expanduser("~")


def _named_home(env: Mapping[str, str]) -> str:
    """On Windows the agents go by USERPROFILE, even under Git Bash, which sets HOME too."""
    if IS_WINDOWS and env.get("USERPROFILE"):
        return env["USERPROFILE"]
    return env.get("HOME", "")


def state_folder(env: Mapping[str, str]) -> str:
    """The same folder as `state` in the launchers."""
    return os.path.join(env.get("XDG_STATE_HOME") or f"{_named_home(env)}/.local/state", "compactkit")


def fallback_folder(env: Mapping[str, str]) -> str:
    """For when the state folder is read-only. The launchers look there too."""
    temporary, user = ("TEMP", "USERNAME") if IS_WINDOWS else ("TMPDIR", "USER")
    return f"{env.get(temporary) or '/tmp'}/compactkit-{env.get(user) or 'pending'}"


def config_folder(env: Mapping[str, str]) -> str:
    """Holds the user's personal rules and config, and the global setup's launcher."""
    return os.path.join(env.get("XDG_CONFIG_HOME") or f"{_named_home(env)}/.config", "compactkit")


def system_folder(env: Mapping[str, str], linux: str, mac: str | None = None, windows: str | None = None) -> str:
    """Where an administrator keeps an agent's settings. `windows` is a whole path."""
    moved = env.get("COMPACTKIT_SYSTEM_DIR")
    if moved:
        return os.path.join(moved, linux)
    if mac and IS_MAC:
        return f"/Library/Application Support/{mac}"
    if windows and IS_WINDOWS:
        return windows
    return f"/etc/{linux}"


def managed_preferences(env: Mapping[str, str], domain: str) -> list[str]:
    """The files in which macOS device management may keep an application's settings: the user's, then the device's."""
    moved = env.get("COMPACTKIT_SYSTEM_DIR")
    if not (moved or IS_MAC):
        return []
    folder = os.path.join(moved or "/Library", "Managed Preferences")
    folders = [os.path.join(folder, env["USER"]), folder] if env.get("USER") else [folder]
    return [os.path.join(each, f"{domain}.plist") for each in folders]


def with_slashes(path: str) -> str:
    """Windows takes forward slashes too, and no shell takes them for escapes."""
    return path.replace(os.sep, "/")


def as_subfolder(path: str) -> str:
    """An absolute path as a relative one, with its drive as the first folder: `C:\\a\\b` gives `C/a/b`."""
    drive, rest = os.path.splitdrive(path)
    return with_slashes(drive.rstrip(":") + rest).lstrip("/")


def below(folder: str, path: str) -> str | None:
    """The rest of a path that begins with the folder, else None. It goes by the text, and follows no link."""
    prefix = folder + os.sep
    if os.path.normcase(path[: len(prefix)]) != os.path.normcase(prefix):
        return None
    return with_slashes(path[len(prefix) :])


def real_path(path: str | os.PathLike[str]) -> str:
    """Follows links, and spells each name as the disk does. They differ where the disk ignores letter case."""
    return spelled_as_on_disk(os.path.realpath(path))


def spelled_as_on_disk(path: str) -> str:
    """`path` is absolute. The part of it that does not exist stays as it is."""
    drive, rest = os.path.splitdrive(path)
    spelled = drive + os.sep
    for name in filter(None, rest.split(os.sep)):
        spelled = os.path.join(spelled, _stored_name(spelled, name))
    return spelled


def _stored_name(folder: str, name: str) -> str:
    # Listing a folder is slow, and is needed only where another case finds the file too.
    other_case = name.swapcase()
    if other_case == name or not os.path.lexists(os.path.join(folder, other_case)):
        return name
    try:
        names = os.listdir(folder)
    except OSError:
        return name
    if name in names or not os.path.lexists(os.path.join(folder, name)):
        return name
    return next((stored for stored in names if stored.casefold() == name.casefold()), name)


def find_program(name: str, env: Mapping[str, str]) -> str | None:
    """Searches PATH without its relative folders, which a repository could fill."""
    for folder in filter(os.path.isabs, os.get_exec_path(env)):
        path = os.path.join(folder, f"{name}.exe" if IS_WINDOWS else name)
        if os.access(path, os.X_OK):
            return path
    return None


def shell_word(path: str) -> str:
    """A path as an argument in an agent's shell. On Windows that is Git Bash or PowerShell, and this suits both."""
    import shlex

    path = with_slashes(path)
    # The two shells escape an apostrophe differently, but agree on plain text in double quotes.
    if IS_WINDOWS and "'" in path and "$" not in path and "`" not in path:
        return f'"{path}"'
    return shlex.quote(path)


def shell_program(path: str, env: Mapping[str, str]) -> str:
    """A path as the first word of a command. PowerShell runs a quoted one only after `&`. Git Bash sets MSYSTEM."""
    word = shell_word(path)
    is_powershell = IS_WINDOWS and not env.get("MSYSTEM")
    return f"& {word}" if is_powershell and word != with_slashes(path) else word
