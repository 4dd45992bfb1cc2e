"""Claude Code's task list as it is stored, where subagents, teammates and other sessions change it too."""

from __future__ import annotations

import json
import os
import re
from contextlib import suppress

from compactkit.core.jsonl import Row, mapping


def stored_tasks(log: str, name: str) -> list[Row] | None:
    """The tasks of the list with this name, or None if it cannot be read. `log` is in `projects/PROJECT/`."""
    projects = os.path.dirname(os.path.dirname(os.path.abspath(log)))
    folder = os.path.join(os.path.dirname(projects), "tasks", re.sub("[^A-Za-z0-9_-]", "-", name))
    if not name or os.path.basename(projects) != "projects":
        return None
    with suppress(OSError, ValueError, RecursionError):
        files = [file for file in os.listdir(folder) if file.endswith(".json")]
        return [_task_in(os.path.join(folder, file)) for file in sorted(files, key=lambda file: (len(file), file))]
    return None


def _task_in(path: str) -> Row:
    with open(path, "rb") as file:
        return mapping(json.load(file))
