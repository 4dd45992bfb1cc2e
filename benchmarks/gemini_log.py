"""Made-up Gemini CLI logs of any size, with its repeated messages, compressions and copies."""

import inspect
import json
import random

from benchmarks.corpus import REQUESTS, RULES
from compactkit.agents.gemini.gate import ACKNOWLEDGEMENT

_CALLS_PER_TURN = 20
_TURNS_PER_COMPRESSION = 10
_TURNS_KEPT = 3
_MEDIAN_OUTPUT = 2_000
_TIME = "2026-11-01T09:00:00.000Z"
_TOUCH = {"$set": {"lastUpdated": _TIME}}


def _message(chance, kind, content, **fields):
    return {"id": f"{chance.getrandbits(128):032x}", "timestamp": _TIME, "type": kind, "content": content, **fields}


def _turn(chance, source, prompt):
    tokens = {"input": 100_000, "output": 100}
    yield from (_message(chance, "user", [{"text": prompt}]), _TOUCH)
    for _ in range(_CALLS_PER_TURN):
        start = chance.randrange(len(source))
        output = source[start : start + int(_MEDIAN_OUTPUT * chance.lognormvariate(0, 1.2))]
        name = chance.choice(("read_file", "read_file", "replace"))
        call = {"id": f"{chance.getrandbits(64):x}", "name": name, "args": {"file_path": f"{chance.randrange(200)}.py"}}
        result = [{"functionResponse": {"id": call["id"], "name": name, "response": {"output": output}}}]
        reply = _message(chance, "gemini", "", tokens=tokens)
        yield from (reply, _TOUCH)
        yield {**reply, "toolCalls": [{**call, "status": "scheduled"}]}
        yield {**reply, "toolCalls": [{**call, "status": "success", "result": result}]}
        yield from (_message(chance, "user", result), _TOUCH)
    yield from (_message(chance, "gemini", "That is done, and the tests pass.", tokens=tokens), _TOUCH)


def _compression(chance, turns):
    yield {"$set": {"sessionId": "s1"}}
    yield _message(chance, "user", [{"text": "<state_snapshot>The work so far.</state_snapshot>"}])
    yield _message(chance, "gemini", [{"text": ACKNOWLEDGEMENT}])
    messages = [{row["id"]: row for row in turn if "id" in row} for turn in turns]
    for turn in messages[-_TURNS_KEPT:]:
        for row in turn.values():
            content = row["content"]
            yield _message(chance, row["type"], [{"text": content}] if isinstance(content, str) else content)
    yield from ({"$patch": {"removeIds": [name for turn in messages for name in turn]}}, _TOUCH)


def write_gemini_log(path, size):
    """About `size` bytes, ending with a whole turn."""
    chance, source = random.Random(0), inspect.getsource(inspect)
    with open(path, "w", encoding="utf-8") as file:

        def write(rows):
            file.writelines(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)

        write([{"sessionId": "s1", "projectHash": "0" * 64, "startTime": _TIME, "kind": "main"}])
        prompt, turns = RULES, []
        while file.tell() < size:
            if len(turns) == _TURNS_PER_COMPRESSION:
                write(_compression(chance, turns))
                turns = []
            turns.append(list(_turn(chance, source, prompt)))
            write(turns[-1])
            prompt = chance.choice(REQUESTS).format(f"module_{chance.randrange(200)}.py")
    return path
