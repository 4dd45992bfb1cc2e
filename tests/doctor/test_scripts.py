"""What doctor says of a hook's command and script, held against a real shell."""

import os
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.run import kit, kit_json, write

SETTINGS = ".claude/settings.json"


def declare(*commands, event="Stop", **more):
    groups = [{"hooks": [{"type": "command", "command": command}]} for command in commands]
    write(SETTINGS, {"hooks": {event: groups}, **more})


def faults(*args):
    return [row for row in kit_json("doctor", *args, status=None)["findings"] if row["id"].startswith("hook-script")]


def script(path, text):
    write(path, text).chmod(0o755)


@pytest.fixture
def project(repo, tmp_path):
    for name in ("uv", "npx", "bun", "node", "jq"):
        script(tmp_path / "bin" / name, "#!/bin/sh\n")
    os.environ["PATH"] += f":{tmp_path / 'bin'}"
    for name in ("hooks/a.sh", "hooks/a.js", "hooks/a.py"):
        script(name, "#!/bin/sh\n")
    return repo


HEALTHY = [
    '"$CLAUDE_PROJECT_DIR"/hooks/a.sh',
    '"${CLAUDE_PROJECT_DIR:-.}/hooks/a.sh" --flag absent.sh',
    'sh "$(git rev-parse --show-toplevel)/hooks/a.sh"',
    'cd "$CLAUDE_PROJECT_DIR/hooks" && uv run a.py',
    'cd "$SOMEWHERE" && ./absent.sh',
    "cd absent || exit 0; ./absent.sh",
    '"$OWN_HOOKS/absent.sh"',
    "${CLAUDE_PLUGIN_ROOT:-elsewhere}/absent.sh",
    "[ -f absent.sh ] && sh absent.sh",
    "test -x ./absent.sh || exit 0; ./absent.sh",
    "if [ -f absent.sh ]; then sh absent.sh; fi",
    "command -v absent-tool >/dev/null && absent-tool",
    "hooks/b.sh || true",
    "absent-tool run || sh hooks/a.sh",
    "which absent-tool && absent-tool",
    "cat absent.md 2>/dev/null",
    "cat > absent.log",
    "cat <<EOF\nabsent-tool\nEOF",
    "npx -y prettier --write absent.js",
    "uv run --directory hooks a.py",
    "uv run ruff check absent.py",
    "bun run lint",
    "npx tsc && node dist/absent.js",
    "node hooks/a",
    "node -e 'absent.js'",
    "sh -c 'absent-tool'",
    "jq -r '.a | absent-tool' | { read f; absent-tool; }",
    'echo "$(jq -r ".a | absent-tool")"',
    'grep "|" absent.txt',
    "FILE=$(jq -r .file); absent-tool",
    "PATH=/elsewhere:$PATH absent-tool",
    ". ./env.sh && absent-tool",
    "own() { true; }; own",
    "shopt -s nullglob; hooks/a.sh",
    "mapfile -t lines",
    "(cd hooks && ./a.sh)",
    "# absent-tool\nhooks/a.sh",
    "sh hooks/*.sh",
    "echo 'unclosed",
]


def test_realistic_commands_cause_no_alarm(project):
    declare(*HEALTHY)
    assert faults() == []
    assert "not-checked" not in kit("doctor").stdout


@pytest.mark.parametrize(
    ("command", "cause", "severity"),
    [
        ('uv run --script "$CLAUDE_PROJECT_DIR"/hooks/b.py', "hooks/b.py does not exist", "error"),
        ("npx -y tsx hooks/b.ts", "hooks/b.ts does not exist", "error"),
        ("node --no-warnings hooks/b.js 2>&1", "hooks/b.js does not exist", "error"),
        ("cd hooks && DEBUG=1 exec ./b.sh", "hooks/b.sh does not exist", "error"),
        ('sh "$(git rev-parse --show-toplevel)/hooks/b.sh"', "hooks/b.sh does not exist", "error"),
        ("/usr/bin/env absent-tool hooks/a.py", "absent-tool is not on PATH", "error"),
        ("node hooks/dist/deep/b.js", "hooks/dist does not exist", "warning"),
        ("node_modules/.bin/prettier", "node_modules does not exist", "warning"),
        ("/absent/shop/b.sh", "/absent does not exist", "error"),
        ("${CLAUDE_PLUGIN_ROOT}/a.sh", "${CLAUDE_PLUGIN_ROOT} outside a plugin", "error"),
    ],
)
def test_a_fault_and_its_cause(project, command, cause, severity):
    declare(command)
    assert [(row["cause"], row["severity"]) for row in faults()] == [(cause, severity)]


