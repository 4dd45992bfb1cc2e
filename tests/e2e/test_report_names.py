"""What `report` learns about a session from the logs of the real agents."""

import pytest

from compactkit.core.events import EVERYTHING, INSTRUCTIONS, Attachment
from compactkit.model.context import Context
from compactkit.sessions import find
from tests.support.run import git, kit_json, write
from tests.support.scripted import Compact, scripted

pytestmark = pytest.mark.real


def names():
    return [(row["title"], row["branch"], row["project"]) for row in kit_json("report")["sessions"]]


@pytest.mark.parametrize("name", ["claude", "copilot", "codex"])
def test_a_session_is_named_and_follows_its_renamed_folder(repo, real_agents, monkeypatch, name):
    git("commit", "--allow-empty", "-m", "start")
    git("checkout", "-b", "importer")
    with scripted(name, repo) as agent:
        agent.say("Port the importer")
        assert names() == [("Port the importer", "importer", str(repo))]
        session = kit_json("report")["sessions"][0]["session"]
        agent.cwd = repo.rename(repo.with_name("renamed"))
        monkeypatch.chdir(agent.cwd)
        if name == "codex":  # it resumes in the old folder unless it is given another
            agent.run("exec", "--cd", str(agent.cwd), "resume", session, "Go on")
        else:
            agent.say("Go on")
    branch = None if name == "codex" else "importer"
    assert names() == [("Port the importer", branch, str(agent.cwd))]


def test_copilot_logs_why_a_hook_failed(repo, real_agents):
    hook = {"type": "command", "bash": "echo broken >&2; exit 3"}
    write(".github/hooks/mine.json", {"version": 1, "hooks": {"postToolUse": [hook]}})
    with scripted("copilot", repo) as agent:
        agent.say("Port the importer")
        agent.say("Go on", Compact(), agent.model.shell("ls"))
    never_set_up, notice = kit_json("report")["notices"]
    assert never_set_up["id"] == "brief-never"
    assert notice["detail"] == ".github/hooks/mine.json: exit status 3: broken"


def test_claude_logs_the_instruction_files_that_it_loads(repo, real_agents):
    write("CLAUDE.md", "x" * 4_000)
    with scripted("claude", repo) as agent:
        agent.say("Port the importer")
    added = [event for event in find(Context.here(), None).events(EVERYTHING) if isinstance(event, Attachment)]
    files = [(event.name, event.characters) for event in added if event.kind == INSTRUCTIONS]
    assert files == [(str(repo / "CLAUDE.md"), 4_000)]
