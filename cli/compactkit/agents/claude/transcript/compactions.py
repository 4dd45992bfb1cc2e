"""Claude Code's compactions, each pieced together from the records that follow its boundary."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from compactkit.agents.claude.transcript.messages import release_of
from compactkit.core.events import Compaction, FailedHook
from compactkit.core.jsonl import Log, Row, count, mapping, string, text_of

# From this release on, a hook's text is known to be logged, with `rendered` if it was sent.
_RENDERED_SINCE = [2, 1, 358]
_ERROR_LABEL = "Failed with non-blocking status code: "
_EARLY_LINE = r"compactkit[\w-]*: Compacted early"
_MAX_REASON = 200
_SAME_MOMENT_SECONDS = 60


class Compactions:
    def __init__(self, log: Log) -> None:
        self.log = log
        self.waiting: dict[str | None, list[Compaction]] = {}  # by subagent: those with no request after them yet
        self.hooks_are_logged = self.lost_boundary = False
        self.manual_failures: list[Compaction] = []

    def take(self, row: Row, subagent: str | None) -> Iterator[Compaction]:
        kind, subtype = row.get("type"), row.get("subtype")
        waiting = [event for event in self.waiting.get(subagent, ()) if event.kind == "summary"]
        if kind == "system" and subtype in ("compact_boundary", "microcompact_boundary"):
            yield self._begin(_boundary(row), row, subagent)
        elif kind == "user" and row.get("isCompactSummary"):
            # Early 1.0 wrote no boundary, and a crash can leave half of one.
            if (not waiting or waiting[-1].summary is not None) and (release_of(row) < [2] or self.lost_boundary):
                waiting = [self._begin(Compaction(None), row, subagent)]
                yield waiting[-1]
            if waiting:
                waiting[-1].summary = text_of(mapping(row.get("message")).get("content"))
        elif waiting and waiting[-1].trigger == "manual" and _is_our_modules_mark(row):
            waiting[-1].is_early = True
        elif kind == "attachment" and waiting:
            self._attachment(row, waiting[-1])
        elif kind in ("system", "user"):
            failure = _manual_failure(row)
            if failure:
                self.manual_failures.append(failure)
                yield failure

    def take_replacement(self, row: Row, subagent: str | None) -> None:
        """For a row that a plugin built or kept in the summary's place."""
        for event in self.waiting.get(subagent, [])[-1:]:
            text = text_of(mapping(row.get("message")).get("content"))
            if "copyOf" in row:
                if row.get("type") != "assistant" and (time := string(row.get("timestamp"))):
                    event.kept_times += (time,)
            elif text and not event.is_instant:
                event.summarised_as("\n".join(filter(None, (event.summary, text))))
            event.is_replaced = not event.is_instant

    def requested(self, tokens: int, subagent: str | None) -> None:
        if not subagent:
            self.lost_boundary = False  # its summary would have come by now
        for event in self.waiting.pop(subagent, ()):
            event.followed_by(tokens, self.hooks_are_logged and event.kind == "summary")

    def _begin(self, event: Compaction, row: Row, subagent: str | None) -> Compaction:
        event.id, self.lost_boundary = string(row.get("uuid")) or None, False
        self.hooks_are_logged |= release_of(row) >= _RENDERED_SINCE
        # A summary that is replaced before any request has no next request of its own.
        self.waiting[subagent] = [*(self.waiting.get(subagent, [])[-1:] if event.kind == "trim" else ()), event]
        return event

    def _attachment(self, row: Row, event: Compaction) -> None:
        self.hooks_are_logged = True
        attachment = mapping(row.get("attachment"))
        kind, content = attachment.get("type"), attachment.get("content")
        if attachment.get("hookEvent") != "SessionStart":
            return
        if kind in ("hook_non_blocking_error", "hook_cancelled"):
            event.hook_failed(failed_hook(attachment))
        elif kind in ("hook_success", "hook_additional_context") and (
            "rendered" in row or release_of(row) < _RENDERED_SINCE
        ):
            for text in map(string, content if isinstance(content, list) else [content]):
                if text:
                    event.hook_sent(text, cut=text.lstrip().startswith("<persisted-output>"))

    def unlogged_failures(self) -> Iterator[Compaction]:
        """A failed automatic compaction shows only among the summariser's calls, in a file of their own."""
        path = os.path.join(os.path.splitext(self.log.path)[0], "subagents", "model-calls", "calls.jsonl.record")
        if not os.path.isfile(path):
            return
        failures = _failed_calls(self.log.sibling(path))
        for manual in self.manual_failures:
            # A failed `/compact` is logged in both files, to the minute or closer.
            twins = [event for event in failures if _same_moment(event.time, manual.time)]
            if twins and "blocked" not in (manual.reason or "").lower():
                failures.remove(twins[-1])
        yield from failures


