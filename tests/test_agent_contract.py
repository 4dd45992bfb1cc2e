"""What it takes to add an agent, and what an agent may leave out."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import partial
from types import SimpleNamespace

import click
import pytest

from compactkit import commands
from compactkit.agents import registry
from compactkit.agents.base import PARTS, Agent
from compactkit.agents.common.log import SessionDetails, SessionLog
from compactkit.commands import SUMMARIES, cli
from compactkit.core import events as ev
from compactkit.core.brief.builder import AgentLimits
from compactkit.core.invocation import HookInvocation
from tests.support.logs import ClaudeLog
from tests.support.run import CHECKOUT, kit, kit_json, write
from tests.support.tmux import private_server


@pytest.fixture
def copy(tmp_path):
    """A copy of the product, with Cursor's package added again as the agent `newcomer`."""
    copy = tmp_path / "copy"
    for folder in ("cli", "hooks", "skills", "subagents", "templates"):
        shutil.copytree(CHECKOUT / folder, copy / folder)
    for path in copy.glob("cli/compactkit/agents/cursor/*.py"):
        name = str(path.relative_to(copy))
        write(copy / name.replace("cursor", "newcomer"), path.read_text().replace("cursor", "newcomer"))
    replace_in(copy / "cli/compactkit/agents/registry.py", '    "pi",\n', '    "pi",\n    "newcomer",\n')
    return copy


def replace_in(path, old, new):
    text = path.read_text()
    assert text.count(old) == 1
    path.write_text(text.replace(old, new))


@pytest.mark.slow
def test_a_new_agent_is_one_package_and_one_registry_line(repo, copy):
    def run(*command, stdin=""):
        env = {**os.environ, "PYTHONPATH": str(copy / "cli")}
        return subprocess.run(command, input=stdin, env=env, check=True, capture_output=True, text=True).stdout

    run("compactkit", "init", "--agent=newcomer", "--rule=Be brief.")
    replies = [
        run("sh", ".compactkit/hook.sh", "newcomer", event, stdin='{"conversation_id":"c"}')
        for event in ("mark", "tool")
    ]
    assert "Be brief." in replies[1]
    assert "Branch: main" in replies[1]
    assert len(json.loads(run("compactkit", "report", "--json"))["compactions"]) == 1
    assert json.loads(run("compactkit", "doctor", "--json"))["agents"] == ["newcomer"]


@pytest.mark.slow
def test_mypy_fails_when_respond_is_renamed_missing_or_mistyped(copy):
    shutil.copy(CHECKOUT / "pyproject.toml", copy)
    hook = copy / "cli/compactkit/agents/newcomer/hook.py"
    original = hook.read_text()

    def mypy():
        return subprocess.run([sys.executable, "-m", "mypy"], cwd=copy, capture_output=True, text=True)

    intact = mypy()
    assert intact.returncode == 0, intact.stdout
    for broken in (
        original.replace("def respond(", "def reply_to("),
        original.partition("def respond(")[0],
        original.replace("def respond(", "def respond(extra: int, "),
    ):
        hook.write_text(broken)
        result = mypy()
        assert result.returncode == 1
        assert "agents/newcomer/__init__.py" in result.stdout
        assert "HookPart" in result.stdout


def without(part):
    return tuple(other for other in PARTS if other != part)


QUICK = ("install", "checks")
SUBSETS = [
    pytest.param((), id="no part"),
    *(pytest.param((part,), id=f"only {part}", marks=() if part in QUICK else pytest.mark.slow) for part in PARTS),
    *(pytest.param(without(part), id=f"all but {part}", marks=pytest.mark.slow) for part in PARTS),
]
BEFORE_INIT = ["doctor --json", "window", "brief", "init"]
AFTER_INIT = [
    "init --agent=claude --window=200k --rule=Tabs. --statusline --compact-early=manual",
    "sync --check",
    "doctor --json --fix",
    "doctor --json --agent=claude",
    "verify",
    "verify --agent=claude",
    "window",
    "window --agent=claude --subagent=test-runner",
    "window 300k --agent=claude",
    "window 120k --agent=claude --subagent=test-runner",
    "window 300k --agent=claude --scope=user",
    "launch --print",
    "launch claude --print --window=200k",
    "brief",
    "brief {log}",
    "compact",
    "compact tabs --agent=claude",
    "compact --session={log}",
    "report",
    "report --agent=claude --html=page.html",
    "report --json {log}",
    "show",
    "show {log}",
    "recall tabs",
    "recall tabs --session={log}",
    "handoff",
    "handoff {log}",
    "learn",
    "tune",
    "tune --agent=claude {log}",
    "uninstall --purge",
]


