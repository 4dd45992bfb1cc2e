"""The command as a whole: quiet when healthy, safe to paste, and about compactkit's own installation."""

import os
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

from compactkit.agents.claude import checks
from compactkit.agents.registry import having
from compactkit.core import platform, state
from compactkit.doctor import context_size
from tests.support.hooks import compaction, configure
from tests.support.logs import ClaudeLog
from tests.support.run import git, init_from_cache, kit, kit_json, write
from tests.support.tmux import private_server

VAR = "CLAUDE_CODE_AUTO_COMPACT_WINDOW"


def findings(*args):
    return {finding["id"]: finding for finding in kit_json("doctor", *args, status=None)["findings"]}


def problems(*args):
    found = kit_json("doctor", *args, status=None)["findings"]
    return sorted({finding["id"] for finding in found if finding["severity"] != "info"})


@pytest.fixture
def installed(repo):
    init_from_cache("--agent", "claude", "--rule", "Use tabs.")
    return repo


def test_a_healthy_setup_gets_one_line(installed):
    (line,) = kit("doctor").stdout.splitlines()
    assert line.startswith("No problems for Claude Code.")
    assert "info idle-compaction" in kit("doctor", "--verbose").stdout
    assert {"window-assumed", "not-checked"} <= set(findings())


@pytest.mark.slow
@pytest.mark.parametrize("local", [(), ("--local",)])
def test_with_every_agent_only_trust_is_left_to_the_user(repo, local):
    write("AGENTS.md", "Use spaces.\n")
    kit("init", "--window", "200k", *local, *(f"--agent={agent.name}" for agent in having("checks")))
    assert problems() == ["untrusted", "window-unread"]
    assert findings()["window-unread"]["message"].endswith("the project is not trusted.")


def test_not_set_up(repo):
    assert findings()["not-set-up"]["severity"] == "info"
    assert "compactkit is not set up" in kit("doctor").stdout


def test_an_agent_that_is_merely_installed_gets_only_notes(repo, home, tmp_path):
    write(tmp_path / "bin/gemini", "#!/bin/sh\n").chmod(0o755)
    os.environ["PATH"] += f":{tmp_path / 'bin'}"
    write("AGENTS.md", "Tabs.")
    write(home / ".gemini/settings.json", {"hooksConfig": {"enabled": False}})
    assert (problems(), findings()["hooks-disabled"]["severity"]) == ([], "info")
    assert problems("--agent=gemini") == ["hooks-disabled", "rules-switched-off"]
    assert "under ignore:" in kit("doctor", "--agent=gemini", status=1).stdout
    write("CLAUDE.md", "@AGENTS.md")
    assert kit_json("doctor")["agents"] == ["claude"]


def test_a_session_here_shows_that_an_agent_is_used(repo):
    os.environ[VAR] = "200"
    assert problems() == []
    ClaudeLog().chat("Hello there.").save()
    assert problems() == ["window-raised"]


def test_trust_is_a_warning_only_where_it_stops_our_hooks(repo):
    write(".github/hooks/own.json", {"hooks": {"agentStop": [{"bash": "true"}]}})
    assert findings()["untrusted"]["severity"] == "info"
    kit("init", "--agent=copilot")
    assert findings()["untrusted"]["severity"] == "warning"


def test_an_error_exits_1_with_place_value_and_fix(installed):
    write(".claude/settings.local.json", '{\n  "autoCompactWindow": "200k"\n}\n')
    assert kit("doctor", status=1).stdout.startswith(
        "error window-invalid  .claude/settings.local.json:2  (Claude Code)\n"
        '  autoCompactWindow is "200k", to no effect: it is a string, and only a number counts.\n'
        "  Fix: Write 200000, without quotes.\n\n"
        "1 error for Claude Code. --fix corrects 1."
    )


def test_agents_with_files_here_are_examined_too(installed):
    write(".cursor/rules/own.md", "Tabs.")
    assert findings()["rules-switched-off"]["message"].endswith("(from its documentation, untested)")


def test_a_subfolder_needs_the_untracked_hooks(installed, monkeypatch):
    (installed / "sub").mkdir()
    monkeypatch.chdir("sub")
    assert problems() == []
    (installed / ".claude/settings.local.json").unlink()
    assert problems() == ["settings-unread"]


def test_drift(installed):
    write(".claude/settings.json", {})
    assert problems() == ["drift"]


def test_included_rules_come_back(installed):
    git("add", write("api/CLAUDE.md", "Tabs."))
    assert findings()["rules-not-restored"]["severity"] == "info"
    write(".compactkit/config.yaml", "agents: [claude]\ninclude: [api/CLAUDE.md]\n")
    kit("sync")
    assert "rules-not-restored" not in findings()


def test_an_included_file_that_is_missing(installed):
    write(".compactkit/config.yaml", "agents: [claude]\ninclude: [plan.md]\n")
    kit("sync")
    assert problems() == ["include-missing"]
    write("plan.md", "")
    assert problems() == ["file-withheld"]
    assert "git does not track" in kit("sync").output
    git("add", "plan.md")
    assert problems() == []


@pytest.mark.parametrize(("lines", "expected"), [(100, []), (750, ["rules-over-budget"])])
def test_rules_budget(installed, lines, expected):
    write(".compactkit/rules.md", "".join(f"- Rule {number} must be kept, word for word.\n" for number in range(lines)))
    kit("sync")
    assert problems() == expected


