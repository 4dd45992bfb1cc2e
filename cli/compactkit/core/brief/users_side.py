"""Fits the user's messages into the room there is, by leaving out and never by rewording.

Pastes are always trimmed, and ranking is the last resort. Both are imported only when needed, to keep the hook quick.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import groupby

from compactkit.core.brief.page import GAP, as_block, users_size
from compactkit.core.events import Message
from compactkit.core.text import flattened

_MOST_MESSAGES = 5_000
_MOST_LONG_MESSAGES = 300
"""Beyond either count, the messages in the middle of the session are left out unread."""
_MOST_READ = 600_000
"""Characters that are read of all long messages together. This bounds the time that pastes take."""
_MOST_READ_OF_ONE = 200_000
_START = 100
"""Characters that tell which message is meant."""
_LEAST_TEMPLATE = 400
"""A run of lines that a later message repeats is left out from this many characters on."""
_REPEATED = "[… as in a later message …]"


class Allowance:
    """How many characters of each kind one message may keep, however much room there is."""

    def __init__(self, *, whole: int, output: int, code: int) -> None:
        self.whole = whole  # a message up to this long is not examined
        self.output = output
        self.code = code  # more code than this is trimmed as output is


_REQUEST = Allowance(whole=3_000, output=2_400, code=12_000)
_HISTORY = Allowance(whole=1_200, output=600, code=4_000)
_TIGHT_HISTORY = Allowance(whole=1_200, output=300, code=1_200)


def total(texts: dict[Message, str]) -> int:
    return sum(users_size(message, text) for message, text in texts.items())


def start_of(text: str) -> str:
    return text if len(text) <= 2 * _START else flattened(text[:_START]) + GAP.rstrip()


def trimmed_texts(
    earlier: Sequence[Message], request: Sequence[Message], elsewhere: Collection[Message], is_tight: bool = False
) -> dict[Message, str]:
    """Each text without templates and with its pastes trimmed. Of those in `elsewhere` only the start is needed."""
    messages = [*earlier, *request]
    long = [message for message in messages if len(message.text) > _HISTORY.whole and message not in elsewhere]
    unread = {*_middle(messages, _MOST_MESSAGES), *_middle(long, _MOST_LONG_MESSAGES)}
    long = [message for message in long if message not in unread]
    own_words = dict(zip(long, _without_templates(tuple(message.text for message in long))))
    most_read = _fair_share(own_words.values())
    allowances = dict.fromkeys(earlier, _TIGHT_HISTORY if is_tight else _HISTORY) | dict.fromkeys(request, _REQUEST)
    texts = {}
    for message in messages:
        if message in own_words:
            texts[message] = _trim(own_words[message], allowances[message], most_read)
        elif message not in unread:
            texts[message] = start_of(message.text) if message in elsewhere else message.text
    return texts


def with_pastes(texts: dict[Message, str], room: int) -> dict[Message, str]:
    """Puts back what was trimmed: prose whatever its size, and pastes, the newest first, as far as all still fit."""
    texts = {message: message.text if _has_lost_prose(message.text, text) else text for message, text in texts.items()}
    spare = room - total(texts)
    restored = dict(texts)
    for message, text in reversed(texts.items()):
        if text != message.text and len(message.text) - len(text) <= spare:
            spare -= users_size(message, message.text) - users_size(message, text)
            restored[message] = message.text
    return restored


def _has_lost_prose(whole: str, trimmed: str) -> bool:
    if trimmed == whole:
        return False
    from compactkit.core.brief import excerpt

    return excerpt.has_too_much_prose(whole, _MOST_READ_OF_ONE)


def chosen_texts(
    texts: dict[Message, str], request: Sequence[Message], room: int, elsewhere: Collection[Message]
) -> dict[Message, str]:
    """When the trimmed texts are too many. A huge request is mostly pasted, and must not crowd out all the others."""
    from compactkit.core.brief import rank

    later = {message: texts[message] for message in request[1:] if message in texts}
    earlier = {message: text for message, text in texts.items() if message not in later and message not in request[:1]}
    chosen = {}
    if request:
        prompt = request[0]
        own_room = max(room - min(room // 2, total(earlier)), min(room, _REQUEST.whole))
        chosen = rank.choose(later, max(own_room // 2, own_room - users_size(prompt, texts[prompt])), elsewhere)
        chosen[prompt] = shorten(texts[prompt], own_room - total(chosen) - users_size(prompt, "."))
    return rank.choose(earlier, room - total(chosen), elsewhere) | chosen


def shorten(text: str, room: int) -> str:
    """One text, whole if it fits once indented; else its start, its end and the likeliest instructions between."""
    shorter, wanted = text, room
    while shorter and (len(shorter) > room or len(as_block(shorter)) > room):
        from compactkit.core.brief import excerpt

        if len(shorter) <= wanted:  # only the indents are too many
            wanted = len(shorter) * room // len(as_block(shorter))
        shorter = excerpt.shortened(text, wanted, _MOST_READ_OF_ONE) if wanted > 0 else ""
    return shorter


@lru_cache(maxsize=4)  # a page is laid out several times
def _without_templates(texts: tuple[str, ...]) -> list[str]:
    """A custom prompt is expanded into every message that uses it. Its fixed lines stay only in the last of them."""
    later_lines: set[str] = set()
    shorter = []
    for text in reversed(texts):
        if len(text) > _MOST_READ_OF_ONE:
            shorter.append(text)
            continue
        own_lines = text.split("\n")
        runs = groupby(own_lines, lambda line: line in later_lines or not line.strip())
        shorter.append("\n".join(_collapsed(list(run), is_repeated) for is_repeated, run in runs))
        later_lines.update(own_lines)
    return shorter[::-1]


def _collapsed(run: list[str], is_repeated: bool) -> str:
    """The last heading stays, since it may be a "Never do these:" that bears on the lines after the run."""
    text = "\n".join(run)
    if not is_repeated or len(text) < _LEAST_TEMPLATE:
        return text
    heading = next((line for line in reversed(run) if line.rstrip("* \r").endswith(":")), "")
    return f"{heading} {_REPEATED}".lstrip()


def _middle(messages: Sequence[Message], most: int) -> Sequence[Message]:
    """What is left once `most` have been taken from the two ends."""
    return messages[most // 2 : -most // 2]


def _fair_share(texts: Collection[str]) -> int:
    """The largest limit on each text's length that keeps their sum within _MOST_READ."""
    left = _MOST_READ
    for index, length in enumerate(sorted(map(len, texts))):
        share = left // (len(texts) - index)
        if length > share:
            return min(share, _MOST_READ_OF_ONE)
        left -= length
    return _MOST_READ_OF_ONE


def _trim(text: str, allowance: Allowance, most_read: int) -> str:
    if len(text) <= allowance.whole:
        return text
    from compactkit.core.brief import excerpt

    return excerpt.without_pastes(text, allowance.output, allowance.code, most_read)
