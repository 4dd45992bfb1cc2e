"""A scripted chat-completions model on loopback, which records what VS Code sends."""

import json
import re
import threading
import time
from collections import deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SMALL = 5_000
_SUMMARY_NUMBER = re.compile(r"Scripted summary (\d+)")


@dataclass
class Reply:
    text: str = ""
    calls_tool: bool = False
    tokens: int = SMALL
    """The size of the request, as the model reports it."""
    seconds: float = 0
    padding: int = 0
    """Words to add to the tool's arguments, which stay in the history."""
    tool_fails: bool = False
    command: str = ""
    """The tool runs this in the terminal, instead of listing a folder."""
    until: str = ""
    """Makes the model drop this reply, and any like it that follow, once a request holds that text."""


@dataclass
class Request:
    text: str

    @property
    def summary(self):
        """The number of the summary that stands in for the history, or 0."""
        return max(map(int, _SUMMARY_NUMBER.findall(self.text)), default=0)


class Model:
    def __init__(self, folder_to_list):
        self.replies = deque()
        self.requests = []
        """The agent's own requests, without those for a summary or a title."""
        self.summaries = 0
        self._folder = str(folder_to_list)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1/chat/completions"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, body):
        reply = self._reply_to(body)
        time.sleep(reply.seconds)
        deltas = [{"role": "assistant", "content": reply.text}]
        if reply.calls_tool:
            name, arguments = self._call(reply)
            function = {"name": name, "arguments": json.dumps(arguments)}
            call = {"index": 0, "id": f"c{len(self.requests)}", "type": "function", "function": function}
            deltas.append({"tool_calls": [call]})
        ending = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if reply.calls_tool else "stop"}
        usage = {"prompt_tokens": reply.tokens, "completion_tokens": 1, "total_tokens": reply.tokens + 1}
        return [
            *({"choices": [{"index": 0, "delta": delta}]} for delta in deltas),
            {"choices": [ending], "usage": usage},
        ]

    def _call(self, reply):
        if reply.command:
            return "run_in_terminal", {"command": reply.command, "explanation": "Run", "goal": "Run", "mode": "sync"}
        path = self._folder + ("/missing" if reply.tool_fails else "")
        return "list_dir", {"path": path, "padding": " pad" * reply.padding}

    def _reply_to(self, body):
        texts = [_text_of(message) for message in body["messages"]]
        if _asks_for_summary(texts):
            self.summaries += 1
            return Reply(f"<summary>Scripted summary {self.summaries}.</summary>")
        if not body.get("tools"):
            return Reply("A title")
        self.requests.append(Request("\n".join(texts)))
        while self.replies and self.replies[0].until and self.replies[0].until in self.requests[-1].text:
            self.replies.popleft()
        return self.replies.popleft() if self.replies else Reply("Done.")


def _text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def _asks_for_summary(texts):
    """A summary in the foreground has a system prompt of its own. One in the background is asked for at the end."""
    is_background = "<summary>" in texts[-1] and "Scripted summary" not in texts[-1]
    return is_background or texts[-1].startswith("Summarize the conversation")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        chunks = [
            json.dumps({"id": "scripted", "model": "scripted", **chunk}) for chunk in self.server.model.answer(body)
        ]
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write("".join(f"data: {chunk}\n\n" for chunk in (*chunks, "[DONE]")).encode())

    def log_message(self, *args):
        pass
