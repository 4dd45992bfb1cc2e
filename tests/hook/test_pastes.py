"""What is kept of a paste when there is room for all of it."""

import json

import pytest

from tests.support.briefs import ROOM, users_side, written
from tests.support.hooks import in_order

OUTPUTS = {
    "log": "Mar  3 10:00:{n:02} worker[{n}] picked up a job from the queue",
    "trace": "    at handler{n} (src/server/routes.js:{n}:7)",
    "tests": "--- PASS: TestCart{n} (0.0{n}s)",
    "json lines": '{{"id":{n},"level":"info","message":"picked up a job"}}',
    "terminal": "$ ls build/{n}\nindex.js   {n} kB",
}


def output(kind, count=60):
    return [OUTPUTS[kind].format(n=n) for n in range(count)]


def kept(*lines):
    return users_side(["\n".join(lines)], ROOM).removeprefix("User: ")


@pytest.mark.parametrize("kind", OUTPUTS)
def test_output_keeps_its_start_error_and_end_and_all_the_users_words(kind):
    lines = output(kind)
    error = "TypeError: total is not a function"
    between = "Then I restarted it and got this"
    text = kept("Checkout is broken.", *lines[:30], error, *lines[30:45], between, *lines[45:], "Any idea?")
    assert in_order(text, "Checkout is broken.", lines[0], "[…]", error, between, lines[-1], "Any idea?")
    assert len(text) < 800


def test_a_lead_in_on_the_same_line_as_a_dump_stays():
    dump = json.dumps([{"id": n, "state": "done"} for n in range(400)], separators=(",", ":"))
    text = kept(f"The totals are off in this reply. {dump}")
    assert text.startswith("The totals are off in this reply.")
    assert len(text) < 800


def test_a_schema_stays_whole_beside_output_that_is_trimmed():
    schema = ["Follow this schema:", "```", *(f"field_{n} varchar({n + 9}) not null," for n in range(50)), "```"]
    text = kept(*schema, "The import now prints:", *output("log"))
    assert "\n".join(schema) in text
    assert output("log")[30] not in text


def test_a_whole_source_file_is_trimmed():
    assert len(kept("Why is this slow?", *(f"total_{n} = add(total_{n - 1}, {n});" for n in range(400)))) < 800


def test_a_template_stands_once_and_each_use_keeps_its_own_words():
    steps = "\n".join(f"{n}. You MUST check item {n} of the list first, and note the outcome." for n in range(50))
    uses = [f"## Request\n```text\njob {n}\n```\nDo none of these:\n{steps}\n- wipe shard {n}" for n in range(80)]
    text = users_side(["Prices are whole cents.", *uses], 14_000)
    assert in_order(text, "Prices are whole cents.", *(f"job {n}\n" for n in range(80)))
    assert text.count("check item 7 ") == 1
    assert text.count("Do none of these:") == text.count("wipe shard") == 80


def test_a_long_document_keeps_its_ends_and_its_instructions():
    filler = [f"Section {n} describes the screens of the shop." for n in range(1_000)]
    text = kept("Here is the design.", *filler[:800], "Never store card numbers.", *filler[800:], "Build it.")
    assert in_order(text, "Here is the design.", "Never store card numbers.", "Build it.")
    assert len(text) < 25_000


def test_prose_that_the_budget_can_hold_stays_whole():
    prose = [f"Section {n} describes the screens of the shop." for n in range(450)]
    assert kept(*prose) == "\n".join(prose)


def test_the_request_in_progress_keeps_more_of_its_output():
    lines = ["Fix this:", *output("log", 300)]
    assert 2 * len(kept(*lines)) < len(written("\n".join(lines))) < 3_000