def test_a_script_in_the_home_folder_has_only_not_been_installed(repo):
    declare('sh "$HOME/.claude/hooks/own.sh"')
    assert [row["fix"] for row in faults()] == ["Restore the folder, correct the command, or remove the hook."]


def test_what_a_script_says_is_not_judged(repo):
    write("own.sh", "# exit 2 would block\necho additionalContext\n")
    for event in ("PreCompact", "PostCompact", "SessionStart"):
        declare("sh own.sh", event=event)
        assert kit("doctor").stdout.startswith("No problems")


def test_the_path_in_the_settings_counts(repo):
    script("tools/own-tool", "#!/bin/sh\n")
    declare("own-tool", env={"PATH": str(repo / "tools")})
    assert faults() == []


@pytest.mark.parametrize(("names", "shown"), [("bc", 2), ("bbc", 2), ("bcd", 1), ("bcdefghi", 1)])
def test_many_scripts_that_one_folder_lacks_are_one_finding(project, names, shown):
    declare(*(f"sh hooks/{name}.sh" for name in names))
    printed = kit("doctor", "--agent=claude", status=1).stdout
    assert (printed.count("error hook-script-missing"), len(faults())) == (shown, len(names))
    assert "hooks/c.sh" in printed


def test_one_missing_folder_is_one_finding_for_all_hooks_and_agents(repo):
    declare(*(f"sh gone/{name}.sh" for name in "abcdefg"), "sh other.sh", event="PreToolUse")
    write(".github/hooks/own.json", {"hooks": {"agentStop": [{"bash": "gone/deep/h.sh"}]}})
    printed = kit("doctor", "--agent=claude", "--agent=copilot", status=1).stdout
    assert printed.count("error hook-script-missing") == 2
    assert "8 places have this cause. Also:\n    .claude/settings.json:14  gone/b.sh\n" in printed
    assert "That blocks the agent each time." in " ".join(printed.split("\n\n")[0].split())


@pytest.mark.parametrize(
    ("command", "text", "expected"),
    [
        ("./own", "#!/bin/sh\r\necho ran\r\n", "hook-script-broken"),
        ("./own", "#!/usr/bin/env sh\r\necho ran\r\n", "hook-script-broken"),
        ("./own.py", "print('ran')\n", "hook-script-broken"),
        ("./own.py", "\ufeff#!/usr/bin/env python3\nprint('ran')\n", "hook-script-broken"),
        ("./own", "#!/absent/bash\necho ran\n", "hook-script-missing"),
        ("./own", "#!/usr/bin/env absent-tool\necho ran\n", "hook-script-missing"),
        ("./own", "#!/usr/bin/env -S absent-tool run --script\necho ran\n", "hook-script-missing"),
        ("./own", "#! /usr/bin/env sh\necho ran\n", None),
        ("./own", "echo ran\n", None),
        ("./own.py", "#!/usr/bin/env -S python3 -u\r\nprint('ran')\r\n", None),
        ("sh own", "#!/absent/bash\r\necho ran\n", None),
        ("python3 own", "#!/usr/bin/env absent-tool\r\nprint('ran')\r\n", None),
    ],
)
def test_a_script_is_reported_if_a_shell_cannot_run_it(repo, command, text, expected):
    script("own", text)
    script("own.py", text)
    declare(command)
    printed = subprocess.run(command, shell=True, capture_output=True, text=True, check=False).stdout
    assert (printed == "ran\n") == (expected is None)
    assert [row["id"] for row in faults()] == ([expected] if expected else [])


def test_a_simple_script_with_crlf_is_a_warning(repo):
    write("own", "echo ran\r\n")
    declare("sh own")
    assert [row["severity"] for row in faults()] == ["warning"]


PIECES = [*"'\"\\`()|&;<>#$*~= \n\0", "$(", "${", "}", "||", "&&", "cd ", "sh ", "uv run ", "./a.py", "Bash", "x" * 300]


@settings(max_examples=15)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=8).map("".join), min_size=10, max_size=20))
def test_any_command_or_matcher_gets_an_answer(repo, texts):
    groups = [{"matcher": text, "hooks": [{"type": "command", "command": text}]} for text in texts]
    write(SETTINGS, {"hooks": {"PreToolUse": groups, "SessionStart": groups}})
    assert "not-checked" not in kit("doctor", status=None).stdout
