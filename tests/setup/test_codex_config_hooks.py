"""Codex warns if config.toml and hooks.json both have hooks, so ours go where the user's are."""

import os
import tomllib

import pytest

from compactkit.agents.codex.cap import MOST_BYTES, cap_for
from tests.support.run import git, kit, snapshot, write

USERS = '[[hooks.SessionStart]]\n[[hooks.SessionStart.hooks]]\ntype = "command"\ncommand = "true"\n'


def groups(config):
    return tomllib.loads(config.read_text(encoding="utf-8-sig"))["hooks"]["SessionStart"]


@pytest.mark.parametrize("text", [USERS, USERS.rstrip(), "\ufeff" + USERS.replace("\n", "\r\n") + "# mine\r\n"])
@pytest.mark.parametrize("options", [(), ("--local",), ("--global",)], ids=["team", "local", "global"])
def test_our_hooks_join_the_users_and_are_undone_byte_for_byte(repo, home, options, text):
    config = write((home if "--global" in options else repo) / ".codex/config.toml", text)
    before = snapshot(config.parent)
    kit("init", "--agent=codex", "--window=200k", *options)
    assert not config.with_name("hooks.json").exists()
    assert ["compactkit" in str(group) for group in groups(config)] == [False, True]
    assert "nothing changed" in kit("init", *options).stdout
    kit("uninstall", "--purge", *options)
    assert snapshot(config.parent) == before


def test_the_hook_sees_that_its_limit_is_lifted(repo):
    write(".codex/config.toml", USERS)
    kit("init", "--agent=codex")
    assert cap_for("SessionStart", str(repo), os.environ) == MOST_BYTES


def test_a_later_hook_keeps_its_index_and_codexs_own_tables_stay(repo):
    config = write(".codex/config.toml", USERS)
    kit("init", "--agent=codex")
    added = f'\n{USERS}\n[hooks.state."a:b"]\ntrusted_hash = "sha256:1"\n'
    write(config, config.read_text() + added)
    kit("uninstall")
    assert config.read_text().endswith(added)
    assert [len(group["hooks"]) for group in groups(config)] == [1, 0, 1]
    kit("init")
    assert ["compactkit" in str(group) for group in groups(config)] == [False, True, False]


@pytest.mark.parametrize("edit", [("timeout = 30", "timeout = 45"), ('resume"\n', 'resume" # mine\n')])
def test_an_edited_hook_is_neither_doubled_nor_lost(repo, edit):
    config = write(".codex/config.toml", USERS)
    kit("init", "--agent=codex")
    write(config, config.read_text().replace(*edit, 1))
    kit("sync", "--check")
    assert "A hook of ours stays" in kit("uninstall").stdout
    assert edit[1] in config.read_text()


def test_hooks_that_may_be_trusted_stay_in_their_file(repo):
    kit("init", "--agent=codex")
    write(".codex/config.toml", USERS)
    assert "Codex warns" in kit("sync", "--check").stdout


@pytest.mark.parametrize(
    ("text", "options"),
    [('[hooks]\nSessionStart = [{ hooks = [{ type = "command", command = "true" }] }]\n', ()), (USERS, ("--local",))],
    ids=["inline", "tracked"],
)
def test_a_config_that_cannot_take_our_hooks_is_left_alone(repo, text, options):
    config = write(".codex/config.toml", text)
    git("add", ".")
    assert "Codex warns" in kit("init", "--agent=codex", *options).stdout
    assert config.read_text() == text
    assert config.with_name("hooks.json").exists()
