"""Which of Gemini CLI's requests need the brief: those after a compression, in a release that can take an edit."""

from __future__ import annotations

import os
import re

from compactkit.core.gate import Gate

ACKNOWLEDGEMENT = "Got it. Thanks for the additional context!"
"""What Gemini CLI has the model say after a summary."""
OLDEST_RELEASE = (0, 42, 0)
"""An older one drops every tool call and result from a request that a hook has edited."""
_SCRIPT = r"\S+ (?:-\S+ )*(.*/(?:gemini|gemini\.js|dist/index\.js))(?: |$)"
"""The script in `node [OPTION]... SCRIPT`."""
_VERSION = rb'(?m)^  "version": "(\d+)\.(\d+)\.(\d+)'
_GENERATIONS = 2
"""Gemini CLI is the launcher's parent or grandparent."""
_PS_SECONDS = 5


class GeminiGate(Gate):
    team_hooks_file = ".gemini/settings.json"

    def admits(self) -> bool:
        request = self.payload.get("llm_request")
        messages = request.get("messages") if isinstance(request, dict) else None
        is_compressed = isinstance(messages, list) and {"role": "model", "content": ACKNOWLEDGEMENT} in messages
        return is_compressed and not _is_old_release()

    def notice(self, line: str) -> object:
        return {"systemMessage": line}


def _is_old_release() -> bool:
    """No input tells the release, so it is read from the package."""
    for package in filter(os.path.isfile, _package_files()):
        with open(package, "rb") as file:
            version = re.search(_VERSION, file.read())
        return version is not None and tuple(map(int, version.groups())) < OLDEST_RELEASE
    return False


def _package_files() -> list[str]:
    from compactkit.core import platform

    if program := _running_script() or platform.find_program("gemini", os.environ):
        return [os.path.join(os.path.dirname(os.path.dirname(os.path.realpath(program))), "package.json")]
    # On Windows, npm puts a command file beside node_modules, or in node_modules/.bin.
    for folder in filter(os.path.isabs, os.get_exec_path()):
        if os.path.isfile(os.path.join(folder, "gemini.cmd")):
            return [f"{folder}/{modules}/@google/gemini-cli/package.json" for modules in ("node_modules", "..")]
    return []


def _running_script() -> str | None:
    from compactkit.core import platform

    ps, pid = platform.find_program("ps", os.environ), os.environ.get("COMPACTKIT_SHELL", "")
    for _ in range(_GENERATIONS):
        if not ps or not pid.isdigit():
            break
        child = platform.Child([ps, "-ww", "-o", "ppid=", "-o", "args=", "-p", pid], os.environ)
        output = child.read(_PS_SECONDS)
        child.close(kill=True)
        pid, _space, command = os.fsdecode(output or b"").strip().partition(" ")
        script = re.match(_SCRIPT, command.lstrip())
        if script and os.path.isfile(script[1]):
            return script[1]
    return None


GATE = GeminiGate
