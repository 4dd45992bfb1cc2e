"""Whatever shape a settings file has, `window` and `doctor` give an answer."""

from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from compactkit.agents.registry import having
from tests.support.run import kit, kit_json, write

FILES = [
    ".claude/settings.json",
    "~/.claude.json",
    "~/.claude/plugins/installed_plugins.json",
    "../etc/claude-code/managed-settings.json",
    "~/.copilot/settings.json",
    "~/.codex/hooks.json",
    "~/.gemini/settings.json",
    ".cursor/hooks.json",
    ".agents/hooks.json",
]
WORDS = """hooks SessionStart PreToolUse PreInvocation matcher type command args timeout env model agent modelSettings
opus autoCompactWindow CLAUDE_CODE_AUTO_COMPACT_WINDOW compressionThreshold hooksConfig disabled plugins enabledPlugins
200k auto 1e999 ( ' compact""".split()
words = st.sampled_from([*WORDS, "", "cat \0", "\ud800"])
scalars = st.none() | st.booleans() | st.integers() | st.floats() | words
values = st.recursive(scalars, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(words, inner, max_size=3))
handlers = st.fixed_dictionaries(
    {"type": st.just("command"), "command": words}, optional={"args": values, "timeout": values}
)
groups = st.lists(
    st.fixed_dictionaries({"hooks": st.lists(handlers, max_size=2)}, optional={"matcher": values}), max_size=2
)
documents = st.dictionaries(words, values) | st.fixed_dictionaries(
    {"hooks": st.dictionaries(words, groups, max_size=3)}
)


@given(documents)
def test_any_shape(repo, document):
    for name in FILES:
        write(Path(name).expanduser(), document)
    for agent in having("window"):
        assert kit("window", "--agent", agent.name, status=None).exit_code in (0, 1)
    found = kit_json("doctor", *(f"--agent={agent.name}" for agent in having("checks")), status=None)["findings"]
    assert [finding for finding in found if (finding["id"], finding["severity"]) == ("not-checked", "warning")] == []
