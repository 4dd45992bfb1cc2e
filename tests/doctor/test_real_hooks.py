"""The hooks that doctor reports are those that the real agent does not run."""

import sys
from pathlib import Path

import pytest

from compactkit.agents.common.mock_api import ToolCall
from compactkit.agents.common.settings_files import line_of, read_json
from tests.support.run import kit_json, write
from tests.support.scripted import Compact, Reply, scripted

pytestmark = pytest.mark.real

FILES = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "copilot": ".github/hooks/own.json",
}
SHELL_MATCHERS = [
    *("Bash", "bash", "BASH", "^bash$", "^Bash$", "^(Bash|mcp__a__b)$", "Bash|bash|run_shell_command", ".*", "*"),
    *("Bash(echo:*)", "Bash(echo *)", "Bash(*)", "bash(echo:*)", "Bash(.*)", "Bash(echo:*)|Bash", "(?i)bash"),
    *("mcp__a__b, Bash", "mcp__a__b Bash", "(?<name>Bash|bash|run_shell_command)", "shell"),
    *("Bash:echo hello", "Bash:*", 'tool == "Bash"', 'tool == "Bash" && tool_input.command matches "echo"'),
]
MCP_SERVER = """
import json, sys
tools = [{"name": "look", "inputSchema": {"type": "object"}}]
for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = {"tools": tools, "content": [{"type": "text", "text": "seen"}], "capabilities": {"tools": {}}}
        result |= {"protocolVersion": "2025-06-18", "serverInfo": {"name": "lab", "version": "1"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


def group(command, **more):
    return {**more, "hooks": [{"type": "command", "command": command}]}


def declare(name, event, groups):
    if name == "copilot":
        groups = [{**item, **item["hooks"][0]} for item in groups]
        groups = [{key: value for key, value in item.items() if key != "hooks"} for item in groups]
    write(FILES[name], {"hooks": {event: groups}})


def declare_matchers(name, event, matchers):
    declare(name, event, [group(f"touch ran-{index}", matcher=matcher) for index, matcher in enumerate(matchers)])


def findings(name, prefix):
    return [row for row in kit_json("doctor", "--agent", name, status=None)["findings"] if row["id"].startswith(prefix)]


def reported(name, event, labels, prefix):
    """The labels of the hooks that have a finding."""
    lines = {row["line"] for row in findings(name, prefix)}
    file = read_json(Path(FILES[name]), "project")
    in_group = () if name == "copilot" else ("hooks", 0)
    return [label for index, label in enumerate(labels) if line_of(file, "hooks", event, index, *in_group) in lines]


def not_run(labels):
    return [label for index, label in enumerate(labels) if not Path(f"ran-{index}").exists()]


@pytest.mark.parametrize(
    ("name", "event", "more"),
    [
        ("claude", "PreToolUse", []),
        ("codex", "PreToolUse", ["exec_command"]),
        ("gemini", "BeforeTool", ["run_shell_command", "Run_Shell_Command", "run_shell_command(echo)"]),
        ("copilot", "preToolUse", []),
        ("copilot", "PostToolUse", []),
    ],
)
def test_matchers_for_the_shell(repo, real_agents, name, event, more):
    matchers = SHELL_MATCHERS + more
    declare_matchers(name, event, matchers)
    with scripted(name, repo) as agent:
        agent.say("first", agent.model.shell("echo hello"))
    assert 0 < len(not_run(matchers)) < len(matchers)
    assert reported(name, event, matchers, "hook-matcher") == not_run(matchers)


@pytest.mark.parametrize(
    ("name", "event", "tool", "arguments"),
    [
        ("claude", "PreToolUse", "Write", ("file_path", "content")),
        ("gemini", "BeforeTool", "write_file", ("file_path", "content")),
        ("copilot", "preToolUse", "create", ("path", "file_text")),
        ("copilot", "PreToolUse", "create", ("path", "file_text")),
    ],
)
def test_matchers_for_writing_a_file(repo, real_agents, name, event, tool, arguments):
    matchers = ["Write", "write", "Write(*.py)", "Write(src/**)", tool, f"Write|{tool}"]
    matchers += ["*.py", f"{tool}:*.py", rf"{tool}.*\.py$"]
    declare_matchers(name, event, matchers)
    call = ToolCall(tool, dict.fromkeys(arguments, str(repo / "new.py")))
    with scripted(name, repo) as agent:
        agent.say("first", Reply(calls=(call,)))
    assert reported(name, event, matchers, "hook-matcher") == not_run(matchers)


def test_claudes_matchers_for_an_mcp_tool(repo, real_agents):
    matchers = ["mcp__my-lab__look", "mcp__my-lab__.*", "mcp__my-lab__*", "mcp__.*__(look|write)", "mcp__my-lab"]
    matchers += ["mcp__my-lab__look(query:*)"]
    declare_matchers("claude", "PreToolUse", matchers)
    servers = write("servers.json", {"mcpServers": {"my-lab": {"command": sys.executable, "args": ["-c", MCP_SERVER]}}})
    with scripted("claude", repo) as agent:
        agent.options = ["--mcp-config", str(servers)]
        agent.env["ENABLE_TOOL_SEARCH"] = "false"
        agent.say("first", Reply(calls=(ToolCall("mcp__my-lab__look", {}),)))
    assert reported("claude", "PreToolUse", matchers, "hook-matcher") == not_run(matchers) == matchers[-2:]


def test_claude_takes_a_permission_rule_under_if(repo, real_agents):
    rules = ["Bash(echo:*)", "Bash(git push:*)"]
    handlers = [{"type": "command", "command": f"touch ran-{index}", "if": rule} for index, rule in enumerate(rules)]
    write(FILES["claude"], {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": handlers}]}})
    with scripted("claude", repo) as agent:
        agent.say("first", agent.model.shell("echo hello"))
    assert (not_run(rules), findings("claude", "hook-matcher")) == (["Bash(git push:*)"], [])


@pytest.mark.parametrize("name", FILES)
def test_scripts(repo, real_agents, name):
    first_lines = ["#!/bin/sh", "#!/bin/sh\r", "#!/usr/bin/env sh\r", "#!/absent/sh", "#!/usr/bin/env absent-tool"]
    for index, line in enumerate(first_lines):
        write(f"own-{index}", f"{line}\ntouch ran-{index}\n").chmod(0o755)
    commands = [f"./own-{index}" for index in range(len(first_lines))]
    commands += ["absent-tool own-0", "touch ran-6 # ${CLAUDE_PLUGIN_ROOT}"]
    declare(name, "SessionStart", [group(command) for command in commands])
    with scripted(name, repo) as agent:
        agent.say("first")
    assert reported(name, "SessionStart", commands, "hook-script") == not_run(commands) != commands


@pytest.mark.parametrize("name", FILES)
def test_files_that_are_not_read(repo, real_agents, name):
    names = ["hooks.json", "hooks/hooks.json", "hooks.local.json", "settings.local.json", "settings.json"]
    names += ["hooks/lint.json", "local.settings.json"]
    paths = [f"{top}.{name}/{file}" for top in ("", "~/") for file in names]
    if name == "copilot":
        paths += [".github/hooks.json", ".github/copilot/hooks.json", "~/.copilot/hooks/deep/own.json"]
    with scripted(name, repo) as agent:
        paths = [path for path in paths if not Path(path).expanduser().exists()]
        for index, path in enumerate(paths):
            write(Path(path).expanduser(), {"hooks": {"SessionStart": [group(f"touch ran-{index}")]}})
        agent.say("first")
    files = {row["file"] for row in findings(name, ("hook-file-unread", "settings-unread"))}
    assert files == set(not_run(paths)) != set(paths)


def test_copilot_runs_the_hooks_in_a_folder_of_examples(repo, real_agents):
    folders = ["examples", "vendor/kit"]
    for index, folder in enumerate(folders):
        hook = {"type": "command", "bash": f"touch ran-{index}; ./absent.sh"}
        write(f".github/hooks/{folder}/own.json", {"hooks": {"sessionStart": [hook, {**hook, "bash": "./absent.sh"}]}})
    with scripted("copilot", repo) as agent:
        agent.say("first")
    assert not_run(folders) == []
    assert [row["file"] for row in findings("copilot", "hook-script")] == [
        f".github/hooks/{folder}/own.json" for folder in folders
    ]


def test_claude_ignores_an_event_outside_hooks(repo, real_agents):
    write(FILES["claude"], {"SessionStart": [group("touch ran-0")], "hooks": {"Stop": [group("touch ran-1")]}})
    with scripted("claude", repo) as agent:
        agent.say("first")
    assert (not_run(["outside", "inside"]), len(findings("claude", "hook-malformed"))) == (["outside"], 1)


def test_codex_loses_what_a_hook_says_only_at_the_start(repo, real_agents):
    matchers = ["startup|resume", "startup|compact", "startup, compact"]
    declare("codex", "SessionStart", [group(f"echo said-{index}", matcher=text) for index, text in enumerate(matchers)])
    with scripted("codex", repo) as agent:
        agent.say("first", Compact())
    first, (after,) = agent.model.requests[0], agent.model.after_compactions()
    assert [f"said-{index}" in first.text for index in range(3)] == [True, True, False]
    assert [f"said-{index}" in after.text for index in range(3)] == [False, True, False]
    assert reported("codex", "SessionStart", matchers, "hook-matcher") == matchers[2:]
