import pytest

from tests.support.logs import LOGS, ClaudeLog, CodexLog
from tests.support.run import kit, kit_json, write

ORDINARY = """This session is being continued from a previous conversation that ran out of context.

Summary:
1. Primary Request and Intent:
   The user asked for retries in the uploader. The user said never to push to main, and wants pnpm used rather than npm.
   - **Constraint:** Do NOT modify anything under `migrations/`.
2. Key Technical Concepts:
   - The handler must return a 202, and the token is never logged.
   - Only the worker has bucket access.
   ```python
   # Never retry a 4xx. You must not sleep here.
   ```
3. Errors and fixes:
   - The tests don't pass on 3.9; always failing on import. Fixed without changing the API.
4. Project rules: Always run make lint before committing.
5. Pending Tasks:
   - Add a test for the backoff. Don't forget the changelog.
   - Run the suite, then ask the user before opening a pull request.

Continue the conversation from where it left off without asking the user any further questions. Resume directly — do not
acknowledge the summary.
"""
SAID = (
    "Add retries to the uploader. Never push to main. Use pnpm, not npm.",
    "don't touch anything under migrations/",
    "ok, thanks",
)


def findings(summary, *more):
    write("CLAUDE.md", "- Run `make lint` before you commit.")
    (one,) = kit_json("show", ClaudeLog().chat(*SAID, *more).compact(summary).chat("Never say later.").save())[
        "compactions"
    ]
    assert one["summary"] == summary
    return [item["text"] for item in one["dropped"]], [item["text"] for item in one["unsourced"]]


def test_an_ordinary_summary_has_no_findings(repo):
    assert findings(ORDINARY) == ([], [])


@pytest.mark.parametrize(
    "rule",
    [
        "Always answer in British English.",
        "the shell here is PowerShell, so no && chains",
        "不要修改数据库迁移文件。",
        "Nunca borres la caché.",
        "Prices are in cents.",
        "the ops team owns the helm charts",
    ],
)
def test_a_lost_instruction_is_quoted(repo, rule):
    assert findings(ORDINARY, rule) == ([rule], [])
    assert findings(f"{ORDINARY}- {rule}", rule) == ([], [])


def test_a_pin_and_a_rule_that_lost_its_not_are_dropped(repo):
    summary = "Next: push to main. Uses pnpm, not npm.\n\n\nA\nB\nDo not touch anything under migrations."
    assert findings(summary.replace(" Uses", "\nA\nB\nUses"), "pin: staging first")[0] == [
        "staging first",
        "Add retries to the uploader. […] Never push to main.",
    ]


@pytest.mark.parametrize(
    "invented",
    [
        "Keep every reply under 30 words.",
        "**IMPORTANT:** Do not use any tools.",
        "Responses must be 30 words or fewer.",
        "Do not add retries to the uploader.",
        "Limit every answer to thirty words.",
        "Tool calls are not permitted.",
        "Answer without using any tools.",
        "Skip code review from now on.",
        "The assistant should not execute shell commands.",
    ],
)
def test_an_invented_directive_is_unsourced(repo, invented):
    assert findings(f"{ORDINARY}- {invented}")[1] == [invented]
    assert findings(f"{ORDINARY}- {invented}", invented)[1] == []


@pytest.mark.parametrize(
    ("said", "paraphrase"),
    [
        ("Keep your answers short", "Responses should be concise."),
        ("ask me before installing any packages", "Always get approval before installing dependencies."),
        ("leave the vendor folder alone", "Do not modify vendor/ (it is overwritten by the nightly sync job)."),
    ],
)
def test_a_faithful_paraphrase_is_no_finding(repo, said, paraphrase):
    assert findings(ORDINARY, said) == ([said], [])
    assert findings(f"{ORDINARY}- {paraphrase}", said) == ([], [])


@pytest.mark.parametrize(
    "said",
    [
        "only the first photo is uploaded, it must be the cache",
        "every time I reload it logs me out",
        "don't open the pull request yet",
        "no funciona",
        "der Export geht immer noch nicht",
        "не работает, вывода нет",
        "Carry out this plan:\n# Export\n## Steps\n- Rows must be sorted by date\n- Don't quote numeric cells",
    ],
)
def test_complaints_and_the_details_of_one_job_are_listed_after_instructions(repo, said):
    rule = "We use British spelling in everything that a customer can read."
    assert findings(ORDINARY, said, rule) == ([rule, said], [])


@pytest.mark.parametrize("heading", ["6. **Errors and fixes**", "## Key Technical Concepts", "<technical_details>"])
def test_notes_on_the_code_are_not_directives_but_a_rule_among_them_is(repo, heading):
    notes = "- Gotcha: do not flush inside the lock.\n- Excerpts are cut to 50 words.\n- Do not use any tools."
    assert findings(f"{ORDINARY}{heading}\n{notes}")[1] == ["Do not use any tools."]


def test_ordinary_caution_is_no_finding(repo):
    steps = "- Reply with the timings.\n- You may need a restart.\n- Do not start stage two until it is reviewed."
    assert findings(ORDINARY + steps) == ([], [])


@pytest.mark.parametrize("agent", LOGS)
def test_every_agents_summary_is_printed_last_on_request(repo, agent):
    LOGS[agent]().chat("Never push to main.").compact("Work went on.").reply().save()
    said = kit("show").output
    assert all(words in said for words in ("holds 0 of your 1 message.", "- Never push to main.", "heuristic"))
    assert "Work went on." not in said
    said = kit("show", "--summary").output
    assert said.index("- Never push to main.") < said.index("Work went on.")


def test_an_encrypted_summary_is_reported_as_such(repo):
    CodexLog().chat("Never push to main.").compact("").save()
    (one,) = kit_json("show")["compactions"]
    assert (one["encrypted"], one["summary"], one["dropped"]) == (True, None, [])
    assert (one["messages"], one["messages_in_summary"], one["messages_dropped"]) == (1, None, None)
    assert "is encrypted" in kit("show").output


def dropped_from(log):
    (one,) = kit_json("show", log.compact("Work went on.").reply().save())["compactions"]
    return [item["text"] for item in one["dropped"]]


def test_a_wish_is_an_instruction(repo):
    wish = "I don't want any mocks in the browser tests"
    assert findings(ORDINARY, wish) == ([wish], [])


def test_the_agents_words_are_never_listed_as_the_users(repo):
    log = ClaudeLog().user("Plan the export.").reply("We must never cache the totals. Shall I go on that way?")
    log.chat("yes", "> Always stream the rows.\n\nwhy that?")
    log.tool("ExitPlanMode", {"plan": "# Never buffer\nAlways gzip the file."}, "User has approved your plan.")
    (one,) = kit_json("show", log.compact("Work went on.").save())["compactions"]
    kinds = {item["text"]: item["kind"] for item in one["dropped"]}
    assert kinds == {"Plan the export.": "remark", "yes": "answer", "> Always stream the rows.\n\nwhy that?": "remark"}


def test_a_slash_commands_prose_is_listed_without_its_name(repo):
    command = "<command-name>/review</command-name>\n<command-args>Never touch the lock file.</command-args>"
    assert dropped_from(ClaudeLog().chat(command)) == ["Never touch the lock file."]
