"""Claude Code caps each hook's text, so a long brief goes out through three."""

import json
import os
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compactkit.agents.claude import parts
from compactkit.core import platform
from compactkit.core.events import MARKER
from tests.support.hooks import configure, fire, in_order, text_in
from tests.support.logs import ClaudeLog
from tests.support.run import CHECKOUT, init_from_cache, kit, write

PROMPTS = [f"Message {number}: {'some words to fill the room, ' * 7}and that is all." for number in range(95)]
CLAUDE_CODES_CAP = 10_000
IN_CLAUDE = {"CLAUDE_CODE_SESSION_ID": "s1", "CLAUDE_PLUGIN_ROOT": str(CHECKOUT)}


@pytest.fixture(autouse=True)
def set_up(repo):
    init_from_cache("--rule", "Never push.")


def commands(file=".claude/settings.json"):
    return [hook["command"] for hook in json.loads(Path(file).read_text())["hooks"]["SessionStart"][0]["hooks"]]


def run_together(commands, prompts=PROMPTS):
    """What the hooks print, in the order in which they exit, as Claude Code joins it."""
    payload = {"session_id": "s1", "source": "compact", "transcript_path": str(ClaudeLog().chat(*prompts).save())}
    with ThreadPoolExecutor(len(commands)) as pool:
        # The first goes last, so that the others are sure to be waiting for it.
        runs = [pool.submit(fire, "claude", "", payload, command=line, **IN_CLAUDE) for line in reversed(commands)]
        return [text_in(run.result()) for run in as_completed(runs) if run.result()]


def relay_files():
    return list(Path(platform.state_folder(os.environ)).rglob("relay.*"))


@pytest.mark.parametrize("setups", ["repository", "plugin", "both"])
def test_a_long_brief_arrives_once_whole_and_in_order(repo, setups):
    lines = commands() if setups != "plugin" else []
    lines += commands(CHECKOUT / "hooks/hooks.json") if setups != "repository" else []
    if setups == "plugin":
        kit("uninstall")
    texts = run_together(lines)
    assert [parts.size(text) <= CLAUDE_CODES_CAP for text in texts] == [True] * 3
    brief = "\n".join(texts)
    assert in_order(brief, MARKER, "first of 3", *PROMPTS[:-1], "Left out: ")
    assert brief.count(MARKER) == 1
    assert relay_files() == []


def test_a_short_brief_is_one_part():
    assert [text.count("numbered parts") for text in run_together(commands(), ["Use tabs."])] == [0]


def test_a_budget_that_the_user_set_stays():
    configure("budget: 9000")
    assert [len(text) <= 9_000 for text in run_together(commands())] == [True]


@pytest.mark.parametrize("running", [1, 2])
def test_the_brief_is_as_long_as_the_hooks_that_run_can_carry(running):
    texts = run_together(commands()[:running])
    assert len(texts) == running
    assert in_order("\n".join(texts), MARKER, "Never push.", "Left out:", "earlier messages")


@pytest.mark.parametrize("first", ["missing", "killed"])
def test_no_part_waits_for_a_first_hook_that_failed(home, first):
    if first == "killed":
        write(home / "bin/git", '#!/bin/sh\nkill -9 "$PPID"\n').chmod(0o755)  # only the first hook runs git
        os.environ["PATH"] = f"{home / 'bin'}:{os.environ['PATH']}"
    assert not any(run_together(commands()[1:] if first == "missing" else commands()))


@pytest.mark.parametrize(("units", "pieces"), [(CLAUDE_CODES_CAP, 1), (CLAUDE_CODES_CAP + 1, 2)])
def test_one_unit_over_the_cap_takes_a_second_part(units, pieces):
    assert len(parts.split("Framing\n\n".ljust(units, "x"))) == pieces


@given(st.lists(st.tuples(st.sampled_from(["🙂", "word ", "a line\n", "\n- "]), st.integers(1, 4_000)), max_size=12))
def test_any_text_is_split_under_the_cap_with_nothing_lost(runs):
    body = "".join(unit * times for unit, times in runs).encode("utf-16-le")
    text = "Framing\n\n" + body[: 2 * (parts.room_in(3) - 20)].decode("utf-16-le", "ignore")
    pieces = parts.split(text)
    assert all(parts.size(piece) <= CLAUDE_CODES_CAP for piece in pieces)
    bodies = [pieces[0].partition("\n\n")[2], *(piece.partition("\n")[2] for piece in pieces[1:])]
    assert "".join(bodies).replace("\n", "") == text.removeprefix("Framing").replace("\n", "")


def test_a_later_hook_does_not_wait_for_a_first_one_that_is_already_done(monkeypatch):
    monkeypatch.setenv("COMPACTKIT_SHELL", str(os.getpid()))
    monkeypatch.setattr(parts, "_WAIT_SECONDS", 600)
    monkeypatch.setattr(parts.time, "sleep", lambda seconds: pytest.fail("it waited"))
    with parts.Relay({}).as_first_hook():
        pass
    assert [parts.Relay({}).receive(number) for number in (2, 3)] == [None, None]
    assert not relay_files()
