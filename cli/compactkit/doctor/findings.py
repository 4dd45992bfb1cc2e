"""What becomes of the findings: the config may ignore some, and those with one cause are gathered."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

from compactkit.agents.common.checks import Finding, excerpt, warning
from compactkit.config import load_scope
from compactkit.core.errors import UserError
from compactkit.model.context import Context
from compactkit.model.scope import configured_scopes

IDS = """
    agent-too-old brief-incomplete brief-missed compaction-off compaction-seen-late config-invalid drift
    early-size-too-high file-withheld files-ignored hook-delivery hook-error hook-event-dropped
    hook-event-unknown hook-failed hook-file-changed hook-file-unread hook-malformed hook-matcher
    hook-matcher-empty hook-script-broken hook-script-missing
    hook-start-only hook-timeout hook-twice
    hook-untrusted hooks-disabled hooks-in-main-checkout idle-compaction ignore-unknown
    include-missing include-over-budget instant-withheld launcher-alone log-withheld model-unknown module-broken
    module-edited module-forbidden module-release module-unread no-threshold not-checked not-set-up
    removed-hook-failed rules-cut rules-invalid rules-not-restored rules-over-budget rules-switched-off rules-twice
    served-by settings-fatal settings-unread settings-void setup-incomplete shell-prints
    sparse-checkout subagent-hook subagent-not-loaded
    subagent-window-above subagent-window-invalid subagent-window-release subagent-window-spelling
    subagent-window-unused subagent-without-rules threshold-not-a-fraction tmux-missing tmux-stale tokens untrusted
    window-assumed window-capped window-invalid window-outranked window-raised window-spelling window-tight
    window-unread windows-hook
""".split()
"""Every finding's id. A test compares this list with the checks."""

_RETIRED_IDS = ("hook-blocks", "hook-late", "hook-over-cap", "hook-relative-path", "hook-rival", "hook-unheard")
"""A config that was written for an earlier release may still list these."""

_MANY_MISSING = 3
"""This many files that are missing from one folder were most likely moved or left out together."""


def ignored_ids(context: Context) -> set[str]:
    return {name for name, _, _ in _entries(context)}


def unknown_ids(context: Context) -> Iterator[Finding]:
    for name, file, line in _entries(context):
        if name not in IDS and name not in _RETIRED_IDS:
            (nearest,) = get_close_matches(name, IDS, n=1, cutoff=0)
            message = f"No finding has the id {excerpt(name)}, so this entry of ignore: does nothing."
            fix = f"Correct or remove it. The nearest id is {nearest}; `compactkit doctor` shows each finding's id."
            yield warning("ignore-unknown", message, fix, file, line)


def _entries(context: Context) -> Iterator[tuple[str, Path, int | None]]:
    """Each id in the global, the team's and the local config, with its file and line."""
    for scope in configured_scopes(context):
        with suppress(UserError):  # `installation.setup` reports it
            if config := load_scope(scope):
                yield from ((name, scope.config, line) for name, line in config.ignore.items())


@dataclass(frozen=True)
class Cause:
    findings: list[Finding]
    """The most severe first."""

    @property
    def example(self) -> Finding:
        """The finding whose message is shown for all."""
        worst = [finding for finding in self.findings if finding.severity == self.findings[0].severity]
        return next((finding for finding in worst if finding.blocks_agent), worst[0])

    @property
    def places(self) -> list[Finding]:
        """One finding for each place, the example first. A line that several agents read counts once."""
        example = self.example
        first_agent: dict[object, str | None] = {}
        places = []
        for finding in [example, *(other for other in self.findings if other is not example)]:
            if first_agent.setdefault((finding.file, finding.line), finding.agent) == finding.agent:
                places.append(finding)
        return places

    @property
    def first_of_each_agent(self) -> list[Finding]:
        first = {self.example.agent: self.example}
        for finding in self.findings:
            first.setdefault(finding.agent, finding)
        return list(first.values())


def with_folders_as_causes(findings: Sequence[Finding]) -> Iterator[Finding]:
    """Gives one cause to the scripts that are missing from one folder, if there are many."""
    missing = {name for finding in findings if (name := _missing_script(finding))}
    in_folder = Counter(map(os.path.dirname, missing))
    for finding in findings:
        name = _missing_script(finding)
        if name and in_folder[folder := os.path.dirname(name)] >= _MANY_MISSING:
            yield replace(finding, cause=f"scripts are missing from {folder or '.'}")
        else:
            yield finding


def _missing_script(finding: Finding) -> str | None:
    """None if the cause is not the script itself, but its folder or its interpreter."""
    is_own_cause = finding.id == "hook-script-missing" and finding.cause == f"{finding.subject} does not exist"
    return finding.subject if is_own_cause else None


def by_severity(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: ("error", "warning", "info").index(finding.severity))


def by_cause(findings: Iterable[Finding]) -> list[Cause]:
    """Keeps the order of the findings, which come with the most severe first."""
    groups: dict[tuple[str, str], list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.id, finding.cause or finding.message), []).append(finding)
    return [Cause(group) for group in groups.values()]
