"""The permission rule that lets Claude Code search its own session."""

import json

import pytest

from tests.support.run import CHECKOUT, git, kit, write

RULE = "Bash(compactkit recall --own *)"


def allowed(path):
    return json.loads(path.read_text())["permissions"]["allow"]


@pytest.fixture(params=["team", "local", "global"])
def scope(request, repo, home):
    """The options of a kind of setup, and its settings file."""
    return {
        "team": ([], repo / ".claude/settings.json"),
        "local": (["--local"], repo / ".claude/settings.local.json"),
        "global": (["--global"], home / ".claude/settings.json"),
    }[request.param]


@pytest.mark.parametrize("own_rules", [[], ["Bash(ls *)"], [RULE, "Bash(ls *)"]])
def test_init_adds_it_once_and_uninstall_leaves_the_users_rules(scope, own_rules):
    options, path = scope
    before = json.dumps({"permissions": {"allow": own_rules}})
    write(path, before)
    output = kit("init", "--agent", "claude", *options).output
    assert ("permission to run `compactkit recall --own`" in output) == (RULE not in own_rules)
    kit("init", *options)
    assert sorted(allowed(path)) == sorted({RULE, *own_rules})
    kit("uninstall", *options)
    assert path.read_text() == before


@pytest.mark.parametrize("commands", [["uninstall"], ["sync", "uninstall"]], ids=" ".join)
def test_a_copy_that_the_user_adds_later_stays(repo, commands):
    kit("init", "--agent", "claude")
    path = repo / ".claude/settings.json"
    write(path, path.read_text().replace(f'"{RULE}"', f'"{RULE}", "{RULE}"'))
    for command in commands:
        kit(command)
    assert allowed(path) == [RULE]


def test_the_users_rule_outlasts_a_lost_receipt_that_was_committed(repo):
    path = repo / ".claude/settings.json"
    write(path, json.dumps({"permissions": {"allow": [RULE]}}))
    kit("init", "--agent", "claude")
    git("add", "-A")
    git("commit", "-m", "Set up")
    (repo / ".compactkit/receipt.json").unlink()
    kit("uninstall")
    assert allowed(path) == [RULE]


@pytest.mark.parametrize(
    "release", sorted(CHECKOUT.glob("tests/fixtures/release-0.[12].*")), ids=lambda path: path.stem
)
def test_sync_adds_it_to_an_earlier_release(repo, release):
    for name, text in json.loads(release.read_text())["installed"].items():
        write(name, text)
    assert "permission to run" in kit("sync").output
    assert RULE in allowed(repo / ".claude/settings.json")
