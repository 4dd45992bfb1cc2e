"""Builds session logs in each agent's shape. tests/e2e checks the readers against logs that the real agents wrote."""

import json
import re
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.support.run import write

ACKNOWLEDGEMENT = "Got it. Thanks for the additional context!"


class _Log:
    def __init__(self, session=None, cwd=None, start=datetime(2026, 11, 1, 9, tzinfo=UTC)):
        self.id, self.cwd = session or str(uuid.uuid4()), str(cwd or Path.cwd())
        self.rows, self.now = [], start

    def tick(self, seconds=1):
        self.now += timedelta(seconds=seconds)
        return self.now.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def chat(self, *prompts):
        for prompt in prompts:
            self.user(prompt).reply()
        return self

    def text(self, **style):
        style = style or {"separators": (",", ":"), "ensure_ascii": False}
        return "".join(json.dumps(row, **style) + "\n" for row in self.rows)

    def save(self, path=None):
        """By default, where the agent would."""
        return write(path or Path.home() / self.place, self.text())


class ClaudeLog(_Log):
    def __init__(self, *args, subagent=None, version="2.1.358", **kwargs):
        super().__init__(*args, **kwargs)
        self.subagent, self.version, self.parent = subagent, version, None

    @property
    def place(self):
        session = f".claude/projects/{re.sub('[^A-Za-z0-9]', '-', self.cwd)[-200:]}/{self.id}"
        return f"{session}/subagents/agent-{self.subagent}.jsonl" if self.subagent else f"{session}.jsonl"

    def row(self, **fields):
        own = {"agentId": self.subagent} if self.subagent else {}
        copy = {"toolUseResult": fields.pop("toolUseResult")} if "toolUseResult" in fields else {}
        row = {"parentUuid": self.parent, "isSidechain": bool(self.subagent), **own, **fields}
        self.parent = str(uuid.uuid4())
        context = {"cwd": self.cwd, "sessionId": self.id, "version": self.version}
        self.rows.append({**row, "uuid": self.parent, "timestamp": self.tick(), **copy, **context})
        return self

    def user(self, content, **fields):
        return self.row(type="user", message={"role": "user", "content": content}, **fields)

    def assistant(self, block, tokens=20_000):
        usage = {"input_tokens": 5, "cache_read_input_tokens": tokens - 5, "output_tokens": 10}
        message = {"id": f"msg_{len(self.rows)}", "role": "assistant", "model": "claude-opus-5-6", "content": [block]}
        return self.row(message={**message, "usage": usage}, type="assistant")

    def reply(self, text="Done.", tokens=20_000):
        return self.assistant({"type": "text", "text": text}, tokens)

    def tool(self, name="Bash", arguments=None, output="ok", tokens=20_000, beside=(), error=False, **fields):
        call = f"toolu_{len(self.rows)}"
        fields.setdefault("toolUseResult", output if error else {"stdout": output})
        self.assistant({"type": "tool_use", "id": call, "name": name, "input": arguments or {"command": "ls"}}, tokens)
        result = {"tool_use_id": call, "type": "tool_result", "content": output, "is_error": error}
        return self.user([result, *({"type": "text", "text": text} for text in beside)], **fields)

    def attachment(self, rendered=True, **attachment):
        return self.row(attachment=attachment, type="attachment", **({"rendered": [{}]} if rendered else {}))

    def hook(self, text, **attachment):
        return self.attachment(type="hook_additional_context", hookEvent="SessionStart", content=[text], **attachment)

    def compact(self, summary="The work so far.", trigger="auto", before=167_000, pause=1800, **facts):
        self.tick(pause)
        facts = {"trigger": trigger, "preTokens": before, "postTokens": 9_000, "durationMs": 42_000, **facts}
        boundary = {"parentUuid": None, "logicalParentUuid": self.parent, "type": "system"}
        self.row(**boundary, subtype="compact_boundary", compactMetadata=facts)
        return self.user(summary, isCompactSummary=True)


class CopilotLog(_Log):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.place, self.subagent = f".copilot/session-state/{self.id}/events.jsonl", None
        self.row("session.start", sessionId=self.id, context={"cwd": self.cwd})

    def row(self, kind, /, **data):
        own = {"agentId": self.subagent} if self.subagent else {}
        self.rows.append({"type": kind, "data": data, **own, "id": str(uuid.uuid4()), "timestamp": self.tick()})
        return self

    def user(self, text, **data):
        return self.row("user.message", content=text, **data)

    def reply(self, text="Done.", tokens=20_000):
        return self.row("session.usage_record", usage={"inputTokens": tokens}).row("assistant.message", content=text)

    def compact(self, summary="The work so far.", before=167_000, **data):
        done = {
            "success": True,
            "preCompactionTokens": before,
            "postCompactionTokens": 9_000,
            "summaryContent": summary,
        }
        self.row("session.compaction_start", trigger="threshold", currentTokens=before)
        return self.row("session.compaction_complete", **(data or done))


