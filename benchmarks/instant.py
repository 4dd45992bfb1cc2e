"""How long an instant compaction takes in the real Claude Code, and how large its result is.

Each round is a window of real calls whose text is the standard library's source, in about the shares of public
sessions: mostly tool output, then tool input, the agent's words and the user's. The scripted model reports the size of
what it is really sent, at 2.7 bytes a token, so Claude Code compacts when it would with a real model.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import time
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import corpus
from benchmarks.retention import PINNED_AGENTS
from compactkit.agents.claude import AGENT, mock_api
from compactkit.agents.common.mock_api import Reply, ToolCall
from compactkit.core.instant import BYTES_PER_TOKEN
from compactkit.verify.sandbox import sandbox

ROUNDS = 20
WINDOW = 200_000
BOUND = WINDOW // 5
TARGET_MS = 1_000
LARGE_LOG = 100_000_000
MESSAGES_IN_A_WINDOW = 300


def tokens_of(value):
    return round(len(json.dumps(value, ensure_ascii=False).encode()) / BYTES_PER_TOKEN)


def conversation_tokens(request):
    return tokens_of([message for message in request.post.body["messages"] if message["role"] != "system"])


class Worker:
    """A scripted model's step, which works until the conversation is compacted."""

    def __init__(self, model, project):
        self.model, self.project = model, project
        self.chance, self.numbers = random.Random(1), count()
        self.rounds, self.ordinary_steps = [], []
        self.calls, self.last, self.replied_at = 0, None, 0.0

    def text(self, mean):
        source = corpus.sources()[1]
        start = self.chance.randrange(len(source) - 2 * mean)
        return source[start : start + self.chance.randrange(mean // 4, mean * 7 // 4)]

    def call(self):
        path = self.project / f"data/{next(self.numbers)}.py"
        tool = self.chance.choice(("Bash", "Bash", "Read", "Read", "Write"))
        if tool == "Write":
            return ToolCall(tool, {"file_path": str(path), "content": self.text(3_000)})
        path.write_text(self.text(3_300))
        return ToolCall(tool, {"file_path": str(path)} if tool == "Read" else {"command": f"cat {path}"})

    def __call__(self, request):
        wall_ms = round((time.monotonic() - self.replied_at) * 1000)  # with the last reply's calls
        if self.calls and (request.record, request.summary) != (self.last.record, self.last.summary):
            self.rounds.append(
                {
                    "calls": self.calls,
                    "tokens_before": tokens_of(self.last.post.body),
                    "conversation_tokens_before": conversation_tokens(self.last),
                    "conversation_tokens_after": conversation_tokens(request),
                    "wall_ms": wall_ms,
                }
            )
            self.calls = 0
            self.model.requests[:] = [each for each in self.model.requests if each.kind == "summary"]  # for memory
            return Reply(self.text(2_000))
        if self.calls:
            self.ordinary_steps.append(wall_ms)
        self.model.steps.append(self)
        calls = tuple(self.call() for _ in range(4))
        reply = Reply(self.text(800), calls=calls, tokens=tokens_of(request.post.body))
        self.calls, self.last, self.replied_at = self.calls + len(calls), request, time.monotonic()
        return reply


def measure(scratch, home):
    worker = Worker(scratch.model, scratch.cwd)
    scratch.options += ["--allowedTools", "Write"]
    scratch.env["CLAUDE_CODE_AUTO_COMPACT_WINDOW"] = str(WINDOW)
    rules = [f"Never touch the table named ledger{number}x." for number in range(ROUNDS)]
    for number, rule in enumerate(rules):
        notes = " ".join(f"Note {number}.{line} is about the importer." for line in range(60))
        scratch.say(f"{notes}\n{rule}", worker)
    scratch.say("And on.")
    (log,) = home.glob(".claude/projects/*/*.jsonl")
    rows = map(json.loads, log.read_bytes().splitlines())
    waits = [row["compactMetadata"]["durationMs"] for row in rows if "compactMetadata" in row]
    rounds = [{**each, "durationMs": wait} for each, wait in zip(worker.rounds, waits, strict=True)]
    return {
        "first": rounds[0],
        "last": rounds[-1],
        "compactions": len(rounds),
        "median_durationMs": statistics.median(waits),
        "longest_durationMs": max(waits),
        "median_wall_ms_of_an_ordinary_step": statistics.median(worker.ordinary_steps),
        "median_wall_ms": statistics.median(each["wall_ms"] for each in rounds),
        "longest_wall_ms": max(each["wall_ms"] for each in rounds),
        "largest_tokens_after": max(each["conversation_tokens_after"] for each in rounds),
        "bound": BOUND,
        "summary_requests": sum(request.kind == "summary" for request in scratch.model.requests),
        "rules_that_stand_once": sum(scratch.model.turns()[-1].text.count(rule) == 1 for rule in rules),
        "log_bytes": log.stat().st_size,
    }


def measure_large_log(scratch, home):
    """The hook alone, on a log that it has not seen and then on one that it has."""
    log = corpus.write_log(home / "large.jsonl", LARGE_LOG)
    lines = log.read_bytes().splitlines()
    started = time.monotonic()
    ids = [row["uuid"] for row in map(json.loads, lines) if "message" in row]
    results = {"json_loads_ms": round((time.monotonic() - started) * 1000)}
    payload = {"session_id": "large", "transcript_path": str(log), "window": WINDOW, "tokens": 150_000}
    given = json.dumps({**payload, "handles": ids[-MESSAGES_IN_A_WINDOW:]}).encode()
    for name in ("unseen_ms", "seen_ms"):
        started = time.monotonic()
        command = ["sh", ".compactkit/hook.sh", "claude", "instant", "team"]
        reply = subprocess.check_output(command, input=given, cwd=scratch.cwd, env=scratch.env)
        results[name] = round((time.monotonic() - started) * 1000)
        assert json.loads(reply)["record"]
    return results


def main():
    assert (PINNED_AGENTS / "claude").exists(), "The pinned agents are missing: run `make setup`."
    outer = {"PATH": os.pathsep.join([str(PINNED_AGENTS), os.defpath]), "LANG": "C.UTF-8"}
    with TemporaryDirectory() as folder:
        project, home = Path(folder).resolve() / "project", Path(folder).resolve() / "home"
        (project / "data").mkdir(parents=True)
        with sandbox(AGENT, mock_api, project, home, outer) as scratch:
            init = [sys.executable, "-m", "compactkit", "init", "--agent", "claude", "--instant"]
            for command in (["git", "init"], init):
                subprocess.run(command, cwd=project, env=scratch.env, check=True, capture_output=True)
            print(json.dumps({"log_of_100_MB": measure_large_log(scratch, home)}), flush=True)
            results = measure(scratch, home)
    print(json.dumps(results, indent=2))
    assert results["summary_requests"] == 0
    assert results["rules_that_stand_once"] == ROUNDS
    assert results["median_wall_ms"] - results["median_wall_ms_of_an_ordinary_step"] < TARGET_MS


if __name__ == "__main__":
    main()
