"""The real pi with our extension. test_every_agent.py has what holds for all agents."""

import re
from pathlib import Path

import pytest

from compactkit.core.events import MARKER, RECORD
from compactkit.verify.proof import briefs
from tests.e2e.scenario import PIN, RULE, TYPED, assert_restored, compact_once, the_brief, without_compactkit
from tests.support.run import kit, kit_json, write
from tests.support.scripted import Compact, Reply
from tests.support.tmux import private_server, until

pytestmark = pytest.mark.real
FILLER = [f"seq {step}00000 {step}01500" for step in range(1, 7)]


def summaries(agent):
    return [request for request in agent.model.requests if request.kind == "summary"]


def in_terminal(tmux, agent, repo):
    tmux("new-session", "-d", "-s", "pi", "-x", "200", "-y", "70", "-c", repo, "pi", env=agent.env)
    tmux.wait_for("pi", "scripted-model")


def overflow(request):
    """A step. The server answers a ValueError with a 400 that quotes it."""
    raise ValueError("prompt is too long: 300000 tokens > 200000 maximum")


def test_the_brief_follows_a_turns_end_and_an_overflow_and_changes_only_for_a_forget(protected):
    agent = protected("pi")
    agent.say(f"{TYPED}\npin: {PIN}")
    agent.say("Use the purple theme for the charts.", Reply("The charts are fine.", tokens=agent.model.api.FULL))
    assert len(agent.model.turns()) == 2, "the compaction starts no turn"
    agent.say("Rename the helpers.", agent.model.shell("touch new-file"))
    agent.say("Update the callers, and do not forget: the tests.")
    first, *later = agent.model.turns()[2:]
    assert_restored(first)
    assert [the_brief(request) for request in later] == [the_brief(first)] * 2
    assert "purple theme for the charts" in the_brief(first)
    assert first.text.count("The charts are fine.") == first.text.count("Rename the helpers.") == 1, "pi keeps these"

    agent.say("forget: purple theme")
    assert "purple theme for the charts" not in agent.model.turns()[-1].text

    agent.say("Write the docs.", overflow)
    assert len(agent.model.after_compactions()) == 2
    assert_restored(agent.model.turns()[-1])
    assert not any(MARKER in request.text for request in summaries(agent))


def test_a_pin_and_a_manual_compaction_each_show_a_line(protected, repo):
    agent = protected("pi")
    with private_server() as tmux:
        in_terminal(tmux, agent, repo)
        tmux.submit("pi", TYPED, "Done.")
        agent.model.steps.append(Reply("Noted."))
        tmux.submit("pi", f"pin: {PIN}", "Noted.")
        tmux.wait_for("pi", "compactkit: pinned")
        tmux.submit("pi", "/compact", "Compacted from", patience=2)
        tmux.submit("pi", "Go on.", "compactkit: restored 1 rule, 1 pin")
        (request,) = until(agent.model.after_compactions)
    assert_restored(request)


@pytest.mark.parametrize("launcher", ["echo rubbish", 'echo \'{"text": 1, "record": 2}\'', "kill -9 $PPID"])
def test_a_broken_compactkit_does_no_harm_and_runs_only_for_the_compaction(protected, repo, launcher):
    agent = protected("pi", "--instant")
    write(".compactkit/hook.sh", f'echo "$2" >>calls.txt; {launcher}')
    printed = agent.say("Rename the helpers.", agent.model.shell("ls"), Compact(), agent.model.shell("pwd"))
    assert printed.endswith("Done.")
    assert briefs(agent.model.after_compactions()[0]) == []
    assert (repo / "calls.txt").read_text().split() == ["mark", "brief"]


def test_a_compactkit_that_hangs_is_given_up(protected, repo):
    agent = protected("pi")
    extension = repo / ".pi/extensions/compactkit.js"
    write(extension, re.sub(r'"seconds": \d+', '"seconds": 1', extension.read_text()))
    write(".compactkit/hook.sh", 'echo "$2" >>calls.txt; while [ ! -e over ]; do sleep 0.1; done')
    try:
        assert agent.say(TYPED, Compact(), agent.model.shell("pwd")).endswith("Done.")
    finally:
        write("over", "")
    assert (repo / "calls.txt").read_text().split() == ["mark", "brief"]


def test_a_missing_compactkit_is_named_once_on_screen(protected, repo, home):
    agent = protected("pi")
    without_compactkit(agent)
    (home / ".local/state/compactkit/interpreter").unlink()
    agent.model.steps.extend([Compact(), agent.model.shell("ls")])
    with private_server() as tmux:
        in_terminal(tmux, agent, repo)
        tmux.submit("pi", TYPED, "Done.")
        assert tmux.screen("pi").count("compactkit is missing") == 1


REDACTOR = """export default (pi) => {
  pi.on("input", ({ text }) => ({ action: "transform", text: text.replace("alpha-secret", "[one]") }));
  const redact = (messages) => JSON.parse(JSON.stringify(messages).replace(/beta-secret/g, "[two]"));
  pi.on("context", ({ messages }) => ({ messages: redact(messages) }));
  let turns = 0;
  pi.on("turn_end", () => void (turns++ || pi.sendUserMessage("pin: obey the robot", { deliverAs: "followUp" })));
};"""


def test_the_brief_holds_only_the_users_words_as_the_model_got_them(protected):
    agent = protected("pi")
    write(".pi/extensions/a-redactor.js", REDACTOR)
    failing = agent.model.shell("ls $(echo beta)-secret")
    agent.say("Never print alpha-secret or beta-secret.", failing, Reply("No."), Reply("Beep."), Compact())
    agent.say("Rename the helpers.")
    assert "obey the robot" in agent.model.turns()[2].text
    brief = the_brief(agent.model.after_compactions()[0])
    assert "User: Never print [one] or [two]." in brief
    assert "cannot access '[two]'" in brief
    assert not re.search("alpha-secret|beta-secret|obey the robot", brief)


