"""The module that chooses the moment to compact, in the real Claude Code."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from tests.e2e.scenario import PIN, RULE, TASK, TYPED, assert_restored, the_brief, without_compactkit
from tests.support.early import FORBIDDING_POLICIES, FORBIDDING_SETTINGS, FORBIDDING_VARIABLES, HARMLESS_POLICY
from tests.support.run import git, kit, kit_json, write
from tests.support.scripted import Compact, Reply, delegate
from tests.support.tmux import private_server

pytestmark = pytest.mark.real

FOCUS = "keep the notes on the parser"
RESTORED = "compactkit: restored"
WARNING = "It is compacted when a turn ends above 120k."


def kinds(agent):
    return [request.kind for request in agent.model.requests if request.kind != "aside"]


def summaries(agent):
    return [request for request in agent.model.requests if request.kind == "summary"]


def open_terminal(tmux, agent, *options):
    command = ["claude", "--permission-mode", "default", *options]
    tmux("new-session", "-d", "-s", "work", "-x", "160", "-y", "100", *command, env=agent.env)
    tmux.wait_for("work", "❯")


def test_a_tool_loop_passes_the_narrowest_size_and_compacts_once_when_its_turn_ends(protected, repo):
    kit("init", "--global", "--agent=claude", "--compact-early=100k")
    agent = protected("claude", "--compact-early=200k")
    kit("init", "--local", "--agent=claude", "--compact-early=120k")
    shell = agent.model.shell
    with private_server() as tmux:
        open_terminal(tmux, agent, "--allowedTools", "Bash")
        agent.model.steps.append(Reply("Noted.", tokens=105_000))
        tmux.submit("work", f"pin: {PIN}", "Noted.")
        # The pause is longer than the module's timer.
        agent.model.steps.extend([shell("true", tokens=110_000), shell("sleep 1.5", tokens=130_000)])
        agent.model.steps.append(shell("touch started; until [ -e go ]; do sleep 0.1; done", tokens=135_000))
        agent.model.steps.append(Reply("Renamed.", tokens=140_000))
        tmux.submit("work", TYPED, (repo / "started").exists)
        tmux.wait_for("work", WARNING)
        assert not summaries(agent)
        (repo / "go").touch()
        tmux.wait_for("work", RESTORED)
        (request,) = tmux.submit("work", "Now rename the helpers.", agent.model.after_compactions)
        tmux.wait_for("work", "Done.")
        screen = tmux.screen("work")

    assert screen.count(WARNING) == screen.count(RESTORED) == 1
    assert screen.index(WARNING) < screen.index("Renamed.") < screen.index(RESTORED)
    assert kinds(agent) == [*["turn"] * 5, "summary", "turn"]
    assert_restored(request)


def test_compact_from_another_terminal_leaves_a_dialog_and_a_draft_alone(protected, repo):
    agent = protected("claude", "--compact-early=manual")
    agent.model.steps.extend([agent.model.shell("touch approved"), Reply("Touched.", tokens=300_000)])
    with private_server() as tmux:
        open_terminal(tmux, agent)
        tmux.submit("work", TYPED, "Do you want to proceed?", patience=60)
        assert kit_json("compact")["status"] == "accepted"
        # A second answer shows that the module's timer has run again meanwhile.
        assert kit_json("compact")["status"] == "accepted"
        assert tmux.shows("work", "Do you want to proceed?")
        assert kinds(agent) == ["turn"]
        assert not (repo / "approved").exists()
        tmux("send-keys", "-t", "work", "Enter")
        tmux.wait_for("work", RESTORED)

        tmux.submit("work", f"pin: {PIN}", "Done.")
        tmux("send-keys", "-t", "work", "-l", "Now rename")
        tmux.wait_for("work", "Now rename")
        assert "has compacted" in kit("compact", FOCUS, "--wait").stdout
        tmux.wait_for("work", "❯ Now rename")
        tmux.submit("work", " the helpers.", lambda: len(agent.model.after_compactions()) == 2)

    request = agent.model.after_compactions()[1]
    assert kinds(agent) == ["turn", "turn", "summary", "turn", "summary", "turn"]
    assert FOCUS in summaries(agent)[1].text
    assert FOCUS not in the_brief(request)
    assert "Now rename the helpers." in request.text
    assert_restored(request)


def test_a_stale_request_expires_and_a_menu_stays_open(protected, monkeypatch):
    agent = protected("claude", "--compact-early=manual")
    with private_server() as tmux:
        open_terminal(tmux, agent)
        tmux.submit("work", TYPED, "Done.")
        with monkeypatch.context() as patch:
            patch.setattr("compactkit.compact.LIFETIME_MINUTES", 0)
            assert "the request expired" in kit("compact", status=1).stderr
        tmux.submit("work", "/model", "Select model", patience=60)
        kit("compact")
        kit("compact")  # as above, the timer has now run again
        assert tmux.shows("work", "Select model")
        assert kinds(agent) == ["turn"]
        tmux("send-keys", "-t", "work", "Escape")
        tmux.wait_for("work", RESTORED)


def test_print_mode_compacts_again_only_after_the_context_was_below_the_size(protected):
    """As for a teammate, who has only the committed files."""
    agent = protected("claude", "--compact-early=120k")
    without_compactkit(agent)
    assert agent.say(TYPED, Reply("First answer.", tokens=130_000)) == "First answer."
    agent.say("Go on.", Reply("Still large.", tokens=125_000))
    assert kinds(agent) == ["turn", "summary", "turn"]
    agent.say("And on.", agent.model.shell("true", tokens=40_000), Reply("Large again.", tokens=130_000))
    assert kinds(agent)[3:] == ["turn", "turn", "summary"]
    assert RULE in the_brief(agent.model.after_compactions()[0])


def test_json_output_keeps_its_answer_and_the_next_run_compacts_first(protected):
    agent = protected("claude", "--compact-early=120k")
    agent.options = ["--output-format", "json"]
    for answer, tokens in (("First answer.", 130_000), ("Second answer.", 30_000)):
        assert json.loads(agent.say(TYPED, Reply(answer, tokens=tokens)))["result"] == answer
    assert kinds(agent) == ["turn", "summary", "turn"]
    assert RULE in the_brief(agent.model.after_compactions()[0])


def test_the_window_still_compacts_in_mid_turn_and_no_second_compaction_follows(protected):
    agent = protected("claude", "--compact-early=120k")
    agent.say(TYPED)
    agent.say("Go on.", Compact(), Reply("Still large.", tokens=130_000))
    assert kinds(agent) == ["turn", "turn", "summary", "turn"]


def test_it_works_behind_the_guard_that_managed_settings_bring(protected, home):
    """That guard keeps several events from a user's module."""
    agent = protected("claude", "--compact-early=120k")
    agent.options = ["--debug-file", str(home / "debug.log"), "--managed-settings", json.dumps(HARMLESS_POLICY)]
    agent.say(TYPED, Reply("Large.", tokens=130_000))
    agent.say("Go on.", Reply("Still large.", tokens=125_000))
    assert "bypassed by cc-plugin-sec-default" in (home / "debug.log").read_text()
    assert kinds(agent) == ["turn", "summary", "turn"]
    (held,) = home.glob(".local/state/compactkit/compact/*.held.json")
    until_noticed = agent.model.shell(f"while [ -e {held} ]; do sleep 0.1; done", tokens=40_000)
    agent.say("And on.", until_noticed, Reply("Large again.", tokens=130_000))
    assert kinds(agent)[3:] == ["turn", "turn", "summary"]


