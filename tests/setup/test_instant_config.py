"""The config's `instant`, and what `init --instant` installs and says."""

import json

import pytest

from compactkit.core.project import Options
from tests.support.run import git, kit, snapshot, write

CONFIG = ".compactkit/config.yaml"
SETUPS = {"team": [], "local": ["--local"], "global": ["--global"]}


def is_instant(repo):
    return Options(str(repo)).instant


def test_the_options_have_the_key_only_if_the_config_has(repo):
    for flags, saved in (([], "absent"), (["--instant"], True), ([], True), (["--no-instant"], False)):
        kit("init", "--agent=claude", *flags)
        assert json.loads((repo / ".compactkit/options.json").read_text()).get("instant", "absent") == saved
        assert is_instant(repo) is (saved is True)


def test_the_narrowest_setup_that_says_something_decides(repo):
    kit("init", "--global", "--agent=claude", "--instant")
    kit("init", "--agent=claude")
    assert is_instant(repo)
    kit("init", "--no-instant")
    assert not is_instant(repo)
    assert "stays off here" in kit("init", "--global", "--instant").output
    assert "stays" not in kit("init", "--local", "--agent=claude", "--instant").output
    assert is_instant(repo)
    kit("init", "--no-local", "--instant")
    kit("init", "--local", "--no-instant")
    assert not is_instant(repo)


@pytest.mark.parametrize(("before", "after"), [("true", "false"), ("true", "Off"), ("false", "true")])
def test_only_an_edit_that_turns_it_off_holds_without_sync(repo, before, after):
    write(CONFIG, f"agents: [claude]\ninstant: {before}\n")
    kit("sync")
    write(CONFIG, f"agents: [claude]\ninstant: {after}\n")
    assert not is_instant(repo)
    assert "compactkit sync" in Options(str(repo)).lacks[0]
    kit("sync")
    assert is_instant(repo) is (after == "true")


def test_a_bad_value_is_refused_with_its_line(repo):
    write(CONFIG, "agents: [claude]\ninstant: 120k\n")
    assert "config.yaml:2" in kit("sync", status=1).stderr


def test_an_older_config_gets_the_version_that_has_the_key(repo):
    write(CONFIG, "version: 2\nagents: [claude]\n")
    kit("init")
    assert (repo / CONFIG).read_text() == "version: 2\nagents: [claude]\n"
    kit("init", "--instant")
    assert (repo / CONFIG).read_text() == "version: 3\nagents: [claude]\ninstant: true\n"


@pytest.mark.parametrize("kind", SETUPS)
def test_the_module_is_there_while_either_key_needs_it(repo, home, kind):
    before = snapshot(repo)
    skills = (home if kind == "global" else repo) / ".claude/skills"
    for flag, is_there in (
        ("--instant", True),
        ("--compact-early=off", True),
        ("--compact-early=120k", True),
        ("--no-instant", True),
        ("--compact-early=off", False),
        ("--instant", True),
    ):
        kit("init", *SETUPS[kind], "--agent=claude", flag)
        assert bool(list(skills.glob("compactkit-early*/hooks/hooks.json"))) == is_there, flag
    assert bool(git("status", "--porcelain")) == (kind == "team")
    kit("uninstall", *SETUPS[kind], "--purge")
    assert not skills.exists()
    assert snapshot(repo) == before


@pytest.mark.parametrize("kind", SETUPS)
def test_init_says_what_it_did(repo, kind):
    output = kit("init", *SETUPS[kind], "--agent=claude", "--instant").output
    assert "no real API has seen it yet" in output
    assert "Restart Claude Code" in output
    assert ("the whole team's" in output) == (kind == "team")
    assert "handed over" not in output


def test_init_says_when_no_agent_of_the_setup_supports_it(repo):
    output = kit("init", "--agent=codex", "--instant").output
    assert "No agent of this setup can compact instantly" in output
    assert "so that instant compaction is loaded" not in output


@pytest.mark.parametrize("history", ["off", "user"])
def test_init_says_when_any_setups_history_rules_it_out(repo, history):
    write(CONFIG, f"agents: [claude]\nhistory: {history}\n")
    kit("sync")
    assert f"`history` is `{history}` here" in kit("init", "--local", "--agent=claude", "--instant").output
