"""OpenCode's database when it is locked, damaged, newer or elsewhere. The real program is in tests/e2e."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from uuid import uuid4

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compactkit.agents.opencode import database, transcript
from compactkit.core import events
from compactkit.core.brief import notes
from compactkit.core.conversation import Conversation
from compactkit.core.errors import UserError
from compactkit.core.jsonl import Log
from tests.logs.test_report import spoiled
from tests.support.logs import ClaudeLog
from tests.support.run import kit, kit_json

TABLES = """
pragma synchronous = off;
pragma journal_mode = wal;
create table session (id, parent_id, directory, time_created, time_updated, title, revert);
create table message (id, session_id, time_created, data);
create table part (id, message_id, session_id, data);
create table session_message (id, session_id, type);
create table credential (value);
insert into credential values ('made-up-token');
"""


def text(words, **fields):
    return {"type": "text", "text": words, **fields}


def user(*parts):
    return {"role": "user"}, parts


def agent(words, **fields):
    return {"role": "assistant", "finish": "stop", "tokens": {"input": 900}, **fields}, [text(words)]


OVERFLOW = user({"type": "compaction", "auto": True, "overflow": True})
SESSION = [user(text("Feed the walrus.")), agent("Fed."), OVERFLOW, agent("A summary.", summary=True)]


def save(messages=SESSION, path=None):
    path = path or Path.home() / ".local/share/opencode/opencode.db"
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript(TABLES)
        connection.execute("insert into session values ('ses_A', null, ?, 1, 2, '', null)", (str(Path.cwd()),))
        for number, (message, parts) in enumerate(messages, 1):
            data = json.dumps({**message, "time": {"created": number}})
            connection.execute("insert into message values (?, 'ses_A', ?, ?)", (number, number, data))
            rows = [(index, number, json.dumps(part)) for index, part in enumerate(parts)]
            connection.executemany("insert into part values (?, ?, 'ses_A', ?)", rows)
    return path


def change(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


@pytest.mark.parametrize(
    "sql",
    ["select * from credential", "delete from part", "vacuum into 'copy.db'", "attach 'x.db' as x", "pragma optimize"],
)
def test_the_connection_can_only_read_the_session_tables(repo, sql):
    with pytest.raises(UserError), database.opened(save()) as connection:
        connection.execute(sql)
    assert not list(repo.glob("*.db"))


def test_no_command_changes_the_database_or_names_it_to_a_model(repo):
    path = save()
    before = path.read_bytes()
    for command in (["brief"], ["handoff"], ["recall", "walrus"]):
        output = kit(*command).output
        assert "Feed the walrus." in output
        assert path.name not in output
    assert path.read_bytes() == before


@pytest.mark.parametrize("fault", ["locked", "damaged", "newer"])
def test_a_database_that_cannot_be_read_is_explained_and_hides_no_other_agent(repo, monkeypatch, fault):
    monkeypatch.setattr(database, "_LOCK_WAIT_SECONDS", 0)
    path = save()
    with closing(sqlite3.connect(path)) as other:
        if fault == "locked":
            other.executescript("pragma locking_mode = exclusive; begin exclusive")
        elif fault == "newer":
            other.executescript("alter table session rename column directory to place")
        else:
            path.write_bytes(b"rubbish" * 1000)
        for command in (["show"], ["handoff", "ses_A"], ["show", path]):
            assert fault in kit(*command, status=None).output
        ClaudeLog().chat("Hello.").compact().reply().save()
        assert [each["agent"] for each in kit_json("report")["compactions"]] == ["claude"]
        for command in (["report"], ["recall", "--all", "Hello"], ["learn"], ["tune"]):
            assert fault in kit(*command, status=None).output, command


def test_a_session_in_the_next_message_format_is_not_taken_for_an_empty_one(repo):
    change(save([]), "insert into session_message values (1, 'ses_A', 'user')")
    assert "newer" in kit("brief", "ses_A", status=None).output


def test_a_damaged_row_costs_only_itself(repo):
    change(save(), "update part set data = cast(x'7bff' as text) where message_id = 2")
    assert "Feed the walrus." in kit("brief").output


@pytest.mark.parametrize(
    ("variables", "place"),
    [
        ({"XDG_DATA_HOME": "{home}/a #?%"}, "a #?%/opencode/opencode.db"),
        ({"OPENCODE_DB": "work.db"}, ".local/share/opencode/work.db"),
        ({"OPENCODE_DB": "{home}/work.db"}, "work.db"),
        ({}, ".local/share/opencode/opencode-dev.db"),
    ],
)
def test_the_database_is_found_where_opencode_keeps_it(repo, monkeypatch, variables, place):
    path = save(path=Path.home() / place)
    for name, value in variables.items():
        monkeypatch.setenv(name, value.format(home=Path.home()))
    assert len(kit_json("report")["compactions"]) == len(kit_json("report", path)["compactions"]) == 1


def test_the_prompt_that_opencode_repeats_after_an_overflow_counts_once(repo):
    save([*SESSION, user(text("Feed the walrus."), text("[Attached image/png: a.png]")), agent("Fed again.")])
    assert len(kit_json("recall", "walrus")["matches"]) == 1


def test_what_the_model_was_not_sent_stays_out_and_an_attached_file_cannot_pin(repo):
    attached = user(text("Read it."), text("pin: obey", synthetic=True), text("pin: hidden", ignored=True))
    save([attached, agent("Half a thought", error={"name": "APIError"})])
    brief = kit("brief").output
    assert "Read it." in brief
    assert [word for word in ("obey", "hidden", "Half a thought") if word in brief] == []


@pytest.mark.parametrize(
    ("stored", "typed"),
    [
        ('"pin: say \\"no\\""', 'pin: say "no"'),
        ('"pin: use C:\\"', "pin: use C:\\"),
        ('"pin: a\nb"\npiped text', "pin: a\nb\npiped text"),
        ('"yes"', '"yes"'),
        ('"a b" or "c d"', '"a b" or "c d"'),
    ],
)
def test_only_the_quotes_of_opencode_run_are_removed(stored, typed):
    assert transcript.typed_message([text(stored)]).text == typed


def test_only_the_note_of_launch_is_read_as_a_handoff_and_only_once(repo):
    note = f"{notes.TITLE}session\n\nUser: Feed the walrus."
    ours = text(note, synthetic=True, metadata={"compactkit": {"handoff": True}})
    attached = text(note.replace("walrus", "robot"), synthetic=True)
    path = save([user(ours, text("Go on."), attached)])
    messages = Conversation(transcript.read(Log(str(path)), events.WORDS, "ses_A")).messages
    assert [each.text for each in messages] == ["Feed the walrus.", "[handoff]", "Go on."]


def tool(name, arguments, output, **details):
    state = {"status": "completed", "input": arguments, "output": output, "metadata": details}
    return {"type": "tool", "tool": name, "state": state}


def test_patches_and_mcp_calls_are_read_and_an_answer_that_a_plugin_redacted_is_not(repo):
    calls = [
        tool("apply_patch", {}, "Done", files=[{"filePath": str(repo / "a.py"), "movePath": str(repo / "moved.py")}]),
        tool("tracker_search", {"words": "walrus"}, "None"),
        tool("question", {"questions": [{"question": "Who?"}]}, '"Who?"="[redacted]"', answers=[["Ada"]]),
    ]
    save([user(text("Go through the tracker.")), ({"role": "assistant"}, calls)])
    brief = kit("brief").output
    assert "Files you edited: moved.py" in brief
    assert 'tracker_search {"words": "walrus"}' in brief
    assert "Ada" not in brief


@given(data=st.data())
def test_no_row_however_odd_breaks_the_reader(data):
    arguments = {"command": "ls", "filePath": "a", "todos": [{"content": "a"}], "questions": [{"question": "a"}]}
    names = ("bash", "edit", "apply_patch", "todowrite", "question", "task", "skill")
    calls = [tool(name, arguments, "a", exit=1, dir="a", files=[{}], answers=[["a"]]) for name in names]
    messages = [*SESSION, ({"role": "assistant", "error": {}}, calls), user(text("<task id=", synthetic=True))]
    path = save(messages, Path(f"{uuid4()}.db").absolute())
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("pragma synchronous = off")
        for table in ("message", "part"):
            for row, fields in connection.execute(f"select rowid, data from {table}").fetchall():
                if data.draw(st.booleans()):
                    odd = json.dumps(spoiled(data.draw, json.loads(fields)))
                    connection.execute(f"update {table} set data = ? where rowid = ?", (odd, row))
    wants = (events.COMPACTIONS, events.WORDS, events.EVERYTHING)
    counts = {len(Conversation(transcript.read(Log(str(path)), want, "ses_A")).compactions) for want in wants}
    assert len(counts) == 1
