"""Finds the options in an agent's message that a reply picks or refuses: by number or letter, or all of them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from compactkit.core.dialogue.wording import takes_all
from compactkit.core.words import words_of

_MOST_PICKED = 8
_ITEM = re.compile(
    r"""(?mx) ^ (?P<indent>[ \t]{0,8}) (?P<marks>(?:\#{1,6}[ ]|[-*•][ ]|\|[ ]?|\*\*|[^\x00-\x7f\w]{1,2}[ ]?){0,4})
    (?: (?P<noun>[^\W\d]{2,14}) [ -] \#? (?P<named>\d\d?|[A-H]) (?=\*{0,2}[ ]?[-–—:.)(|]|\*{0,2}$)
      | [(\[\#]? (?P<label>\d\d?|[A-Ha-h]) (?=\*{0,2}(?:[.):\]](?:[ *]|$)|[ ][|–—])) )"""
)
"""A line that begins an option: `2.`, `B)`, `### Option 2:`, `**Phase 1** —` or `| 2 |`."""
_MENTION = re.compile(
    r"(?:([^\W\d]+) )?(#)?(?<![\w./:$=@-])(\d\d?|[A-Ha-h])(?: ?(?:-|–|to|through) ?#?(\d\d?))?"
    r"(?![\w%/'’]|[.:,-]\w)(?= ([^\W\d]+)|)"
)
"""A label in a reply, with the word before it, the end of a range, and the word after it."""
_OPTION_NOUNS = frozenset(
    """option approach alternative choice suggestion plan phase step part item point issue finding question number
    idea direction variant fix opción opção вариант""".split()
)
_AFTER_A_LABEL = frozenset(
    "is and or but then for with please first too only now does sounds seems looks works".split()
)


class Item:
    """One option: its label, the noun before the label if there is one, and its span in the agent's message."""

    def __init__(self, label: str, noun: str, start: int, depth: int = 0) -> None:
        self.label = label
        self.noun = noun
        self.start = self.end = start
        self.depth = depth


def picked(reply: str, message: str) -> list[Item]:
    """The options that the reply refers to, in the order of the agent's message."""
    items = _items(message)
    chosen = _every_item(words_of(reply), items) or _by_label(reply, items)
    return sorted(set(chosen[:_MOST_PICKED]), key=lambda item: item.start)


def _mentions(reply: str) -> Iterator[tuple[str, str]]:
    """Each label with the noun before it. A count, as in "3 tests", and the article "a" are no labels."""
    for mention in _MENTION.finditer(reply):
        before, hash_sign, label, range_end, after = mention.groups("")
        noun = before.lower().removesuffix("s")
        is_marked = bool(hash_sign) or noun in _OPTION_NOUNS
        after = after.lower()
        if label.isdigit():
            is_count = after.endswith("s") or bool(after and before.lower() == "the")
            is_label = is_marked or after in _AFTER_A_LABEL or not is_count
        elif label in "Aa":
            is_label = not after or after in _AFTER_A_LABEL - {"first"} or (is_marked and label == "A")
        else:
            is_label = True
        if not is_label:
            continue
        if label.isdigit() and range_end:
            yield from ((str(number), noun) for number in range(int(label), int(range_end) + 1))
        else:
            yield label.upper(), noun


def _items(message: str) -> list[Item]:
    """Each runs to the next one that is not nested in it."""
    items = []
    for match in _ITEM.finditer(message):
        label, noun = (match["named"] or match["label"]).upper(), (match["noun"] or "").lower()
        is_heading = "#" in match["marks"] or bool(noun)
        start = match.end("indent") + len(match["marks"]) - len(match["marks"].lstrip("#-•| "))
        items.append(Item(label, noun, start, depth=0 if is_heading else 1 + len(match["indent"])))
    open_items: list[Item] = []
    for item in items:
        while open_items and open_items[-1].depth >= item.depth:
            open_items.pop().end = message.rfind("\n", 0, item.start)
        item.end = len(message)
        open_items.append(item)
    return items


def _lists(items: list[Item]) -> list[list[Item]]:
    """The runs whose labels count upwards, as 1, 2, 3 or A, B, C do."""
    runs: list[list[Item]] = []
    for item in items:
        position = _position(item.label)
        for run in reversed(runs):
            last = run[-1]
            if _position(last.label) + 1 == position and (last.noun, last.depth) == (item.noun, item.depth):
                run.append(item)
                break
        else:
            runs.append([item])
    return sorted((run for run in runs if len(run) > 1), key=lambda run: run[-1].start)


def _position(label: str) -> int:
    return int(label) if label.isdigit() else ord(label)


def _every_item(words: list[str], items: list[Item]) -> list[Item]:
    index = takes_all(words)
    if index is None:
        return []
    following = words[index + 1] if index + 1 < len(words) else ""
    stated_count = 2 if words[index] == "both" else int(following) if following.isdecimal() else None
    lists = _lists(items)
    fitting = [run for run in lists if len(run) == stated_count] or lists
    return fitting[-1][:stated_count] if fitting else []


def _by_label(reply: str, items: list[Item]) -> list[Item]:
    chosen = []
    for label, noun in _mentions(reply):
        same_label = [item for item in items if item.label == label]
        same_noun = [item for item in same_label if noun and item.noun == noun]
        chosen += same_noun[:1] or same_label[-1:]
    return chosen