class CodexLog(_Log):
    def __init__(self, *args, meta=(), ordinal=0, **kwargs):
        super().__init__(*args, **kwargs)
        self.place, self.ordinal = f".codex/sessions/2026/11/01/rollout-2026-11-01T09-00-00-{self.id}.jsonl", ordinal
        self.row("session_meta", id=self.id, cwd=self.cwd, **dict(meta))

    def row(self, kind, /, **payload):
        self.rows.append({"timestamp": self.tick(), "ordinal": self.ordinal, "type": kind, "payload": payload})
        self.ordinal += 1
        return self

    def event(self, kind, **payload):
        return self.row("event_msg", type=kind, **payload)

    def user(self, text):
        return self.event("task_started").event(
            "item_completed", item={"type": "UserMessage", "content": [{"text": text}]}
        )

    def usage(self, tokens, response=None):
        return self.row(
            "token_usage_record", response_id=response or f"r{self.ordinal}", usage={"input_tokens": tokens}
        )

    def reply(self, text="Done.", tokens=20_000):
        self.event("item_completed", item={"type": "AgentMessage", "content": [{"text": text}]})
        return self.usage(tokens).event("task_complete")

    def compact(self, summary="The work so far.", kept=()):
        history = [{"type": "message", "role": "user", "content": [{"text": text}]} for text in kept]
        self.usage(5_000, "summary")
        self.row(
            "compacted",
            message=summary,
            replacement_history=history,
            compaction_response_id="summary",
            window_id=str(uuid.uuid4()),
        )
        self.event("token_count", info={"last_token_usage": {"input_tokens": 0, "total_tokens": 9_000}})
        return self.event(
            "item_completed", item={"type": "ContextCompaction"}, started_at_ms=1_000, completed_at_ms=3_000
        )


class GeminiLog(_Log):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.place = f".gemini/tmp/project/chats/session-2026-11-01T09-00-{self.id[:8]}.jsonl"
        self.rows.append({"sessionId": self.id, "projectHash": "0" * 64, "startTime": self.tick(), "kind": "main"})

    def row(self, kind, content, **fields):
        self.rows.append(
            {"id": str(uuid.uuid4()), "timestamp": self.tick(), "type": kind, "content": content, **fields}
        )
        return self

    def user(self, text):
        return self.row("user", [{"text": text}])

    def reply(self, text="Done.", tokens=20_000):
        return self.row("gemini", text, tokens={"input": tokens, "output": 10})

    def compact(self, summary="The work so far.", kept=()):
        removed = [row["id"] for row in self.rows if "id" in row]
        self.rows.append({"$set": {"sessionId": self.id}})
        self.user(f"<state_snapshot>{summary}</state_snapshot>").row("gemini", [{"text": ACKNOWLEDGEMENT}])
        for text in kept:
            self.user(text)
        self.rows.append({"$patch": {"removeIds": removed}})
        return self

    def save(self, path=None):
        write(Path.home() / ".gemini/tmp/project/.project_root", self.cwd)
        return super().save(path)


class PiLog(_Log):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.place, self.parent = f".pi/agent/sessions/--project--/1_{self.id}.jsonl", None
        self.rows.append({"type": "session", "version": 3, "id": self.id, "timestamp": self.tick(), "cwd": self.cwd})

    def entry(self, kind, **fields):
        name = f"{self.id}-{len(self.rows)}"
        self.rows.append({"type": kind, "id": name, "parentId": self.parent, "timestamp": self.tick(), **fields})
        self.parent = name
        return self

    def message(self, role, content, **fields):
        return self.entry("message", message={"role": role, "content": content, "timestamp": len(self.rows), **fields})

    def user(self, text, **fields):
        return self.message("user", [{"type": "text", "text": text}], **fields)

    def reply(self, text="Done.", tokens=20_000):
        return self.message("assistant", [{"type": "text", "text": text}], stopReason="stop", usage={"input": tokens})

    def tool(self, name="bash", arguments=None, output="ok", error=False):
        call = {
            "type": "toolCall",
            "id": f"t{len(self.rows)}",
            "name": name,
            "arguments": arguments or {"command": "ls"},
        }
        self.message("assistant", [call], stopReason="toolUse")
        return self.message("toolResult", output, toolCallId=call["id"], isError=error)

    def compact(self, summary="summary"):
        return self.entry("compaction", summary=summary, firstKeptEntryId=self.parent, tokensBefore=167_000)


LOGS = {"claude": ClaudeLog, "copilot": CopilotLog, "codex": CodexLog, "gemini": GeminiLog, "pi": PiLog}
