import json
import os
import subprocess
import sys

import click
import pytest

from compactkit import __version__
from compactkit.commands import SUMMARIES, cli
from compactkit.model import tokens
from tests.support.run import CHECKOUT, kit, kit_json


def python(code, **env):
    return subprocess.run([sys.executable, "-c", code], env={**os.environ, **env}, capture_output=True, text=True)


def test_one_version_everywhere():
    assert kit("--version").output.split()[1] == __version__
    for manifest in (".claude-plugin/plugin.json", ".github/plugin/plugin.json"):
        assert json.loads((CHECKOUT / manifest).read_text())["version"] == __version__


@pytest.mark.parametrize(("typed", "offered"), [("rec", ["recall"]), ("init --agent co", ["copilot", "codex"])])
def test_bash_completes(typed, offered):
    script = f"""eval "$(_COMPACTKIT_COMPLETE=bash_source compactkit)"
    COMP_WORDS=(compactkit {typed}); COMP_CWORD={len(typed.split())}
    _compactkit_completion compactkit; echo ${{COMPREPLY[@]}}"""
    assert subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout.split() == offered


def test_help_loads_no_feature():
    code = (
        "import sys; from compactkit.commands import cli; cli(['--help'], standalone_mode=False); print(*sys.modules)"
    )
    loaded = {name for name in python(code).stdout.split() if name.startswith("compactkit.")}
    assert loaded == {"compactkit.commands"}


def test_the_runtime_imports_only_the_light_part_of_the_standard_library():
    modules = [
        ".".join(path.relative_to(CHECKOUT / "cli").with_suffix("").parts)
        for path in CHECKOUT.glob("cli/*/runtime/**/*.py")
    ]
    code = f"import sys; sys.path.append({str(CHECKOUT / 'cli')!r}); import {', '.join(modules)}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-IS", "-c", code], check=True, capture_output=True, text=True
    ).stdout.split()
    assert not {"typing", "dataclasses", "pathlib", "subprocess"}.intersection(loaded)


def test_the_hooks_modules_import_nothing_that_is_slow_to_load():
    code = f"""import sys
sys.path.append({str(CHECKOUT / "cli")!r})
import compactkit.hook, compactkit.core.invocation
from compactkit.agents.registry import all_agents
for agent in all_agents():
    agent.hook, agent.statusline
print(*sys.modules)"""
    done = subprocess.run([sys.executable, "-IS", "-c", code], check=True, capture_output=True, text=True)
    loaded = done.stdout.split()
    assert "compactkit.agents.claude.hook" in loaded
    assert not {"dataclasses", "pathlib", "subprocess"}.intersection(loaded)


def test_a_bug_shows_no_traceback(repo, monkeypatch):
    monkeypatch.delenv("COMPACTKIT_DEBUG")
    monkeypatch.setattr("compactkit.sessions.latest", lambda place: 1 / 0)
    assert "Fix: This is a bug" in kit("brief", status=1).stderr


def test_tokens_are_counted_by_tiktoken_or_the_lack_of_its_vocabulary_is_explained(repo, monkeypatch):
    import tiktoken

    by_byte = tiktoken.Encoding(
        "bytes", pat_str=r"[\s\S]", mergeable_ranks={bytes([n]): n for n in range(256)}, special_tokens={}
    )
    monkeypatch.setattr(tiktoken, "get_encoding", {tokens.ENCODING: by_byte}.get)
    result = kit_json("brief", "--tokens")
    assert result["tokens"] == len(result["text"].encode())
    monkeypatch.setattr(tiktoken, "get_encoding", open)  # fails as a download would
    assert "TIKTOKEN_CACHE_DIR" in kit("brief", "--tokens", status=1).stderr


def test_output_to_a_full_disk_fails_plainly(repo, monkeypatch):
    monkeypatch.delenv("COMPACTKIT_DEBUG")
    done = subprocess.run("compactkit report --json >/dev/full", shell=True, capture_output=True, text=True)
    assert (done.returncode, done.stderr.splitlines()[0]) == (1, "Error: No space left on device")
    assert "Exception" not in done.stderr


@pytest.mark.parametrize("name", SUMMARIES)
def test_help_explains_every_option(name):
    command = cli.get_command(click.Context(cli), name)
    assert [param.name for param in command.params if isinstance(param, click.Option) and not param.help] == []
