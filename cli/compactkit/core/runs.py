"""The messages for a command that the agent ran, and for its failure. Every log reader builds them here."""

from __future__ import annotations

import json
import re

from compactkit.core.events import ERROR, RUN, Message, tool_message

_MOST_READ = 20_000
_MAX_LINE = 2_000
"""The brief shows less. The rest is kept so that masking sees a secret whole."""
_EXIT_STATUS = r"(?i)\W*(?:(?:error: )?exit code|(?:process |command )?exited with (?:exit )?code):? -?\d+\W*"
_ERROR_WORDS = r"error(?!s? ?[:=] ?0\b)|exception|fail|fatal|panic|denied|not found|no such"
_ERROR = rf"(?<!\b0 )(?<!\bno )(?:{_ERROR_WORDS})"
_COLOUR = r"\x1b\[[0-9;]*m"


def shell_run(command: str, call_id: str) -> Message:
    return tool_message(RUN, command[:_MAX_LINE], call_id)


def mcp_run(tool: str, arguments: object, call_id: str) -> Message:
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return shell_run(f"{tool} {text}", call_id)


def failure(output: str, call_id: str) -> Message:
    """The first line that reports an error; else the last line, where programs most often say what stopped them."""
    if len(output) > 2 * _MOST_READ:
        output = f"{output[:_MOST_READ]}\n{output[-_MOST_READ:]}"
    lines = [line.strip()[:_MAX_LINE] for line in re.sub(_COLOUR, "", output).splitlines() if line.strip()]
    printed = [line for line in lines if not _is_exit_status(line)] or lines or ["no output"]
    # Python indents the source lines of a traceback, and names the error after them.
    is_traceback = any(line.startswith("Traceback (") for line in printed)
    error = None if is_traceback else next(filter(reports_an_error, printed), None)
    return tool_message(ERROR, error or printed[-1], call_id)


def reports_an_error(line: str) -> bool:
    start = line[:_MAX_LINE].lower()
    # Most lines hold none of the words, and a search for those alone is several times as quick.
    return bool(re.search(_ERROR_WORDS, start) and re.search(_ERROR, start))


def _is_exit_status(line: str) -> bool:
    return "exit" in line.lower() and bool(re.fullmatch(_EXIT_STATUS, line))
