"""Claude Code's status line, as `ctx 142k/167k · 2 compactions`. It runs after every message, so it reads little."""

from __future__ import annotations

import json
import os
import sys

from compactkit.agents.claude.threshold import trigger
from compactkit.agents.claude.usage import INPUT_KEYS, last_step
from compactkit.core import platform, state
from compactkit.core.jsonl import Log, Row, count, last_rows, mapping, nested, string, total
from compactkit.core.project import Options
from compactkit.core.repository import find_root
from compactkit.core.text import counted, short_count

_END_BYTES = 256 * 1024


def show() -> int:
    try:
        text = _line(mapping(json.loads(sys.stdin.buffer.read())))
    except (OSError, ValueError, RecursionError):
        text = "ctx ?"
    sys.stdout.buffer.write(text.encode() + b"\n")
    return 0


def _line(status: Row) -> str:
    usage = mapping(status.get("context_window"))
    folder = string(mapping(status.get("workspace")).get("project_dir") or status.get("cwd")) or os.getcwd()
    model = string(mapping(status.get("model")).get("id"))
    compacts_at = trigger(os.environ, model, count(usage.get("context_window_size")), folder)
    # No usage is given before the first reply, and none after a compaction until the next.
    log = string(status.get("transcript_path"))
    used = _context_size(mapping(usage.get("current_usage")), log)
    size = short_count(used) if used else "?"
    compactions = counted(_count_compactions(log), "compaction")
    parts = [f"ctx {size}/{short_count(compacts_at)}"] if compacts_at else [f"ctx {size}", "no auto-compact"]
    early = Options(find_root(folder)).compact_early
    if isinstance(early, int):
        parts.append(f"early {short_count(early)}")
    return " · ".join([*parts, compactions])


def _context_size(usage: Row, path: str) -> int:
    """The status may give only the sum of a response's steps. The log has each of them."""
    given = total(usage, *INPUT_KEYS)
    if given and os.path.isfile(path):
        row = next(last_rows(Log(path), (b'"iterations"',), _END_BYTES), {})
        logged = mapping(nested(row, ("message", "usage")))
        if total(logged, *INPUT_KEYS) == given:
            usage = logged
    return total(last_step(usage), *INPUT_KEYS, "output_tokens")


def _count_compactions(path: str) -> int:
    """Reads only what was added to the log since the last call."""
    if not os.path.isfile(path):
        return 0
    stat = os.stat(path)
    identity = [path, stat.st_ino]
    checkpoint_path = f"{platform.state_folder(os.environ)}/statusline/{os.path.basename(path)}.json"
    checkpoint = state.read(checkpoint_path)
    if checkpoint.get("file") != identity or total(checkpoint, "offset") > stat.st_size:
        checkpoint = {}
    offset = total(checkpoint, "offset")
    in_whole_lines = total(checkpoint, "count")
    in_unfinished_line = 0
    log = Log(path, offset)
    for line in log.lines():
        rows = log.records(line) if b'compact_boundary"' in line else ()
        in_line = sum(row.get("subtype") == "compact_boundary" and not row.get("isSidechain") for row in rows)
        if line.endswith(b"\n"):
            in_whole_lines += in_line
            offset += len(line)
        else:
            in_unfinished_line = in_line
    if offset > log.offset and not log.oversized:
        state.save(os.environ, checkpoint_path, file=identity, offset=offset, count=in_whole_lines)
    return in_whole_lines + in_unfinished_line
