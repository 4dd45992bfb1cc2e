"""Builds the conversation's part of a brief from messages, with no log and no hook."""

from compactkit.core import events as ev
from compactkit.core import runs
from compactkit.core.brief.dialogue import Dialogue
from compactkit.core.conversation import Conversation

ROOM = 100_000


def you(text):
    return ev.Message(ev.REPLY, text)


def ran(command, error=None):
    return [runs.shell_run(command, command), *([runs.failure(error, command)] if error else [])]


def conversation(*said):
    """A string is the user's prompt, and a list is several messages."""
    messages = []
    for item in said:
        messages += item if isinstance(item, list) else [ev.Message(ev.PROMPT, item) if isinstance(item, str) else item]
    for line, message in enumerate(messages, 1):
        message.line = line
    return Conversation(messages)


def written(*said, room=ROOM, history="on"):
    text = Dialogue(conversation(*said), history).fit(room).text
    assert len(text) <= room
    return text


def users_side(said, room):
    """The lines of the user's earlier messages, without indents. `room` is for those lines alone."""
    frame = Dialogue(conversation("Now.")).users_size()
    text = written(*said, "Now.", room=room + frame)
    earlier = text.partition("what it answered.\n")[2].partition("\n\n")[0]
    return earlier.replace("\n  ", "\n")
