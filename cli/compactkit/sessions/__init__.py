"""Finds session logs: this repository's, the latest, or the one that the user names."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from compactkit.agents.base import Agent
from compactkit.agents.common.log import SessionLog, UnreadableStore
from compactkit.agents.registry import all_agents, sole_caller
from compactkit.core.errors import UserError
from compactkit.core.platform import spelled_as_on_disk
from compactkit.core.repository import find_root, in_main_checkout, linked_worktrees, work_tree
from compactkit.core.text import one_line, printable
from compactkit.model.context import Context
from compactkit.sessions.session import Session, describe, identify, title_of

__all__ = [
    "Session",
    "belongs",
    "calling_agents",
    "current",
    "find",
    "identify",
    "in_any_worktree",
    "latest",
    "logs_of",
    "of_repository",
    "own",
    "readable",
    "root_of",
    "unmask_own",
    "unread_stores",
]

_LOG_SUFFIXES = (".jsonl", ".json", ".zst")
_MAX_LISTED = 5
_TITLE_WIDTH = 60


def logs_of(context: Context, agents: Iterable[Agent] = ()) -> list[tuple[Agent, SessionLog]]:
    """The logs of these agents, or of all, for every repository. The newest first."""
    logs = [(agent, log) for agent in agents or all_agents() if agent.log for log in agent.log.sessions(context)]
    return sorted(logs, key=lambda pair: pair[1].modified(), reverse=True)


def readable(logs: Iterable[tuple[Agent, SessionLog]]) -> Iterator[Session]:
    """The sessions in these logs, skipping any log that cannot be read."""
    for agent, log in logs:
        try:
            yield describe(agent, log)
        except UserError:
            continue


def belongs(session: Session, context: Context) -> bool:
    """Whether the session worked in this checkout, judged by its working folder or else by the log's path."""
    if session.cwd and "\0" not in session.cwd:
        cwd = _real_folder(session.cwd, context.root)
        subfolders = [folder for folder in (cwd, *cwd.parents) if context.root in folder.parents]
        # A worktree or a submodule has a `.git` file. A `.git` folder marks a separate repository.
        nested = any(os.path.isdir(folder / ".git") for folder in subfolders)
        return os.path.isabs(session.cwd) and cwd.is_relative_to(context.root) and not nested
    return session.log.is_filed_under(context.root)


def in_any_worktree(found: Iterable[Session], context: Context) -> Iterator[Session]:
    """Those that worked in this checkout, or at the same place in another worktree of its repository."""
    root = str(context.root)
    place = os.path.relpath(root, work_tree(root) or root)
    others = [os.path.join(top, place) for top in linked_worktrees(root).values()]
    roots = dict.fromkeys([context.root, Path(os.path.realpath(in_main_checkout(root))), *map(Path, others)])
    checkouts = [context.at(each) for each in roots]
    return (session for session in found if any(belongs(session, checkout) for checkout in checkouts))


def _real_folder(cwd: str, root: Path) -> Path:
    """Looking up the disk's spelling is slow, so it is done only where letter case alone could hide a match."""
    real = os.path.realpath(cwd)
    differs_in_case = real.casefold().startswith(str(root).casefold()) and not real.startswith(str(root))
    return Path(spelled_as_on_disk(real) if differs_in_case else real)


def root_of(session: Session, context: Context) -> Path:
    """The repository that the session worked in, if that is on this machine; else this one."""
    cwd = session.cwd
    if cwd and os.path.isabs(cwd) and os.path.isdir(cwd) and not belongs(session, context):
        return Path(find_root(cwd))
    return context.root


def of_repository(context: Context, agents: Iterable[Agent] = ()) -> Iterator[Session]:
    """The main sessions of all its worktrees, the newest first."""
    return in_any_worktree((session for session in readable(logs_of(context, agents)) if not session.subagent), context)


def latest(context: Context, agent: Agent | None = None) -> Session | None:
    """Of this checkout, since another worktree holds other work."""
    found = of_repository(context, [agent] if agent else ())
    return next((session for session in found if belongs(session, context)), None)


def calling_agents(context: Context) -> dict[Agent, str]:
    """The agents in whose shell this command runs, with their variables' values. One agent can run another."""
    values = {agent: context.env.get(agent.shell_variable or "", "") for agent in all_agents()}
    return {agent: value for agent, value in values.items() if value}