@pytest.fixture
def partial_agent(parts, repo, monkeypatch, tmp_path):
    """Replaces Claude Code in the registry with an agent that has only some of its parts."""
    whole = registry.agent_named("claude")
    attributes = {name: getattr(whole, name) for name in ("name", "title", "program", "package", "tested", *parts)}
    agent = type("Partial", (Agent,), dict.fromkeys(PARTS) | attributes)()
    import_module = registry.import_module

    def import_agent(name):
        return SimpleNamespace(AGENT=agent) if name.endswith(".claude") else import_module(name)

    # A command's choices are fixed when its module is imported, so each is imported again for this test.
    for name in SUMMARIES:
        cli.get_command(click.Context(cli), name)
        monkeypatch.delitem(sys.modules, f"compactkit.commands.{name}")
        monkeypatch.delattr(commands, name)
    monkeypatch.setattr(registry, "import_module", import_agent)
    # The stand-in program keeps running only in a terminal.
    write(tmp_path / "bin/claude", "#!/bin/sh\nif [ -t 0 ]; then read -r _; fi\n").chmod(0o755)
    os.environ["PATH"] = f"{tmp_path / 'bin'}:{os.environ['PATH']}"
    assert [part for part in PARTS if getattr(registry.agent_named("claude"), part)] == list(parts)


def run_all(command_lines):
    """Returns the command lines that were refused, and those that crashed, each with its output or exception."""
    log = ClaudeLog().chat("pin: staging only", "Always use tabs.").compact().reply().save()
    refused, crashed = {}, {}
    for line in command_lines:
        try:
            result = kit(*(word.format(log=log) for word in line.split()), status=None)
        except Exception as error:
            crashed[line] = repr(error)
            continue
        # `doctor` turns an exception into a `not-checked` finding whose fix says this.
        if "this is a bug" in result.output.lower():
            crashed[line] = result.output
        elif result.exit_code:
            refused[line] = result.output
    return refused, crashed


def test_these_tests_know_every_command():
    assert {line.split()[0] for line in AFTER_INIT} | {"statusline"} == set(SUMMARIES)


@pytest.mark.parametrize("name", registry.NAMES)
def test_mypy_is_shown_every_part_that_an_agent_has(name):
    source = (CHECKOUT / f"cli/compactkit/agents/{name}/__init__.py").read_text()
    present = [part for part in PARTS if getattr(registry.agent_named(name), part)]
    assert [part for part in PARTS if f"AGENT.{part} = {part}\n" in source] == present


def test_loading_every_agent_loads_no_part_and_not_typing():
    code = "import sys; from compactkit.agents.registry import all_agents; all_agents(); print(*sys.modules)"
    env = {"PYTHONPATH": str(CHECKOUT / "cli")}
    loaded = subprocess.check_output([sys.executable, "-S", "-c", code], env=env, text=True).split()
    assert "typing" not in loaded
    assert [name for name in loaded if name.rpartition(".")[2] in PARTS] == []


@pytest.mark.parametrize("parts", [PARTS], ids=["every part"])
def test_with_every_part_only_verify_and_compact_fail_because_they_need_the_real_program(partial_agent):
    refused, crashed = run_all([*BEFORE_INIT, *AFTER_INIT])
    assert crashed == {}
    assert list(refused) == [line for line in AFTER_INIT if line.startswith(("verify", "compact"))], refused


@pytest.mark.parametrize("parts", SUBSETS)
def test_no_command_crashes_on_an_agent_with_some_of_the_parts(partial_agent):
    _, crashed = run_all([*BEFORE_INIT, *AFTER_INIT])
    assert crashed == {}


@pytest.mark.parametrize(
    "parts",
    [
        pytest.param(("statusline",), id="only statusline"),
        pytest.param(without("statusline"), id="all but statusline"),
    ],
)
def test_statusline_does_not_crash(partial_agent):
    _, crashed = run_all(["statusline"])
    assert crashed == {}


@pytest.mark.real
@pytest.mark.parametrize("parts", SUBSETS)
def test_tmux_launches_an_agent_with_some_of_the_parts(partial_agent, parts):
    with private_server() as tmux:
        start = f"launch claude -L {tmux.socket} --window=200k"
        restart = f"launch claude -L {tmux.socket} --window=300k --restart"
        handoff = f"launch claude -L {tmux.socket} --from={{log}}"
        refused, crashed = run_all([start, restart, handoff, f"doctor --agent=claude -L {tmux.socket}"])
    assert crashed == {}
    assert (start not in refused) == ("launch" in parts)


def query(database, sql, *values):
    with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as connection:
        return connection.execute(sql, values).fetchall()


def stored_events(database, session):
    records = query(database, "select kind, text from record where session = ? order by rowid", session)
    for number, (kind, text) in enumerate(records, 1):
        if kind == "compaction":
            event = ev.Compaction("auto")
            event.summary = text
        else:
            event = ev.Usage(int(text), 0, 1) if kind == "usage" else ev.Message(kind, text)
        event.line, event.time = number, f"2026-11-02T{list(CONVERSATIONS).index(session):02}:{number:02}:00Z"
        yield event


