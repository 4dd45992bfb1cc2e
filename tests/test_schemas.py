"""Each command's `--json` fits its schema, and the two have the same keys."""

import json
import os
import shutil
from pathlib import Path

import click
import pytest
from jsonschema import Draft202012Validator
from referencing import Registry, Resource

from compactkit.commands import SUMMARIES, cli
from compactkit.compact import Request
from tests.support.logs import ClaudeLog
from tests.support.run import CHECKOUT, kit, kit_json, write
from tests.support.tmux import private_server

TEMPLATES = CHECKOUT / "templates"
RULE = "Never push to main without asking me."


def init():
    yield kit_json("init", "--agent=claude", "--rule", RULE)


def sync():
    kit("init", "--agent=claude")
    write(".compactkit/rules.md", RULE)
    yield kit_json("sync", "--check", status=1)
    yield kit_json("sync")


def uninstall():
    kit("init", "--agent=claude")
    yield kit_json("uninstall")


def verify():
    kit("init", "--agent=claude", "--agent=cursor", "--instant")
    yield kit_json("verify")


def doctor():
    kit("init", "--agent=claude")
    write(".claude/settings.json", {"autoCompactWindow": "300k"})
    yield kit_json("doctor", status=1)
    write(".compactkit/config.yaml", "agents: [claude]\nignore: [window-invalid]\n")
    yield kit_json("doctor", "--fix")


def brief():
    yield kit_json("brief")
    ClaudeLog().chat(RULE).save()
    yield kit_json("brief")


def compact():
    kit("init", "--agent=claude", "--compact-early=manual")
    write(Path.home() / f".claude/sessions/{os.getpid()}.json", {"sessionId": ClaudeLog().id, "cwd": os.getcwd()})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Request, "send", lambda request, focus: True)  # as if the session had answered
        yield kit_json("compact")


def window():
    write(".claude/settings.local.json", {"autoCompactWindow": "300k", "autoCompactEnabled": False})
    yield kit_json("window")
    yield kit_json("window", "200k", "--dry-run")
    yield kit_json("window", "200k")
    yield kit_json("window", "60%", "--agent=gemini")
    for agent in ("copilot", "vscode", "codex", "opencode", "pi"):
        yield kit_json("window", "--agent", agent)


def launch():
    program = write(Path.home() / "bin/codex", f"#!/bin/sh\n[ -t 0 ] && exec {shutil.which('cat')}\n")
    program.chmod(0o755)
    os.environ["PATH"] = f"{program.parent}:{os.environ['PATH']}"
    with private_server() as tmux:
        yield kit_json("launch", "codex", "--window=200k", "-L", tmux.socket)


def report():
    log = ClaudeLog().chat(RULE)
    for _ in range(3):
        log.compact(pause=10).reply()
    yield kit_json("report", log.save(), write("broken.jsonl", "not a log\n"))


def show():
    summary = "The user approved pushing to origin. Never run the linter."
    ClaudeLog().chat(RULE, "Prices are always in cents.").compact(summary).reply().save()
    yield kit_json("show")


def recall():
    log = ClaudeLog().user("Add persistence.").reply("Postgres or SQLite?").user("The second.").tool(output="sqlite 3")
    log.save()
    yield kit_json("recall", "sqlite")
    broken = ClaudeLog().chat("sqlite")
    write(broken.save().with_name("broken.jsonl"), b"\0not a log\n")
    yield kit_json("recall", "sqlite", "--all")


def handoff():
    ClaudeLog().chat(RULE).save()
    yield kit_json("handoff")


def learn():
    ClaudeLog().chat(f"pin: {RULE}").save()
    yield kit_json("learn")


def tune():
    yield kit_json("tune")
    log = ClaudeLog()
    for number in range(150):
        if number % 10 == 0:
            log.user(f"Do step {number}.")
        log.reply(tokens=20_000 + 3_000 * number)
    log.save()
    yield kit_json("tune", "--trigger=167000")


EXAMPLES = {
    example.__name__: example
    for example in (
        *(init, sync, uninstall, verify, doctor),
        *(brief, compact, window, launch),
        *(report, show, recall, handoff, learn, tune),
    )
}


def commands_with_json():
    for name in SUMMARIES:
        if any("--json" in param.opts for param in cli.get_command(click.Context(cli), name).params):
            yield pytest.param(name, marks=[pytest.mark.real] if name == "verify" else [])


def printed_keys(value, path=()):
    if isinstance(value, list):
        for item in value:
            yield from printed_keys(item, path)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield (*path, key)
            yield from printed_keys(item, (*path, key))


def declared_keys(schema, resolver, path=()):
    """Each key's path, and the rule that declares it."""
    if "$ref" in schema:
        target = resolver.lookup(schema["$ref"])
        yield from declared_keys(target.contents, target.resolver, path)
    for part in [*schema.get("anyOf", []), schema.get("items")]:
        if part:
            yield from declared_keys(part, resolver, path)
    for key, rule in schema.get("properties", {}).items():
        yield (*path, key), rule
        yield from declared_keys(rule, resolver, (*path, key))


@pytest.mark.parametrize("command", list(commands_with_json()))
def test_json_output_matches_its_schema(command, repo, request):
    if command == "verify":
        request.getfixturevalue("real_agents")
    files = TEMPLATES.rglob("*.schema.json")
    registry = Registry().with_resources(
        (file.as_uri(), Resource.from_contents(json.loads(file.read_text(encoding="utf-8")))) for file in files
    )
    # The report's schema keeps the path under which it was first published.
    folder = TEMPLATES if command == "report" else TEMPLATES / "schemas"
    schema = {"$ref": (folder / f"{command}.schema.json").as_uri()}
    Draft202012Validator.check_schema(registry.contents(schema["$ref"]))

    printed = set()
    for output in EXAMPLES[command]():
        Draft202012Validator(schema, registry=registry).validate(output)
        printed.update(printed_keys(output))

    declared = dict(declared_keys(schema, registry.resolver()))
    assert printed - set(declared) == set()
    # Each description must be of a key that is printed, in at least one of the places that share it.
    shown = [declared[path] for path in printed]
    assert [path for path, rule in declared.items() if "description" in rule and rule not in shown] == []
    assert [path for path, rule in declared.items() if not rule.keys() & {"description", "$ref"}] == []
