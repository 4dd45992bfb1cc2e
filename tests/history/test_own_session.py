"""Which session a command takes when none is named. tests/e2e shows that the real agents set these variables."""

import os

import pytest

from tests.support.hooks import brief_of
from tests.support.logs import ClaudeLog, CodexLog, CopilotLog
from tests.support.run import kit, kit_json

VARIABLES = {ClaudeLog: "CLAUDE_CODE_SESSION_ID", CodexLog: "CODEX_THREAD_ID", CopilotLog: "COPILOT_AGENT_SESSION_ID"}


def saved(kind, modified, **options):
    log = kind(**options).chat("Keep the bucket.")
    os.utime(log.save(), (modified, modified))
    return log.id


@pytest.mark.parametrize("command", [["brief"], ["show"], ["handoff"], ["recall", "bucket"]], ids=" ".join)
@pytest.mark.parametrize("kind", VARIABLES)
def test_inside_an_agent_it_is_that_agents_own(repo, kind, command):
    own, newest = saved(kind, 1_000), saved(kind, 2_000)
    assert kit_json(*command)["session"] == newest
    os.environ[VARIABLES[kind]] = own
    assert kit_json(*command)["session"] == own
    assert kit_json("show", newest)["session"] == newest


def test_the_agent_may_have_changed_to_another_repository(repo, tmp_path):
    own = os.environ["CLAUDE_CODE_SESSION_ID"] = saved(ClaudeLog, 1_000, cwd=tmp_path / "elsewhere")
    saved(ClaudeLog, 2_000)
    assert kit_json("show")["session"] == own


def test_of_nested_agents_it_is_the_one_that_wrote_last(repo):
    os.environ["CLAUDE_CODE_SESSION_ID"] = saved(ClaudeLog, 1_000)
    inner = os.environ["CODEX_THREAD_ID"] = saved(CodexLog, 2_000)
    saved(ClaudeLog, 3_000)
    assert kit_json("show")["session"] == inner


def test_an_id_without_a_log_gives_that_agents_latest(repo):
    parent = saved(CopilotLog, 1_000)
    saved(ClaudeLog, 2_000)
    os.environ["COPILOT_AGENT_SESSION_ID"] = "a-subagent"
    assert kit_json("show")["session"] == parent


@pytest.mark.parametrize("kind", VARIABLES)
def test_own_searches_and_opens_the_callers_session(repo, kind):
    own = os.environ[VARIABLES[kind]] = saved(kind, 1_000)
    saved(kind, 2_000)
    (match,) = kit_json("recall", "--own", "bucket")["matches"]
    assert match["session"] == own
    assert "Keep the bucket." in kit("recall", "--own", "--open", str(match["line"])).output
    assert "Replace --own with --all" in kit("recall", "--own", "zebra").output


@pytest.mark.parametrize(
    ("rest", "status"),
    [("bucket --all", 2), ("bucket --session {log}", 2), ("bucket --session={id}", 2), ("--open {log}:1", 1)],
)
def test_own_refuses_another_session(repo, rest, status):
    os.environ["CLAUDE_CODE_SESSION_ID"] = saved(ClaudeLog, 1_000)
    other = ClaudeLog().chat("Empty the bucket.")
    arguments = [word.format(log=other.save(), id=other.id) for word in rest.split()]
    assert "Empty the bucket." in kit("recall", *arguments).output
    refusal = kit("recall", "--own", *arguments, status=status).output
    assert "own session" in refusal
    assert "Empty" not in refusal


@pytest.mark.parametrize(
    "variables",
    [
        {},
        {"GEMINI_CLI": "1"},
        {"CLAUDE_CODE_SESSION_ID": "has-no-log"},
        {"CLAUDE_CODE_SESSION_ID": "{id}", "CODEX_THREAD_ID": "nested"},
    ],
)
def test_own_never_guesses(repo, variables):
    session = saved(ClaudeLog, 1_000)
    os.environ.update({name: value.format(id=session) for name, value in variables.items()})
    assert "is not known" in kit("recall", "--own", "bucket", status=1).output


@pytest.mark.parametrize("outer_agent", [{}, {"CODEX_THREAD_ID": "outer"}])
def test_the_brief_gives_own_only_where_it_works(repo, outer_agent):
    kit("init", "--agent", "claude")
    log = ClaudeLog().chat("Keep the bucket.").compact()
    os.environ.update(CLAUDE_CODE_SESSION_ID=log.id, **outer_agent)
    arguments = f'"WORDS" --session {log.save()}' if outer_agent else '--own "WORDS"'
    assert f"`compactkit recall {arguments}`" in brief_of(log).splitlines()[-1]
