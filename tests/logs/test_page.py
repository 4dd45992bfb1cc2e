"""The file that `report --html` writes. test_page_browser.py opens it."""

import re
from pathlib import Path

import pytest

from compactkit.report import notices, page
from compactkit.report.cells import project_names
from tests.support.logs import ClaudeLog
from tests.support.run import kit, write

MARKUP = '"><img src=x onerror="document.title=1"></script>'
HEAD_OF_RELEASE_0_1 = """<!doctype html>
<html lang="en">
<head>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Compactions</title>
"""


def test_the_page_holds_conversation_text_only_on_request(tmp_path):
    session = ClaudeLog(cwd=Path.home() / "PRIVATE/shop").chat("PRIVATE prompt").compact(f"PRIVATE summary {MARKUP}")
    session.attachment(type="hook_non_blocking_error", hookEvent="SessionStart", command="x", stderr="PRIVATE hook")
    session.reply().user("<local-command-stderr>Error during compaction: PRIVATE error</local-command-stderr>")
    for row in session.rows:
        row["gitBranch"] = "PRIVATE-branch"
    log, page = session.save(), tmp_path / "page.html"
    kit("report", log, "--html", page)
    assert "PRIVATE" not in page.read_text()
    assert str(Path.home()) not in page.read_text()
    assert not re.search(r"https?:|//\w|@import", page.read_text())
    kit("report", log, "--html", page, "--with-text")
    for words in (
        "PRIVATE summary &#34;&gt;&lt;img",
        "PRIVATE prompt",
        "PRIVATE-branch",
        "PRIVATE hook",
        "PRIVATE error",
    ):
        assert words in page.read_text()
    assert "PRIVATE/shop" not in page.read_text()
    assert "overwrite a session log" in kit("report", log, "--html", log, status=1).stderr


@pytest.mark.parametrize(
    "content", [ClaudeLog().chat("Hello.").text(), "notes\n", "<!doctype html><title>Shop</title>"]
)
def test_the_page_replaces_no_file_but_an_earlier_page(content):
    log, other = ClaudeLog().chat("Hello.").save(), write("first", content)
    assert "--html report.html" in kit("report", "--html", other, log, status=1).stderr
    assert other.read_text() == content
    page = write("page.html", HEAD_OF_RELEASE_0_1)
    for _ in range(2):
        kit("report", "--html", page, log)
    assert "<title>Compactions</title>" in page.read_text()


def test_every_kind_of_notice_has_a_heading_in_the_same_order():
    assert list(page._KINDS) == list(notices._FIXES)


@pytest.mark.parametrize(
    "names",
    [
        {"/srv/a/shop": "shop", "/srv/a/workshop": "workshop", "/": "/"},
        {"/srv/a/shop": "a/shop", "/srv/b/shop": "b/shop"},
        {"/srv/a/src/app": "a/src/app", "/srv/b/src/app": "b/src/app", "/srv/lib/app": "lib/app"},
        {"/data/me/shop": "~/shop", "/data/me/forks/shop": "forks/shop", "/data/me": "~"},
        {"/home/one/shop": "shop (1)", "/home/two/shop": "shop (2)"},
        {"C:\\Users\\one\\shop": "~/shop", "D:\\work\\shop": "work/shop"},
        {"/shop": "shop", "/srv/shop": "srv/shop"},
    ],
)
def test_projects_are_told_apart_by_as_little_of_their_paths_as_it_takes(names):
    assert project_names(names, home="/data/me") == names
