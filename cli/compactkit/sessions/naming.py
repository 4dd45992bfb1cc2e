"""What a session is called, and which project it is part of."""

import os
import re
from functools import lru_cache

from compactkit.core import events as ev
from compactkit.core.repository import find_root, main_checkout
from compactkit.masking import masked
from compactkit.sessions.session import Session

_OPENING_RECORDS = 2_000
"""How far into a log its first prompt is looked for."""
_LONGEST_TITLE = 2_000
"""Far more than is ever shown, so that the cut splits no secret in what is."""
_HEADING = re.compile(r"# (\S.*)")
"""A plan or a pasted document is named by its Markdown title."""
_WORKTREE = re.compile(r"[/\\]\.(?:\w+[/\\])?worktrees[/\\].*")
"""Agents keep their worktrees in the repository, in a folder such as `.worktrees` or `.AGENT/worktrees`."""


def title_of(session: Session, logged: list[ev.Title]) -> str | None:
    """Masked, and of any length. `logged` holds the titles among the session's events."""
    if titles := [title for title in logged if title.is_users] or logged:
        return titles[-1].text
    title = session.log.title(session.subagent or session.id) or _first_prompt(session)
    # Nothing comes before a first prompt that could label a secret, so the rest of the log need not be read.
    return title and masked(title.strip()[:_LONGEST_TITLE])


def _first_prompt(session: Session) -> str | None:
    """The first message that set the agent to work, or else the first command."""
    commands = []
    prompt = None
    for event in session.unmasked_events(ev.WORDS, _OPENING_RECORDS):
        if not isinstance(event, ev.Message) or event.subagent or not event.text.strip():
            continue
        if event.role == ev.COMMAND:
            commands.append(event)
        elif event.role not in ev.AGENTS_SIDE:
            heading = _HEADING.match(event.text)
            prompt = heading[1] if heading else event.text
            break
    # Only the rows after a command show whether it ran the agent.
    candidates = [command.text for command in commands if command.runs_the_agent]
    candidates += [prompt] if prompt else [command.text for command in commands]
    return candidates[0] if candidates else None


def project_of(session: Session) -> str | None:
    """The repository that the session works in, or else its folder. A worktree counts as its main checkout."""
    if not session.cwd:
        return None
    return _repository_on_disk(session.cwd) or _WORKTREE.sub("", session.top_folder or session.cwd)


@lru_cache(maxsize=1024)
def _repository_on_disk(cwd: str) -> str | None:
    """None if the folder is not on this machine, or is in no repository."""
    if not (os.path.isabs(cwd) and os.path.isdir(cwd)):
        return None
    folder = os.path.realpath(cwd)
    root = find_root(folder)
    return main_checkout(folder) or (root if root != folder else None)