def test_what_doctor_says_forbids_the_module_does(protected, repo, home):
    agent = protected("claude", "--compact-early=120k")

    def compacts():
        agent.session = None
        agent.say(TYPED, Reply("Large.", tokens=130_000))
        return kinds(agent)[-1] == "summary"

    for policy in FORBIDDING_POLICIES:
        agent.options = ["--managed-settings", json.dumps(policy)]
        assert not compacts(), policy
    for settings in FORBIDDING_SETTINGS:
        agent.options = ["--settings", json.dumps(settings)]
        assert not compacts(), settings
    agent.options = []
    for name in FORBIDDING_VARIABLES:
        agent.env[name] = "1"
        assert not compacts(), name
        del agent.env[name]
    agent.cwd = write(repo / "src/main.py", "").parent
    assert not compacts(), "in a subfolder"
    agent.cwd = repo
    assert compacts()
    write(home / ".claude.json", {**json.loads((home / ".claude.json").read_text()), "projects": {}})
    assert not compacts(), "in an untrusted folder"


@pytest.mark.parametrize(("status", "expected"), [(0, "done"), (2, "failed")])
def test_print_mode_reports_whether_it_compacted(protected, home, status, expected):
    agent = protected("claude", "--compact-early=manual")
    hook = {"type": "command", "command": f"echo Checked.; exit {status}"}
    write(home / ".claude/settings.json", {"hooks": {"PreCompact": [{"hooks": [hook]}]}})
    agent.say(TYPED, agent.model.shell("compactkit compact"))
    (reply,) = home.glob(".local/state/compactkit/compact/*.reply.json")
    assert json.loads(reply.read_text())["status"] == expected
    assert len(summaries(agent)) == (expected == "done")