def test_a_hook_that_cannot_find_compactkit(installed, system_tools):
    os.environ["PATH"] = str(system_tools)
    assert problems() == []
    shutil.rmtree(platform.state_folder(os.environ))
    assert problems() == ["launcher-alone"]
    kit("doctor", "--fix")
    assert problems() == []


def test_the_last_error_stops_being_a_problem_once_a_brief_is_sent(installed):
    folder = Path(state.repository_folder(os.environ, str(installed)))
    write(folder / "last-error.json", {"time": "2026-01-01T10:00:00Z", "agent": "claude", "message": "git hung"})
    assert problems() == ["hook-error"]
    write(folder / "last-delivery.json", {"time": "2026-01-01T11:00:00Z", "agent": "claude", "characters": 812})
    assert problems() == []
    assert "812 characters" in findings()["hook-delivery"]["message"]


@pytest.mark.parametrize(("release", "expected"), [("2.1.295", ["subagent-window-release"]), ("2.1.296", [])])
def test_subagent_windows_need_a_recent_release(installed, tmp_path, release, expected):
    write(tmp_path / "bin/claude", f"#!/bin/sh\necho '{release} (Claude Code)'\n").chmod(0o755)
    os.environ["PATH"] += f":{tmp_path / 'bin'}"
    assert problems() == []  # the windows that we ship are no cause for a warning
    write(".claude/agents/mine.md", "---\nname: mine\ndescription: Mine.\nautoCompactWindow: 150000\n---\n")
    assert problems() == expected


def test_a_crashed_check_says_so_and_the_others_run(installed, monkeypatch):
    def broken(exam):
        raise KeyError("s3cret")

    monkeypatch.setattr(checks, "CHECKS", (broken, *checks.CHECKS))
    os.environ[VAR] = "200k"
    printed = kit("doctor").stdout
    assert "The check of broken did not finish: KeyError." in printed
    assert "window-spelling" in printed


def test_output_is_safe_to_paste(installed, home):
    command = f"{home}/absent.sh --token s3cret"
    hooks = {"SessionStart": [{"matcher": "\x1b[2J", "hooks": [{"type": "command", "command": command}]}]}
    write(home / ".claude/settings.json", {"env": {"ANTHROPIC_API_KEY": "s3cret"}, "hooks": hooks})
    state.record(os.environ, str(installed), state.ERROR, agent="claude", message=f"cannot read {home}/log")
    for args in (["--verbose"], ["--json"]):
        printed = kit("doctor", *args, status=1).stdout
        assert "~/absent.sh" in printed
        assert "~/log" in printed
        assert not any(text in printed for text in ("s3cret", str(home), "\x1b"))


def test_tokens_are_counted_only_on_request(installed, monkeypatch):
    monkeypatch.setattr(context_size, "count_tokens", lambda text: len(text.split()))
    write(".compactkit/rules.md", "Use tabs always.")
    kit("sync")
    assert "tokens" not in findings()
    assert "info tokens  .compactkit/rules.md\n  3 tokens in every brief" in kit("doctor", "--tokens").stdout


@pytest.mark.real
@pytest.mark.parametrize(
    ("server", "shell", "expected"),
    [
        (None, "200000", ["tmux-missing"]),
        ("300000", "200000", ["tmux-stale"]),
        ("300000", None, ["tmux-stale"]),
        ("200000", "200000", []),
        (None, None, []),
    ],
)
def test_tmux_environment(installed, server, shell, expected):
    with private_server() as tmux:
        tmux.start(API_KEY="s3cret", **({VAR: server} if server else {}))
        os.environ.update({VAR: shell} if shell else {})
        assert problems("-L", tmux.socket) == expected
        assert "s3cret" not in kit("doctor", "-v", "-L", tmux.socket).stdout


def test_a_named_tmux_server_that_is_not_there_is_not_checked(installed):
    assert problems("-L", "absent") == ["not-checked"]


def test_a_brief_that_lacked_the_users_words_is_reported_until_one_has_them(installed):
    compaction("claude", "gone.jsonl")
    assert "log was not found" in findings()["brief-incomplete"]["message"]
    compaction("claude", ClaudeLog().chat("Hello there.").save())
    assert problems() == []


def test_an_included_file_that_does_not_fit(installed):
    git("add", write("PLAN.md", "A step of the plan.\n" * 2_000))
    configure("include: [PLAN.md]")
    assert problems() == ["include-over-budget"]
    compaction("claude", ClaudeLog().chat("Hello there.").save())
    assert "the end of PLAN.md" in findings()["brief-incomplete"]["message"]


def test_a_brief_that_the_log_shows_as_missed(installed):
    ClaudeLog(start=datetime.now(UTC)).chat("Hello there.").compact().reply().save()
    assert problems() == ["brief-missed"]


def test_the_windows_that_we_ship_get_no_warning_but_the_users_own_do(repo):
    kit("init", "--agent", "claude", "--window", "100k")
    assert "subagent-window-above" not in problems()

    path = repo / ".claude/agents/log-reader.md"
    write(path, path.read_text().replace("200000", "300000"))
    assert "subagent-window-above" in problems()
