"""A model that follows a script and keeps every request, and the HTTP server on loopback that it answers through."""

import json
import re
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Lock, Thread
from typing import Any
from uuid import uuid4

from compactkit.agents.common.mock_api import HttpRequest, Json, Kind, Reply
from compactkit.agents.contract import MockApiPart
from compactkit.core.events import RECORD

SUMMARY = "The user and the assistant did some work, and more remains."
_SUMMARY_NUMBER = re.compile(r"\(scripted summary (\d+)\)")
_MAX_WAIT_STEPS = 6
"""How many tool calls an agent gets to apply a summary that it makes in the background."""
_ID_LENGTH = 16

_SHUTDOWN_POLL_SECONDS = 0.05


@dataclass(frozen=True, eq=False)
class ModelRequest:
    post: HttpRequest
    kind: Kind
    subagent: bool

    @cached_property
    def strings(self) -> list[str]:
        """Every string in the request: instructions, messages, tool calls and their results."""
        return list(_strings(self.post.body))

    @cached_property
    def text(self) -> str:
        return "\n".join(self.strings)

    @cached_property
    def summary(self) -> int:
        """The number of the newest summary in it; 0 on a history that was never compacted."""
        return max(map(int, _SUMMARY_NUMBER.findall(self.text)), default=0)

    @cached_property
    def record(self) -> str:
        """What an instant compaction put in place of a summary, if anything."""
        return next((text for text in self.strings if RECORD in text), "")


@dataclass(frozen=True)
class Compact:
    """Reports a full context with a tool call, then stays in the tool loop until the history is compacted."""

    summary: str = SUMMARY
    tokens: int | None = None
    """The context size to report. The default is large enough to compact under any window."""
    commands: tuple[str, ...] = ("true",)
    """What each step of the loop runs, in parallel."""


Step = Reply | Compact | Callable[[ModelRequest], Reply]


class ScriptedModel:
    def __init__(self, api: MockApiPart) -> None:
        self.api = api
        self.requests: list[ModelRequest] = []
        self.steps: deque[Step] = deque()
        self.subagent_steps: deque[Step] = deque()
        self.summary = SUMMARY
        self._lock = Lock()

    def shell(self, *commands: str, tokens: int = Reply.tokens) -> Reply:
        """A step that runs the commands in parallel."""
        return Reply(calls=tuple(map(self.api.shell, commands)), tokens=tokens)

    def after_compactions(self, *, subagent: bool = False) -> list[ModelRequest]:
        """The first request on each compacted history."""
        first: dict[tuple[int, str], ModelRequest] = {}
        for request in self.turns(subagent=subagent):
            if request.summary or request.record:
                first.setdefault((request.summary, request.record), request)
        return list(first.values())

    def turns(self, *, subagent: bool = False) -> list[ModelRequest]:
        return [request for request in self.requests if request.kind == "turn" and request.subagent == subagent]

    def answer(self, post: HttpRequest) -> Json | list[Json]:
        request = ModelRequest(post, self.api.kind(post), self.api.from_subagent(post))
        with self._lock:
            self.requests.append(request)
            return self.api.encode(post, self._reply(request), uuid4().hex[:_ID_LENGTH])

    def _reply(self, request: ModelRequest) -> Reply:
        if request.kind == "summary":
            return Reply(f"{self.summary} (scripted summary {len(self.requests)})")
        return self._next_step(request) if request.kind == "turn" else Reply("Scripted session")

    def _next_step(self, request: ModelRequest) -> Reply:
        steps = self.subagent_steps if request.subagent else self.steps
        step = steps.popleft() if steps else Reply("Done.")
        if isinstance(step, Compact):
            self.summary = step.summary
            steps.appendleft(self._wait(steps, step, request, _MAX_WAIT_STEPS))
            return self.shell(*step.commands, tokens=step.tokens or self.api.FULL)
        return step if isinstance(step, Reply) else step(request)

    def _wait(self, steps: deque[Step], compact: Compact, since: ModelRequest, steps_left: int) -> Step:
        """A step that repeats until a request holds a summary or a record that was made after `since`."""
        number = self.requests.index(since) + 1

        def step(request: ModelRequest) -> Reply:
            if request.summary > number or request.record not in ("", since.record) or not steps_left:
                return self._next_step(request)
            steps.appendleft(self._wait(steps, compact, since, steps_left - 1))
            # Agents stop a loop of identical calls, so each pause differs.
            tenths = _MAX_WAIT_STEPS - steps_left + 1
            return self.shell(*(f"sleep 0.{tenths}; {command}" for command in compact.commands))

        return step


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for item in value.values():
            yield from _strings(item)
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)


@contextmanager
def serving(answer: Callable[[HttpRequest], Json | list[Json]]) -> Iterator[str]:
    """Yields the server's URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            headers = {name.lower(): value for name, value in self.headers.items()}
            try:
                body = json.loads(self.rfile.read(int(headers["content-length"])))
                content_type, content = _render(answer(HttpRequest(self.path, headers, body)))
            except (AttributeError, LookupError, TypeError, ValueError) as error:
                # Agents print the body of a 400, and do not retry it.
                problem = {"error": {"message": f"the scripted model cannot read this request: {error!r}"}}
                self._send(HTTPStatus.BAD_REQUEST, *_render(problem))
            else:
                self._send(HTTPStatus.OK, content_type, content)

        def _send(self, status: int, content_type: str, content: str) -> None:
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content.encode("ascii"))

        def handle(self) -> None:
            with suppress(ConnectionError):
                super().handle()

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(_SHUTDOWN_POLL_SECONDS,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _render(answer: Json | list[Json]) -> tuple[str, str]:
    if isinstance(answer, dict):
        return "application/json", json.dumps(answer)
    return "text/event-stream", "".join(map(_event, answer))


def _event(event: Json) -> str:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