def _boundary(row: Row) -> Compaction:
    trim = row["subtype"] == "microcompact_boundary"
    facts = mapping(row.get("microcompactMetadata" if trim else "compactMetadata"))
    event = Compaction(string(facts.get("trigger")) or None, "trim" if trim else "summary")
    event.tokens_before, event.tokens_after = count(facts.get("preTokens")), count(facts.get("postTokens"))
    event.duration_ms, event.messages_removed = count(facts.get("durationMs")), count(facts.get("messagesSummarized"))
    if trim and count(facts.get("tokensSaved")):
        event.reason = f"{count(facts['tokensSaved']):,} tokens of tool output cleared"
    return event


def _is_our_modules_mark(row: Row) -> bool:
    """Print mode names the plugin that ran `/compact`. A terminal does not, so there the module logs a line."""
    if row.get("subtype") == "informational":
        return re.match(_EARLY_LINE, string(row.get("content"))) is not None
    origin = mapping(row.get("origin"))
    return origin.get("kind") == "plugin" and string(origin.get("name")).startswith("compactkit")


def failed_hook(attachment: Row) -> FailedHook:
    error = string(attachment.get("stderr")).removeprefix(_ERROR_LABEL)
    if attachment["type"] == "hook_cancelled":
        error = "timed out" if attachment.get("timedOut") else "cancelled"
    return FailedHook(string(attachment.get("command")), count(attachment.get("exitCode")), error)


def _manual_failure(row: Row) -> Compaction | None:
    text = string(row.get("content") or mapping(row.get("message")).get("content"))
    if "commandRun" in row:
        ran, outcome = mapping(row["commandRun"]).get("command"), mapping(row.get("commandOutcome")).get("kind")
        if ran != "compact" or outcome not in ("failed", "cancelled"):
            return None
    elif not (text.startswith("<local-command-stderr>") and re.search("during compaction|Compaction cancel", text)):
        return None
    reason = re.sub("</?local-command-std...>", "", text).strip().partition("\n")[0][:_MAX_REASON]
    if "messages to compact" in reason:  # there were none, or not enough, so nothing was tried
        return None
    event = Compaction("manual", outcome="cancelled" if "ompaction cancel" in reason else "failed")
    event.id, event.reason = string(row.get("uuid")) or None, reason
    return event


def _failed_calls(calls: Log) -> list[Compaction]:
    """Retries share a digest, so each run of them is one attempt, and its last answer counts."""
    sent: dict[str, Row] = {}
    attempts: dict[str, Compaction | None] = {}
    request: Row = {}
    for row in calls.rows():
        call = mapping(row.get("attachment"))
        request = mapping(call.get("sent")) or sent.get(string(row.get("parentUuid")), request)
        sent[string(row.get("uuid"))] = request
        came = mapping(call.get("came"))
        if call.get("source") == "compact" and came:
            failure = None if came.get("isAnswered") else _failed_call(came, request)
            if failure:
                failure.id, failure.time = string(row.get("uuid")) or None, string(row.get("timestamp")) or None
            attempts[string(request.get("digest") or row.get("uuid"))] = failure
    return [failure for failure in attempts.values() if failure]


def _failed_call(came: Row, request: Row) -> Compaction:
    event = Compaction("auto", outcome="cancelled" if came.get("isAborted") else "failed")
    event.reason = f"HTTP {came['status']}" if count(came.get("status")) else "no answer"
    runs = mapping(request.get("from")).get("runs")
    owner = string(mapping(runs[0]).get("agentId")) if isinstance(runs, list) and runs else ""
    event.subagent = owner if owner not in ("", "model-calls") else None
    return event


def _same_moment(call: str | None, command: str | None) -> bool:
    from datetime import datetime

    try:
        first, second = (datetime.fromisoformat((time or "").rstrip("Z")) for time in (call, command))
        return 0 <= (second - first).total_seconds() < _SAME_MOMENT_SECONDS
    except (ValueError, TypeError):
        return False
