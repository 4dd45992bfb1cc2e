"""Rules and included files arrive as they were written, or are named. They never arrive garbled."""

import pytest

from tests.support.hooks import compaction, notices_in, text_in
from tests.support.logs import ClaudeLog
from tests.support.run import git, init_from_cache, kit, write

RULES = "- 不要推送到主分支\r\n- Nie die Größe ändern.\r\n"
FIRST = b"- Use tabs.\n"
UNDECODABLE = {
    "appended UTF-16": FIRST + "- Не трогай main.\r\n".encode("utf-16-le"),
    "Windows-1252": FIRST + "- Réponds en français.\r\n".encode("cp1252"),
}


@pytest.fixture(autouse=True)
def set_up(repo):
    init_from_cache("--agent=claude")


def reply():
    return compaction("claude", ClaudeLog().chat("Port the importer.").save())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("name", [".compactkit/rules.md", "PLAN.md"])
def test_unicode_in_any_form_arrives_whole(name, encoding):
    write("PLAN.md", "A plan.")
    git("add", "PLAN.md", write(name, RULES.encode(encoding)))
    write(".compactkit/options.json", {"include": ["PLAN.md"]})
    assert "\n- 不要推送到主分支\n- Nie die Größe ändern.\n" in text_in(reply()).replace("\n  ", "\n")
    assert "left out" not in notices_in(reply())[0]


@pytest.mark.parametrize("kind", UNDECODABLE)
def test_lines_that_cannot_be_decoded_are_left_out_and_named(kind):
    write(".compactkit/rules.md", UNDECODABLE[kind])
    assert "## The user's rules\n- Use tabs.\n\n" in text_in(reply())
    assert "the lines of .compactkit/rules.md that could not be decoded (save it as UTF-8)" in notices_in(reply())[0]
    assert "rules.md:2: the file is not UTF-8 text" in kit("sync", status=1).output
