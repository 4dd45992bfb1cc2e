"""What compactkit reads from the database that the real OpenCode writes, and where OpenCode really compacts."""

import json
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.request import Request, urlopen

import pytest

from compactkit.agents.common.mock_api import OUTPUT_TOKENS, ToolCall
from compactkit.core.errors import UserError
from compactkit.core.platform import process_group
from tests.support.run import kit, kit_json, write
from tests.support.scripted import Compact, Reply, delegate

pytestmark = pytest.mark.real
MODEL = {"providerID": "scripted", "modelID": "scripted-model"}


def call(tool, **arguments):
    return Reply(calls=(ToolCall(tool, arguments),))


@contextmanager
def server(agent):
    """What OpenCode's terminal interface talks to. Gives a function that makes one request."""
    command = ["opencode", "serve", "--hostname=127.0.0.1", "--port=0"]
    with (
        process_group(command, cwd=agent.cwd, env=agent.env, stdout=subprocess.PIPE, text=True) as process,
        process.stdout,
    ):
        url = next(match[0] for line in process.stdout if (match := re.search(r"http://127[\d.:]+", line)))

        def ask(path, body=None):
            data = None if body is None else json.dumps(body).encode()
            with urlopen(Request(url + path, data, {"content-type": "application/json"}), timeout=90) as reply:
                return json.loads(reply.read() or "null")

        yield ask


def prompt(text):
    return {"parts": [{"type": "text", "text": text}]}


def answer(ask, kind, reply):
    for _ in range(600):
        if waiting := ask(f"/{kind}"):
            return ask(f"/{kind}/{waiting[0]['id']}/reply", reply)
        time.sleep(0.1)
    pytest.fail(f"OpenCode asked no {kind}")


def test_every_command_reads_a_session_of_opencode_run(start, repo):
    agent = start("opencode")
    todos = [
        {"content": "Port the importer", "status": "pending", "priority": "high"},
        {"content": "Read the schema", "status": "completed", "priority": "low"},
    ]
    agent.model.steps.extend(
        [
            agent.model.shell("echo 'fatal: no walrus table'; exit 3"),
            call("write", filePath=str(repo / "importer.py"), content="pass\n"),
            call("todowrite", todos=todos),
            delegate(agent, "Count the penguins.", Reply("There are 41 penguins.")),
            Compact("The importer is half done."),
            Reply("The view counts refunds twice.", tokens=9_000),
        ]
    )
    agent.run("run", 'pin: never say "done" early')
    agent.session = None
    agent.say("pin: never say done early")

    [compaction] = kit_json("report")["compactions"]
    assert (compaction["agent"], compaction["trigger"], compaction["tokens_before"]) == ("opencode", "auto", 195_000)
    assert compaction["duration_ms"] > 0
    session = compaction["session"]
    assert "The importer is half done." in kit_json("show", session)["compactions"][0]["summary"]
    for command in ("brief", "handoff"):
        text = kit(command, session).output
        assert '- never say "done" early\n' in text
        for fact in ("failed: fatal: no walrus table", "importer.py", "Port the importer", "41 penguins", "refunds"):
            assert fact in text
        for noise in ("Read the schema", "Continue if you have", "task_result", "opencode.db"):
            assert noise not in text
    assert "Count the penguins." in kit("recall", "penguins", "--session", session).output
    assert [proposal["sessions"] for proposal in kit_json("learn")["proposals"]] == [2]
    assert kit_json("tune")["requests"] == sum(request.kind == "turn" for request in agent.model.requests)


def test_what_a_user_does_in_the_interface_is_read_while_opencode_runs(start, repo):
    agent = start("opencode")
    write(repo / "opencode.json", {"permission": {"bash": {"rm *": "ask"}}, "compaction": {"tail_turns": 2}})
    options = [{"label": "Postgres", "description": "As in production"}, {"label": "Files", "description": "Simple"}]
    question = {"question": "Which store?", "header": "Store", "options": options}
    with server(agent) as ask, ThreadPoolExecutor() as pool:
        session = ask("/session", {"title": "The store"})["id"]
        path = f"/session/{session}"
        agent.model.steps.extend([call("question", questions=[question]), agent.model.shell("rm old.csv")])
        turn = pool.submit(ask, f"{path}/message", prompt("Pick a store."))
        answer(ask, "question", {"answers": [["Postgres"]]})
        while not ask("/permission") and not turn.done():
            time.sleep(0.1)
        ask(f"{path}/message", {**prompt("And keep the ids."), "noReply": True})
        answer(ask, "permission", {"reply": "reject", "message": "Archive it instead."})
        turn.result()
        ask(f"{path}/shell", {"agent": "build", "command": "echo mine"})
        ask(f"{path}/summarize", MODEL)
        agent.model.steps.append(call("write", filePath=str(repo / "undone.py"), content="pass\n"))
        undone = ask(f"{path}/message", prompt("pin: use tabs"))["info"]["parentID"]
        assert "use tabs" in kit("brief", session).output
        ask(f"{path}/revert", {"messageID": undone})
        (repo / "undone.py").unlink()
        fork = ask(f"{path}/fork", {})["id"]

        brief = kit("brief", session).output
        for fact in ("Which store?", "Postgres", "Archive it instead."):
            assert fact in brief
        assert "!echo mine" in kit("recall", "echo mine", "--session", session).output
        after = agent.model.after_compactions()[0].text
        kept = sum(text in after for text in ("Pick a store.", "Postgres", "Archive it instead.", "And keep the ids."))
        assert kit_json("show", session)["compactions"][0]["messages_kept"] == kept > 0
        assert re.search(r"mid-turn.*And keep the ids", brief)
        for noise in ("use tabs", "undone.py", "executed by the user"):
            assert noise not in brief
        assert "Pick a store." in kit("brief", fork).output
        assert [(each["session"], each["trigger"]) for each in kit_json("report")["compactions"]] == [
            (session, "manual")
        ]


