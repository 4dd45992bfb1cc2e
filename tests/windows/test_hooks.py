"""The hook commands for Windows, and the PowerShell launcher."""

import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import pytest

from compactkit.core import state
from compactkit.core.events import LATER_PART
from tests.support import hooks as posix
from tests.support.hooks import forget_compactkit
from tests.support.logs import LOGS, CopilotLog
from tests.support.powershell import (
    AGENTS,
    as_on_windows,
    compaction,
    context_in,
    fire,
    needs_powershell,
    reply_of,
    start_powershell,
    windows_commands,
)
from tests.support.run import CHECKOUT, git, kit, write

pytestmark = [needs_powershell, pytest.mark.real, pytest.mark.slow]
RULE = 'Write "größer" → 中文, and keep C:\\temp and $HOME as they are.'
TYPED = "Never rename the 名前 column → ask first."


def set_up(agent, *options):
    as_on_windows()
    kit("init", "--agent", agent, "--rule", RULE, *options)


def log_of(agent):
    return LOGS[agent]().chat(f"pin: {TYPED}", "Now add retries.").compact().save()


def last_error():
    return state.last(os.environ, str(Path.cwd()), state.ERROR).get("message")


def assert_whole(reply):
    text = context_in(reply)
    assert RULE in text
    assert TYPED in text
    assert last_error() is None


@pytest.mark.parametrize("options", [(), ("--local",), ("--global",)], ids=["team", "local", "global"])
@pytest.mark.parametrize("agent", AGENTS)
def test_the_brief_arrives_from_a_subfolder_of_an_awkward_path(repo, monkeypatch, agent, options):
    root = repo.rename(repo.with_name("Zoë's [new] $repo 中"))
    monkeypatch.chdir(root)
    set_up(agent, *options)
    (root / "src").mkdir()
    # Copilot runs its hooks at the root, wherever it was started.
    assert_whole(compaction(agent, log_of(agent), cwd=root if agent == "copilot" else root / "src"))


@pytest.mark.parametrize("agent", AGENTS)
def test_without_compactkit_one_line_says_how_to_install_it_and_doctor_is_told(repo, agent):
    set_up(agent)
    forget_compactkit()
    reply = fire(agent, "preCompact", {"sessionId": "s1"}) if agent == "copilot" else compaction(agent)
    (line,) = posix.notices_in(reply)
    assert line.endswith(posix.HOW_TO_INSTALL)
    assert "could not start compactkit" in kit("doctor", status=None).output


@pytest.mark.parametrize("damage", ["gone", "unparsable"])
def test_a_damaged_launcher_gives_no_error(repo, damage):
    set_up("codex")
    if damage == "gone":
        shutil.rmtree(".compactkit")
    else:
        write(".compactkit/hook.ps1", "<<<<<<< HEAD\n{")
    assert compaction("codex") == ""


def test_half_a_reply_is_never_printed(repo, home):
    set_up("codex")
    forget_compactkit()
    write(home / "bin/compactkit", """#!/bin/sh\ncat >/dev/null; printf '{"half'; echo bad >&2; exit 2\n""").chmod(
        0o755
    )
    assert list(json.loads(compaction("codex", PATH=f"{home}/bin:{os.environ['PATH']}"))) == ["systemMessage"]


def test_another_python_stands_in_for_one_that_is_gone(repo, home):
    set_up("codex")
    forget_compactkit()
    entry = CHECKOUT / "cli/compactkit/runtime/start.py"
    write(home / ".local/state/compactkit/interpreter", f"2\n{home}/gone/python.exe\n{entry}\n")
    (home / "bin").mkdir()
    (home / "bin/python").symlink_to(os.path.realpath(sys.executable))
    assert_whole(compaction("codex", log_of("codex"), PATH=f"{home}/bin:{os.environ['PATH']}"))


def test_userprofile_outranks_home(repo, home, tmp_path):
    set_up("copilot")
    forget_compactkit()
    fire("copilot", "preCompact", {"sessionId": "s1"}, USERPROFILE=str(tmp_path / "profile"))
    assert (tmp_path / "profile/.local/state/compactkit/not-started").exists()


def test_of_parallel_tool_calls_one_delivers_and_another_session_gets_nothing(repo):
    set_up("copilot")
    fire("copilot", "preCompact", {"sessionId": "s1", "transcriptPath": str(log_of("copilot"))})
    assert fire("copilot", "userPromptSubmitted", {"sessionId": "s2", "prompt": "Hello"}) == ""
    events = ["postToolUse", "postToolUse", "postToolUseFailure"]
    with ThreadPoolExecutor() as pool:
        assert_whole("".join(pool.map(lambda event: fire("copilot", event, {"sessionId": "s1"}), events)))


def test_copilots_next_prompt_gets_the_rest_of_a_long_brief(repo):
    set_up("copilot")
    log = CopilotLog()
    for number in range(12):
        log.user(f"Look at part{number}.").reply(f"Finding {number}. " + "Some words to fill the room. " * 50)
    fire("copilot", "preCompact", {"sessionId": "s1", "transcriptPath": str(log.save())})
    assert "More of it comes" in fire("copilot", "postToolUse", {"sessionId": "s1"})
    replies = [fire("copilot", "userPromptSubmitted", {"sessionId": "s1", "prompt": "Go on."}) for _ in range(2)]
    assert (LATER_PART in replies[0], replies[1]) == (True, "")


