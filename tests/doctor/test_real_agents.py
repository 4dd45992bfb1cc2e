"""Doctor's claims about an agent, held against the agent."""

from pathlib import Path

import pytest

from compactkit.core.errors import UserError
from tests.support.codex import codex_hooks, set_limits
from tests.support.run import kit, kit_json, write
from tests.support.scripted import Compact, scripted

pytestmark = pytest.mark.real


def problems():
    return [row["id"] for row in kit_json("doctor", status=None)["findings"] if row["severity"] != "info"]


def group(command, **more):
    return {**more, "hooks": [{"type": "command", "command": command}]}


def test_codex_hook_trust(repo, home, real_agents):
    kit("init", "--agent", "codex")
    own = write(home / ".codex/hooks.json", {"hooks": {"Stop": [group("echo é")], "SessionEnd": [group("true")]}})
    with scripted("codex", repo) as agent:
        listed = codex_hooks(agent)
        assert ({hook["trustStatus"] for hook in listed}, set(problems())) == ({"untrusted"}, {"hook-untrusted"})

        with open(home / ".codex/config.toml", "a") as config:
            config.writelines(
                f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n' for hook in listed
            )
        assert ({hook["trustStatus"] for hook in codex_hooks(agent)}, problems()) == ({"trusted"}, [])

        write(own, own.read_text().replace("echo", "printf"))
        assert ({hook["trustStatus"] for hook in codex_hooks(agent)}, problems()) == (
            {"trusted", "modified"},
            ["hook-untrusted"],
        )


def test_lifting_codexs_cap_needs_trust_again_only_in_the_hooks_that_carry_text(repo, real_agents):
    kit("init", "--agent", "codex")
    set_limits(None)
    with scripted("codex", repo) as agent:
        trusted = {hook["currentHash"] for hook in codex_hooks(agent)}
        kit("sync")
        assert len({hook["currentHash"] for hook in codex_hooks(agent)} - trusted) == 3


def test_claude_hooks_that_are_reported_are_those_that_go_unheard(repo, real_agents):
    kit("init", "--agent", "claude")
    starts = [group("echo heard-1", matcher="resume, compact"), group("echo lost-1", matcher="Compact")]
    write(".claude/settings.local.json", {"hooks": {"SessionStart": starts}})
    with scripted("claude", repo) as agent:
        agent.say("first")
        agent.say("second", Compact())
    (request,) = agent.model.after_compactions()
    assert ("heard-1" in request.text, "lost-" in request.text) == (True, False)
    assert problems() == ["hook-matcher"]


def test_a_hook_in_settings_and_in_an_installed_plugin_arrives_twice(repo, real_agents):
    kit("init", "--agent", "claude")
    market = {"name": "market", "owner": {"name": "Test"}, "plugins": [{"name": "own", "source": "./"}]}
    write("own/.claude-plugin/plugin.json", {"name": "own"})
    write("own/.claude-plugin/marketplace.json", market)
    for name in ("own/hooks/hooks.json", ".claude/settings.local.json"):
        write(name, {"hooks": {"SessionStart": [group("echo own-reminder", matcher="compact")]}})
    with scripted("claude", repo) as agent:
        agent.run("plugin", "marketplace", "add", str(repo / "own"))
        agent.run("plugin", "install", "own@market")
        agent.say("first")
        agent.say("second", Compact())
    assert agent.model.after_compactions()[0].text.count("own-reminder") == 2
    assert problems() == ["hook-twice"]


def test_a_brief_that_did_not_arrive_is_seen_in_the_log(repo, real_agents):
    kit("init", "--agent", "claude")
    with scripted("claude", repo) as agent:
        agent.options = ["--settings", '{"disableAllHooks": true}']
        agent.say("first")
        agent.say("second", Compact())
    assert problems() == ["brief-missed"]


@pytest.mark.parametrize("fixed", [False, True])
def test_copilot_rejects_an_empty_matcher(repo, real_agents, fixed):
    write(
        ".claude/settings.json",
        {"hooks": {"PostToolUse": [group("true", matcher="")], "SessionStart": [group("touch ran")]}},
    )
    kit("doctor", "--agent", "copilot", *(["--fix"] if fixed else []), status=0 if fixed else 1)
    with scripted("copilot", repo) as agent:
        agent.say("first")
    assert Path("ran").exists() == fixed


def test_gemini_does_not_start_with_a_byte_order_mark(repo, real_agents):
    write(".gemini/settings.json", "\ufeff{}")
    with scripted("gemini", repo) as agent, pytest.raises(UserError, match=r"settings\.json"):
        agent.say("first")
    assert "settings-fatal" in problems()
