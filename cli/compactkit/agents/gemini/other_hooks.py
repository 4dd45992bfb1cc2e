"""Where our BeforeModel hook stands among the user's own, any of which may redact the request.

Gemini CLI 0.72.0 uses the last edit of a request. The hooks all get the original, unless one group has
`"sequential": true`: then each gets the edit of the one before. The log holds the text from before any edit.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from compactkit.core.jsonl import Row, mapping, mappings, nested, string
from compactkit.core.platform import home_folder, system_folder

SYSTEM = "GEMINI_CLI_SYSTEM_SETTINGS_PATH"
DEFAULTS = "GEMINI_CLI_SYSTEM_DEFAULTS_PATH"
_EVENT = "BeforeModel"
_OUR_COMMAND = re.compile(r"/hook\.(?:sh|ps1)\S* gemini brief(?: (local|global|personal))?")
_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/', re.DOTALL)


class _Hook(NamedTuple):
    file: str
    setup: str | None
    """The kind of our setup that it calls. None if it is not ours."""
    is_sequential: bool = False


class OtherHooks:
    def __init__(self, env: Mapping[str, str], cwd: str, setup: str | None = None) -> None:
        """`setup` is the kind whose hook is running. Without it, the first of ours is meant."""
        hooks = [*_in_settings(env, cwd), *_in_extensions(env)]
        ours = (index for index, hook in enumerate(hooks) if hook.setup and setup in (None, hook.setup))
        position = next(ours, len(hooks))
        self.earlier = [hook.file for hook in hooks[:position] if not hook.setup]
        self.later = [hook.file for hook in hooks[position:] if not hook.setup]
        self.are_chained = any(hook.is_sequential for hook in hooks)

    @property
    def files(self) -> list[str]:
        return self.earlier + self.later

    @property
    def would_be_overwritten(self) -> bool:
        """Whether any reply of ours would take the place of another hook's edit."""
        return bool(self.earlier) and not self.are_chained

    @property
    def all_see_the_brief(self) -> bool:
        return not self.earlier and (self.are_chained or not self.later)


def system_files(env: Mapping[str, str]) -> tuple[str, str]:
    """An administrator's two files: the settings above all others, and the defaults below all others."""
    folder = system_folder(env, "gemini-cli", mac="GeminiCli", windows=r"C:\ProgramData\gemini-cli")
    system = env.get(SYSTEM) or os.path.join(folder, "settings.json")
    return system, env.get(DEFAULTS) or os.path.join(os.path.dirname(system), "system-defaults.json")


def _user_folder(env: Mapping[str, str]) -> str:
    return os.path.join(env.get("GEMINI_CLI_HOME") or home_folder(env), ".gemini")


def _in_settings(env: Mapping[str, str], cwd: str) -> Iterator[_Hook]:
    """The enabled hooks, in the order in which they run."""
    system, defaults = system_files(env)
    user = os.path.join(_user_folder(env), "settings.json")
    project = os.path.join(cwd, ".gemini", "settings.json")
    files = {path: _read(path) for path in (defaults, user, project, system)}
    # Gemini CLI skips a system file that others can write, so what one says must not make us less careful.
    disabled = [name for path in (user, project) for name in _disabled(files[path])]
    for path, settings in files.items():
        for group in mappings(nested(settings, ("hooks", _EVENT))):
            is_sequential = group.get("sequential") is True and path in (user, project)
            for hook in mappings(group.get("hooks")):
                command = string(hook.get("command"))
                if (hook.get("name") or command) not in disabled:
                    yield _Hook(path, _setup_of(command), is_sequential)


def _disabled(settings: Row) -> list[object]:
    names = nested(settings, ("hooksConfig", "disabled"))
    return names if isinstance(names, list) else []


def _setup_of(command: str) -> str | None:
    ours = _OUR_COMMAND.search(command)
    return (ours[1] or "team") if ours else None


def _in_extensions(env: Mapping[str, str]) -> Iterator[_Hook]:
    """They run after all the hooks in settings."""
    extensions = os.path.join(_user_folder(env), "extensions")
    for name in sorted(os.listdir(extensions)) if os.path.isdir(extensions) else ():
        folder = os.path.join(extensions, name)
        installed = _read(os.path.join(folder, ".gemini-extension-install.json"))
        if installed.get("type") == "link":
            folder = string(installed.get("source"))
        path = os.path.join(folder, "hooks", "hooks.json")
        if nested(_read(path), ("hooks", _EVENT)):
            yield _Hook(path, None)


def _read(path: str) -> Row:
    """JSON with comments. Gemini CLI runs no hook from a file that it cannot read."""
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return mapping(json.loads(_STRING_OR_COMMENT.sub(r"\1", file.read())))
    except (OSError, ValueError):
        return {}
