"""The real VS Code against a scripted model. That proves what is sent, and not what a model makes of it."""

import os
import re

import pytest

from compactkit.core.events import MARKER
from tests.support.run import kit, kit_json, write
from tests.vscode.driver import running_editor, wait_until
from tests.vscode.model import Reply

pytestmark = pytest.mark.real

RULE = "Never push to main."
WINDOW = 100_000
NEARLY_FULL = 86_000


def tool(**how):
    return Reply(calls_tool=True, **how)


def lateness(kind, requests):
    """How many requests went out on the newest summary without a brief. Checks that exactly one then arrived."""
    compacted = [request for request in requests if request.summary == requests[-1].summary]
    briefs = [request.text.count(MARKER) for request in compacted]
    print(f"{kind}: briefs in each request after the compaction: {briefs}")
    assert compacted[0].summary, "nothing was compacted"
    assert briefs == sorted(briefs)
    assert briefs[-1] == 1
    return briefs.index(1)


def brief_in(request):
    return request.text.partition(MARKER)[2]


def start_chat(editor, words):
    editor.new_chat()
    requests = editor.say(words, tool(), Reply("Understood."))
    assert not any(MARKER in request.text for request in requests)
    assert requests[0].text.count(RULE) == 1


def compact_by_hand(editor, kind, words):
    start_chat(editor, words)
    editor.say("/compact")
    requests = editor.say("Now add retries.", tool(), tool(), Reply("Added."))
    assert lateness(kind, requests) == 0
    return brief_in(requests[0])


def compact_in_foreground(editor, words, first_tool_after):
    start_chat(editor, words)
    # VS Code counts a call's arguments one and a half times. The first stays below where a background summary begins.
    overflow = tool(padding=34_000), tool(padding=32_000)
    return editor.say("Port the parser.", *overflow, first_tool_after, tool(), tool(), Reply("Ported."))


def compact_in_background(editor, words, *then):
    """The second full reply is slow, so that the summary is ready before its tool runs."""
    start_chat(editor, words)
    full = tool(tokens=NEARLY_FULL), tool(tokens=NEARLY_FULL, seconds=4)
    return editor.say("Rename the module.", tool(), *full, tool(), *then, Reply("Renamed."))


def wait_for_saved_summary(editor):
    def is_saved():
        chats = editor.data.glob("User/workspaceStorage/*/chatSessions/*.jsonl")
        return any(f"Scripted summary {editor.model.summaries}." in chat.read_text() for chat in chats)

    wait_until("the saved chat", is_saved)


def test_each_kind_of_compaction_gets_one_brief_with_its_own_chats_words(repo, tmp_path):
    kit("init", "--agent=vscode", "--agent=copilot", f"--rule={RULE}", f"--window={WINDOW}")
    os.environ["XDG_DATA_HOME"] = str(tmp_path)
    with running_editor(repo, tmp_path / "code-server") as editor:
        assert "Never touch billing." in compact_by_hand(editor, "/compact", "Never touch billing.")

        requests = compact_in_foreground(editor, "Leave the vendor folder alone.", tool())
        assert lateness("foreground", requests) == 1
        assert "Leave the vendor folder alone." in brief_in(requests[-1])
        assert "## The request in progress\nUser: Port the parser." in brief_in(requests[-1])
        assert "billing" not in requests[-1].text

        requests = compact_in_foreground(editor, "Keep the old names.", tool(tool_fails=True))
        assert lateness("foreground, and the next tool fails", requests) == 2

        requests = compact_in_background(editor, "Answer in German.", *[tool(seconds=5, until=MARKER)] * 30)
        lateness("background, default level, with 5 s for each request", requests)
        assert "Answer in German." in brief_in(requests[-1])
        wait_for_saved_summary(editor)
        assert editor.say("Thanks.", tool(), Reply("Welcome."))[-1].text.count(MARKER) == 1

        editor.do("setLogLevel", "Debug")
        requests = compact_in_background(editor, "Use tabs.")
        assert lateness("background, debug level", requests) == 0
        assert "Use tabs." in brief_in(requests[-1])

        # The saved chat shows the same compaction again.
        wait_for_saved_summary(editor)
        assert editor.say("Thanks.", tool(), Reply("Welcome."))[-1].text.count(MARKER) == 1

        # Only the last two chats are sure to be saved: the editor may never save one that is left at once.
        assert [compaction["brief"] for compaction in kit_json("report")["compactions"]][-2:] == ["delivered"] * 2

        # One chat is compacted, and the next prompt goes to another, which still has only its earlier brief.
        start_chat(editor, "Log in UTC.")
        editor.say("/compact")
        editor.open_chat_with("Answer in German.")
        last = editor.say("One more thing.", tool(), Reply("Done."))[-1]
        assert last.text.count(MARKER) == 1
        assert "Answer in German." in last.text
        assert "Log in UTC." not in last.text


def test_a_finding_and_a_failed_command_outlast_two_compactions(repo, tmp_path):
    command, finding = "cat ledger-totals.csv", "The view counts refunds twice."
    kit("init", "--agent=vscode")
    os.environ["XDG_DATA_HOME"] = str(tmp_path)
    with running_editor(repo, tmp_path / "code-server") as editor:
        editor.say("Why are the totals off?", tool(command=command), Reply(finding))
        editor.say("/compact")
        editor.say("Now rename the helpers.")
        editor.say("/compact")
        wait_for_saved_summary(editor)  # only the saved chat has the exit code
        (request,) = editor.say("Then update the callers.")
        from_saved_chat = kit("brief").stdout
    failure = f"You ran: {command}  (failed: cat: ledger-totals.csv: No such file or directory)"
    assert request.summary == 2
    assert f"User: Why are the totals off?\n{failure}\nYou: {finding}\n" in brief_in(request)
    assert (request.text.count(finding), request.text.count(failure)) == (1, 1)
    # The editor itself names each terminal's last command.
    assert len(re.findall(f"(?m)^(?!Last Command: ).*{command}", request.text)) == 1
    assert failure in from_saved_chat


@pytest.mark.parametrize("scope", ["--local", "--global"])
def test_a_personal_setup_delivers(repo, tmp_path, scope):
    kit("init", scope, "--agent=vscode", f"--rule={RULE}")
    with running_editor(repo, tmp_path / "data") as editor:
        (first,) = editor.say("Never touch billing.")
        assert first.text.count(RULE) == 1
        editor.say("/compact")
        requests = editor.say("Go on.", tool(), Reply("Done."))
        assert lateness(scope, requests) == 0
        assert RULE in brief_in(requests[0])
        assert "Never touch billing." in brief_in(requests[0])


def test_a_prompt_that_a_hook_blocked_is_not_in_the_brief(repo, tmp_path):
    kit("init", "--agent=vscode", f"--rule={RULE}")
    guard = {"type": "command", "bash": "if grep -q ACCT-55017; then exit 2; fi"}
    write(".github/hooks/guard.json", {"hooks": {"UserPromptSubmit": [guard]}})
    with running_editor(repo, tmp_path / "data") as editor:
        start_chat(editor, "Never touch billing.")
        assert editor.say("Look up ACCT-55017.") == []
        editor.say("/compact")
        (request,) = editor.say("Go on.")
    assert "Never touch billing." in brief_in(request)
    assert "ACCT-55017" not in request.text
