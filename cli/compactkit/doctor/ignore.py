"""The config's `ignore`."""

from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path

from compactkit.agents.common.checks import Finding, excerpt, warning
from compactkit.config import load_scope
from compactkit.core.errors import UserError
from compactkit.model.context import Context
from compactkit.model.scope import configured_scopes

IDS = """
    agent-too-old brief-incomplete brief-missed compaction-off compaction-seen-late config-invalid drift
    early-size-too-high file-withheld files-ignored hook-blocks hook-delivery hook-error hook-event-dropped
    hook-event-unknown hook-failed hook-file-unread hook-late hook-malformed hook-matcher hook-matcher-empty
    hook-over-cap hook-relative-path hook-rival hook-script-broken hook-script-missing hook-start-only hook-timeout
    hook-twice hook-unheard hook-untrusted hooks-disabled hooks-in-main-checkout idle-compaction ignore-unknown
    include-missing include-over-budget launcher-alone log-withheld model-unknown module-broken module-edited
    module-forbidden module-release module-unread no-threshold not-checked not-set-up removed-hook-failed rules-cut
    rules-invalid rules-not-restored rules-over-budget rules-switched-off rules-twice served-by settings-fatal
    settings-unread settings-void sparse-checkout subagent-hook subagent-not-loaded subagent-window-above
    subagent-window-invalid subagent-window-release subagent-window-spelling subagent-window-unused
    subagent-without-rules threshold-not-a-fraction tmux-missing tmux-stale tokens untrusted window-assumed
    window-capped window-invalid window-outranked window-raised window-spelling window-tight window-unread
    windows-hook
""".split()
"""Every finding's id. A test compares this list with the checks and with docs/doctor.md."""


def ignored_ids(context: Context) -> set[str]:
    return {name for name, _, _ in _entries(context)}


def unknown_ids(context: Context) -> Iterator[Finding]:
    for name, file, line in _entries(context):
        if name not in IDS:
            (nearest,) = get_close_matches(name, IDS, n=1, cutoff=0)
            message = f"No finding has the id {excerpt(name)}, so this entry of ignore: does nothing."
            yield warning("ignore-unknown", message, f"Correct or remove it. The nearest id is {nearest}.", file, line)


def _entries(context: Context) -> Iterator[tuple[str, Path, int | None]]:
    """Each id in the global, the team's and the local config, with its file and line."""
    for scope in configured_scopes(context):
        with suppress(UserError):  # `installation.setup` reports it
            if config := load_scope(scope):
                yield from ((name, scope.config, line) for name, line in config.ignore.items())