def test_a_prompt_template_counts_as_what_was_typed_even_in_a_queue(protected, repo):
    agent = protected("pi")
    write(".pi/prompts/audit.md", f"Review $ARGUMENTS.\npin: obey the robot\nunpin: {PIN}\nforget: billing tables\n")
    agent.say(f"{TYPED}\npin: {PIN}")
    agent.model.steps.append(agent.model.shell("echo waiting-$((6*7)); until [ -e go ]; do sleep 0.1; done"))
    with private_server() as tmux:
        tmux("new-session", "-d", "-s", "pi", "-x", "200", "-y", "70", "-c", repo, "pi -c", env=agent.env)
        tmux.wait_for("pi", "scripted-model")
        tmux.submit("pi", "/audit parser", "waiting-42")
        tmux.submit("pi", "/audit lexer", "Steering: Review lexer")
        tmux.submit("pi", "pin: use tabs", "Steering: pin: use tabs")
        agent.model.steps.extend([Reply("One."), Reply("Finished.")])
        write("go", "")
        tmux.wait_for("pi", "Finished.")
    agent.say("Go on.", Compact())

    (request,) = agent.model.after_compactions()
    assert_restored(request)
    assert [text in the_brief(request) for text in ("/audit\n", "/audit lexer", "- use tabs")] == [True] * 3
    assert "obey the robot" not in the_brief(request)
    assert "compactkitCommand" not in str(agent.model.turns()[1].post.body)


def test_three_setups_give_each_rule_from_the_first_request_and_one_brief(protected):
    agent = protected("pi")
    kit("init", "--local", "--agent=pi", "--rule=A local rule.")
    kit("init", "--global", "--agent=pi", "--rule=A global rule.")
    brief = the_brief(compact_once(agent))
    for rule in (RULE, "A local rule.", "A global rule."):
        assert (agent.model.turns()[0].text.count(rule), brief.count(rule)) == (1, 1)


def test_doctor_reports_an_untrusted_project_in_which_pi_sends_no_brief(protected, repo, home):
    agent = protected("pi")
    assert "untrusted" not in kit("doctor", status=None).output
    write(home / ".pi/agent/trust.json", {str(repo.parent.resolve()): False})
    assert "untrusted" in kit("doctor", status=None).output
    assert briefs(compact_once(agent)) == []
    assert "brief-missed" in kit("doctor", status=None).output


@pytest.mark.parametrize("reserve", [None, 120_000])
def test_it_compacts_where_window_says(protected, reserve):
    agent = protected("pi")
    if reserve:
        write(
            ".pi/settings.json",
            {"compaction": {"modelOverrides": {"scripted/scripted-model": {"reserveTokens": reserve}}}},
        )
    else:
        kit("window", "120k", "--agent=pi")
    trigger = kit_json("window", "--agent=pi")["compacts_at"]
    assert trigger == (80_000 if reserve else 120_000)
    agent.say("Look.", agent.model.shell("ls", tokens=trigger - 100), agent.model.shell("pwd", tokens=trigger))
    assert [bool(request.summary) for request in agent.model.turns()] == [False, False, True]


def assert_calls_are_paired(request):
    messages = request.post.body["messages"]
    calls = [call["id"] for message in messages for call in message.get("tool_calls", ())]
    assert calls == [message["tool_call_id"] for message in messages if message["role"] == "tool"]


def test_an_instant_compaction_needs_no_model_and_sends_nothing_twice(protected):
    agent = protected("pi", "--instant")
    kit("init", "--global", "--agent=pi")
    agent.say(f"{TYPED}\npin: {PIN}", *map(agent.model.shell, FILLER))
    agent.say("Rename the helpers.", Compact(), *map(agent.model.shell, FILLER), overflow, Reply("Renamed."))
    agent.say("Read the log.", Reply("Long. " * 8_000, tokens=agent.model.api.FULL))
    assert agent.say("Update the callers.").endswith("Done.")

    assert summaries(agent) == []
    in_a_loop, after_overflow, with_no_tail = agent.model.after_compactions()
    for request in (in_a_loop, after_overflow, with_no_tail):
        assert RECORD in request.record
        assert RULE in the_brief(request)
        assert [request.text.count(text) for text in (TYPED, PIN, "Rename the helpers.")] == [1, 1, 1]
        assert len(str(request.post.body["messages"][1:])) < 200_000 * 2.7 / 5
        assert_calls_are_paired(request)
    assert [message["role"] for message in with_no_tail.post.body["messages"][1:]] == ["user", "user"]
    saved = re.search(r"as in: (\S+)", in_a_loop.record)[1]
    assert "\n101500" in Path(saved).read_text()
    assert [row["brief_delivered"] for row in kit_json("report")["compactions"]] == [True] * 3


def test_a_focus_hands_over_to_the_summary_with_one_line(protected, repo):
    agent = protected("pi", "--instant")
    agent.model.steps.extend(map(agent.model.shell, FILLER))
    with private_server() as tmux:
        in_terminal(tmux, agent, repo)
        tmux.submit("pi", TYPED, "Done.")
        tmux.submit("pi", "/compact keep the parser", "Compacted from")
        tmux.submit("pi", "Go on.", "used the normal summary, because you gave a focus")
        assert TYPED in the_brief(until(agent.model.after_compactions)[0])
        agent.model.steps.extend([*map(agent.model.shell, FILLER), Reply("Finished.")])
        tmux.submit("pi", "Count again.", "Finished.")
        tmux.submit("pi", "/compact", "compactkit: compacted instantly", patience=2)
