"""The pinned agents in real panes, against a scripted model."""

import json
import os
import re
import subprocess
import threading
from contextlib import ExitStack

import pytest

from compactkit.agents.common.launch import LaunchRequest
from compactkit.agents.registry import agent_named
from compactkit.model.context import Context
from tests.support.logs import ClaudeLog
from tests.support.run import kit, write
from tests.support.scripted import Reply, delegate, scripted
from tests.support.tmux import until

pytestmark = pytest.mark.real
WINDOW = "CLAUDE_CODE_AUTO_COMPACT_WINDOW"
PANE = "=s:"
READY = {
    "claude": "❯",
    "copilot": "/ commands",
    "codex": "Ask Codex",
    "gemini": "Type your message",
    "opencode": "Ask anything",
    "pi": "scripted-model",
}


@pytest.fixture
def api(repo, real_agents, tmux):
    """Starts a scripted model for an agent, and puts its address and key in the caller's environment."""
    with ExitStack() as stack:

        def enter(name):
            agent = stack.enter_context(scripted(name, repo))
            os.environ |= agent.env
            return agent

        yield enter


@pytest.fixture
def start(launch, tmux):
    def run(name, *args):
        [agent] = launch(name, "--name", "s", *args)["agents"]
        tmux.wait_for(PANE, READY[name])
        return agent

    return run


def exchange(tmux, agent, prompt, tokens=1_000):
    """One turn with a tool call in it. Returns the turn's first request."""
    before = len(agent.model.turns())
    answer = f"Answer {before}."
    agent.model.steps.extend([agent.model.shell("pwd", tokens=tokens), Reply(answer, tokens=tokens)])
    tmux.submit(PANE, prompt, lambda: agent.model.turns()[before:], patience=1)
    tmux.wait_for(PANE, answer)
    return agent.model.turns()[before]


def summaries(agent):
    return [request for request in agent.model.requests if request.kind == "summary"]


@pytest.mark.parametrize("hostile", ["server", "rc file", "settings"])
def test_claude_reports_the_asked_window(api, start, tmux, home, repo, hostile):
    if hostile == "server":
        tmux.start(**{WINDOW: "500000"}, CLAUDECODE="1", DISABLE_AUTO_COMPACT="1", ANTHROPIC_API_KEY="stale")
    elif hostile == "rc file":
        for name in (".bashrc", ".bash_profile", ".profile"):
            write(home / name, f"export {WINDOW}=500000\n")
        tmux.start(SHELL="/bin/bash", BASH_ENV=str(home / ".bashrc"))
    else:
        for file in (
            home / ".claude/settings.json",
            repo / ".claude/settings.json",
            repo / ".claude/settings.local.json",
        ):
            write(file, {"env": {WINDOW: "500000"}})
    api("claude")
    start("claude", "--window", "200k", "--", "--settings", '{"model": "sonnet"}')
    tmux.submit(PANE, "/autocompact", f"200k tokens (from {WINDOW})")
    assert "Sonnet" in tmux.screen(PANE)
    assert "Auto-compact is off" not in tmux.screen(PANE)


def test_ctrl_z_does_not_strand_the_agent(api, start, tmux):
    api("claude")
    start("claude")
    tmux("send-keys", "-t", PANE, "C-z")
    # Keys that come while it suspends and wakes up are lost.
    until(lambda: tmux("send-keys", "-t", PANE, "z") or re.search(r"❯\szzz", tmux.screen(PANE)))


@pytest.mark.parametrize(("command", "unlisted"), [(["claude"], []), (["codex", "resume"], ["--yolo"])])
def test_the_options_are_as_we_read_them(real_agents, command, unlisted):
    usage = subprocess.run([*command, *unlisted, "--help"], capture_output=True, text=True, check=True).stdout
    options = re.findall(r"^  (?:    )?(-[\w-]+(?:, -[\w-]+)*)( [<\[]\S+)?", usage, re.MULTILINE)
    switches = {name for names, value in options if not value for name in names.split(", ")}
    lists = {name for names, value in options if "..." in value for name in names.split(", ")}
    ours = agent_named(command[0]).launch.SYNTAX
    assert switches - {"-h", "--help", "-v", "-V", "--version"} == set(ours.switches) - set(unlisted)
    assert lists == set(ours.lists)


def test_geminis_switches_are_as_we_read_them(real_agents):
    usage = subprocess.run(["gemini", "--help"], capture_output=True, text=True, check=True).stdout
    options = re.findall(r"^ +(-[\w-]+(?:, -[\w-]+)*) .*\[boolean\]", usage, re.MULTILINE)
    switches = {name for names in options for name in names.split(", ")}
    assert switches - {"-h", "--help", "-v", "--version"} == set(agent_named("gemini").launch.SYNTAX.switches)


