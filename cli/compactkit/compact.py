"""`compact`: chooses a running session, asks it to compact, and waits for its replies.

The request and the replies are private files that are named after the session. `templates/compact-early.js` is the
other end. It replies `accepted` at once, and later `done`, `failed` or `expired`.
"""

import json
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from compactkit import sessions
from compactkit.agents.base import Agent, required
from compactkit.agents.common.features import features
from compactkit.agents.common.install import is_in_use
from compactkit.agents.registry import all_agents
from compactkit.core import platform, state
from compactkit.core.errors import UserError
from compactkit.core.jsonl import string
from compactkit.core.repository import find_root
from compactkit.core.text import one_line
from compactkit.install.configure import Choices, plan_init
from compactkit.install.planner import installed_setups
from compactkit.model.context import Context
from compactkit.model.scope import local_scope

VERSION = 1
LIFETIME_MINUTES = 30
ANSWER_SECONDS = 10
"""The module looks once a second, so this allows for a machine under load."""
MAX_FOCUS_CHARACTERS = 10_000
ACCEPTED, DONE = "accepted", "done"
_SUMMARY_SECONDS = 15 * 60
"""A compaction that began just before the request would have expired gets this long to finish."""
_POLL_SECONDS = 0.1
_SESSION_ID = re.compile(r"[\w-]{1,100}")

_MAX_FOCUS_SHOWN = 200


class Request:
    def __init__(self, context: Context, session: str) -> None:
        if not _SESSION_ID.fullmatch(session):
            raise UserError(f"`{session}` is not a session's id", "Name the session with --session.")
        folder = Path(platform.state_folder(context.env), "compact")
        self._env = context.env
        self._path = folder / f"{session}.request.json"
        self._reply_path = folder / f"{session}.reply.json"
        self._id = uuid4().hex
        self._expires = time.time() + LIFETIME_MINUTES * 60

    def send(self, focus: str | None) -> bool:
        """Replaces any earlier request. Returns False, and takes this one back, if no module answers."""
        if focus and len(focus) > MAX_FOCUS_CHARACTERS:
            raise UserError(f"the focus has over {MAX_FOCUS_CHARACTERS:,} characters", "Shorten it.")
        request = {"version": VERSION, "id": self._id, "focus": focus, "expires_ms": int(self._expires * 1000)}
        state.replace_private(self._env, str(self._path), json.dumps(request))
        deadline = time.monotonic() + ANSWER_SECONDS
        try:
            while not self._reply() and time.monotonic() < deadline:
                time.sleep(_POLL_SECONDS)
        finally:
            is_answered = bool(self._reply())
            if not is_answered:
                self._withdraw()
        return is_answered

    def status(self) -> str:
        """ACCEPTED or DONE. Raises UserError if the session did not compact."""
        reply = self._reply()
        if reply.get("status") == "failed":
            raise UserError(f"the session did not compact: {reply['detail']}", "Look at the session, and try again.")
        if reply.get("status") == "expired":
            raise _expired()
        return DONE if reply.get("status") == DONE else ACCEPTED

    def wait(self, is_running: Callable[[], bool]) -> None:
        """Returns when the session has compacted. Raises UserError once it no longer can."""
        while True:
            # The module replies before it removes the request, so the reply is read last.
            is_alive, waiting_id = is_running(), self._waiting_id()
            if self.status() == DONE:
                return
            if waiting_id and waiting_id != self._id:
                raise UserError("a later request took this one's place", "The session compacts for that one.")
            if not (is_alive and waiting_id):
                self._withdraw()
                raise UserError("the session ended before it compacted", "Resume it, and try again.")
            if time.time() > self._expires + _SUMMARY_SECONDS:
                self._withdraw()
                raise _expired()
            time.sleep(_POLL_SECONDS)

    def _reply(self) -> dict[str, str]:
        reply = state.read(str(self._reply_path))
        return {key: string(reply.get(key)) for key in ("status", "detail")} if reply.get("id") == self._id else {}

    def _waiting_id(self) -> str:
        return string(state.read(str(self._path)).get("id"))

    def _withdraw(self) -> None:
        if self._waiting_id() == self._id:
            self._path.unlink(missing_ok=True)


def _expired() -> UserError:
    cause = f"the request expired: the session was not idle within {LIFETIME_MINUTES} minutes"
    return UserError(cause, "Answer any dialog that is open there, and try again.")