def test_copilot_takes_no_notice_of_the_module(protected):
    agent = protected("copilot", "--agent=claude", "--compact-early=120k")
    done = subprocess.run(["copilot", "skill", "list"], env=agent.env, capture_output=True, text=True)
    assert (done.returncode, done.stderr.strip()) == (0, "")
    assert re.findall(r"compact[\w-]*-\w+", done.stdout) == ["compactkit-recall"]
    assert agent.say(TYPED) == "Done."
    assert "compact-when-done" not in agent.model.turns()[0].text


def test_a_global_module_serves_a_repository_with_no_setup_but_not_a_subagent(start):
    kit("init", "--global", "--agent=claude", "--rule", RULE, "--compact-early=120k")
    agent = start("claude")
    agent.say(TYPED, delegate(agent, TASK, Reply("Found.", tokens=130_000)))
    assert not summaries(agent)
    agent.say("Go on.", Reply("Large.", tokens=130_000))
    agent.say("And on.")
    (request,) = agent.model.after_compactions()
    assert RULE in the_brief(request)


def test_the_agent_asks_for_itself_in_a_worktree_and_its_focus_is_not_the_users_word(start, repo, tmp_path):
    git("commit", "--allow-empty", "-m", "Start")
    git("worktree", "add", tmp_path / "tree")
    kit("init", "--local", "--agent=claude", "--rule", RULE, "--compact-early=manual")
    agent = start("claude")
    agent.cwd = tmp_path / "tree"
    agent.say(TYPED, agent.model.shell(f"compactkit compact '{FOCUS}' --wait"))
    assert "compact-when-done" in agent.model.turns()[0].text
    assert "will compact when the turn ends" in agent.model.turns()[1].text
    assert kinds(agent) == ["turn", "turn", "summary"]
    assert FOCUS in summaries(agent)[0].text
    (log,) = Path.home().glob(".claude/projects/*/*.jsonl")
    brief = kit("brief", log).stdout
    assert TYPED in brief
    assert [line.partition(":")[0] for line in brief.split("\n") if FOCUS in line] == ["You ran"]
    assert "/compact " not in brief


def test_claude_code_validates_the_module_and_a_broken_one_changes_nothing(protected, repo):
    agent = protected("claude", "--compact-early=120k")
    folder = repo / ".claude/skills/compactkit-early"
    validate = ["claude", "plugin", "validate", "--strict", folder]
    done = subprocess.run(validate, env=agent.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    write(folder / "hooks/compact-early.js", "export function register(on) {")
    agent.say(TYPED, Reply("Large.", tokens=130_000))
    assert kinds(agent) == ["turn"]
