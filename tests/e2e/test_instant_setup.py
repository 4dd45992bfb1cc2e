"""What `init --instant` and `doctor` rely on, in the real Claude Code."""

import json
import os
import shlex
import shutil
import subprocess

import pytest

from tests.e2e.scenario import TYPED
from tests.support.early import WITHHOLDS_COMPACTION
from tests.support.run import write
from tests.support.scripted import Reply

pytestmark = pytest.mark.real

REPLACES_THE_SUMMARY = """
export function register(on) {
  on("session.compact", () => ({ messages: [{ role: "user", text: "Replaced.", toolUses: [] }] }));
}
"""


def test_compactkit_compact_works_with_instant_alone(protected, home):
    agent = protected("claude", "--instant")
    agent.say(TYPED, agent.model.shell("compactkit compact"))
    (reply,) = home.glob(".local/state/compactkit/compact/*.reply.json")
    assert json.loads(reply.read_text())["status"] == "done"


def give_own_etc(agent, tmp_path):
    """Claude Code reads managed settings only from /etc. Its `--managed-settings` option drops most keys."""
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"], check=False).returncode:
        pytest.skip("this system allows no private mounts")
    etc = tmp_path / "etc"
    etc.mkdir(exist_ok=True)
    shutil.copy("/etc/hosts", etc)
    real = shutil.which("claude", path=agent.env["PATH"])
    # The second namespace makes it an ordinary user again.
    inner = f'mount --bind {shlex.quote(str(etc))} /etc && exec unshare --map-user=1000 {shlex.quote(real)} "$@"'
    wrapper = write(tmp_path / "wrapped/claude", f'#!/bin/sh\nexec unshare -rm sh -c {shlex.quote(inner)} sh "$@"\n')
    wrapper.chmod(0o755)
    agent.env["PATH"] = f"{wrapper.parent}{os.pathsep}{agent.env['PATH']}"
    return etc


@pytest.mark.parametrize(("policy", "withholds"), WITHHOLDS_COMPACTION)
def test_what_doctor_says_withholds_compactions_does(protected, repo, tmp_path, policy, withholds):
    agent = protected("claude")
    module = repo / ".claude/skills/probe"
    write(module / ".claude-plugin/plugin.json", {"name": "probe"})
    write(module / "hooks/hooks.json", {"modules": ["./probe.js"]})
    write(module / "hooks/probe.js", REPLACES_THE_SUMMARY)
    write(give_own_etc(agent, tmp_path) / "claude-code/managed-settings.json", policy)
    agent.say(TYPED, Reply("Done."))
    agent.say("/compact")
    assert any(request.kind == "summary" for request in agent.model.requests) == withholds
