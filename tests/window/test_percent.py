"""A window as a share of the model's limit. tests/launch shows that the real agents compact there."""

import json

import pytest
import yaml

from tests.support.run import kit, kit_json, snapshot, write

CONFIG = ".compactkit/config.yaml"


@pytest.mark.parametrize(("typed", "saved"), [("60%", "60%"), (" 62.5 %", "62.5%"), ("57%", "57%"), ("090.0%", "90%")])
def test_it_goes_to_the_first_agent_that_takes_one(repo, typed, saved):
    kit("init", "--agent=claude", "--agent=copilot")
    result = kit_json("window", typed)
    assert (result["agent"], result["at_launch"]) == ("copilot", saved)
    assert "compactkit launch copilot" in result["warnings"][0]
    config = yaml.safe_load((repo / CONFIG).read_text())
    assert (config["windows"], config["version"]) == ({"copilot": saved}, 3)
    assert f"{saved} of the model's limit, if you start it with" in kit("window", "--agent=copilot").stdout
    assert "--agent for claude" not in kit("window", typed).stdout
    kit("sync", "--check")
    assert kit_json("window", "auto", "--agent=copilot")["at_launch"] is None


def test_gemini_saves_it_in_its_settings(repo):
    kit("init", "--agent=gemini", "--window=30%")
    assert json.loads((repo / ".gemini/settings.json").read_text())["model"] == {"compressionThreshold": 0.3}


def test_a_global_setup_keeps_it_for_copilot(repo):
    kit("init", "--global", "--agent=copilot")
    assert kit_json("window", "60%")["at_launch"] == "60%"
    kit("sync", "--global", "--check")


def test_tokens_for_a_hosted_model_lead_to_a_percentage(repo):
    assert "window 60%" in kit("init", "--agent=copilot", "--window=200k").output
    assert "window 60%" in kit("window", "300k").stderr


def test_init_gives_it_only_to_the_agents_that_take_one(repo):
    assert "Claude Code takes no percentage" in kit("init", "--agent=claude", "--agent=copilot", "--window=60%").output
    assert yaml.safe_load((repo / CONFIG).read_text())["windows"] == {"copilot": "60%"}


@pytest.mark.parametrize(
    ("command", "status", "cause"),
    [
        ("window 5%", 2, "too small"),
        ("window 100%", 2, "too large"),
        ("window %60", 2, "not a window"),
        ("window 60% --agent=claude", 1, "number of tokens"),
        ("window 60% --agent=claude --subagent=test-runner", 1, "number of tokens"),
        ("init --agent=codex --window=60%", 1, "number of tokens"),
        ("launch claude --window=60% --print", 1, "number of tokens"),
    ],
)
def test_what_cannot_work_is_refused_with_nothing_changed(repo, command, status, cause):
    kit("init", "--agent=claude", "--agent=copilot")
    before = snapshot(repo)
    assert cause in kit(*command.split(), status=status).stderr
    assert snapshot(repo) == before


@pytest.mark.parametrize(
    "line",
    ["windows: {claude: 60%}", "subagents: {test-runner: 60%}", "launch: {agents: [{agent: codex, window: 60%}]}"],
)
def test_the_config_refuses_it_for_an_agent_that_takes_tokens(repo, line):
    write(CONFIG, f"agents: [claude]\n{line}\n")
    error = kit("sync", status=1).stderr
    assert "config.yaml:2" in error
    assert "percentage" in error
