"""Which sentences count as instructions."""

import pytest

from compactkit.core.brief.judge import FIRM, LIKELY, NO_INSTRUCTION
from compactkit.history.instructions import lasting_strength

SENTENCES = {
    FIRM: ["Never push to main.", "from now on write tests first", "You must not edit vendor/", "we always squash"],
    LIKELY: [
        "Do not rename the tables.",
        "I don't want a cache here",
        "prices should be in cents",
        "ok, make sure the linter passes",
        "2) keep the old flag",
        "a queue rather than a cron job",
        "no emojis in commit messages",
        "we left that out on purpose",
        "Nunca borres la caché.",
        "不要修改数据库迁移文件。",
    ],
    NO_INSTRUCTION: [
        "Should we always squash?",
        "the page never loads",
        "always failing on Mondays",
        "it must be the cache",
        "don't worry about it",
        "don't do that",
        "don't merge yet",
        "I told it to not care",
        "no errors now",
        "der Export geht immer noch nicht",
        "",
    ],
}


@pytest.mark.parametrize(
    ("sentence", "expected"), [(sentence, level) for level, sentences in SENTENCES.items() for sentence in sentences]
)
def test_strength(sentence, expected):
    assert lasting_strength(sentence) == expected
