"""Masking and fitting on text that is built to make a pattern backtrack, on megabytes of pastes and on many tasks.

Each figure is a ratio of CPU times within this run: to prose of the same length, and to the same text at a quarter of
the length. The second is about 4 for linear work and 16 for quadratic work. The exit status is 1 if it is over 8.
For pastes, peak memory is given too, as a ratio to the size of the pastes. `make bench` runs it.
"""

import json
import random
import sys
import tempfile
import time
import timeit
import tracemalloc

from benchmarks import learn_growth
from compactkit.agents.claude.transcript import read
from compactkit.core.brief import excerpt, users_side
from compactkit.core.brief.dialogue import Dialogue
from compactkit.core.conversation import Conversation
from compactkit.core.events import PROMPT, Message
from compactkit.core.events import WORDS as USERS_WORDS
from compactkit.core.jsonl import Log
from compactkit.masking import masked, passwords, syntax

MAX_GROWTH = 8
MAX_MEMORY = 1
"""Peak memory while fitting, as a multiple of the pastes' own size."""
PASTE_LENGTH = 60_000
PASTES = 100
TASKS = 8_000
LEARN_PROMPTS = 4_000
LEARN_VOCABULARIES = (100, 3_000)
RUNS = 3
ROOM = 7_000
PATTERNS = (*syntax.COMMAND_PATTERNS, *syntax.SETTING_PATTERNS, *passwords.PATTERNS)
CUES = " ".join(cue for pattern in PATTERNS for cue in pattern.cues)
WORDS = "the export is slow and never shows a chart so add retries to our uploader before it fails on Monday".split()


def mask(text):
    masked(f"token{text}")


def mask_fully(text):
    """A pattern is tried only on text that holds one of its cues, so this adds them all."""
    masked(f"{CUES}\n{text}")


def fit_afresh(prompts):
    excerpt.without_pastes.cache_clear()
    excerpt.gist.cache_clear()
    users_side._without_templates.cache_clear()
    Dialogue(Conversation(Message(PROMPT, prompt) for prompt in prompts)).fit(ROOM)


def fit_one(text):
    fit_afresh(["First.", f"x{text}x", "Last."])


CASES = (
    (mask, 200_000, [" ", "token=", "token.", "key:", "eyJ-", "aB1/", "://a:", "curl "]),
    (mask_fully, 40_000, [" ", "a", "a:", "@", "-", "'", "a=", "PASS=", "PASS=$", "pw:", "key ", "--token ", "密码"]),
    (mask_fully, 40_000, ["password ", "password is ", "password for ", "mysql ", " login -a", "echo ", "log in a/"]),
    (mask_fully, 40_000, ["password\n", "password a is ", "login is a, "]),
    (fit_one, 160_000, [" ", "a(", "a\n", "```\n", "- an item\n", "Heading:\n", "Use tabs. ", "不"]),
)
"""Each function, with the length of its input and the units that are repeated to fill it."""


def prose(length, seed=1):
    chance = random.Random(seed)
    sentences = (f"{' '.join(chance.sample(WORDS, 9))}." for _ in range(length // 20))
    return " ".join(sentences)[:length]


def seconds(function, text):
    return min(timeit.repeat(lambda: function(text), timer=time.process_time, repeat=RUNS, number=1))


def peak_bytes(function, argument):
    tracemalloc.start()
    function(argument)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def measure_pastes():
    prompts = [prose(PASTE_LENGTH, seed) for seed in range(PASTES)]
    took = seconds(fit_afresh, prompts)
    growth = took / seconds(fit_afresh, prompts[: PASTES // 4])
    peak = peak_bytes(fit_afresh, prompts)
    size = PASTES * PASTE_LENGTH
    is_short = growth > MAX_GROWTH or peak / size > MAX_MEMORY
    print(f"\n{size / 1e6:.0f} MB of pasted prose{'  SHORT' if is_short else ''}")
    print(f"  time: {took * 1e3:.0f} ms, {growth:.2f} of a quarter's (target {MAX_GROWTH})")
    print(f"  peak memory: {peak / 1e6:.1f} MB, {peak / size:.2f} of the pastes' size (target {MAX_MEMORY})")
    return int(is_short)


def task_rows(count):
    for number in range(count):
        call = {"type": "tool_use", "id": f"call{number}", "name": "TaskCreate", "input": {"subject": f"Job {number}"}}
        result = {"type": "tool_result", "tool_use_id": f"call{number}", "content": f"Task #{number} created"}
        yield {"type": "assistant", "message": {"content": [call]}}
        yield {"type": "user", "message": {"content": [result]}}


def seconds_for_tasks(count):
    def read_tasks(path):
        if len(Conversation(read(Log(path), USERS_WORDS)).todos.unfinished) != count:
            sys.exit("the tasks were not read")

    with tempfile.NamedTemporaryFile("w") as log:
        log.writelines(json.dumps(row) + "\n" for row in task_rows(count))
        log.flush()
        return seconds(read_tasks, log.name)


def measure_tasks():
    took = seconds_for_tasks(TASKS)
    growth = took / seconds_for_tasks(TASKS // 4)
    print(f"\n{TASKS:,} open tasks{'  SHORT' if growth > MAX_GROWTH else ''}")
    print(f"  time: {took * 1e3:.0f} ms, {growth:.2f} of a quarter's (target {MAX_GROWTH})")
    return int(growth > MAX_GROWTH)


def measure_learn():
    status = 0
    for vocabulary in LEARN_VOCABULARIES:
        with tempfile.TemporaryDirectory() as folder:
            whole = learn_growth.write_sessions(folder, LEARN_PROMPTS, vocabulary)
            quarter = learn_growth.write_sessions(folder, LEARN_PROMPTS // 4, vocabulary)
            took = seconds(learn_growth.propose, whole)
            growth = took / seconds(learn_growth.propose, quarter)
        status = max(status, int(growth > MAX_GROWTH))
        print(f"\nlearn, {LEARN_PROMPTS:,} prompts from {vocabulary:,} words{'  SHORT' if growth > MAX_GROWTH else ''}")
        print(f"  time: {took * 1e3:.0f} ms, {growth:.2f} of a quarter's (target {MAX_GROWTH})")
    return status


def measure_hostile_text():
    status = 0
    print(f"{'hostile text':32}{'ms':>8}{'to prose':>10}{'to a quarter':>14}{'target':>8}")
    for function, length, units in CASES:
        baseline = seconds(function, prose(length))
        for unit in units:
            repeats = length // len(unit)
            took = seconds(function, unit * repeats)
            growth = took / seconds(function, unit * (repeats // 4))
            verdict = ""
            if growth > MAX_GROWTH:
                status, verdict = 1, "  SHORT"
            name = f"{function.__name__}, {unit!a}"
            print(f"{name:32}{took * 1e3:8.1f}{took / baseline:10.2f}{growth:14.2f}{MAX_GROWTH:8}{verdict}", flush=True)
    return status


if __name__ == "__main__":
    sys.exit(max(measure_hostile_text(), measure_pastes(), measure_learn(), measure_tasks()))
