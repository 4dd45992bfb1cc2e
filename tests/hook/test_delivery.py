"""When each agent's hook speaks, and when it keeps quiet."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from compactkit.core import platform, state
from tests.support.hooks import FILES, compaction, fire, forget_compactkit, text_in
from tests.support.logs import ClaudeLog
from tests.support.run import CHECKOUT, init_from_cache, write

RULE = "Deploys go through the release train."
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


@pytest.mark.parametrize("installed", [True, False])
def test_comments_in_the_rules_read_alike_with_or_without_compactkit(installed):
    write(".compactkit/rules.md", b"<!-- a\nb --> one\n```\n<!-- two -->\n```\n<!-- three\nfour")
    if not installed:
        forget_compactkit()
    text = text_in(fire("claude", "SessionStart", b'{"source" :\t"compact"}'))
    assert "\none\n```\n<!-- two -->\n```\n<!-- three\nfour" in text


def test_a_moved_installation_is_found_on_path(repo):
    write(Path(platform.state_folder(os.environ), "interpreter"), "1\n/gone/python\n/gone/start.py\n")
    assert "Branch: main" in text_in(compaction("claude"))
    assert state.last(os.environ, str(repo), state.DELIVERY)["agent"] == "claude"
    assert state.last(os.environ, str(repo), state.ERROR) == {}


def test_a_broken_installation_gives_whole_rules_and_a_record_for_doctor(repo, home):
    forget_compactkit()
    write(home / "bin/compactkit", "#!/bin/sh\necho '{\"half'\nexit 1\n").chmod(0o755)
    text = compaction("claude", PATH=f"{home / 'bin'}:{os.environ['PATH']}")
    assert RULE in text
    assert "half" not in text
    assert "only the rules were sent" in state.last(os.environ, str(repo), state.ERROR)["message"]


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
    for name in (".compactkit/hook.sh", ".compactkit/hook-claude.sh", "json.py", "compactkit/__init__.py"):
        write(name, "exit(9)")
    text = text_in(compaction("claude", log, "s2", **how))
    assert RULE in text
    assert text.endswith(f"search the session's log: {log}")