def limit(**sizes):
    return {"provider": {"scripted": {"models": {"scripted-model": {"limit": {"output": 8_000, **sizes}}}}}}


def reserved_alone(agent):
    write("opencode.json", {"compaction": {"reserved": 50_000}})
    return 192_000


def set_by_us(agent):
    write("opencode.jsonc", '// ours\n{"compaction": {"reserved": 30000,},}\n')
    kit("window", "150k", "--agent=opencode")
    return 120_000


def nested_files(agent):
    write("opencode.json", limit(context=110_000))
    write(".opencode/opencode.json", limit(context=120_000))
    write(".opencode/opencode.jsonc", limit(context=130_000))
    write("app/.opencode/opencode.json", limit(context=140_000))
    write("app/opencode.json", limit(context=150_000))
    agent.cwd /= "app"
    agent.env["OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX"] = "5000"
    return 122_000


def longer_replies(agent):
    write("opencode.json", limit(context=200_000, output=64_000))
    agent.env["OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX"] = "50000"
    return 150_000


def listed_model(agent):
    """The list gives the input limit, and a variable the rest."""
    model = {"id": "scripted-model", "name": "Scripted", "limit": {"context": 400_000, "input": 160_000, "output": 1}}
    provider = {"id": "scripted", "name": "Scripted", "env": [], "models": {"scripted-model": model}}
    write(Path.home() / ".cache/opencode/models.json", {"scripted": provider})
    agent.env["OPENCODE_CONFIG_CONTENT"] = json.dumps(limit(context=300_000, output=64_000))
    return 140_000


@pytest.mark.parametrize("arrange", [reserved_alone, set_by_us, nested_files, longer_replies, listed_model])
def test_opencode_compacts_at_the_predicted_token_and_not_one_before(start, monkeypatch, arrange):
    agent = start("opencode")
    expected = arrange(agent)
    monkeypatch.chdir(agent.cwd)
    for name in ("OPENCODE_CONFIG_CONTENT", "OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX"):
        monkeypatch.setenv(name, agent.env.get(name, ""))
    assert kit_json("window", "--agent=opencode")["compacts_at"] == expected
    at = expected - OUTPUT_TOKENS
    agent.say("Go.", agent.model.shell("echo below", tokens=at - 1), agent.model.shell("echo at", tokens=at))
    assert [request.kind for request in agent.model.requests] == ["turn", "turn", "summary", "turn"]


@pytest.mark.parametrize("variable", ["", "OPENCODE_PURE", "OPENCODE_DISABLE_PROJECT_CONFIG"])
def test_doctor_knows_what_keeps_a_plugin_from_loading(start, repo, monkeypatch, variable):
    agent = start("opencode")
    plugin = 'import fs from "node:fs"\nexport const Probe = async () => (fs.writeFileSync("loaded", ""), {})\n'
    write(repo / ".opencode/plugins/compactkit.js", plugin)
    if variable:
        agent.env[variable] = "1"
        monkeypatch.setenv(variable, "1")
    agent.say("Go.")
    found = [finding["id"] for finding in kit_json("doctor", "--agent=opencode", status=None)["findings"]]
    assert (repo / "loaded").exists() == ("hooks-disabled" not in found) == (not variable)


def test_opencode_refuses_a_limit_that_doctor_calls_fatal(start):
    agent = start("opencode")
    write("opencode.json", limit(input=100_000))
    assert "settings-fatal" in kit("doctor", "--agent=opencode", status=1).output
    with pytest.raises(UserError, match="context"):
        agent.say("Go.")


def test_the_window_of_init_is_in_force_and_leaves_nothing_behind(start, repo):
    agent = start("opencode")
    kit("init", "--agent=opencode", "--window=150k")
    agent.say("Go.", Compact(tokens=142_000))
    assert agent.model.after_compactions()
    kit("sync", "--check")
    kit("uninstall", "--purge")
    assert not (repo / "opencode.json").exists()
