"""The team, local and global setups and the plugin, alone and together."""

import pytest

from compactkit.agents.registry import having
from tests.doctor.test_command import findings, problems
from tests.support.run import git, kit, kit_json, write

SCOPES = {"team": (), "local": ("--local",), "global": ("--global",)}
every_scope = pytest.mark.parametrize("kind", SCOPES)


def init(kind):
    kit("init", "--agent", "claude", "--rule", "Use tabs.", *SCOPES[kind])


def folder(kind, repo, home):
    return {"team": repo / ".compactkit", "local": repo / ".compactkit-local", "global": home / ".config/compactkit"}[
        kind
    ]


@every_scope
def test_drift_names_its_command_and_is_fixed(repo, home, kind):
    init(kind)
    assert problems() == []
    assert f"the {kind} setup" in findings()["served-by"]["message"]

    (folder(kind, repo, home) / "hook.ps1").unlink()
    assert ("--global" in findings()["drift"]["fix"]) == (kind == "global")
    kit("doctor", "--fix")


@every_scope
def test_after_uninstall_there_is_no_error(repo, kind):
    init(kind)
    kit("uninstall", *SCOPES[kind])
    assert (problems(), "not-set-up" in findings()) == ([], True)


@every_scope
def test_conflict_markers_in_the_rules_are_an_error(repo, home, kind):
    init(kind)
    write(folder(kind, repo, home) / "rules.md", "<<<<<<< HEAD\n- Use tabs.\n=======\n- Use spaces.\n>>>>>>> other\n")
    assert problems() == ["rules-invalid"]


@pytest.mark.slow
@pytest.mark.parametrize("kinds", [["team"], ["local"], ["global"], list(SCOPES)], ids="+".join)
def test_a_new_setup_leaves_only_trust_to_the_user(repo, kinds):
    for kind in kinds:
        kit("init", *SCOPES[kind], *(f"--agent={agent.name}" for agent in having("mock_api")))
    assert set(problems()) <= {"untrusted", "hook-untrusted"}


def test_a_user_level_codex_hook_needs_its_own_trust_and_not_the_projects(repo):
    kit("init", "--global", "--agent", "codex")
    assert problems() == ["hook-untrusted"]
    assert findings()["hook-untrusted"]["file"] == "~/.codex/hooks.json"


@pytest.mark.parametrize("enabled", [True, False])
def test_claudes_plugin_serves_while_it_is_enabled(repo, home, tmp_path, enabled):
    name = "compactkit@compactkit"
    write(home / ".claude/plugins/installed_plugins.json", {"plugins": {name: [{"installPath": str(tmp_path)}]}})
    write(home / ".claude/settings.json", {"enabledPlugins": {name: enabled}})
    assert (problems(), "not-set-up" in findings()) == ([], not enabled)


@pytest.mark.parametrize("enabled", [True, False])
def test_copilots_plugin_serves_while_it_is_enabled(repo, home, tmp_path, enabled):
    plugin = {"name": "compactkit", "marketplace": "", "cache_path": str(tmp_path), "enabled": enabled}
    write(home / ".copilot/config.json", {"installedPlugins": [plugin]})
    assert (problems(), "not-set-up" in findings()) == ([], not enabled)


def test_a_file_that_teammates_need_is_ignored(repo):
    write(".gitignore", ".claude/\n")
    init("team")
    assert problems() == ["files-ignored"]


def test_a_sparse_checkout_hides_the_teams_setup(repo):
    init("team")
    write("app/main.py", "")
    git("add", ".")
    git("commit", "-m", "Start")
    git("sparse-checkout", "set", "app")
    assert problems() == ["sparse-checkout"]


@pytest.mark.parametrize(("agent", "folder"), [("opencode", ".opencode/plugins"), ("pi", ".pi/extensions")])
def test_an_edited_javascript_hook_is_found(repo, agent, folder):
    def ids():
        return [finding["id"] for finding in kit_json("doctor", "--agent", agent, status=None)["findings"]]

    kit("init", "--agent", agent)
    assert "hook-file-changed" not in ids()
    (script,) = (repo / folder).glob("*.js")
    write(script, "export default () => {};\n")
    assert "hook-file-changed" in ids()
