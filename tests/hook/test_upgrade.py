"""After an upgrade, the launcher that an earlier release installed runs today's code."""

import json
from pathlib import Path

import pytest

from tests.support.hooks import FILES, compaction, text_in
from tests.support.logs import LOGS
from tests.support.run import CHECKOUT, git, kit, write

RELEASES = sorted((CHECKOUT / "tests/fixtures").glob("release-*.json"))
PROMPTS = ("pin: staging only", "Always use tabs.", "Now add retries.")


def log_of(agent):
    if agent in LOGS:
        return LOGS[agent]().chat(*PROMPTS).compact().save()
    if agent == "cursor":
        rows = [{"role": "user", "message": {"content": [{"type": "text", "text": text}]}} for text in PROMPTS]
    else:
        rows = [
            {"step_index": step, "source": "USER_EXPLICIT", "type": "USER_INPUT", "content": text}
            for step, text in enumerate(PROMPTS)
        ]
        rows.append({"step_index": len(rows), "source": "SYSTEM", "type": "CHECKPOINT"})
    return write(Path.home() / "log.jsonl", "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows))


@pytest.mark.parametrize("agent", FILES)
@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_the_whole_brief_arrives_before_any_sync(repo, home, hook_python, system_tools, release, agent):
    for name, text in json.loads(release.read_text())["installed"].items():
        write(name, text)
    git("add", "-A")
    # The record as `init` of 0.1.0 wrote it. With compactkit off PATH, the launcher has no other way to our code.
    state = home / ".local/state/compactkit"
    write(state / "interpreter", f"1\n{hook_python}\n{CHECKOUT}/cli/compactkit/runtime/start.py\n")

    text = text_in(compaction(agent, log_of(agent), PATH=str(system_tools)))

    assert "Never push to main." in text
    assert "## Pinned by the user\n- staging only" in text
    assert "Always use tabs." in text
    assert "Now add retries." in text
    assert "Branch: main" in text
    assert "Contents of AGENTS.md" in text
    assert not list(state.rglob("last-error.json"))


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_sync_deletes_the_scripts_for_each_agent(repo, release):
    for name, text in json.loads(release.read_text())["installed"].items():
        write(name, text)
    kit("sync")
    assert sorted(path.name for path in repo.glob(".compactkit/hook*")) == ["hook.ps1", "hook.sh"]
