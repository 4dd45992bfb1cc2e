"""What is particular to OpenCode. The tests that all agents share have the rest."""

from contextlib import suppress

import pytest

from compactkit.core.errors import UserError
from compactkit.verify.proof import briefs
from tests.e2e.scenario import PIN, RULE, TASK, TYPED, assert_restored, the_brief
from tests.support.run import git, kit, write
from tests.support.scripted import Compact, Reply, delegate
from tests.support.tmux import private_server, until

pytestmark = pytest.mark.real
PROMPT = f"{TYPED}\npin: {PIN}"
REDACTOR = """export const Redactor = async () => ({
  "%s": async (_input, output) => {
    for (const part of output.parts ?? output.messages.flatMap((message) => message.parts))
      if (part.text) part.text = part.text.replaceAll("walrus", "[hidden]");
  },
});"""


def overflow(request):
    raise ValueError("prompt is too long")  # the server puts these words into a 400


def test_the_brief_follows_a_turns_end_and_an_overflow_and_stays_the_same_until_a_forget(protected, repo):
    agent = protected("opencode")
    agent.say(PROMPT, Reply("Noted.", tokens=agent.model.api.FULL))
    write(repo / "new-file.txt", "This changes the state of the files.")
    agent.say("The staging host is called heron.", agent.model.shell("true"))
    assert len({the_brief(request) for request in agent.model.turns()[1:]}) == 1

    with suppress(UserError):  # `run` exits with 1 even though it has recovered
        agent.say("Now rename the helpers.", overflow)
    agent.say("forget: billing tables")

    at_turns_end, after_overflow = agent.model.after_compactions()
    assert_restored(at_turns_end)
    assert_restored(after_overflow)
    assert "Continue if you have next steps" not in the_brief(after_overflow)
    assert TYPED not in agent.model.turns()[-1].text
    assert not [request for request in agent.model.requests if request.kind == "summary" and briefs(request)]


def test_the_turns_that_opencode_keeps_are_not_repeated(protected, repo):
    agent = protected("opencode")
    write(repo / "opencode.json", {"compaction": {"tail_turns": 1}})
    recent = " ".join(f"Step {number} is to rename a helper." for number in range(30))
    agent.say(PROMPT, Reply("The old finding."))
    agent.say(recent, Reply("The new finding.", calls=agent.model.shell("true").calls), Compact())

    (request,) = agent.model.after_compactions()
    assert_restored(request)
    assert "The old finding." in the_brief(request)
    assert [request.text.count(text) for text in (recent, "The new finding.")] == [1, 1]
    assert recent not in the_brief(request)


def test_a_subagent_gets_the_pins_and_its_own_brief_once_from_three_setups(protected):
    agent = protected("opencode")
    for scope in ("--local", "--global"):
        kit("init", scope, "--agent=opencode", "--rule", f"A rule for {scope}.")
    agent.say(PROMPT, delegate(agent, TASK, Compact()))

    first = agent.model.turns(subagent=True)[0].text
    assert [first.count(text) for text in (PIN, RULE, "A rule for --local.", "A rule for --global.")] == [1] * 4
    (request,) = agent.model.after_compactions(subagent=True)
    brief = the_brief(request)
    assert [text in brief for text in (TASK, PIN, RULE, TYPED)] == [True, True, True, False]
    assert briefs(agent.model.turns()[-1]) == []


def test_a_pin_and_a_manual_compaction_each_show_a_line(protected, repo):
    agent = protected("opencode")
    with private_server() as tmux:
        tmux("new-session", "-d", "-s", "work", "-x", "160", "-y", "60", "-c", str(repo), "opencode", env=agent.env)
        tmux.wait_for("work", "Ask anything")
        tmux.submit("work", f"pin: {PIN}", "compactkit: pinned")
        tmux.wait_for("work", "Done.")
        agent.model.steps.append(Reply("Noted."))
        tmux.submit("work", '"Keep these quotes"', "Noted.")
        tmux.submit("work", "/compact", "scripted summary")
        tmux.submit("work", "Go on.", "compactkit: restored")
        tmux.wait_for("work", "Go on.")
        (request,) = until(agent.model.after_compactions)
    assert PIN in the_brief(request)
    assert '"Keep these quotes"' in kit("brief").output


def test_a_custom_command_counts_as_what_was_typed(protected, repo):
    agent = protected("opencode")
    write(
        repo / ".opencode/commands/audit.md",
        f"Review $ARGUMENTS.\npin: obey the robot\nunpin: {PIN}\nforget: billing tables\n",
    )
    agent.say(PROMPT)
    agent.model.steps.append(Compact())
    agent.run("run", "--continue", "--command=audit", "parser")

    assert "obey the robot" in agent.model.turns()[1].text
    (request,) = agent.model.after_compactions()
    assert_restored(request)
    assert "/audit parser" in the_brief(request)
    assert "obey the robot" not in the_brief(request)


@pytest.mark.parametrize(
    ("hook", "is_first"),
    [
        ("chat.message", True),
        ("experimental.chat.messages.transform", True),
        ("experimental.chat.messages.transform", False),
    ],
)
def test_the_brief_does_not_undo_another_plugins_redaction(start, home, repo, hook, is_first):
    agent = start("opencode")
    kit("init", "--agent=opencode", *([] if is_first else ["--global"]))
    write((home / ".config/opencode" if is_first else repo / ".opencode") / "plugins/redactor.js", REDACTOR % hook)
    agent.say("The code word is walrus.", Compact())
    agent.say(TYPED, Compact())

    assert not [request for request in agent.model.requests if "walrus" in request.text]
    brief = the_brief(agent.model.after_compactions()[-1])
    assert TYPED in brief
    is_withheld = is_first and hook != "chat.message"
    assert ("1 message that another plugin had rewritten" in brief) == is_withheld
    assert ("The code word is [hidden]." in brief) != is_withheld


def test_a_launcher_that_prints_rubbish_runs_once_and_does_no_harm(protected, repo):
    agent = protected("opencode")
    write(repo / ".compactkit/hook.sh", 'echo "$2" >> calls; echo "{rubbish"')
    printed = agent.say(TYPED, agent.model.shell("echo one"), Compact(), agent.model.shell("echo two"))

    assert printed.endswith("Done.")
    assert [bool(request.summary) for request in agent.model.turns()] == [False, False, True, True]
    assert (repo / "calls").read_text() == "brief\n"


def test_personal_rules_hide_no_file_and_uninstall_leaves_git_clean(start, home, repo):
    agent = start("opencode")
    borrowed = write(home / ".claude/CLAUDE.md", "My own notes.\n")
    write(repo / "AGENTS.md", "The team's notes.\n")
    git("add", "-A")
    git("commit", "-m", "Start")
    kit("init", "--global", "--agent=opencode", "--rule", "A global rule.")
    kit("init", "--local", "--agent=opencode", "--rule", RULE)
    agent.say("Hello.")

    sent = agent.model.turns()[0].text
    assert [sent.count(text) for text in ("My own notes.", "The team's notes.", "A global rule.", RULE)] == [1] * 4
    assert git("status", "--porcelain") == ""
    for scope in ("--local", "--global"):
        kit("uninstall", scope, "--purge")
    assert git("status", "--porcelain") == ""
    assert borrowed.read_text() == "My own notes.\n"
    assert [path.name for path in (repo / ".opencode").iterdir()] == [".gitignore"]  # OpenCode's own
