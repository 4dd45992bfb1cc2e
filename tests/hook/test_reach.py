"""The hook finds its project, and says when it cannot do what the user expects."""

import json
import os
from pathlib import Path

import pytest

from tests.support.hooks import compaction, fire, notices_in, text_in
from tests.support.logs import ClaudeLog
from tests.support.run import init_from_cache, kit, write

CONFIG = ".compactkit/config.yaml"


def reply():
    return compaction("claude", ClaudeLog().user("Use tabs.").reply("The view is wrong.").user("Go on with it.").save())


@pytest.mark.parametrize("agent", ["cursor", "antigravity"])
def test_a_global_hook_that_runs_in_the_agents_folder_finds_the_project(repo, home, agent):
    kit("init", "--global", f"--agent={agent}")
    write(".compactkit/rules.md", "- The team's rule.")
    log = write(home / "log.jsonl", '{"step_index":1,"source":"SYSTEM","type":"CHECKPOINT"}\n')
    if agent == "cursor":
        folder, payload = home / ".cursor", {"conversation_id": "c1", "workspace_roots": [str(repo)]}
        hooks = json.loads((folder / "hooks.json").read_text())["hooks"]
        entries = [hooks["preCompact"][0], hooks["postToolUse"][0]]
    else:
        folder = home / ".gemini/config"
        payload = {"conversationId": "c1", "workspacePaths": [str(repo)], "transcriptPath": str(log)}
        entries = json.loads((folder / "hooks.json").read_text())["compactkit"]["PreInvocation"]
    replies = [fire(agent, "", payload, command=entry["command"], cwd=folder) for entry in entries]
    assert "The team's rule." in text_in(replies[-1])
    assert "Branch: main" in text_in(replies[-1])


@pytest.mark.parametrize(("line", "gone"), [("history: off", "Use tabs."), ("History: 'user'\r", "The view is wrong.")])
def test_less_history_holds_without_sync(repo, line, gone):
    init_from_cache("--agent=claude")
    write(CONFIG, f"agents: [claude]\n{line}\n")
    assert gone not in text_in(reply())


@pytest.mark.parametrize("edit", ["budget: 9000", "quiet: true", "include:\n  - PLAN.md"])
def test_the_next_brief_says_that_an_option_needs_sync(repo, edit):
    init_from_cache("--agent=claude")
    write(CONFIG, f"agents: [claude]\n{edit}\n")
    assert f"the last edit to {CONFIG} (run `compactkit sync`)" in notices_in(reply())[0]
    kit("sync")
    write(CONFIG, f"\ufeff# ours\r\nagents: [claude]\r\n{edit}  # why\r\n".replace(": ", ":   "))
    assert "compactkit sync" not in reply()


def test_gits_refusal_is_shown_in_its_own_words(repo):
    init_from_cache("--agent=claude")
    os.environ["GIT_TEST_ASSUME_DIFFERENT_OWNER"] = "1"
    assert "git's part (fatal: detected dubious ownership" in notices_in(reply())[0]
    assert "safe.directory" in kit("sync").output
    assert "safe.directory" in kit("init", "--local", "--agent=claude", status=1).output


@pytest.mark.parametrize(
    ("command", "personal"),
    [(["window", "200k"], ["--scope", "local"]), (["init", "--compact-early", "120k"], ["--local"])],
)
def test_a_command_says_when_it_changes_the_whole_teams_setup(repo, command, personal):
    init_from_cache("--agent=claude")
    before = Path(CONFIG).read_text(), Path(".claude/settings.json").read_text()
    assert "whole team" not in kit(*command, *personal).output
    assert (Path(CONFIG).read_text(), Path(".claude/settings.json").read_text()) == before
    assert "whole team" in kit(*command, *(["--no-local"] if command[0] == "init" else [])).output
