"""The cell texts, totals and project names that the terminal table and the HTML page share."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from compactkit.core.events import Compaction
from compactkit.core.text import counted, short_count
from compactkit.report.scan import Report

_BRIEF = {"delivered": "yes", "missing": "no", "cut": "cut", "failed": "failed"}
_TENTHS_BELOW_SECONDS = 10
_MINUTES_FROM_SECONDS = 600

_HOME = re.compile(r"^(?:(?:[a-z]:|/mnt/[a-z]|/var)?/(?:home|users)/[^/]+|/root)(?=/|$)", re.IGNORECASE)
"""The usual home folders. A log may come from another machine."""


def size(tokens: int | None) -> str:
    return "-" if tokens is None else short_count(tokens)


def change(event: Compaction) -> str:
    if event.tokens_after is not None:
        return f"{size(event.tokens_before)} → {size(event.tokens_after)}"
    return size(event.tokens_before)


def trigger(event: Compaction) -> str:
    if event.is_early:
        return "early"
    if event.trigger:
        return event.trigger
    return "-" if event.kind == "summary" else event.kind


def duration(event: Compaction) -> str:
    if event.duration_ms is None:
        return "-"
    seconds = event.duration_ms / 1000
    if seconds < _TENTHS_BELOW_SECONDS:
        return f"{seconds:.1f}s"
    if seconds < _MINUTES_FROM_SECONDS:
        return f"{seconds:.0f}s"
    return f"{seconds / 60:.0f}m"


def brief(event: Compaction) -> str:
    return _BRIEF.get(event.brief or "", "-")


def is_trouble(event: Compaction) -> bool:
    return event.outcome != "applied" or event.kind in ("truncation", "clear") or event.brief in ("cut", "failed")


def remark(event: Compaction) -> str:
    """What does not fit a column."""
    status = None
    if event.outcome != "applied":
        status = event.outcome
    elif event.kind == "trim":
        status = event.kind
    remarks = [": ".join(filter(None, (status, event.reason)))]
    if event.is_instant:
        remarks.append("instant, with a record in place of a summary")
    if event.is_replaced:
        remarks.append("a plugin replaced the summary")
    if event.messages_removed is not None:
        remarks.append(f"{counted(event.messages_removed, 'message')} removed")
    if event.kind in ("truncation", "clear"):
        remarks.append("no summary")
    if event.reminder and event.brief == "missing":
        remarks.append("another hook's text was sent")
    if not event.verified:
        remarks.append("unverified: the log does not prove that it compacted")
    return "; ".join(filter(None, remarks))


def totals(report: Report) -> dict[str, int]:
    events = [event for thread in report.threads for event in thread.events]
    kinds = Counter(event.kind if event.outcome == "applied" else event.outcome for event in events)
    return {
        "sessions": len({(thread.session.agent.name, thread.session.id) for thread in report.threads}),
        **{name: kinds[name] for name in ("summary", "trim", "truncation", "clear", "failed", "cancelled")},
        "briefs_delivered": sum(event.brief == "delivered" for event in events),
        "briefs_known": sum(event.brief is not None for event in events),
    }


def headline(report: Report) -> str:
    total = totals(report)
    parts = [counted(total["summary"], "compaction")]
    parts += [counted(total[kind], kind) for kind in ("trim", "truncation", "clear") if total[kind]]
    parts += [f"{total[outcome]:,} {outcome}" for outcome in ("failed", "cancelled") if total[outcome]]
    text = f"{', '.join(parts)} in {counted(total['sessions'], 'session')}."
    if total["briefs_known"]:
        text += f" The brief arrived after {total['briefs_delivered']:,} of the {total['briefs_known']:,} we can check."
    return text


def project_names(folders: Iterable[str], home: str) -> dict[str, str]:
    """Each folder's last part, with as few parents as tell it from folders of the same name."""
    by_name: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for folder in sorted(set(folders)):
        parts = _parts(folder, home)
        by_name[parts[-1]][folder] = parts
    names: dict[str, str] = {}
    for twins in by_name.values():
        names |= _told_apart(twins)
    return names


def _parts(folder: str, home: str) -> list[str]:
    path = _with_slashes(folder)
    home = _with_slashes(home)
    if home and f"{path}/".startswith(f"{home}/"):
        path = f"~{path.removeprefix(home)}"
    return [part for part in _HOME.sub("~", path).split("/") if part] or ["/"]


def _with_slashes(path: str) -> str:
    return path.replace("\\", "/").rstrip("/")


def _told_apart(twins: dict[str, list[str]]) -> dict[str, str]:
    """Names for folders whose last parts are the same."""
    paths = {tuple(parts) for parts in twins.values()}
    endings = Counter(path[-length:] for path in paths for length in range(1, len(path) + 1))
    sharing = Counter(tuple(parts) for parts in twins.values())
    numbered: Counter[tuple[str, ...]] = Counter()
    names = {}
    for folder, parts in twins.items():
        path = tuple(parts)
        unique = (path[-length:] for length in range(1, len(path)) if endings[path[-length:]] == 1)
        names[folder] = "/".join(next(unique, path))
        if sharing[path] > 1:  # only their home folders differ, whose names stay private
            numbered[path] += 1
            names[folder] += f" ({numbered[path]})"
    return names