class StoredSession(SessionLog):
    """The log of a made-up agent, which keeps all of its sessions in one SQLite file."""

    def events(self, want, max_records=None):
        return stored_events(self.path, self.key)

    def describe(self):
        [(cwd, parent)] = query(self.path, "select cwd, parent from session where id = ?", self.key)
        return ev.Start(parent or self.key, cwd, owner=parent and self.key), SessionDetails(cwd)

    def modified(self):
        return query(self.path, "select max(rowid) from record where session = ?", self.key)[0][0]

    def size(self):
        return query(self.path, "select sum(length(text)) from record where session = ?", self.key)[0][0]

    def subagents(self):
        rows = query(self.path, "select id from session where parent = ?", self.key)
        return [StoredSession(self.path, key) for (key,) in rows]


RULE = "Never push to main."
CONVERSATIONS = {
    "older": [
        (ev.PROMPT, f"pin: {RULE}"),
        (ev.REPLY, "Shall I keep the walrus table?"),
        (ev.PROMPT, "yes"),
        ("usage", "150000"),
        ("compaction", "The work went on."),
        ("usage", "20000"),
    ],
    "helper": [(ev.TASK, "Count the penguins.")],
    "foreign": [(ev.PROMPT, "Feed the walrus.")],
    "newer": [(ev.PROMPT, f"pin: {RULE}"), (ev.REPLY, "Noted."), (ev.PROMPT, "Port the importer.")],
}


@pytest.fixture
def database(repo, tmp_path, monkeypatch):
    """Adds the made-up agent to the registry, with two sessions of this repository, a subagent, and another's."""
    path = tmp_path / "sessions.db"
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript("create table session (id, cwd, parent); create table record (session, kind, text)")
        for name, records in CONVERSATIONS.items():
            cwd = tmp_path / "elsewhere" if name == "foreign" else repo
            parent = "older" if name == "helper" else None
            connection.execute("insert into session values (?, ?, ?)", (name, str(cwd), parent))
            connection.executemany("insert into record values (?, ?, ?)", [(name, *record) for record in records])

    def sessions_in(file, record):
        keys = query(file, "select id from session") if file.suffix == ".db" else []
        return [StoredSession(file, key) for (key,) in keys]

    class Stored(Agent):
        name = title = "stored"
        shell_variable = "STORED_SESSION"
        log = SimpleNamespace(sessions=lambda context: sessions_in(path, {}), sessions_in=sessions_in)

    monkeypatch.setattr(registry, "NAMES", (*registry.NAMES, "stored"))
    monkeypatch.setitem(sys.modules, "compactkit.agents.stored", SimpleNamespace(AGENT=Stored()))
    return path


def test_report_and_tune_read_the_sessions_of_a_database(database):
    for arguments in ([], [database]):
        [compaction] = kit_json("report", *arguments)["compactions"]
        assert (compaction["agent"], compaction["session"]) == ("stored", "older")
    assert kit_json("tune")["requests"] == 2


def test_show_handoff_and_brief_read_one_session_of_a_database(database):
    [compaction] = kit_json("show", "older")["compactions"]
    assert compaction["summary"] == "The work went on."
    for command in ("handoff", "brief"):
        older, newer = kit(command, "older").output, kit(command, "newer").output
        assert RULE in older
        assert "Port the importer." not in older
        assert "Port the importer." in newer
    assert "Port the importer." in kit("handoff").output
    assert "the file holds 4 sessions" in kit("show", database, status=None).output


def test_learn_tells_the_sessions_of_a_database_apart(database):
    [proposal] = kit_json("learn")["proposals"]
    assert (proposal["text"], proposal["sessions"]) == (RULE, 2)


def test_recall_searches_and_opens_the_sessions_of_a_database(database):
    [match] = kit_json("recall", "--all", "walrus")["matches"]
    assert [turn["text"] for turn in match["exchange"]["after"]] == ["yes"]
    assert match["open"] == "compactkit recall --session older --open 2"
    assert "walrus table" in kit(*match["open"].split()[1:]).output
    assert kit_json("recall", "walrus", "--session=newer")["matches"] == []
    os.environ["STORED_SESSION"] = "older"
    assert "[helper:1]" in kit("recall", "--own", "penguins").output
    assert "Count the penguins." in kit("recall", "--own", "--open=helper:1").output
    assert "not part of your own session" in kit("recall", "--own", "--open=newer:1", status=None).output


def test_a_hook_builds_the_brief_from_one_session_of_a_database(database, repo):
    def read(session, log, want):
        return stored_events(database, session)

    call = HookInvocation("stored", "brief", str(repo), {})
    call.session_key = "newer"
    brief = call.brief(AgentLimits(10_000), partial(read, "newer"), str(database))
    assert RULE in brief
    assert "Port the importer." in brief
    assert database.name not in brief
    assert (call.faults, call.lacks) == ([], [])
