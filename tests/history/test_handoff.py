import pytest

from tests.support.logs import LOGS, ClaudeLog
from tests.support.run import kit, kit_json, write

FILL = "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dF3hJ5"


@pytest.mark.parametrize("agent", LOGS)
def test_the_note_holds_both_sides_of_any_agents_session(repo, agent):
    write(".compactkit/rules.md", "Be brief.")
    log = LOGS[agent]().chat("pin: staging only", "Use tabs.").compact().user("What is left?").reply("Only the docs.")
    before = log.save().read_bytes()
    note = kit("handoff").output
    parts = (
        "Be brief.",
        "- staging only",
        "Use tabs.",
        "User: What is left?\nAgent: Only the docs.",
        "Branch: main",
        "Left out:",
    )
    assert [note.index(part) for part in parts] == sorted(note.index(part) for part in parts)
    assert log.save().read_bytes() == before


@pytest.mark.parametrize("budget", [4_000, 12_000])
def test_the_newest_messages_are_never_the_ones_cut(repo, budget):
    write(".compactkit/rules.md", "- A rule that holds.\n" * 900)
    question, answer = "Now the newest request. " * 40, "And the newest answer. " * 50
    log = ClaudeLog().chat(*(f"Old request {n}. " * 20 for n in range(200))).user(question)
    log.tool("Write", {"file_path": f"{repo}/a.py"}).tool("TodoWrite", {"todos": [{"content": "Docs"}]}).reply(
        answer
    ).save()
    note = kit_json("handoff", f"--budget={budget}")["text"]
    assert len(note) <= budget
    for part in (question.strip(), answer[:200], "A rule that holds.", "edited: a.py", "Docs"):
        assert part in note
    assert "earlier messages" in note.splitlines()[-1]


def test_keys_are_masked_wherever_they_stand(repo):
    key = f"sk-ant-{FILL}"
    write(".compactkit/rules.md", f"Use {key}")
    log = ClaudeLog().chat(f"pin: {key}", f"Try {key}").tool("TodoWrite", {"todos": [{"content": key}]})
    note = kit("handoff", log.reply(f"I used {key}").save()).output
    assert FILL[:6] not in note
    assert note.count("[masked]") == 6


def test_pasted_output_is_trimmed_in_the_newest_messages_too(repo):
    output = "\n".join(f"    at handler{n} (src/server/routes.js:{n}:7)" for n in range(90))
    log = ClaudeLog().chat(
        f"It fails like this:\n{output}", f"And now like this:\n{output.replace('routes', 'orders')}"
    )
    note = kit("handoff", "--budget=50000", log.save()).stdout
    assert ("It fails like this:" in note, "And now like this:" in note, note.count("[…]") >= 2) == (True, True, True)
    assert len(note) < len(output) + 1_000


def test_a_password_stays_masked_where_it_is_repeated_without_a_label(repo):
    log = ClaudeLog().user("Use sshpass -p Hunter2x ssh -p 2222 box.").reply("I got in with `Hunter2x`.")
    note = kit("handoff", log.chat("Try Hunter2x on the other box.").save()).output
    assert "Hunter2x" not in note
    assert "sshpass -p [masked] ssh -p 2222 box." in note
