"""Policies and trust that stop our hooks. `doctor` and the real agents are held to the same cases."""

import base64
import json
import plistlib

import pytest

from tests.support.codex import codex_hooks
from tests.support.run import kit, kit_json, write
from tests.support.scripted import give_own_etc, scripted
from tests.support.tmux import private_server, until

PLUGINS_ONLY = "strictPluginOnlyCustomization"
CLAUDE = "claude-code/managed-settings.json"
DROP_IN = "claude-code/managed-settings.d/team.json"
COPILOT = "github-copilot/managed-settings.json"
REQUIRED, MANAGED, SYSTEM = "codex/requirements.toml", "codex/managed_config.toml", "codex/config.toml"
LIMIT = "model_auto_compact_token_limit"
USER_HOOKS = {"claude": ".claude/settings.json", "copilot": ".copilot/hooks/own.json", "codex": ".codex/hooks.json"}
# Each case has the agent, the files in /etc, and the words of the finding, or None if hooks still run.
CASES = [
    ("claude", {CLAUDE: {PLUGINS_ONLY: True}}, PLUGINS_ONLY),
    ("claude", {CLAUDE: {PLUGINS_ONLY: ["skills"]}}, None),
    ("claude", {CLAUDE: {PLUGINS_ONLY: ["hooks"]}, DROP_IN: {PLUGINS_ONLY: ["skills"]}}, PLUGINS_ONLY),
    ("claude", {CLAUDE: {PLUGINS_ONLY: ["hooks"]}, DROP_IN: {PLUGINS_ONLY: False}}, None),
    ("copilot", {COPILOT: {PLUGINS_ONLY: ["hooks"]}}, PLUGINS_ONLY),
    ("copilot", {COPILOT: {PLUGINS_ONLY: ["skills"]}}, None),
    ("copilot", {COPILOT: {"allowManagedHooksOnly": True}}, "allowManagedHooksOnly"),
    ("codex", {REQUIRED: "allow_managed_hooks_only = true"}, "allow_managed_hooks_only"),
    ("codex", {MANAGED: "allow_managed_hooks_only = true"}, None),
    ("codex", {REQUIRED: "features.hooks = false", SYSTEM: "features.hooks = true"}, "features.hooks"),
    ("codex", {REQUIRED: "features.hooks = true", SYSTEM: "features.hooks = false"}, None),
    ("codex", {REQUIRED: "feature_requirements.codex_hooks = false"}, "feature_requirements.codex_hooks"),
    ("codex", {MANAGED: "features.hooks = false", SYSTEM: "features.hooks = true"}, "features.hooks"),
    ("codex", {MANAGED: "features.codex_hooks = false", SYSTEM: "features.hooks = true"}, None),
    ("codex", {SYSTEM: "features.codex_hooks = false"}, "features.codex_hooks"),
]


def found(agent, name):
    return [row for row in kit_json("doctor", "--agent", agent, status=None)["findings"] if row["id"] == name]


