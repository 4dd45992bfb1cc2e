"""Made-up Claude Code logs of any size. Their text is the standard library's source, for natural escapes."""

import json
import random
import sysconfig
import uuid
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

RULES = "Speed up the importer. The shell here is PowerShell, so no && chains. Never push to main."
REQUESTS = ("Profile {}", "Add types to {}", "Why does {} import so much?", "go on")
TOOLS = {"Bash": 38, "Read": 30, "Edit": 20, "mcp__browser__evaluate": 4, "Agent": 2}
"""Roughly each tool's share of the calls in public sessions."""
FAILURE_SHARE = 0.08


@cache
def sources():
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    return [file.name for file in files], "".join(file.read_text(errors="replace") for file in files)


def _rows(chance, cwd):
    names, source = sources()

    def text(median):
        start = chance.randrange(len(source))
        return source[start : start + min(50_000, int(median * chance.lognormvariate(0, 1.2)))]

    def user(content, **more):
        return {"type": "user", "message": {"role": "user", "content": content}, **more}

    def assistant(block):
        usage = {"input_tokens": 2, "cache_read_input_tokens": tokens, "output_tokens": chance.randrange(999)}
        usage |= {
            "cache_creation_input_tokens": 0,
            "server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 0},
            "service_tier": "standard",
            "cache_creation": {"ephemeral_1h_input_tokens": 0, "ephemeral_5m_input_tokens": 0},
        }
        return {"message": {**response, "content": [block], "usage": usage}, "type": "assistant"}

    tokens = 22_000
    yield user(RULES)
    while True:
        response = {
            "id": f"msg_{chance.getrandbits(96):x}",
            "type": "message",
            "role": "assistant",
            "model": "claude-opus-5-6",
        }
        path, output = f"{cwd}/{chance.choice(names)}", text(2_000)
        yield assistant({"type": "text", "text": text(200)})
        call, (tool,) = f"toolu_{chance.getrandbits(96):x}", chance.choices(list(TOOLS), list(TOOLS.values()))
        arguments = {"file_path": path} if tool in ("Read", "Edit") else {"command": f"python -c {text(80)!r}"}
        yield assistant({"type": "tool_use", "id": call, "name": tool, "input": arguments})
        if tool == "Bash" and chance.random() < FAILURE_SHARE:
            output = f"Exit code 1\n{text(500)}\nValueError: {path} has no header"
            result = {"type": "tool_result", "content": output, "is_error": True, "tool_use_id": call}
            yield user([result], toolUseResult=f"Error: {output}")
        else:
            result = {"tool_use_id": call, "type": "tool_result", "content": output}
            yield user([result], toolUseResult={"content": output})
        tokens += 200 + len(output) // 4
        if tokens >= 167_000:
            facts = {
                "trigger": "auto",
                "preTokens": tokens,
                "postTokens": 8_000,
                "durationMs": chance.randrange(30, 99) * 1000,
            }
            yield {"type": "system", "subtype": "compact_boundary", "compactMetadata": facts}
            yield user(text(8_000), isCompactSummary=True)
            tokens = chance.randrange(33_000, 45_000)
        if chance.random() < 0.07:
            yield assistant({"type": "text", "text": text(800)})
            yield user(chance.choice(REQUESTS).format(chance.choice(names)))


def write_paste_log(path, size):
    """A short session in which the user pasted this many bytes of prose."""
    line = "The order {} has a state and a total.\n"
    paste = "".join(map(line.format, range(size // len(line))))[:size]
    texts = (RULES, f"Look at this:\n{paste}", "Port the importer.")
    rows = ({"type": "user", "message": {"role": "user", "content": text}} for text in texts)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def write_log(path, size, seed=1, cwd="/home/you/shop"):
    chance, parent = random.Random(seed), None
    time = datetime(2026, 11, 2, 9, tzinfo=UTC) + timedelta(hours=seed)
    session = str(uuid.UUID(int=chance.getrandbits(128), version=4))
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        for row in _rows(chance, cwd):
            name, time = (
                str(uuid.UUID(int=chance.getrandbits(128), version=4)),
                time + timedelta(seconds=chance.random() * 12),
            )
            copy = {"toolUseResult": row.pop("toolUseResult")} if "toolUseResult" in row else {}
            row = {
                "parentUuid": parent,
                "isSidechain": False,
                **row,
                "uuid": name,
                "timestamp": time.isoformat(),
                **copy,
            }
            row |= {"userType": "external", "entrypoint": "cli", "cwd": cwd, "sessionId": session}
            row |= {"version": "2.1.358", "gitBranch": "main"}
            file.write(json.dumps(row, separators=(",", ":"), ensure_ascii=False).encode() + b"\n")
            parent = name
            if file.tell() >= size:
                return path
    return path


def write_corpus(folder, size):
    """One log of a tenth of the size, and about 500 small ones a gigabyte."""
    chance, seed = random.Random(0), 1
    size -= write_log(folder / "0.jsonl", size // 10).stat().st_size
    while size > 0:
        seed += 1
        size -= write_log(folder / f"{seed}.jsonl", 1e6 * chance.lognormvariate(0, 1.1), seed).stat().st_size
    return folder
