"""What holds for every agent whose program can be run."""

import re

import pytest

from compactkit.verify.proof import briefs
from tests.e2e.scenario import AGENTS, PIN, RULE, TYPED, assert_restored, compact_once, the_brief, without_compactkit
from tests.support.run import kit, kit_json, write
from tests.support.scripted import Compact, Reply

pytestmark = pytest.mark.real


@pytest.mark.parametrize("name", AGENTS)
def test_the_brief_follows_each_compaction_in_a_tool_loop_and_report_reads_that_back(protected, name):
    agent = protected(name)
    agent.say(f"{TYPED}\npin: {PIN}")
    agent.say("Now rename the helpers.", agent.model.shell("echo one"), Compact(), agent.model.shell("echo two"))
    agent.say("Then update the callers.", Compact())

    first, second = agent.model.after_compactions()
    assert_restored(first)
    assert_restored(second)
    assert "Now rename the helpers." in first.text
    assert "Then update the callers." in second.text
    assert all(the_brief(request) for request in agent.model.turns() if request.summary)
    assert RULE in agent.model.turns()[0].text

    delivered = (
        None if name in ("gemini", "opencode") else True
    )  # these log nothing of a hook's edit, so a report cannot know
    rows = [(row["agent"], row["outcome"], row["brief_delivered"]) for row in kit_json("report")["compactions"]]
    assert rows == [(name, "applied", delivered)] * 2
    last = kit_json("show")["compactions"][-1]
    pin_is_restored = [item["restored"] for item in last["dropped"] if item["text"] == PIN]
    assert pin_is_restored == [delivered]


@pytest.mark.parametrize("name", AGENTS)
def test_a_full_brief_of_wide_characters_and_markup_arrives_whole(protected, name):
    agent = protected(name)
    odd = """- Keep "quotes", 'ticks', <tags> & $(signs) and C:\\paths as they are."""
    write(".compactkit/rules.md", "\n".join([odd, *(f"- 規則{number}：{'🙂🚀' * 15}" for number in range(400))]))

    brief = the_brief(compact_once(agent))

    assert odd in brief
    assert len(brief.encode()) > 8_000
    assert re.search(r"^Left out: .*`$", brief, re.M)


@pytest.mark.parametrize("name", ["claude", "copilot", "codex", "opencode"])
def test_the_brief_arrives_when_the_agent_starts_in_a_subfolder(protected, repo, name):
    agent = protected(name)
    agent.cwd = repo / "src"
    agent.cwd.mkdir()

    assert_restored(compact_once(agent))


@pytest.mark.parametrize("name", AGENTS)
def test_with_all_agents_set_up_each_gets_the_rules_once_and_the_brief_once(start, name):
    everyone = [f"--agent={other}" for other in (*AGENTS, "cursor", "antigravity")]
    kit("init", *everyone, "--rule", RULE)
    agent = start(name)

    request = compact_once(agent)

    assert agent.model.turns()[0].text.count(RULE) == 1
    assert_restored(request)
    assert request.text.replace(the_brief(request), "").count(RULE) == 1


@pytest.mark.parametrize("name", AGENTS)
def test_a_teammate_without_compactkit_keeps_the_rules_through_the_instruction_file(start, name, tmp_path, monkeypatch):
    with monkeypatch.context() as other_machine:
        other_machine.setenv("HOME", str(tmp_path / "other-home"))
        kit("init", "--agent", name, "--rule", RULE)
    agent = start(name)
    without_compactkit(agent)

    request = compact_once(agent)

    assert RULE in request.text
    assert briefs(request) == []


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "opencode", "pi"])
def test_the_window_that_init_sets_moves_the_compaction(start, name):
    agent = start(name)
    under, over = agent.model.shell("echo under", tokens=60_000), agent.model.shell("echo over", tokens=105_000)
    agent.say("Look at the parser.")
    agent.say("Look at the lexer.", over)
    assert not agent.model.after_compactions()

    kit("init", "--agent", name, "--window", "100k")
    agent.say("Look at the printer.", under, over)

    assert [bool(request.summary) for request in agent.model.turns()[-3:]] == [False, False, True]


@pytest.mark.parametrize("name", AGENTS)
def test_with_two_instruction_files_of_the_users_each_still_gets_the_rules_once(start, name):
    write("AGENTS.md", "Notes for everyone.")
    write("CLAUDE.md", "Notes for Claude.")
    kit("init", *(f"--agent={other}" for other in AGENTS), "--rule", RULE)
    agent = start(name)

    agent.say("Hello.")

    (request,) = agent.model.turns()
    assert request.text.count(RULE) == 1
    if name in ("claude", "copilot"):
        assert "Gets back a detail that compaction removed" in str(request.post.body), "the recall skill"


@pytest.mark.parametrize("name", AGENTS)
def test_the_brief_is_still_there_when_the_session_is_resumed(protected, name):
    agent = protected(name)
    compact_once(agent)
    agent.say("And now the tests.")
    assert_restored(agent.model.turns()[-1])


@pytest.mark.parametrize("name", AGENTS)
def test_a_lettered_choice_and_a_refusal_survive_three_compactions(protected, name):
    agent = protected(name)
    options = "A. Postgres, a new service\nB. SQLite file, no new service\nC. Flat files\n\nWhich store do you want?"
    agent.say("Add storage, and delete the old customers table.", Reply(options))
    agent.say("B", Reply("The customers table still has rows. Really drop it?"))
    agent.say("no, keep it")
    for job in ("Rename the helpers.", "Update the callers.", "Write the docs."):
        agent.say(job, Compact())

    requests = agent.model.after_compactions()
    assert len(requests) == 3
    brief = the_brief(requests[-1])
    assert "Which store do you want?\nUser: B\n" in brief
    assert "still has rows. Really drop it?\nUser: no, keep it" in brief
    assert requests[-1].text.count("Postgres") == 1
