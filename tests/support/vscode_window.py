"""Writes the files that a window of VS Code 1.139.1 writes, and fires our hooks as it does."""

import json
import time
from datetime import UTC, datetime
from pathlib import Path

from tests.support.hooks import ALL_FILES, fire, text_in
from tests.support.run import write

HOOK_FILE = ALL_FILES["vscode"]
_TAG = "[ConversationHistorySummarizer]"


def now():
    """The logs count in milliseconds, so each event gets one of its own."""
    time.sleep(0.002)
    return datetime.now(UTC)


def append(path, line):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        print(line if isinstance(line, str) else json.dumps(line, separators=(",", ":")), file=file)


def bash_commands(file=HOOK_FILE):
    hooks = json.loads(Path(file).read_text())["hooks"]
    return lambda event, payload: fire("vscode", event, payload, command=hooks[event][0]["bash"])


class Window:
    def __init__(self, *runners, logs="20261226T210345/exthost1"):
        """A runner takes an event's name and payload, and returns the hook's output."""
        self.runners = runners or [bash_commands()]
        self.data = Path.home() / "Application Support/Code [x]"
        self.logs = self.data / "logs" / logs / "GitHub.copilot-chat"
        self.log("Started")

    def log(self, text, level="info", name="GitHub Copilot Chat.log"):
        append(self.logs / name, f"{now().astimezone():%F %T.%f}"[:-3] + f" [{level}] {text}")

    def summarise(self):
        self.log(f"{_TAG} [full] summarization prompt rendered in 0ms.")
        self.log(f"{_TAG} [full] Summarization usage: prompt=5000, cached=0, completion=1")

    def skip_summary(self):
        self.log(f"{_TAG} no prior content to summarize, skipping")

    def start_background(self):
        self.log(f"{_TAG} context at 87% — starting background compaction", "debug")

    def finish_background(self):
        self.log(f"{_TAG} background compaction completed (605 chars, roundId=r)", "debug")

    def finish_hosted_background(self):
        self.log("ccreq:1c064e6b.copilotmd | success | gpt-5 | 0ms | [summarizeConversationHistory]")


class Chat:
    def __init__(self, window, name="chat-1"):
        self.window, self.id = window, name
        storage = window.data / "User/workspaceStorage/abc"
        self.transcript = storage / f"GitHub.copilot-chat/transcripts/{name}.jsonl"
        self.saved = storage / f"chatSessions/{name}.jsonl"
        self.requests = []
        self.calls = 0
        self.row("session.start", sessionId=name, vscodeVersion="1.139.1")

    def row(self, kind, **data):
        timestamp = now().isoformat(timespec="milliseconds").replace("+00:00", "Z")
        append(self.transcript, {"type": kind, "data": data, "timestamp": timestamp})

    def hook(self, event, **fields):
        """The text that the model gets from all of the setups."""
        payload = {"hook_event_name": event, "session_id": self.id, "transcript_path": str(self.transcript), **fields}
        logged = json.dumps(payload, separators=(",", ":"))
        self.window.log(f"[#1] [{event}] Input: {logged}", name="GitHub Copilot Chat Hooks.log")
        replies = [reply for run in self.window.runners if (reply := run(event, payload))]
        assert all(json.loads(reply)["hookSpecificOutput"]["hookEventName"] == event for reply in replies)
        return "".join(map(text_in, replies))

    def prompt(self, text):
        self.requests.append({"timestamp": _milliseconds(), "response": [], "rounds": [], "summaries": []})
        self.row("user.message", content=text)
        sent = self.hook("UserPromptSubmit", prompt=text)
        self.row("assistant.turn_start")
        return sent

    def tool(self, name="list_dir", success=True, **arguments):
        self.calls += 1
        call = {"toolCallId": f"c{self.calls}", "name": name, "arguments": json.dumps(arguments)}
        self._round("", [call])
        self.requests[-1]["response"].append({"kind": "toolInvocationSerialized", "toolCallId": call["toolCallId"]})
        self.row("assistant.turn_start")  # a tool runs while the next request is put together
        use_id = f"{call['toolCallId']}__vscode-1798319044779"
        sent = self.hook("PreToolUse", tool_name=name, tool_input=arguments, tool_use_id=use_id, cwd=str(Path.cwd()))
        if name != "runSubagent":
            self.row("tool.execution_complete", toolCallId=call["toolCallId"], success=success)
        return sent

    def run(self, command, output="", status=0):
        """A command in the terminal. The transcript calls it a success whatever its exit code."""
        self.row(
            "tool.execution_start",
            toolCallId=f"c{self.calls + 1}",
            toolName="run_in_terminal",
            arguments={"command": command},
        )
        self.tool("run_in_terminal", command=command)
        ending = {"terminalCommandState": {"exitCode": status}, "terminalCommandOutput": {"text": output}}
        self.requests[-1]["response"][-1]["toolSpecificData"] = ending

    def reply(self, text="Done."):
        self._round(text, [])
        request = self.requests[-1]
        request["result"] = {"metadata": {"toolCallRounds": request["rounds"], "summaries": request["summaries"]}}

    def turn(self, text):
        sent = self.prompt(text) + self.tool()
        self.reply()
        return sent

    def _round(self, text, calls):
        self.row("assistant.message", content=text, toolRequests=calls)
        self.requests[-1]["rounds"].append({"id": f"r{_milliseconds()}", "timestamp": _milliseconds()})

    def _summary(self, spared):
        rounds = [each for request in self.requests for each in request["rounds"]]
        return {"toolCallRoundId": rounds[-1 - spared]["id"], "text": "A summary."}

    def apply_summary(self, spared=1):
        """The history is replaced, but for the last `spared` rounds."""
        self.requests[-1]["summaries"].append(self._summary(spared))
        notice = {"kind": "progressTaskSerialized", "content": {"value": "Compacted conversation"}}
        self.requests[-1]["response"].append(notice)

    def compact_by_hand(self):
        request = {"timestamp": _milliseconds(), "slashCommand": {"name": "compact"}, "rounds": []}
        self.requests.append({**request, "result": {"metadata": {"summary": self._summary(0)}}})
        self.row("assistant.turn_end")
        self.window.summarise()

    def compact_in_foreground(self):
        assert self.hook("PreCompact", trigger="auto") == ""
        self.window.summarise()
        self.apply_summary(spared=0)

    def save(self):
        if not self.saved.exists():
            write(self.saved, '{"kind":0,"v":{"responderUsername":"","requests":[]}}\n')
        requests = [{k: v for k, v in each.items() if k not in ("rounds", "summaries")} for each in self.requests]
        append(self.saved, {"kind": 2, "k": ["requests"], "i": 0, "v": requests})


def _milliseconds():
    return int(now().timestamp() * 1000)