def hook_that_makes(file):
    return {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {file}"}]}]}}


def write_plist(tmp_path, domain, data):
    write(tmp_path / f"etc/Managed Preferences/{domain}.plist", plistlib.dumps(data, fmt=plistlib.FMT_BINARY))


@pytest.mark.parametrize(("name", "files", "words"), CASES)
def test_a_policy_that_stops_hooks_is_named(repo, tmp_path, name, files, words):
    for path, content in files.items():
        write(tmp_path / "etc" / path, content)
    seen = [(row["severity"], words in row["message"]) for row in found(name, "hooks-disabled")]
    assert seen == ([("error", True)] if words else [])


@pytest.mark.real
@pytest.mark.parametrize(("name", "files", "words"), CASES)
def test_the_real_agent_agrees(repo, home, tmp_path, real_agents, name, files, words):
    write(home / USER_HOOKS[name], hook_that_makes(tmp_path / "ran"))
    with scripted(name, repo) as agent:
        etc = give_own_etc(agent, tmp_path)
        for path, content in files.items():
            write(etc / path, content)
        agent.say("first")
    assert (tmp_path / "ran").exists() == (words is None)


@pytest.mark.real
@pytest.mark.parametrize(("name", "policy"), [("claude", CLAUDE), ("copilot", COPILOT)])
def test_a_plugin_gets_through_a_policy_of_plugins_only(repo, tmp_path, real_agents, name, policy):
    market = tmp_path / "market"
    plugins = [{"name": "compactkit", "source": "./"}]
    write(
        market / ".claude-plugin/marketplace.json",
        {"name": "compactkit", "owner": {"name": "Test"}, "plugins": plugins},
    )
    write(market / ".claude-plugin/plugin.json", {"name": "compactkit"})
    write(market / "hooks/hooks.json", hook_that_makes(tmp_path / "ran"))
    with scripted(name, repo) as agent:
        write(give_own_etc(agent, tmp_path) / policy, {PLUGINS_ONLY: ["hooks"]})
        agent.run("plugin", "marketplace", "add", str(market))
        agent.run("plugin", "install", "compactkit@compactkit")
        agent.say("first")
    assert (tmp_path / "ran").exists()
    assert [row["severity"] for row in found(name, "hooks-disabled")] == ["info"]


def test_copilots_managed_settings_take_no_comments(repo, tmp_path):
    write(tmp_path / "etc" / COPILOT, "// None yet.\n{}")
    (finding,) = found("copilot", "settings-unread")
    assert "cannot read its managed settings" in finding["message"]


def test_policies_from_macos_device_management_are_read(repo, tmp_path):
    write_plist(tmp_path, "com.github.copilot", {"allowManagedHooksOnly": True})
    encoded = {
        "requirements_toml_base64": base64.b64encode(b"features.hooks = false").decode(),
        "config_toml_base64": base64.b64encode(f"{LIMIT} = 70000".encode()).decode(),
    }
    write_plist(tmp_path, "com.openai.codex", encoded)
    write(tmp_path / "etc" / MANAGED, f"{LIMIT} = 50000")
    assert len(found("copilot", "hooks-disabled")) == len(found("codex", "hooks-disabled")) == 1
    assert kit_json("window", "--agent=codex")["compacts_at"] == 70_000

    write_plist(tmp_path, "com.openai.codex", {"config_toml_base64": "?not base64"})
    assert "config_toml_base64 is not TOML" in kit("window", "--agent=codex", status=1).stderr


def test_setting_a_window_under_codexs_managed_config_says_that_it_has_no_effect(repo, tmp_path):
    write(tmp_path / "etc" / MANAGED, f"{LIMIT} = 50000")
    report = kit_json("window", "200k", "--agent=codex", "--scope=user")
    assert (report["compacts_at"], report["source"]["scope"]) == (50_000, "managed")
    assert "managed_config.toml:1 still wins" in report["warnings"][0]


@pytest.mark.real
def test_codexs_managed_config_outranks_the_command_line(repo, tmp_path, real_agents):
    with scripted("codex", repo) as agent:
        write(give_own_etc(agent, tmp_path) / MANAGED, f"{LIMIT} = 50000")
        agent.options = ["-c", f"{LIMIT}=200000"]
        agent.say("first", agent.model.shell("true", tokens=60_000))
    assert agent.model.after_compactions()
    shown = kit("window", "--agent=codex", "--json", "--", *agent.options).stdout
    assert json.loads(shown)["compacts_at"] == 50_000


@pytest.mark.real
@pytest.mark.parametrize("variable", ["CODEX_HOME", "HOME"])
def test_codexs_trust_holds_through_links(repo, home, tmp_path, real_agents, monkeypatch, variable):
    for folder in (home, repo):
        write(folder / ".codex/hooks.json", hook_that_makes(folder / "ran"))
        (folder / ".codex").symlink_to((folder / ".codex").rename(tmp_path / f"dotfiles-{folder.name}"))
    (tmp_path / "link").symlink_to(home)
    with scripted("codex", repo) as agent:
        agent.env[variable] = str(tmp_path / "link" / (".codex" if variable == "CODEX_HOME" else ""))
        monkeypatch.setenv(variable, agent.env[variable])
        assert len(found("codex", "hook-untrusted")) == 2
        listed = codex_hooks(agent)
    with open(home / ".codex/config.toml", "a") as config:
        config.writelines(f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n' for hook in listed)
    assert found("codex", "hook-untrusted") == []


@pytest.mark.parametrize(("name", "path"), [("codex", ".codex/hooks.json"), ("gemini", ".gemini/settings.json")])
def test_a_linked_home_is_not_taken_for_a_project(home, tmp_path, monkeypatch, name, path):
    write(home / path, hook_that_makes("ran"))
    (tmp_path / "link").symlink_to(home)
    monkeypatch.setenv("HOME", str(tmp_path / "link"))
    monkeypatch.chdir(home)
    rows = kit_json("doctor", "--agent", name, status=None)["findings"]
    assert len([row for row in rows if "trusted" in row["message"]]) == 1


@pytest.mark.real
@pytest.mark.parametrize("level", ["TRUST_FOLDER", "DO_NOT_TRUST"])
def test_gemini_runs_the_users_own_hooks_only_in_a_trusted_folder(repo, home, tmp_path, real_agents, level):
    with scripted("gemini", repo) as agent, private_server() as tmux:
        settings = home / ".gemini/settings.json"
        write(settings, json.loads(settings.read_text()) | hook_that_makes(tmp_path / "ran"))
        write(home / ".gemini/trustedFolders.json", {str(repo): level})
        # Without a terminal it refuses to start in an untrusted folder.
        tmux("new-session", "-d", "gemini", "--prompt-interactive", "first", env=agent.env)
        until(agent.model.turns)
    is_trusted = level == "TRUST_FOLDER"
    assert ((tmp_path / "ran").exists(), not found("gemini", "untrusted")) == (is_trusted, is_trusted)
