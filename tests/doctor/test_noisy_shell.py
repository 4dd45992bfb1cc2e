"""A shell start-up file that prints: the brief arrives in spite of it, or doctor names it."""

import os

import pytest

from tests.support.run import kit, kit_json, write
from tests.support.scripted import Compact, scripted

BRIEF = "This conversation was compacted"


def warned(name):
    return [row["message"] for row in kit_json("doctor", "--agent", name)["findings"] if row["id"] == "shell-prints"]


def last_request(name, repo, home, text, **env):
    kit("init", "--agent", name)
    for file in ("env.sh", ".bashrc", ".bash_profile", ".profile"):
        write(home / file, f"echo '{text}'\n")
    with scripted(name, repo) as agent:
        agent.env |= {"BASH_ENV": str(home / "env.sh"), "ENV": str(home / "env.sh"), **env}
        agent.say("first")
        agent.say("second", Compact(), agent.model.shell("true"))
    return agent.model.requests[-1].text


@pytest.mark.real
@pytest.mark.parametrize(("name", "level"), [("claude", "1"), ("copilot", "1"), ("gemini", "1"), ("gemini", "0")])
def test_the_brief_arrives(repo, home, real_agents, name, level):
    text = last_request(name, repo, home, "Welcome back", SHLVL=level)
    assert (BRIEF in text, "additionalContext" in text) == (True, False)


@pytest.mark.real
@pytest.mark.parametrize(("printed", "arrives_raw"), [("Welcome back", True), ("[env] loaded", False)])
def test_codex_gets_raw_json_or_nothing(repo, home, real_agents, printed, arrives_raw):
    if not pytest.importorskip("pwd").getpwuid(os.getuid()).pw_shell.endswith("/bash"):
        pytest.skip("Codex runs hooks in the account's shell")
    text = last_request("codex", repo, home, printed)
    assert (BRIEF in text, "additionalContext" in text) == (arrives_raw, arrives_raw)


@pytest.mark.parametrize(("line", "count"), [("echo s3cret", 1), ("echo s3cret >&2", 0)])
@pytest.mark.parametrize("name", ["codex", "copilot", "gemini"])
def test_doctor_names_the_file_for_each_agent_that_reads_it(repo, home, name, line, count):
    os.environ.update(SHELL="/bin/bash", BASH_ENV=str(write(home / "env.sh", line)))
    assert [("BASH_ENV" in message, "s3cret" in message) for message in warned(name)] == [(True, False)] * count
    assert warned("claude") == []