@pytest.mark.parametrize(
    ("name", "args"),
    [("claude", []), ("copilot", ["-i"]), ("codex", ["-c", "tui.animations=false"])],
)
def test_a_restart_waits_for_the_turn_and_keeps_the_conversation(api, start, launch, tmux, name, args):
    agent, release = api(name), threading.Event()
    os.environ["COPILOT_PROVIDER_MAX_PROMPT_TOKENS"] = "500000"
    agent.model.steps.append(lambda request: release.wait(120) and Reply("The first answer."))
    launch(name, "--name", "s", "--window", "200k", "--", *args, "my first request")
    until(agent.model.turns, lambda: tmux.screen(PANE))
    restart = (name, "--name", "s", "--restart", "--window", "150k")
    try:
        [busy] = launch(*restart, status=1)["agents"]
    finally:
        release.set()
    assert (busy["action"], busy["waits_for"], busy["window"]) == ("waiting", "its turn to end", 200_000)
    tmux.wait_for(PANE, "The first answer.")

    assert launch(*restart, "--wait")["agents"][0]["action"] == "restarted"
    tmux.wait_for(PANE, READY[name])
    request = exchange(tmux, agent, "my second request", tokens=160_000)
    said = str(request.post.body.get("messages") or request.post.body["input"])
    assert (said.count("my first request"), said.count("The first answer.")) == (1, 1)
    until(lambda: summaries(agent))


def test_codex_resumes_the_thread_on_its_screen_and_not_a_subagents(api, start, launch, tmux):
    agent = api("codex")
    start("codex", "--window", "200k")
    exchange(tmux, agent, "the old subject")
    tmux.submit(PANE, "/new", "Use current Git worktree")
    tmux("send-keys", "-t", PANE, "Enter")
    until(lambda: "Answer" not in (screen := tmux.screen(PANE)) and READY["codex"] in screen)
    release = threading.Event()
    helper = delegate(agent, "the task", lambda request: release.wait(120) and Reply("Helped."))
    agent.model.steps.extend([helper, Reply("Delegated.")])
    tmux.submit(PANE, "the new subject", "Delegated.")
    until(lambda: any(request.subagent for request in agent.model.requests))
    restart = ("codex", "--name", "s", "--restart", "--window", "150k")
    try:
        assert launch(*restart, status=1)["agents"][0]["action"] == "waiting"
    finally:
        release.set()
    assert launch(*restart, "--wait")["agents"][0]["action"] == "restarted"
    tmux.wait_for(PANE, READY["codex"])
    said = exchange(tmux, agent, "go further").text
    assert ("the new subject" in said, "the old subject" in said) == (True, False)


@pytest.mark.parametrize("name", ["claude", "copilot", "codex"])
def test_a_handoff_note_is_there_once_after_a_restart(api, start, launch, tmux, name):
    old = ClaudeLog().chat("Keep the blue bucket.").save("../old.jsonl")
    agent = api(name)
    os.environ["COPILOT_PROVIDER_MAX_PROMPT_TOKENS"] = "500000"
    start(name, "--from", str(old), "--window", "200k", "--", *(["--yolo"] if name == "copilot" else []))
    before = exchange(tmux, agent, "my first request").text.count("blue bucket")
    launch(name, "--name", "s", "--restart", "--wait", "--window", "150k")
    tmux.wait_for(PANE, READY[name])
    assert exchange(tmux, agent, "my second request").text.count("blue bucket") == before > 0
    brief = until(lambda: "my second request" in (shown := kit("brief").stdout) and shown)
    assert brief.find("blue bucket") < brief.index("my first request")


@pytest.mark.parametrize("case", ["copilot", "codex", "gemini", "gemini as root", "opencode", "pi"])
def test_the_window_moves_the_compaction(api, start, tmux, repo, request, case):
    name = case.split()[0]
    agent = api(name)
    os.environ |= {"COPILOT_PROVIDER_MAX_PROMPT_TOKENS": "500000", "COPILOT_BACKGROUND_COMPACTION_THRESHOLD": "50"}
    threshold = "${COMPACTKIT_GEMINI_THRESHOLD:-0.5}"
    if name == "pi":  # its window needs our extension
        kit("init", "--global", "--agent=pi")
    if case == "gemini as root":
        threshold = 0.5
        request.getfixturevalue("state_of_root")
    write(repo / ".gemini/settings.json", {"model": {"compressionThreshold": threshold}})
    launched = start(name, "--window", "150k", "--", *(["--yolo"] if name in ("copilot", "gemini") else []))
    assert (launched["window"], launched["warnings"]) == (150_000, [])
    exchange(tmux, agent, "first request")
    exchange(tmux, agent, "just below", tokens=140_000 if name == "opencode" else 145_000)
    assert not summaries(agent)
    exchange(tmux, agent, "just above", tokens=155_000)
    until(lambda: summaries(agent))


