"""Real agents against a scripted model, in the test's own HOME, so `kit("report")` finds their logs.

    @pytest.mark.real
    def test_something(repo, real_agents):
        with scripted("claude", repo) as agent:  # or copilot, codex, gemini
            agent.say("first prompt")  # one run of the agent; later prompts resume the session
            agent.say("go on", agent.model.shell("ls", "pwd", tokens=50_000), Compact("my summary"), Reply("Done."))
            agent.say("delegate", "give_own_etc", delegate(agent, "the task", Compact(), subagent="test-runner"))
            compact_by_hand(agent, "another summary")
            agent.say("and on")
        first, second = agent.model.after_compactions()  # subagent=True gives the subagent's
        assert "my summary" in first.text

`Compact(tokens=N)` reports N, which tells whether a window is in force. Gemini never summarises a first prompt.
A step may be a function from the request to a `Reply`. `agent.model.requests` holds every request (`kind`, `text`,
`subagent`, `post.body`). `agent.env`, `agent.cwd` and `agent.options` may be changed; `agent.session = None` starts a
new session. To start the agent yourself, as in tmux, give it `agent.env` and queue steps with
`agent.model.steps.extend(...)`: HOME already holds what it needs to start in `repo` with no dialog.
"""

import os
import shlex
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from compactkit.agents.common.mock_api import Reply
from compactkit.agents.registry import agent_named
from compactkit.verify.sandbox import sandbox
from compactkit.verify.script import SUMMARY, Compact
from tests.support.run import CHECKOUT, write

__all__ = ["Compact", "Reply", "compact_by_hand", "delegate", "give_own_etc", "scripted"]


@contextmanager
def scripted(name, project):
    agent = agent_named(name)
    with sandbox(agent, agent.mock_api, Path(project), Path.home(), os.environ) as running:
        # Copilot unpacks 235 MB into each new HOME, unless it is given a place that has them.
        running.env["COPILOT_PKG_CACHE_HOME"] = str(CHECKOUT / "tests/agents/node_modules/.cache")
        yield running


def compact_by_hand(agent, summary=SUMMARY):
    agent.model.summary = summary
    agent.say(agent.model.api.COMPACT)


def delegate(agent, task, *steps, subagent=None):
    """A step that starts a subagent, which takes `steps`."""
    agent.model.subagent_steps.extend(steps)
    return Reply(calls=(agent.model.api.delegate(task, subagent),))


def give_own_etc(agent, tmp_path):
    """Agents read policies only from /etc. This shows the agent the folder that compactkit reads in tests instead."""
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"], check=False).returncode:
        pytest.skip("this system allows no private mounts")
    etc = tmp_path / "etc"
    etc.mkdir(exist_ok=True)
    shutil.copy("/etc/hosts", etc)
    shutil.copytree("/etc/ssl/certs", etc / "ssl/certs")
    program = agent.agent.program
    real = shutil.which(program, path=agent.env["PATH"])
    # Copilot wants root to own its policy. For the others, a second namespace makes them an ordinary user again.
    as_user = "" if program == "copilot" else "unshare --map-user=1000 "
    inner = f'mount --bind {shlex.quote(str(etc))} /etc && exec {as_user}{shlex.quote(real)} "$@"'
    script = f'#!/bin/sh\nexec unshare -rm sh -c {shlex.quote(inner)} sh "$@"\n'
    wrapper = write(tmp_path / "wrapped" / program, script)
    wrapper.chmod(0o755)
    agent.env["PATH"] = f"{wrapper.parent}{os.pathsep}{agent.env['PATH']}"
    return etc
