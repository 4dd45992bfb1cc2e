"""Claude Code's transcripts, with those of its subagents."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from compactkit.agents.claude import transcript
from compactkit.agents.common.log import LogFile, SessionDetails, SessionLog
from compactkit.core.events import Start
from compactkit.core.jsonl import Log, last_rows, string
from compactkit.core.repository import work_tree
from compactkit.model.context import Context

_END_BYTES = 16 << 20
"""Nearly every row names its folder, so the search passes this much only after a huge row was cut short."""
_NOT_NEW_OUTPUT = ("hook-", "call-", "agent-")
"""Files of `tool-results` that hold a hook's text, or an instant compaction's copy of a logged call."""
_NO_BRANCH = "HEAD"


class ClaudeLog(LogFile):
    recognises = staticmethod(transcript.recognises)
    read = staticmethod(transcript.read)

    def details(self, log: Log, start: Start) -> SessionDetails:
        cwd, branch = start.cwd, ""
        for row in last_rows(log, (b'"cwd"', b'"relocatedCwd"'), _END_BYTES):
            if moved_to := string(row.get("relocatedCwd")):  # after /cd
                return SessionDetails(moved_to)
            if string(row.get("cwd")) and (start.owner or not row.get("isSidechain")):
                cwd, branch = row["cwd"], string(row.get("gitBranch"))
                break
        began_above = start.cwd if start.cwd and cwd and _is_below(cwd, start.cwd) else None
        if began_above and cwd and _only_looked_in(cwd, began_above, log.path):
            cwd = began_above
        return SessionDetails(cwd, None if branch in ("", _NO_BRANCH) else branch, began_above)

    def subagents(self) -> list[SessionLog]:
        return [ClaudeLog(path) for path in sorted(self.path.with_suffix("").glob("subagents/**/agent-*.jsonl"))]

    def saved_output(self) -> list[Path]:
        results = sorted(self.path.with_suffix("").glob("tool-results/*"))
        return [path for path in results if path.is_file() and not path.name.startswith(_NOT_NEW_OUTPUT)]


sessions_in = ClaudeLog.sessions_in


def sessions(context: Context) -> Iterator[SessionLog]:
    from compactkit.agents.claude.settings import user_folder

    for pattern in ("*/*.jsonl", "*/*/subagents/**/agent-*.jsonl"):
        yield from map(ClaudeLog, (user_folder(context) / "projects").glob(pattern))


def _is_below(folder: str, top: str) -> bool:
    """The log may come from another system, so either separator counts."""
    return folder.startswith((f"{top}/", f"{top}\\"))


def _only_looked_in(cwd: str, first_cwd: str, log: str) -> bool:
    """A row's `cwd` follows the shell, even into a repository nested in the project. A real move refiles the log."""
    if not os.path.isdir(cwd) or re.sub("[^A-Za-z0-9]", "-", first_cwd) not in Path(log).parts:
        return False
    inner, outer = work_tree(cwd), work_tree(first_cwd)
    return bool(inner and outer and inner != outer and os.path.isdir(os.path.join(inner, ".git")))
