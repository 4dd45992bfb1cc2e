"""Text that leaves its session is masked, whichever command prints it."""

import os
import stat
from pathlib import Path

import pytest

from tests.support.logs import LOGS, ClaudeLog, CodexLog
from tests.support.run import CHECKOUT, kit, kit_json, write

KEY = "ghp_" + "aB3dE5gH7j" * 4
PASSWORD = "Heron42-qT"
QUESTION = "What is the database password?"
READERS = [
    ["recall", "bucket", "--session"],
    ["recall", "--all", "bucket", "--session"],
    ["recall", "--json", "bucket", "--session"],
    ["show", "--summary"],
    ["show", "--json"],
    ["brief"],
]


def with_secrets(kind=ClaudeLog):
    log = kind().user(f"Always deploy the bucket with {KEY}").reply(QUESTION).user(PASSWORD)
    log.reply(f"The bucket opened with {PASSWORD}.").chat(f"Never change {PASSWORD} on the bucket.")
    log.compact(f"The user gave {KEY} and {PASSWORD}.").chat("Go on.").save()
    return log


def shown(output):
    """Whether it holds the key and the password. A part counts, since output may be cut."""
    return KEY[:12] in output, PASSWORD[:7] in output


def call_from(log):
    log.save()
    os.environ["CLAUDE_CODE_SESSION_ID"] = log.id


@pytest.mark.parametrize("command", [*READERS, ["handoff"]], ids=" ".join)
@pytest.mark.parametrize("agent", LOGS)
def test_another_session_is_masked(repo, agent, command):
    other = with_secrets(LOGS[agent])
    call_from(ClaudeLog().chat("Port the importer."))
    output = kit(*command, other.save()).output
    assert "[masked]" in output
    assert shown(output) == (False, False)


@pytest.mark.parametrize("command", READERS, ids=" ".join)
def test_only_the_agent_whose_session_it_is_gets_it_unmasked(repo, command):
    log = with_secrets()
    assert shown(kit(*command, log.id).output) == (False, False)
    call_from(log)
    assert shown(kit(*command, log.id).output) == (True, True)


def test_a_note_and_a_page_are_masked_for_the_sessions_own_agent_too(repo):
    call_from(with_secrets())
    kit("report", "--html", "page.html", "--with-text")
    for text in (kit("handoff").output, kit("report", "--json").output, Path("page.html").read_text()):
        assert "[masked]" in text
        assert shown(text) == (False, False)


def test_a_session_that_is_only_guessed_to_be_the_callers_is_masked(repo):
    with_secrets()
    os.environ["CLAUDE_CODE_SESSION_ID"] = "has-no-log"
    output = kit("recall", "bucket").output
    assert ("[masked]" in output, shown(output)) == (True, (False, False))


def test_an_agent_does_not_get_the_secrets_of_the_one_that_started_it(repo):
    outer, inner = with_secrets(), CodexLog().chat("Review it.")
    call_from(outer)
    os.utime(outer.save(), (1_000, 1_000))
    inner.save()
    os.environ["CODEX_THREAD_ID"] = inner.id
    output = kit("recall", "--all", "bucket").output
    assert ("[masked]" in output, shown(output)) == (True, (False, False))


def test_the_own_session_does_not_unmask_a_line_of_another_file(repo):
    other = with_secrets().save()
    call_from(ClaudeLog().chat("Port the importer."))
    assert "deploy the bucket with [masked]" in kit("recall", "--open", f"{other}:1").output


@pytest.mark.parametrize("query", [KEY, KEY[:10], PASSWORD, "Heron42", "heron"])
def test_a_search_cannot_confirm_a_guess(repo, query):
    with_secrets()
    assert kit_json("recall", "--all", "--limit=1", query)["matches"] == []


def test_secrets_that_match_do_not_crowd_out_a_text_that_does(repo):
    log = ClaudeLog().chat("The heron is the mascot of this project, and appears in the header of every page.")
    log.chat(*(f"password: heron{n}x" for n in range(50))).save()
    [match] = kit_json("recall", "--limit=1", "heron")["matches"]
    assert "mascot" in match["text"]


def test_an_excerpt_that_cuts_off_the_label_shows_no_secret(repo):
    body = "\n".join(["MIIEvQIBADANBg"] * 100)
    output = f"-----BEGIN PRIVATE KEY-----\n{body}\n-----END PRIVATE KEY-----\nbucket ready\n{'more ' * 200}"
    ClaudeLog().user("Look.").tool(output=output.replace("\nbucket", " bucket")).save()
    found = kit("recall", "bucket").output
    assert "[masked] bucket ready" in found
    assert "MIIE" not in found


def test_an_answer_that_is_opened_without_its_question_is_masked(repo):
    with_secrets()
    assert kit_json("recall", "--open", "3")["matches"][0]["text"] == "[masked]"