@pytest.mark.parametrize(("name", "limit"), [("copilot", 128_000), ("gemini", 1_048_576)])
def test_a_percentage_moves_the_compaction_without_a_stated_limit(api, start, tmux, repo, name, limit):
    agent = api(name)
    os.environ.pop("COPILOT_PROVIDER_MAX_PROMPT_TOKENS", None)
    write(repo / ".gemini/settings.json", {"model": {"compressionThreshold": "${COMPACTKIT_GEMINI_THRESHOLD:-0.5}"}})
    launched = start(name, "--window", "60%", "--", "--yolo")
    assert (launched["fraction"], launched["warnings"]) == (0.6, [])
    exchange(tmux, agent, "first request")
    exchange(tmux, agent, "just below", tokens=round(0.56 * limit))
    assert not summaries(agent)
    exchange(tmux, agent, "just above", tokens=round(0.64 * limit))
    until(lambda: summaries(agent))


@pytest.mark.parametrize("name", ["copilot", "claude", "codex", "gemini", "opencode", "pi"])
def test_a_handoff_from_claude_is_in_the_first_request(api, start, tmux, home, repo, name):
    old = api("claude")
    said = 'The shell here is PowerShell, so no && chains: "naïve" 🎉 C:\\tmp $HOME'
    old.say(said)
    [log] = home.glob(".claude/projects/*/*.jsonl")
    before = log.read_bytes()
    agent = api(name)
    start(name, "--from", old.session[:8])
    if name == "gemini":  # it takes a prompt before it has loaded the note
        tmux.wait_for(PANE, "I have read the note")
    first = tmux.submit(PANE, "my next request", agent.model.turns)[0]
    holders = [text for text in first.strings if said in text]
    assert len(holders) == 1
    assert "my next request" in first.text
    assert "my next request" not in holders[0]
    pane_pid = tmux("display-message", "-p", "-t", PANE, "#{pane_pid}")
    assert "PowerShell" not in subprocess.check_output(["ps", "-ww", "-o", "args", "-s", pane_pid], text=True)
    assert log.read_bytes() == before
    brief = until(lambda: "my next request" in (shown := kit("brief").stdout) and shown)
    # The other two keep the note in every request. Only the user's words in it may go on, and never as a request.
    assert (f"User (in an earlier session): {said}" in brief) == (name not in ("claude", "codex"))
    assert "Handoff from" not in brief
    assert [path.name for path in repo.iterdir()] == [".git"]


@pytest.mark.parametrize(
    ("name", "flags"),
    [("claude", []), ("copilot", ["-i"]), ("codex", []), ("gemini", ["-p"]), ("opencode", ["--prompt"]), ("pi", [])],
)
def test_a_handoff_is_there_for_a_prompt_on_the_command_line(api, launch, tmux, name, flags):
    old = ClaudeLog().chat("Keep the blue bucket.").save("../old.jsonl")
    agent = api(name)
    launch(name, "--name", "s", "--from", str(old), "--", *flags, "my next request")
    first = until(agent.model.turns, lambda: tmux.screen(PANE))[0]
    assert "my next request" in first.text
    assert "Keep the blue bucket." in first.text


def test_gemini_sends_an_interactive_prompt_before_it_loads_a_session(api, start, tmux, tmp_path):
    """Which is why `launch --from` refuses one."""
    agent = api("gemini")
    given = agent_named("gemini").launch.start(
        LaunchRequest(Context.here(), tmp_path, [], None, "Keep the blue bucket.")
    )
    for file, text in given.files.items():
        write(file, text)
    start("gemini", "--", *given.args, "-i", "my next request")
    first = until(agent.model.turns, lambda: tmux.screen(PANE))[0]
    assert ("my next request" in first.text, "blue bucket" in first.text) == (True, False)


@pytest.mark.parametrize(("window", "size"), [(150_000, 150_000), ("auto", 200_000)])
def test_opencodes_window_outranks_the_projects_and_joins_the_users_variable(api, repo, tmp_path, window, size):
    agent = api("opencode")
    kit("window", "100k", "--agent=opencode")
    os.environ["OPENCODE_CONFIG_CONTENT"] = '{"username": "someone", /* a comment */}'
    plan = agent_named("opencode").launch.start(LaunchRequest(Context.here(), tmp_path, [], window, None))
    agent.env |= plan.env
    config = json.loads(agent.run("debug", "config"))
    assert config["provider"]["scripted"]["models"]["scripted-model"]["limit"]["input"] == size
    assert config["username"] == "someone"
