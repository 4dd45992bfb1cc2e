"""Every call that depends on the operating system.

The hook loads this package, so modules that only the commands need are imported where they are used.
"""

from __future__ import annotations

import os
import sys

from compactkit.core.platform.paths import (
    IS_MAC,
    IS_WINDOWS,
    as_subfolder,
    below,
    config_folder,
    fallback_folder,
    find_program,
    home_folder,
    managed_preferences,
    real_path,
    shell_program,
    shell_word,
    spelled_as_on_disk,
    state_folder,
    system_folder,
    with_slashes,
)

if sys.platform == "win32":
    from compactkit.core.platform.windows import (
        Child,
        copy_owner_and_mode,
        folder_lock,
        is_own_folder,
        is_running,
        only_root_writes,
        process_group,
        registry_text,
        use_utf8_output,
    )
else:
    from compactkit.core.platform.posix import (
        Child,
        copy_owner_and_mode,
        folder_lock,
        is_own_folder,
        is_running,
        only_root_writes,
        process_group,
        registry_text,
        use_utf8_output,
    )

TYPE_CHECKING = False  # as in `typing`, which is slow to import
if TYPE_CHECKING:
    from multiprocessing.context import BaseContext

__all__ = [
    "IS_MAC",
    "IS_WINDOWS",
    "Child",
    "as_subfolder",
    "below",
    "config_folder",
    "copy_owner_and_mode",
    "fallback_folder",
    "find_program",
    "folder_lock",
    "home_folder",
    "is_own_folder",
    "is_running",
    "managed_preferences",
    "only_root_writes",
    "process_group",
    "real_path",
    "registry_text",
    "shell_program",
    "shell_word",
    "spelled_as_on_disk",
    "state_folder",
    "system_folder",
    "usable_cores",
    "use_utf8_output",
    "with_slashes",
    "worker_context",
]


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def worker_context() -> BaseContext:
    """Forked workers start at once, with every module loaded. But Windows has no fork, and on macOS it is unsafe."""
    import multiprocessing

    if not (IS_WINDOWS or IS_MAC):
        return multiprocessing.get_context("fork")
    # A spawned worker would import from the working folder first, and so run a repository's own `signal.py`.
    os.environ["PYTHONSAFEPATH"] = "1"
    return multiprocessing.get_context("spawn")
