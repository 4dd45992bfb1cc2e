"""Where an agent's event comes in, as JSON on standard input. There are two calls:

    AGENT EVENT SCOPE FOLDER   from the launcher in FOLDER. The agent's gate decides whether there is work.
    AGENT EVENT ROOT           from a caller that knows there is. $COMPACTKIT_MARKED may add keys to the event.

Most events stop at the gate, so everything else is imported where it is used.
"""

from __future__ import annotations

import json
import os
import sys

from compactkit.core.gate import Gate, gate_of

TYPE_CHECKING = False  # as in `typing`, which is slow to import
if TYPE_CHECKING:
    from compactkit.core.jsonl import Row

_SCOPES = ("team", "local", "global", "plugin", "personal")
_FAILED = "compactkit: the hook failed, so nothing was restored or pinned. Run `compactkit doctor`."


def main(arguments: list[str]) -> int:
    if len(arguments) == 4 and arguments[2] in _SCOPES:
        return _from_launcher(*arguments)
    if len(arguments) != 3:
        sys.stderr.write("`compactkit hook` is for .compactkit/hook.sh. To see the brief, run `compactkit brief`.\n")
        return 2
    agent, event, root = arguments
    if event == "statusline":
        return show_status_line()
    payload = {**_parse(os.fsencode(os.environ.get("COMPACTKIT_MARKED", ""))), **_parse(sys.stdin.buffer.read())}
    return 0 if _answer(agent, event, root, payload) else 1


def _from_launcher(name: str, event: str, scope: str, folder: str) -> int:
    agent = name.partition("-")[0]  # some hook commands say `codex-pins` or `claude-part`
    folder = os.path.abspath(folder)
    os.environ["COMPACTKIT_SETUP"] = folder
    if scope == "global":  # the agent may have been started without the XDG_CONFIG_HOME that `init --global` saw
        os.environ["XDG_CONFIG_HOME"] = os.path.dirname(folder)
    if event == "statusline":
        return show_status_line()
    if scope == "plugin":
        _record_plugin()
    gate = gate_of(agent)(agent, event, _parse(sys.stdin.buffer.read()))
    if scope == "personal" and not _team_has_hook(gate, _root(gate, scope, folder)):
        return 0
    if not gate.admits():
        _print(gate.reply)
    elif not _answer(agent, event, _root(gate, scope, folder), gate.payload):
        _print(gate.notice(_FAILED))
    return 0


def _root(gate: Gate, scope: str, folder: str) -> str:
    from compactkit.core.repository import find_root

    if scope == "team":
        return os.path.dirname(os.path.realpath(folder))
    return find_root(os.path.realpath(gate.project()))


def _team_has_hook(gate: Gate, root: str) -> bool:
    """The personal hook runs in every repository, and stands in only for a team's hook."""
    try:
        with open(os.path.join(root, gate.team_hooks_file), "rb") as file:
            return b".compactkit/hook.sh" in file.read()
    except OSError:
        return False


def _record_plugin() -> None:
    """Lets another setup's launcher borrow the plugin's code, in place of saying that compactkit is missing."""
    from compactkit.core import state

    try:
        state.record_program(os.environ, "plugin")
    except OSError:  # a read-only home must not cost the user their brief
        return


def _answer(agent: str, event: str, root: str, payload: Row) -> bool:
    """Prints one whole reply or nothing. False if the hook failed, which is recorded for `doctor`."""
    from compactkit.agents.base import required
    from compactkit.agents.registry import agent_named
    from compactkit.core.invocation import HookInvocation

    call = HookInvocation(agent, event, os.path.normpath(root), payload)
    try:
        call.shell_session = _shell_session(agent)
        _print(required(agent_named(agent).hook).respond(call))
        return True
    except Exception as error:
        call.faults.append(error)
        call.sent = ""
        return False
    finally:
        call.record()


def _print(reply: object) -> None:
    """A reply is plain text, one JSON object, or a list of them for a line each."""
    lines = reply if isinstance(reply, list) else [reply]
    texts = [line if isinstance(line, str) else json.dumps(line) for line in lines if line]
    sys.stdout.buffer.write("".join(f"{text}\n" for text in texts).encode())


def _shell_session(name: str) -> str:
    """The other agents are loaded only if this one gives its hooks the variable that its shell has."""
    from compactkit.agents.registry import agent_named, sole_caller

    caller = (agent_named(name).shell_variable or "") in os.environ and sole_caller(os.environ)
    return caller[1] if caller else ""


def _parse(data: bytes) -> Row:
    try:
        payload = json.loads(data)
    except (ValueError, RecursionError):
        return {}
    return payload if isinstance(payload, dict) else {}


def show_status_line() -> int:
    from compactkit.agents.registry import NAMES, agent_named

    for name in NAMES:
        if status_line := agent_named(name).statusline:
            return status_line.show()
    return 0
