"""When each agent's hook speaks, and when it keeps quiet."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from compactkit.core import platform, state
from tests.support.hooks import FILES, HOW_TO_INSTALL, compaction, fire, forget_compactkit, notices_in, text_in
from tests.support.logs import ClaudeLog
from tests.support.run import CHECKOUT, init_from_cache, kit, write

RULE = "Deploys go through the release train."
START = CHECKOUT / "cli/compactkit/runtime/start.py"
COMPACT = {"session_id": "s1", "source": "compact"}


@pytest.fixture(autouse=True)
def set_up(repo):
    init_from_cache("--rule", RULE, *(f"--agent={name}" for name in FILES))


def test_the_summariser_is_asked_to_keep_constraints_and_add_none():
    text = fire("claude", "PreCompact", {"trigger": "auto"})
    assert "word for word" in text
    assert "Add none" in text


@pytest.mark.parametrize("event", ["SessionStart", "PreCompact"])
@pytest.mark.parametrize(
    ("payload", "env"),
    [
        ({"source": "new"}, {"COPILOT_CLI": "1"}),
        (COMPACT, {"COPILOT_CLI": "1", "CLAUDE_CODE_SESSION_ID": "an-outer-session"}),
        (COMPACT, {"CURSOR_VERSION": "2"}),
        ({**COMPACT, "cursor_version": "2"}, {}),
    ],
)
def test_claudes_hook_is_silent_when_another_agent_runs_it(event, payload, env):
    assert fire("claude", event, payload, **env) == ""


def test_claude_started_from_inside_copilot_still_gets_the_brief():
    assert RULE in fire("claude", "SessionStart", COMPACT, COPILOT_CLI="1", CLAUDE_CODE_SESSION_ID="s1")


@pytest.mark.parametrize("payload", [b"", b"\xff{", b"[]", b'{"transcript_path": 5, "cwd": "\\u0000"}'])
def test_bad_input_still_gets_the_rules(payload):
    assert RULE in text_in(fire("claude", "SessionStart", payload))


def test_comments_in_the_rules_are_left_out():
    write(".compactkit/rules.md", b"<!-- a\nb --> one\n```\n<!-- two -->\n```\n<!-- three\nfour")
    text = text_in(fire("claude", "SessionStart", b'{"source" :\t"compact"}'))
    assert "\none\n```\n<!-- two -->\n```\n<!-- three\nfour" in text


def test_a_moved_installation_is_found_on_path(repo):
    write(Path(platform.state_folder(os.environ), "interpreter"), "1\n/gone/python\n/gone/start.py\n")
    assert "Branch: main" in text_in(compaction("claude"))
    assert state.last(os.environ, str(repo), state.DELIVERY)["agent"] == "claude"
    assert state.last(os.environ, str(repo), state.ERROR) == {}


@pytest.mark.parametrize("status", [1, 2], ids=["broken", "too old"])
def test_an_installation_that_fails_gives_one_whole_line_and_a_record_for_doctor(repo, home, status):
    forget_compactkit()
    write(home / "bin/compactkit", f"#!/bin/sh\necho '{{\"half'\nexit {status}\n").chmod(0o755)
    (line,) = notices_in(compaction("claude", PATH=f"{home / 'bin'}:{os.environ['PATH']}"))
    assert line.endswith(HOW_TO_INSTALL)
    assert "could not start compactkit" in kit("doctor", status=None).output
    kit("sync")
    assert "could not start compactkit" not in kit("doctor", "--verbose", status=None).output


def test_without_compactkit_gemini_is_told_once_and_its_request_is_left_alone():
    forget_compactkit()
    assert list(json.loads(compaction("gemini"))) == ["systemMessage"]
    assert compaction("gemini") == ""


@pytest.mark.parametrize("name", ["compactkit", "python3", "cat"])
@pytest.mark.parametrize("folder", ["bin", "./bin", ""])
def test_the_launcher_runs_no_program_from_a_relative_folder_on_path(home, name, folder):
    write(Path(platform.state_folder(os.environ), "interpreter"), f"1\n/gone/python\n{START}\n")
    write(Path(folder, name), f"#!/bin/sh\ntouch '{home}/ran'\n").chmod(0o755)
    assert RULE in compaction("claude", PATH=f"{folder}:{os.environ['PATH']}")
    assert not (home / "ran").exists()


@pytest.mark.parametrize("folder", ["bin", "./bin", ""])
def test_python_finds_no_program_in_a_relative_folder_on_path(repo, folder):
    program = write(repo / folder / "tool", "#!/bin/sh\n")
    program.chmod(0o755)
    assert platform.find_program("tool", {"PATH": f"{folder}:/absent"}) is None
    assert platform.find_program("tool", {"PATH": str(program.parent)}) == str(program)


def test_a_caller_that_knows_of_a_compaction_needs_no_shell_and_no_launcher(repo, hook_python):
    shutil.rmtree(repo / ".claude")
    (repo / ".compactkit/hook.sh").unlink()
    command = [hook_python, "-I", "-S", START, "claude", "brief", repo]
    assert RULE in text_in(subprocess.run(command, input="{}", capture_output=True, text=True, check=True).stdout)


def test_off_path_the_brief_names_a_recall_command_that_runs(hook_python):
    if hook_python != sys.executable:
        pytest.skip("compactkit is not installed for that interpreter")
    log = ClaudeLog().user("Go.").tool(output="the port is 8123").save()
    os.environ["PATH"] = os.environ["PATH"].partition(":")[2]
    command = text_in(compaction("claude", log)).splitlines()[-1].split("`")[1]
    assert "the port is 8123" in fire("claude", "", {}, command=command.replace("WORDS", "port"))


def test_the_plugin_needs_no_installation_and_runs_none_of_the_repositorys_code(repo):
    hooks = json.loads((CHECKOUT / "hooks/hooks.json").read_text())["hooks"]
    how = {"command": hooks["SessionStart"][0]["hooks"][0]["command"], "CLAUDE_PLUGIN_ROOT": str(CHECKOUT)}
    log = ClaudeLog().chat("Use tabs.").save()
    forget_compactkit()
    assert fire("claude", "", {"trigger": "auto"}, **{**how, "command": how["command"].replace("brief", "steer")})
    assert "Use tabs." in compaction("claude", log), "the repository's hook borrows the plugin's code"
    shutil.rmtree(repo / ".claude")
    for name in (".compactkit/hook.sh", "json.py", "compactkit/__init__.py"):
        write(name, "exit(9)")
    text = text_in(compaction("claude", log, "s2", **how))
    assert RULE in text
    assert text.endswith(f"search the session's log: {log}")
