"""The hook of an agent that loads a JavaScript file, in place of running a command."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from compactkit.agents.base import Agent, required
from compactkit.agents.common.checks import Finding, warning
from compactkit.agents.common.install import (
    TIMEOUT_SECONDS,
    Setup,
    command_from_below,
    personal_command,
    windows_command,
)
from compactkit.edits.entries import WholeFile
from compactkit.edits.entries.in_text import same_content
from compactkit.model.context import Context
from compactkit.model.files import data_text, read_text
from compactkit.model.scope import configured_scopes

_EVENT = "<event>"
"""What `callHook` replaces in a command."""
_IMPORT = 'import { callHook } from "./call-hook.js";\n'
_TOP_LEVEL_STATEMENT = re.compile(r"^(?=import |const |let |export |async function |function )", re.MULTILINE)


def hook_file(setup: Setup, agent: str, folder: Path) -> WholeFile:
    """`templates/AGENT.js`, with `templates/call-hook.js` in place of its import of that file."""
    commands = {
        "sh": personal_command(setup, agent, _EVENT) or command_from_below(agent, _EVENT),
        "powershell": windows_command(setup, agent, _EVENT),
        "seconds": TIMEOUT_SECONDS,
    }
    caller = data_text("templates/call-hook.js").replace("SETUP = {}", f"SETUP = {json.dumps(commands, indent=2)}")
    caller = caller.replace("export function", "function")  # an agent may take each export for a plugin
    script = data_text(f"templates/{agent}.js").replace(_IMPORT, "")
    return WholeFile(folder / setup.name("compactkit.js"), safe_from_prettier(f"{caller}\n{script}"), why="hook")


def safe_from_prettier(script: str) -> str:
    """A script that Prettier had reformatted would count as the user's own, and get no more updates."""
    return _TOP_LEVEL_STATEMENT.sub("// prettier-ignore\n", script)


def changed_hook_files(context: Context, agent: Agent) -> Iterator[Finding]:
    """For an agent's checks. `sync` leaves an edited file alone, so the check for drift does not see it."""
    for scope in configured_scopes(context):
        setup = Setup(context, read_text, lambda note: None, scope.kind, None, {}, statusline=False)
        for entry in required(agent.install).hook_entries(setup):
            text = read_text(entry.path)
            if isinstance(entry, WholeFile) and text and not same_content(text, entry.text, entry.path):
                message = "This file was edited, or another release wrote it, so it may send no brief."
                yield warning(
                    "hook-file-changed", message, f"Delete it, and run `{scope.command('sync')}`.", entry.path
                )
