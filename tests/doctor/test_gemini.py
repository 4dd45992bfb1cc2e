"""When Gemini CLI's hook holds back, `doctor` says why."""

import json
import os
from pathlib import Path

import pytest

from tests.support.gemini import GeminiLog
from tests.support.hooks import FILES, command_of, compaction, text_in
from tests.support.run import kit, kit_json, write

VALUE = "ACCT-55017"
RULE = "Never push to main."
THEIRS = {"hooks": [{"type": "command", "name": "mask", "command": "mask // it"}]}


@pytest.fixture(autouse=True)
def set_up(repo):
    kit("init", "--agent=gemini", f"--rule={RULE}")


def findings(name):
    return [found for found in kit_json("doctor", "--agent=gemini", status=None)["findings"] if found["id"] == name]


def add_geminis_hook(place, is_sequential):
    settings = json.loads(Path(FILES["gemini"]).read_text())
    groups = settings["hooks"]["BeforeModel"]
    groups[0]["sequential"] = is_sequential
    alone = json.dumps({"hooks": {"BeforeModel": [THEIRS]}})
    if place == "user":
        write(Path.home() / ".gemini/settings.json", f"// mine\r\n{alone} /* end */")
    elif place == "extension":
        write(Path.home() / ".gemini/extensions/mask/hooks/hooks.json", alone)
    else:
        groups.insert(1 if place == "later" else 0, THEIRS)
    if place == "disabled":
        settings["hooksConfig"] = {"disabled": ["mask"]}
    write(FILES["gemini"], settings)


@pytest.mark.parametrize(
    ("place", "is_sequential", "expected"),
    [
        ("earlier", True, "rules"),
        ("user", True, "rules"),
        ("later", True, "everything"),
        ("extension", True, "everything"),
        ("disabled", True, "everything"),
        ("earlier", False, "nothing"),
        ("later", False, "rules"),
        ("extension", False, "rules"),
    ],
)
def test_gemini_gets_the_log_only_if_every_other_hook_sees_the_brief(place, is_sequential, expected):
    ours = command_of("gemini", "BeforeModel")
    add_geminis_hook(place, is_sequential)
    log = GeminiLog().chat(f"Look up {VALUE}.", "Go on.").compact()
    brief = text_in(compaction("gemini", log.save(), command=ours))
    assert (RULE in brief) == (expected != "nothing")
    assert ("withheld" in brief) == (expected == "rules")
    assert (VALUE in brief) == (expected == "everything")
    assert (" recall " in brief) == (place == "disabled")
    assert len(findings("log-withheld")) == (expected != "everything")


@pytest.mark.parametrize("layout", [{}, {"indent": "\t"}, {"separators": (",", ":")}])
def test_our_entry_goes_before_the_users_hook_and_uninstalls_exactly(layout):
    kit("uninstall", "--purge")
    before = json.dumps({"hooks": {"BeforeModel": [THEIRS]}}, **layout)
    path = write(FILES["gemini"], before)
    kit("init", "--agent=gemini")
    assert json.loads(path.read_text())["hooks"]["BeforeModel"][1] == THEIRS
    assert findings("log-withheld") == []
    kit("sync", "--check")
    kit("uninstall")
    assert path.read_text() == before


def test_sync_moves_our_entry_before_the_users_hook():
    add_geminis_hook("earlier", is_sequential=False)
    kit("sync")
    assert findings("log-withheld") == []


@pytest.mark.parametrize(("version", "is_old"), [("0.9.0", 1), ("0.41.2", 1), ("0.42.0", 0), ("0.100.0", 0)])
def test_an_old_gemini_gets_no_answer_and_doctor_says_why(home, version, is_old):
    write(home / "lib/gemini-cli/package.json", json.dumps({"version": version}, indent=2))
    program = write(home / "lib/gemini-cli/bundle/gemini.js", f"#!/bin/sh\necho {version}\n")
    program.chmod(0o755)
    (home / "bin").mkdir(exist_ok=True)
    (home / "bin/gemini").symlink_to(program)
    os.environ["PATH"] = f"{home / 'bin'}:{os.environ['PATH']}"
    assert (compaction("gemini") == "") == is_old
    assert [version in found["message"] for found in findings("agent-too-old")] == [True] * is_old


def test_the_gemini_that_runs_counts_though_it_is_not_on_the_path(home):
    write(home / "my tools/package.json", json.dumps({"version": "0.41.2"}, indent=2))
    program = write(home / "my tools/bundle/gemini.js", "sh -c 'sh .compactkit/hook.sh gemini brief || true'; true\n")
    assert compaction("gemini") != ""
    assert compaction("gemini", command=f"sh '{program}' -p hello") == ""
