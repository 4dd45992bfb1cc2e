"""What launch cannot do, it says."""

import os
from pathlib import Path

import pytest

from tests.support.run import write

pytestmark = pytest.mark.real


def test_no_tmux(launch, fakes, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tmp_path / "fakes"))
        assert "tmux is not installed" in launch("claude", status=1, text=True).stderr


def test_one_missing_agent_starts_none(launch, tmux, fakes, tmp_path, home):
    (tmp_path / "fakes/codex").unlink()
    error = launch("claude", "codex", "--window", "200k", status=1, text=True).stderr
    assert "Codex is not installed" in error
    assert "npm install -g @openai/codex" in error
    assert not tmux.panes("#{pane_id}")
    assert not list(home.rglob("pane-*"))


def test_a_line_break_in_the_path(launch, tmux, fakes, tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path / "two\nlines/file", "").parent)
    assert "line break" in launch("claude", status=1, text=True).stderr
    assert not tmux.panes("#{pane_id}")


def test_a_key_among_the_arguments_is_not_printed(launch):
    settings = '{"env": {"ANTHROPIC_API_KEY": "made-up-0123456789"}}'
    result = launch("claude", "--print", "--", "--settings", settings, status=1, text=True)
    assert "seem to hold a key" in result.stderr
    assert "made-up" not in result.output


def test_a_server_that_cannot_start(launch, fakes):
    error = launch("claude", "-L", "no/such/folder", status=1, text=True).stderr
    assert "tmux could not build the session" in error


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("gone.json", "gone.json: there is no such file"),
        ("comma.json", "comma.json:2:1: --settings is not valid JSON"),
        ("{oops", "--settings is not valid JSON"),
        ('{"env": []}', "must be JSON objects"),
        pytest.param('{"a":' * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_settings_that_cannot_be_merged(launch, tmux, fakes, repo, settings, message):
    write(repo / "comma.json", '{"a":\n,}')
    assert message in launch("claude", "--window", "200k", "--", "--settings", settings, status=1, text=True).stderr
    assert not tmux.panes("#{pane_id}")


@pytest.mark.parametrize(
    "args",
    [
        ["nobody"],
        ["vscode"],
        ["claude", "--window", "200"],
        ["claude", "codex", "--", "--model", "opus"],
        ["claude", "--restart", "--from", "latest"],
        ["claude", "--print", "--json"],
        ["claude", "--wait"],
    ],
)
def test_wrong_usage(launch, tmux, fakes, args):
    launch(*args, status=2, text=True)
    assert not tmux.panes("#{pane_id}")


@pytest.mark.parametrize("name", ["cursor", "antigravity"])
def test_an_agent_with_no_window_setting(launch, fakes, name):
    [agent] = launch(name, "--window", "200k")["agents"]
    assert (agent["window"], fakes.started()["args"]) == (None, [])
    assert "from its documentation, untested" in agent["warnings"][0]
    assert "has no window setting" in agent["warnings"][1]


@pytest.mark.parametrize(
    ("args", "settings", "warning"),
    [
        (["claude", "--", "--model", "claude-sonnet-4-5"], {}, "caps it at 200,000"),
        (["claude"], {"autoCompactEnabled": False}, "autoCompactEnabled in .claude/settings.json switches that off"),
        (["codex", "--", "-c", "model_auto_compact_token_limit=150000"], {}, "It uses 150,000"),
        (["gemini"], {}, '"compressionThreshold": "${COMPACTKIT_GEMINI_THRESHOLD:-0.5}"'),
    ],
)
def test_a_window_that_is_not_in_force(launch, fakes, repo, args, settings, warning):
    write(repo / ".claude/settings.json", settings)
    repo.parent.chmod(0o777)  # so that Gemini CLI would refuse a system file below it, for root too
    assert warning in launch("--window", "240k", *args, text=True).stderr


def test_copilot_is_left_room_to_write_its_summary(launch, fakes):
    os.environ |= {"COPILOT_PROVIDER_BASE_URL": "http://127.0.0.1:1", "COPILOT_PROVIDER_MAX_PROMPT_TOKENS": "200000"}
    assert "caps it at 180,000" in launch("copilot", "--window", "300k", text=True).stderr
    assert float(fakes.started()["env"]["COPILOT_BACKGROUND_COMPACTION_THRESHOLD"]) == 0.9


def test_copilot_keeps_the_users_fraction_when_its_limit_is_unknown(launch, fakes):
    os.environ["COPILOT_BACKGROUND_COMPACTION_THRESHOLD"] = "0.6"
    [agent] = launch("copilot", "--window", "200k")["agents"]
    assert "is not in force" in agent["warnings"][0]
    assert fakes.started()["env"]["COPILOT_BACKGROUND_COMPACTION_THRESHOLD"] == "0.6"


@pytest.mark.parametrize("window", ["200k", "auto"])
def test_a_window_that_codexs_managed_config_outranks_is_reported(launch, fakes, window):
    managed = Path(os.environ["COMPACTKIT_SYSTEM_DIR"], "codex/managed_config.toml")
    write(managed, "model_auto_compact_token_limit = 50000\n")
    [agent] = launch("codex", "--window", window)["agents"]
    assert agent["window"] == 50_000
    assert "managed_config.toml" in agent["warnings"][0]


def test_an_administrators_gemini_settings_are_never_displaced(launch, fakes, state_of_root):
    folder = Path(os.environ["COMPACTKIT_SYSTEM_DIR"], "gemini-cli")
    assert launch("gemini", "--window", "200k", "--name", "one")["agents"][0]["window"] == 200_000
    assert fakes.started()["env"]["GEMINI_CLI_SYSTEM_DEFAULTS_PATH"] == str(folder / "system-defaults.json")
    write(folder / "settings.json", {"tools": {"exclude": ["run_shell_command"]}})
    assert "is not in force" in launch("gemini", "--window", "200k", "--name", "two", text=True).stderr
    assert "GEMINI_CLI_SYSTEM_SETTINGS_PATH" not in fakes.started()["env"]
