"""Codex trusts a hook by its place in the file, so none of the user's may move."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.support.codex import codex_hooks
from tests.support.run import CHECKOUT, kit, write
from tests.support.scripted import scripted

HOOKS = Path(".codex/hooks.json")
GUARD = {"type": "command", "command": "echo ran >> guard.log"}


def add_guards(path, in_our_group=False):
    data = json.loads(path.read_text())
    for groups in data["hooks"].values():
        if in_our_group:
            groups[0]["hooks"].append(GUARD)
        else:
            groups.append({"hooks": [GUARD]})
    write(path, data)


def places(path):
    return [
        (event, index, position)
        for event, groups in json.loads(path.read_text())["hooks"].items()
        for index, group in enumerate(groups)
        for position, hook in enumerate(group["hooks"])
        if hook == GUARD
    ]


@pytest.mark.parametrize("in_our_group", [False, True])
@pytest.mark.parametrize("scope", [[], ["--local"], ["--global"]])
def test_no_command_moves_the_users_hooks(repo, home, scope, in_our_group):
    path = home / HOOKS if "--global" in scope else HOOKS
    kit("init", "--agent=codex", *scope)
    add_guards(path, in_our_group)
    installed, before = path.read_text(), places(path)
    write(path, installed.replace('"timeout": 30', '"timeout": 1'))
    kit("init", *scope)
    assert path.read_text() == installed
    kit("uninstall", *scope)
    assert (places(path), "hook.sh" in path.read_text()) == (before, in_our_group)
    kit("init", *scope)
    assert path.read_text() == installed


@pytest.mark.parametrize("release", sorted(CHECKOUT.glob("tests/fixtures/release-*.json")), ids=lambda path: path.stem)
def test_dropping_codex_from_a_released_setup_moves_no_hook(repo, release):
    for name, text in json.loads(release.read_text())["installed"].items():
        write(name, text)
    add_guards(HOOKS)
    before = places(HOOKS)
    write(".compactkit/config.yaml", "version: 1\nagents: [claude]\n")
    kit("sync")
    assert (places(HOOKS), "hook.sh" in HOOKS.read_text()) == (before, False)


@pytest.mark.real
@pytest.mark.parametrize("in_our_group", [False, True])
def test_a_trusted_guard_still_runs_after_uninstall(repo, home, real_agents, in_our_group):
    kit("init", "--agent=codex")
    add_guards(HOOKS, in_our_group)
    with scripted("codex", repo) as agent:
        with open(home / ".codex/config.toml", "a") as config:
            for hook in codex_hooks(agent):
                config.write(f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')
        kit("uninstall", "--purge")
        assert {hook["trustStatus"] for hook in codex_hooks(agent)} == {"trusted"}
        # `agent.say` would bypass trust.
        command = ["codex", "exec", "Hello."]
        run = subprocess.run(
            command, env=agent.env, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True
        )
    assert "ran" in Path("guard.log").read_text()
    assert "keeps-the-place" not in run.stderr