def test_a_copilot_fork_gets_the_brief_that_its_parent_was_owed(repo, home):
    set_up("copilot")
    write(home / ".copilot/session-state/fork/events.jsonl", '{"type":"session.compaction_start","data":{}}\n')
    assert fire("copilot", "sessionStart", {"sessionId": "fork", "source": "resume"}) == ""
    assert RULE in context_in(fire("copilot", "userPromptSubmitted", {"sessionId": "fork", "prompt": "Go on."}))


def test_a_codex_subagent_gets_the_brief_at_its_next_tool_call(repo):
    set_up("codex")
    payload = {"session_id": "s1", "agent_id": "a1", "transcript_path": str(log_of("codex"))}
    assert fire("codex", "PostCompact", payload) == ""
    assert_whole(fire("codex", "PostToolUse", payload))
    assert fire("codex", "PostToolUse", payload) == ""


def test_claude_is_asked_to_keep_the_users_words_but_not_by_another_agent(repo):
    set_up("claude")
    assert fire("claude", "PreCompact", {"session_id": "s1"}).startswith("Keep every instruction")
    assert fire("claude", "PreCompact", {"session_id": "s2"}, COPILOT_CLI="1") == ""


def test_a_local_setup_serves_a_linked_worktree(repo, tmp_path):
    git("commit", "--allow-empty", "-m", "First")
    set_up("codex", "--local")
    git("worktree", "add", str(tmp_path / "other"))
    assert_whole(compaction("codex", log_of("codex"), cwd=tmp_path / "other"))


def test_two_setups_send_one_brief(repo):
    set_up("codex")
    kit("init", "--global", "--agent", "codex")
    assert len(windows_commands("codex", "SessionStart")) == 2
    assert RULE in context_in(compaction("codex", log_of("codex")))


def test_claude_gets_one_brief_if_git_bash_is_installed_after_the_sync(repo):
    set_up("claude")
    log = log_of("claude")
    assert RULE in posix.text_in(posix.compaction("claude", log))
    assert compaction("claude", log) == ""


def test_the_personal_hook_runs_no_script_of_a_repository_and_leaves_others_alone(repo, tmp_path):
    set_up("gemini")
    write(".compactkit/hook.ps1", "'from the repository'")
    assert RULE in context_in(compaction("gemini"))
    git("init", str(tmp_path / "other"))
    assert compaction("gemini", cwd=tmp_path / "other") == ""


def test_the_plugin_runs_its_own_copy_of_compactkit(repo):
    write(".compactkit/rules.md", RULE)
    hooks = json.loads((CHECKOUT / "hooks/copilot.json").read_text())["hooks"]
    payload = {"sessionId": "s1", "transcriptPath": str(log_of("copilot"))}
    env = {"PLUGIN_ROOT": str(CHECKOUT), "PATH": os.environ["PATH"].partition(":")[2]}
    replies = [reply_of(start_powershell(hook["powershell"], **env), payload) for hook in chain(*hooks.values())]
    *for_the_session, for_a_subagent = replies
    assert_whole("".join(for_the_session))
    assert "Never rename" in context_in(for_a_subagent)


def test_the_scripts_and_commands_hold_no_syntax_that_powershell_5_lacks(repo):
    """PowerShell 7's parser finds the operators that came after 5.1."""
    set_up("codex")
    kit("init", "--local", "--agent", "copilot")
    commands = [*windows_commands("codex", "SessionStart"), *windows_commands("copilot", "preCompact")]
    texts = [*commands, *(path.read_text(encoding="ascii") for path in CHECKOUT.glob("hooks/*.ps1"))]
    check = """
        $newer = 'AndAnd', 'OrOr', 'QuestionMark', 'QuestionQuestion', 'QuestionQuestionEquals', 'QuestionDot',
            'QuestionLBracket', 'Clean'
        foreach ($text in [Console]::In.ReadToEnd() | ConvertFrom-Json) {
            $tokens = $errors = $null
            $null = [Management.Automation.Language.Parser]::ParseInput($text, [ref]$tokens, [ref]$errors)
            $errors.Message
            ($tokens | Where-Object Kind -in $newer).Text
        }"""
    assert reply_of(start_powershell(check), [*texts, "a || b"]).split() == ["||"]


@pytest.mark.parametrize(("version", "is_old"), [("0.41.2", True), ("0.42.0", False)])
def test_an_old_gemini_gets_no_answer(repo, home, version, is_old):
    set_up("gemini")
    write(home / "npm/gemini.cmd", "")
    write(home / "npm/node_modules/@google/gemini-cli/package.json", {"version": version})
    os.environ["PATH"] = f"{home / 'npm'}{os.pathsep}{os.environ['PATH']}"
    assert (compaction("gemini") == "") == is_old
