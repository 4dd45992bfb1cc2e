import pytest

from tests.support.logs import LOGS, ClaudeLog
from tests.support.run import kit, kit_json, write

OUTPUTS = [
    "the cache was retrieved and the test passed",
    "upload failed after 3 retries: the bucket is in the wrong region",
    "def parse_config_file(path): parse config",
    "x\n" * 900 + "ERROR in parse_config at src/app/config.py:12\n" + "y\n" * 900,
    "データベースの接続がタイムアウトしました",
    "Соединение с базой потеряно",
    'said "hello there" in C:\\temp\\a.txt',
    *(f"the test number {n} passed" for n in range(300)),
]


@pytest.fixture(params=["plain", "with escapes"])
def log(request, repo):
    log = ClaudeLog().user("Never deploy on Fridays.")
    for output in OUTPUTS:
        log.tool(output=output, toolUseResult={"stdout": output})
    log.tool(arguments={"command": "kubectl rollout undo"}).compact().chat("Carry on with the cwd.")
    write(log.save(), log.text(ensure_ascii="escapes" in request.param, separators=(",", ":")))
    return log


@pytest.mark.parametrize(
    ("query", "best", "how_many"),
    [
        ("why did the upload retry fail in the test", "wrong region", 8),
        ("retry", "wrong region", 1),
        ("parse_config", "ERROR in parse_config at", 1),
        ("src/app/config.py", "config.py:12", 1),
        ("接続 タイムアウト", "データベース", 1),
        ("соединения", "Соединение", 1),
        ('"hello there"', "hello there", 1),
        ("C:\\temp\\a.txt", "hello there", 1),
        ("rollout", "Bash: kubectl rollout undo", 1),
        ("cwd", "Carry on", 1),  # also a key in every line of the log
    ],
)
def test_the_best_match_comes_first(log, query, best, how_many):
    matches = kit_json("recall", query)["matches"]
    assert best in matches[0]["text"]
    assert len(matches) == how_many
    assert len(matches[0]["text"]) < 400


def test_a_match_says_where_it_is_and_opens_whole(log):
    (match,) = kit_json("recall", "fridays")["matches"]
    assert (match["role"], match["time"], match["file"], match["line"]) == (
        "user",
        log.rows[0]["timestamp"],
        str(log.save()),
        1,
    )
    line = kit_json("recall", "parse_config")["matches"][0]["line"]
    assert OUTPUTS[3] in kit("recall", "--open", line).output
    assert "not the place of a message" in kit("recall", "--open", "99999", status=1).stderr


def test_the_budget_holds(log):
    assert 500 < len(kit("recall", "test passed", "--limit=200", "--budget=1000").output) <= 1000


def test_subagents_and_saved_output_are_searched_but_not_earlier_searches(log):
    ClaudeLog(log.id, subagent="a1").user("Task.").tool(output="zebra in a subagent").save()
    write(log.save().with_suffix("") / "tool-results/big.txt", "zebra in saved output")
    log.tool(arguments={"command": 'compactkit recall "zebra"'}, output=kit("recall", "zebra").output).save()
    assert sorted(match["text"] for match in kit_json("recall", "zebra")["matches"]) == [
        "zebra in a subagent",
        "zebra in saved output",
    ]
    assert "zebra in saved output" in kit("recall", "--open", "big.txt:1").output


@pytest.mark.parametrize("agent", LOGS)
def test_every_agents_log_can_be_searched_and_stays_text(repo, agent):
    LOGS[agent]().chat("The port is 8123\x1b[2J.").compact().reply().save()
    assert "user\nThe port is 8123\\x1b[2J.\n" in kit("recall", "which port").output
    assert "no match" in kit("recall", "zebra").output


@pytest.mark.parametrize("command", [["recall", "x", "--session"], ["show"], ["handoff"], ["brief"]])
def test_a_missing_ambiguous_or_unreadable_session_gets_a_clear_message(repo, command):
    for name in ("abc-1", "abc-2"):
        ClaudeLog(name, cwd="/elsewhere").chat("Go.").save()
    for name, message in [
        ("abc", "ambiguous: 2 sessions begin with it\nFix: Give more of one of: abc-1 (claude), abc-2"),
        ("zzz", "no session's id begins with `zzz`"),
        ("gone.jsonl", "gone.jsonl: no such file"),
        (write("notes.txt", "Hello"), "notes.txt: not a session log"),
    ]:
        assert message in kit(*command, name, status=1).stderr
    kit(*command, "ABC-2")
    assert "no session of" in kit("show", status=1).stderr


def test_a_word_is_found_straight_after_a_colour_code(repo):
    ClaudeLog().user("Run it.").tool(output="\x1b[1;31mFAIL\x1b[0m cart").tool(output="no fail here").save()
    assert len(kit_json("recall", "fail")["matches"]) == 2
