"""What a finished tool call adds to the agent's side: a command and its failure, a subagent's report, or a skill."""

from __future__ import annotations

import os
import re

from compactkit.core import events as ev
from compactkit.core.jsonl import Row, mapping, string
from compactkit.core.runs import failure, mcp_run, shell_run
from compactkit.core.text import inside_tag

_WRAPPER = "untrusted_context"
_BAD_ENDING = (
    r"\n(Exit Code: -?[1-9]\d*|Signal: (?!\(none\))\w+)(?:\n(?:Signal|Background PIDs|Process Group PGID): .*)*\Z"
)
_ENDING_LENGTH = 500
_SKILL_FOLDER = r"Resources loaded from `(.+)`:"
_MCP_ERROR_TEXT = r'with response: .*?"text":"((?:[^"\\]|\\.)+)'


def agents_side_of(call: Row, output: str) -> list[ev.Message]:
    """`output` is the result as the model got it, after any AfterTool hook. `resultDisplay` may hold the original."""
    name, arguments, call_id = string(call.get("name")), mapping(call.get("args")), string(call.get("id"))
    has_worked = call.get("status", "success") == "success"
    if name == "run_shell_command":
        error = _shell_error(output) if has_worked else output
        run = shell_run(string(arguments.get("command")), call_id)
        return [run, failure(error, call_id)] if error else [run]
    if name.startswith("mcp_"):
        run = mcp_run(name, arguments, call_id)
        return [run] if has_worked else [run, failure(_mcp_error(output), call_id)]
    if name == "invoke_agent" and has_worked:
        report = inside_tag(_WRAPPER, output)
        return [ev.Message(ev.REPORT, report.partition("\nResult:\n")[2] or report)]
    if name == "activate_skill" and has_worked:
        folder = re.search(_SKILL_FOLDER, string(call.get("resultDisplay")))
        if folder and folder[1] in output:
            return [ev.Message(ev.ATTACHED, os.path.join(folder[1], "SKILL.md"), "skill")]
    return []


def _shell_error(output: str) -> str:
    """Gemini CLI 0.72.0 logs a command as a success whatever its exit status, which it adds after the output."""
    if "\nExit Code: " not in output and "\nSignal: " not in output:
        return ""
    text = inside_tag(_WRAPPER, output.partition("\n\n<hook_context>")[0]).strip()
    ending = re.compile(_BAD_ENDING).search(text, max(0, len(text) - _ENDING_LENGTH))
    if not ending:
        return ""
    printed = text[: ending.start()].partition("Output: ")[2].removesuffix("\nError: (none)")
    return ending[1] if printed in ("", "(empty)") else printed


def _mcp_error(output: str) -> str:
    """The server's own words come after a copy of the call."""
    words = re.search(_MCP_ERROR_TEXT, output)
    return words[1].replace("\\n", "\n") if words else output