def current(context: Context) -> Session | None:
    """The session of the agent that runs this command, or else this repository's latest."""
    return _innermost_caller(context) or latest(context)


def own(context: Context) -> Session:
    """The session of the agent that runs this command. It never guesses, since agents run this with no question."""
    caller = sole_caller(context.env)
    if session := caller and _session_with_id(context, *caller):
        return session
    raise UserError("the session that runs this command is not known", "Leave out --own.")


def unmask_own(context: Context, chosen: Sequence[Session]) -> list[Session]:
    """For text that is printed to the calling agent, which has seen the secrets of its own session already.

    The agent's variable must hold that session's id. A session that is only guessed to be its own stays masked.
    """
    ids = calling_agents(context)
    caller = _innermost_caller(context)
    if not caller or ids[caller.agent] != (caller.subagent or caller.id):
        return list(chosen)
    return [replace(session, is_own=True) if _is_same(session, caller) else session for session in chosen]


def _is_same(session: Session, other: Session) -> bool:
    return (session.agent, session.id, session.subagent) == (other.agent, other.id, other.subagent)


def _innermost_caller(context: Context) -> Session | None:
    """Of nested agents, the innermost has written to its log last."""
    callers = [_callers_session(context, agent, value) for agent, value in calling_agents(context).items()]
    return max(filter(None, callers), key=lambda session: session.log.modified(), default=None)


def _callers_session(context: Context, agent: Agent, value: str) -> Session | None:
    """Where the value is no log's id, the agent's latest session is the one that has just logged this command."""
    return _session_with_id(context, agent, value) or latest(context, agent)


def _session_with_id(context: Context, agent: Agent, value: str) -> Session | None:
    named_for_it = [(agent, log) for _, log in logs_of(context, [agent]) if log.may_have_id(value)]
    return next((session for session in readable(named_for_it) if value == (session.subagent or session.id)), None)


def find(context: Context, name: str | None) -> Session:
    """`name` is a log's path, a session's id or a unique prefix of an id. Without it, the `current` session."""
    if not name:
        if session := current(context):
            return session
        fix = "Name one by its id or its log's path; `compactkit report --all --json` lists them."
        raise UserError(f"no session of {context.root} was found", " ".join([fix, *unread_stores(context)]))
    if os.path.isfile(name) or os.path.dirname(name) or name.endswith(_LOG_SUFFIXES):
        return _with_parent(context, identify(Path(name).absolute()))
    return _with_parent(context, _find_by_id(context, name))


def _with_parent(context: Context, session: Session) -> Session:
    if not session.subagent:
        return session
    logs = readable(logs_of(context, [session.agent]))
    return replace(session, parent=next((log for log in logs if log.id == session.id and not log.subagent), None))


def _find_by_id(context: Context, name: str) -> Session:
    prefix = name.lower()
    matches: dict[str, Session] = {}
    for session in readable(logs_of(context)):
        session_id = (session.subagent or session.id).lower()
        if session_id.startswith(prefix):
            matches.setdefault(session_id, session)  # of two logs with one id, the newer wins
    if prefix in matches:
        return matches[prefix]
    if len(matches) == 1:
        return next(iter(matches.values()))
    if not matches:
        fix = " ".join(["Give a log's path, or an id from `compactkit report`.", *unread_stores(context)])
        fix += _recent_sessions(context)
        raise UserError(f"no session's id begins with `{name}`", fix)
    listed = ", ".join(f"{key} ({matches[key].agent.name})" for key in sorted(matches)[:_MAX_LISTED])
    raise UserError(f"`{name}` is ambiguous: {len(matches)} sessions begin with it", f"Give more of one of: {listed}.")


def unread_stores(context: Context) -> list[str]:
    """A sentence for each file of many sessions that cannot be listed, with its fix."""
    stores = [log for _, log in logs_of(context) if isinstance(log, UnreadableStore)]
    return [f"{context.show(store.path)} was not read: {store.cause}. {store.fix}" for store in stores]


def _recent_sessions(context: Context) -> str:
    """A line for each of this repository's newest sessions, with its title masked."""
    lines = []
    for session in islice(of_repository(context), _MAX_LISTED):
        title = one_line(title_of(session, []) or "", _TITLE_WIDTH)
        lines.append(printable(f"  {session.id}  {session.agent.name}  {title}".rstrip()))
    return "\n".join([" This repository's recent sessions:", *lines]) if lines else ""
