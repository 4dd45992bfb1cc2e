"""Words, negation and code fences, which the brief, the rules, `show` and `learn` all read alike."""

import pytest

from compactkit.core.project import clean_rules
from compactkit.core.words import may_negate, negated_from, without_code, words_of


def test_words_lose_their_case_and_punctuation():
    assert words_of("**Do not** push, OK? Dont - don’t!") == ["don't", "push", "ok", "don't", "don't"]


@pytest.mark.parametrize(
    ("text", "negated"),
    [
        ("use pnpm not npm", "npm"),
        ("use pnpm instead of npm", "npm"),
        ("it shouldn’t use npm", "use npm"),
        ("npm bitte nicht", "npm bitte nicht"),
        ("instead use pnpm", None),
    ],
)
def test_a_negation_applies_to_the_words_after_it(text, negated):
    words = words_of(text)
    start = negated_from(words)
    assert (None if start is None else " ".join(words[start:])) == negated
    assert may_negate(text) == bool(negated)


@pytest.mark.parametrize(
    "block",
    [
        "```\ncode\n```",
        "```sh\r\ncode\r\n```\r",
        "~~~\n```\ncode\n~~~",
        "````md\n```\ncode\n```\n````",
        "- ```sh\n  code\n  ```",
        "```\n```sh\n    ```\ncode\n```",
    ],
)
def test_code_ends_at_the_fence_that_matches_its_opening(block):
    text = f"before\n{block}\nafter"
    assert without_code(text).split() == ["before", "after"]
    assert len(without_code(text)) == len(text)
    with_comment = text.replace("code", "<!-- code -->")
    assert clean_rules(f"{with_comment}\n<!-- note -->") == with_comment.replace("\r", "")


def test_an_unclosed_fence_runs_to_the_end_and_inline_code_is_no_fence():
    assert without_code("```a```\nb\n```\nc").split() == ["```a```", "b"]
    assert without_code("```\nc", closed_only=True) == "```\nc"
