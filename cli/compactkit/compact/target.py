"""Chooses the session that `compactkit compact` asks, or says why none can be asked."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from compactkit import sessions
from compactkit.agents.base import Agent, required
from compactkit.agents.common.features import features
from compactkit.agents.common.install import is_in_use
from compactkit.agents.registry import all_agents
from compactkit.core.errors import UserError
from compactkit.core.repository import find_root
from compactkit.core.text import one_line
from compactkit.install.planner import installed_setups
from compactkit.model.context import Context

_MAX_FOCUS_SHOWN = 200


@dataclass(frozen=True)
class Target:
    agent: Agent
    session: str
    root: Path
    is_caller: bool
    """Whether this command runs in that session's own turn."""

    def is_running(self, context: Context) -> bool:
        return any(live.id == self.session for live in required(features(self.agent).compact).live_sessions(context))

    def no_answer(self) -> UserError:
        cause = f"the session did not answer, so {self.agent.title} has not loaded compactkit's module"
        fix = "Restart it if it began before the module was installed. `compactkit doctor` finds the other causes."
        return UserError(cause, fix)

    def require_module(self, context: Context) -> None:
        if not required(features(self.agent).compact).has_module(context.at(self.root)):
            fix = f"Run `compactkit init --compact-early manual` there, and restart {self.agent.title}."
            raise UserError(f"the module that takes requests is not installed for {self.root}", fix)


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
        roots = {live.id: Path(find_root(str(live.cwd))) for live in part.live_sessions(context)}
        if own:  # a sandboxed shell cannot see its agent's process
            roots.setdefault(own, context.root)
        targets += [Target(agent, session, root, session == own) for session, root in roots.items()]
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