@dataclass(frozen=True)
class Target:
    agent: Agent
    session: str
    root: Path
    cwd: Path
    is_caller: bool
    """Whether this command runs in that session's own turn."""

    def is_running(self, context: Context) -> bool:
        return any(live.id == self.session for live in required(features(self.agent).compact).live_sessions(context))

    def no_answer(self) -> UserError:
        cause = f"the session did not answer, so {self.agent.title} has not loaded compactkit's module"
        fix = "Restart it if it began before the module was installed. `compactkit doctor` finds the other causes."
        return UserError(cause, fix)

    def require_module(self, context: Context) -> None:
        there = context.at(self.root)
        if not required(features(self.agent).compact).has_module(there):
            fix = f"Run `{self._install_command(there)}` there, and restart {self.agent.title}."
            raise UserError(f"the module that takes requests is not installed for {self.root}", fix)

    def _install_command(self, context: Context) -> str:
        """Adds the module for this user alone, unless a config already asks for it."""
        setups = [setup for setup in installed_setups(context) if setup.serves(self.agent)]
        if self.cwd != self.root:  # a session in a subfolder loads only the global module
            setups = [setup for setup in setups if setup.scope.kind == "global"]
        for setup in setups:
            if setup.config.compact_early or setup.config.instant:
                return setup.scope.command("sync")
        has_only_global = [setup.scope.kind for setup in setups] == ["global"]
        is_global = has_only_global or self.cwd != self.root or not _allows_local(context, self.agent)
        flag = "--global" if is_global else "--local"
        return f"compactkit init {flag} --agent {self.agent.name} --compact-early manual"


def _allows_local(context: Context, agent: Agent) -> bool:
    """`init --local` refuses the home folder, and a repository that tracks a file which it would change."""
    try:
        plan_init(context, local_scope(context.root), Choices([agent.name], compact_early="manual"))
    except UserError:
        return False
    return True


def choose(context: Context, name: str | None, agent: Agent | None, focus: str | None) -> Target:
    """The session that is named, else the caller's own, else the only one that runs in this repository."""
    if agent and not features(agent).compact:
        raise _must_be_typed(agent, focus)
    targets = _targets(context, [agent] if agent else [each for each in all_agents() if features(each).compact])
    if name:
        found = _named(context, targets, name, focus)
    else:
        callers = [target for target in targets if target.is_caller]
        if not (callers or agent):
            _refuse_other_caller(context, focus)
        found = callers or [target for target in targets if target.root == context.root]
    if not found:
        raise _none_running(context, agent, focus)
    if len(found) > 1:
        listed = ", ".join(target.session for target in found)
        raise UserError(f"{len(found)} running sessions could be meant", f"Give --session with one of: {listed}.")
    return found[0]


def _refuse_other_caller(context: Context, focus: str | None) -> None:
    """An agent that runs the command means itself, not another agent's session in the same repository."""
    for agent in sessions.calling_agents(context):
        if not features(agent).compact:
            raise _must_be_typed(agent, focus)


def _targets(context: Context, agents: Sequence[Agent]) -> list[Target]:
    targets = []
    for agent in agents:
        part = required(features(agent).compact)
        own = context.env.get(agent.shell_variable or "")
        folders = {live.id: live.cwd for live in part.live_sessions(context)}
        if own:  # a sandboxed shell cannot see its agent's process
            folders.setdefault(own, context.root)
        for session, cwd in folders.items():
            targets.append(Target(agent, session, Path(find_root(str(cwd))), cwd, session == own))
    return targets


def _named(context: Context, targets: list[Target], name: str, focus: str | None) -> list[Target]:
    if found := [target for target in targets if target.session.startswith(name.lower())]:
        return found
    logged = sessions.find(context, name)
    if not features(logged.agent).compact:
        raise _must_be_typed(logged.agent, focus)
    if found := [target for target in targets if target.session == logged.id]:
        return found
    raise UserError(f"session {logged.id} is not running", "Resume it, and try again.")


def _none_running(context: Context, agent: Agent | None, focus: str | None) -> UserError:
    configured = {name for setup in installed_setups(context) for name in setup.config.agents}
    in_use = [each for each in all_agents() if each.name in configured or is_in_use(each, context, not configured)]
    hints = [] if agent else [_what_to_type(each, focus) for each in in_use if not features(each).compact]
    fix = " ".join(["Start one, or name one from another repository with --session.", *hints])
    return UserError(f"no session that can take a request is running in {context.root}", fix)


def _must_be_typed(agent: Agent, focus: str | None) -> UserError:
    return UserError(f"{agent.title} cannot be asked to compact from outside", _what_to_type(agent, focus))


def _what_to_type(agent: Agent, focus: str | None) -> str:
    if not agent.compact_command:
        return f"In {agent.title}, use its own command for compacting."
    if focus and agent.compact_takes_focus:
        return f"In {agent.title}, type `{agent.compact_command} {one_line(focus, _MAX_FOCUS_SHOWN)}`."
    return f"In {agent.title}, type `{agent.compact_command}`{', with no focus after it' if focus else ''}."