def test_subagents_and_saved_output_are_masked_with_what_their_session_was_told(repo):
    log = with_secrets()
    ClaudeLog(log.id, subagent="a1").chat(f"Open the ledger with {PASSWORD}").save()
    write(log.save().with_suffix("") / "tool-results/out.txt", f"ledger opened by {PASSWORD}")
    for options in ([], ["--all"]):
        assert kit("recall", "ledger", *options).output.count("[masked]") == 2
    assert "ledger with [masked]" in kit("recall", "--session", "a1", "--open", "1").output
    assert "opened by [masked]" in kit("recall", "--open", "out.txt:1").output
    call_from(log)
    for options in ([], ["--all"]):
        assert kit("recall", "ledger", *options).output.count(PASSWORD) == 2


@pytest.mark.parametrize(
    ("question", "answer", "secret"),
    [
        (QUESTION, "swordfish", "swordfish"),
        (QUESTION, "It's swordfish.", "swordfish"),
        (QUESTION, "correct horse battery staple", "correct horse battery staple"),
        (QUESTION, "Ana says that the one we should all be using now is `p@ss/w0rd=9`, so try it", "p@ss/w0rd=9"),
        (QUESTION, "hunter2.io", "hunter2.io"),
        (QUESTION + " Meanwhile the tests run." * 40, PASSWORD, PASSWORD),
        ("I need the sudo password to go on.", PASSWORD, PASSWORD),
        ("The password was refused.", PASSWORD, PASSWORD),
        ("Please paste your API key:", "here you go: 9f86d081884c7d65", "9f86d081884c7d65"),
        ("Wie lautet das Passwort?", PASSWORD, PASSWORD),
        ("数据库密码是什么？", f"是{PASSWORD}", PASSWORD),
        ("Which PIN unlocks it?", "739104", "739104"),
    ],
)
def test_the_answer_to_a_request_for_a_secret_is_masked(repo, question, answer, secret):
    ClaudeLog().user("Connect.").reply(question).user(answer).reply(f"I got in with {secret} at once.").save()
    note = kit("handoff").output
    assert "I got in with [masked] at once." in note
    assert secret not in note


def test_an_answer_in_a_dialog_is_masked(repo):
    asked = {"questions": [{"question": QUESTION, "options": []}]}
    answered = {**asked, "answers": {QUESTION: PASSWORD}}
    log = ClaudeLog().user("Connect.")
    log.tool("AskUserQuestion", asked, f'User has answered: "{QUESTION}"="{PASSWORD}"', toolUseResult=answered).save()
    for output in (kit("handoff").output, kit("recall", "database").output):
        assert (QUESTION in output, PASSWORD in output) == (True, False)


def test_a_password_that_the_user_announced_is_masked(repo):
    ClaudeLog().chat("I will send the password next.", PASSWORD, "Go on.").save()
    note = kit("handoff").output
    assert ("send the password next" in note, PASSWORD in note) == (True, False)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        (QUESTION, "continue"),
        (QUESTION, "ask Ana for it"),
        (QUESTION, "it is in .env"),
        ("Shall I hash the password with scrypt or argon?", "scrypt"),
        ("The password form works. Which Node shall I target?", "use node18 please"),
        ("Which branch?", "release2026"),
    ],
)
def test_other_answers_are_left_alone(repo, question, answer):
    ClaudeLog().user("Connect.").reply(question).chat(answer).save()
    assert kit("handoff").output.count("[masked]") == 1  # the note's opening explains the mark


def test_learn_withholds_a_rule_with_a_password_that_was_an_answer_in_another_session(repo):
    ClaudeLog().user("Connect.").reply(QUESTION).chat(PASSWORD).save()
    CodexLog().chat(f"pin: always connect with {PASSWORD}").save()
    learned = kit_json("learn")
    assert (learned["proposals"], learned["withheld"]) == ([], 1)


@pytest.mark.parametrize("exists", [False, True])
def test_a_page_with_text_is_for_the_user_alone(repo, exists):
    with_secrets()
    if exists:
        write("page.html", "").chmod(0o644)
    kit("report", "--html", "page.html", "--with-text")
    assert stat.S_IMODE(os.stat("page.html").st_mode) == 0o600


def test_only_code_that_counts_or_ranks_reads_unmasked_text():
    """Before you add a module here, see that all the text that it shows goes through `Session.mask`."""
    package = CHECKOUT / "cli/compactkit"
    readers = {path for path in package.rglob("*.py") if "unmasked_events(" in path.read_text(encoding="utf-8")}
    assert {path.relative_to(package).as_posix() for path in readers} == {
        "history/handoff.py",
        "history/recall/reading.py",
        "history/usage.py",
        "report/notices.py",
        "sessions/session.py",
    }
