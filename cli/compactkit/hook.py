"""Where the launcher comes in: `AGENT EVENT ROOT`, with the agent's JSON on standard input."""

from __future__ import annotations

import json
import os
import sys

from compactkit.agents.base import required
from compactkit.agents.registry import NAMES, agent_named, sole_caller
from compactkit.core.jsonl import Row, mapping


def main(arguments: list[str]) -> int:
    # The launcher puts this word before the events for pins. Release 0.1.0 would answer any event with a brief, but
    # refuses a fourth argument.
    if arguments[:1] == ["pins"]:
        arguments = arguments[1:]
    if len(arguments) != 3:
        sys.stderr.write("`compactkit hook` is for .compactkit/hook.sh. To see the brief, run `compactkit brief`.\n")
        return 2
    agent, event, root = arguments
    if event == "statusline":
        return required(agent_named(agent).statusline).show()
    return _answer(agent, event, root)


def _answer(agent: str, event: str, root: str) -> int:
    """Prints one whole reply or nothing. A status of 1 tells the launcher to send the rules by itself."""
    from compactkit.core.invocation import HookInvocation

    call = HookInvocation(agent, event, os.path.normpath(root), {})
    try:
        # The marker holds the log's path, which some agents give only when the compaction begins.
        marker = _parse(os.fsencode(os.environ.get("COMPACTKIT_MARKED", "")))
        call.payload = {**marker, **_parse(sys.stdin.buffer.read())}
        call.shell_session = _shell_session(agent)
        reply = required(agent_named(agent).hook).respond(call)
        lines = reply if isinstance(reply, list) else [reply]
        sys.stdout.buffer.write("".join(json.dumps(line) + "\n" for line in lines if line).encode())
        return 0
    except Exception as error:
        call.faults.append(error)
        call.sent = ""
        return 1
    finally:
        call.record()


def _shell_session(name: str) -> str:
    """The other agents are loaded only if this one gives its hooks the variable that its shell has."""
    caller = (agent_named(name).shell_variable or "") in os.environ and sole_caller(os.environ)
    return caller[1] if caller else ""


def _parse(data: bytes) -> Row:
    try:
        return mapping(json.loads(data))
    except ValueError:
        return {}


def show_status_line() -> int:
    """For `compactkit statusline`, which names no agent."""
    for name in NAMES:
        if status_line := agent_named(name).statusline:
            return status_line.show()
    return 0
