"""One conversation, gathered from a reader's events."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from functools import cached_property

from compactkit.core import events as ev
from compactkit.core.dialogue.quote import attach_quote

_USERS_SIDE = (ev.PROMPT, ev.INTERJECTION, ev.TASK, ev.COMMAND, ev.PLAN)
NEWEST_KEPT = {ev.REPLY: 100, ev.REMARK: 300, ev.REPORT: 50, ev.RUN: 150, ev.ERROR: 100, ev.ATTACHED: 50}
"""How many of the agent's messages are kept, by role. No brief could hold more, and a huge log stays cheap."""


class Conversation:
    def __init__(self, events: Iterable[ev.Event], subagent: str | None = None) -> None:
        """`subagent` picks one thread out of a file that holds several."""
        self.start = ev.Start(None, None)
        self.compactions: list[ev.Compaction] = []
        self.logged: list[ev.Message] = []
        """The user's side, rewound parts too, with the agent's last reply before each message and at the end."""
        self.rewound: list[ev.Rewound] = []
        self.edits: dict[str, ev.Edit] = {}
        """The last edit of each file, oldest first."""
        self.todos = ev.Todos([])
        self.goal = ev.Goal("")
        self.turn_end = ev.TurnEnd()
        self.wakeup = ev.Wakeup("")
        self.next_prompt: ev.Message | None = None
        """A prompt that the brief goes out with, and that is not in the log yet. It can only unpin and forget."""
        self._arrivals = 0
        self._file_order: dict[str | None, int] = {None: sys.maxsize}  # a fork's own messages come last
        self._newest: dict[str, list[ev.Message]] = {role: [] for role in NEWEST_KEPT if role != ev.REPLY}
        self._failed_runs: dict[ev.Message, ev.Message] = {}
        """By the error."""
        self._calls: list[ev.Message] = []
        for event in events:
            if isinstance(event, ev.Start):
                self.start = event
            elif event.subagent == subagent:
                self._add(event)
        self.is_subagent = bool(subagent or self.start.owner)
        self.messages: list[ev.Message] = []
        """The user's side, less what was rewound. A reply that needs it quotes what it answers."""
        self.needed_replies: list[ev.Message] = []
        """The agent's replies on which the quotes depend, and one that the user has yet to answer."""
        self.answered: dict[ev.Message, ev.Message] = {}
        """For each message that quotes a reply, that reply."""
        self._pair(without_rewound(self.logged, self.rewound))

    @property
    def edited(self) -> list[str]:
        """The newest first."""
        return list(reversed(self.edits))

    @cached_property
    def agents_side(self) -> list[ev.Message]:
        """The agent's newest messages, rewound ones too. A reply with another after it has become a remark."""
        newest = {role: self._trimmed(role) for role in self._newest}
        replies = [message for message in self.logged if message.role == ev.REPLY][-NEWEST_KEPT[ev.REPLY] :]
        if len(replies) == NEWEST_KEPT[ev.REPLY]:  # or a remark would pass for the last reply of an older turn
            oldest = self.position(replies[0])
            newest[ev.REMARK] = [remark for remark in newest[ev.REMARK] if self.position(remark) > oldest]
        others = (message for messages in newest.values() for message in messages)
        return list(dict.fromkeys([*replies, *others, *self._failed_runs.values()]))

    @cached_property
    def both_sides(self) -> list[ev.Message]:
        """In order, less what was rewound. A run that failed has its error in `about`."""
        listed = {call.call_id for call in self._calls}
        others = (message for message in self.agents_side if message.role != ev.ERROR and message.call_id not in listed)
        agents = sorted([*others, *self._calls], key=self.position)
        for error, run in self._failed_runs.items():
            run.about = error.text
        return sorted([*self.messages, *without_rewound(agents, self.rewound)], key=self.position)

    def list_calls(self, calls: list[ev.Message]) -> None:
        """Before `both_sides` is read: adds a line for each of these calls, in place of any that it has as a run."""
        for call in calls:
            call.arrival = self._arrivals = self._arrivals + 1
        self._calls = calls

    def position(self, message: ev.Message) -> tuple[int, int, int]:
        return self._file_order[message.file], message.line, message.arrival

    def _add(self, event: ev.Event) -> None:
        if isinstance(event, ev.Message):
            self._add_message(event)
        elif isinstance(event, ev.Compaction):
            self.compactions.append(event)
        elif isinstance(event, ev.Edit) and event.path:
            self.edits.pop(event.path, None)
            self.edits[event.path] = event
        elif isinstance(event, ev.Todos):
            self.todos = event
        elif isinstance(event, ev.Goal):
            self.goal = event
        elif isinstance(event, ev.TurnEnd) and event.line >= self.turn_end.line:
            self.turn_end = event
        elif isinstance(event, ev.Wakeup):
            self.wakeup = event
        elif isinstance(event, ev.Rewound):
            self.rewound.append(event)

    def _add_message(self, message: ev.Message) -> None:
        if message.role != ev.PLAN and not message.text.strip():
            return
        message.arrival = self._arrivals = self._arrivals + 1
        self._file_order.setdefault(message.file, len(self._file_order))
        if message.role == ev.REPLY and self.logged and self.logged[-1].role == ev.REPLY:
            earlier = self.logged.pop()
            remark = earlier.with_text(earlier.text)
            remark.role = ev.REMARK
            self._keep_for_now(remark)
        if message.role == ev.REPLY or message.role in _USERS_SIDE:
            self.logged.append(message)
        elif message.role == ev.ERROR:
            self._add_error(message)
        elif message.role in self._newest:
            self._keep_for_now(message)

    def _add_error(self, error: ev.Message) -> None:
        run = next((run for run in reversed(self._newest[ev.RUN]) if run.call_id == error.call_id), None)
        if run:
            self._keep_for_now(error)
            self._failed_runs[error] = run

    def _keep_for_now(self, message: ev.Message) -> None:
        """An old run that is yielded late must still be here when its error follows, so room is made first."""
        if len(self._newest[message.role]) >= 2 * NEWEST_KEPT[message.role]:
            self._trimmed(message.role)
        self._newest[message.role].append(message)

    def _trimmed(self, role: str) -> list[ev.Message]:
        """Forgets all but the newest messages of this role, and returns those."""
        kept = self._newest[role] = sorted(self._newest[role], key=self.position)[-NEWEST_KEPT[role] :]
        if role == ev.ERROR:
            self._failed_runs = {error: self._failed_runs[error] for error in kept}
        return kept

    def _pair(self, messages: list[ev.Message]) -> None:
        """A reply is answered by the user's next message, and by one that corrects that answer before the agent speaks.

        A command in between, such as /compact, does not count.
        """
        reply, was_quoted = None, False
        for message in messages:
            if message.role == ev.REPLY:
                if was_quoted:  # without this one, the next message would seem to answer the quoted reply too
                    self.needed_replies.append(message)
                reply, was_quoted = message, False
                continue
            self.messages.append(message)
            if message.role == ev.COMMAND:
                continue
            may_answer = message.role == ev.PROMPT or message.about == ev.MID_TURN
            was_quoted = bool(reply and may_answer and attach_quote(message, reply.text, was_answered=was_quoted))
            if reply and was_quoted:
                self.needed_replies.append(reply)
                self.answered[message] = reply
            else:
                reply = None
        if reply:
            self.needed_replies.append(reply)


def without_rewound(messages: list[ev.Message], rewound: list[ev.Rewound]) -> list[ev.Message]:
    """Each file's messages come in the order of their lines, so one sweep will do."""
    if not rewound:
        return messages
    ahead: dict[str | None, list[ev.Rewound]] = {}
    for span in sorted(rewound, key=lambda span: -span.first):
        ahead.setdefault(span.file, []).append(span)
    gone_until: dict[str | None, int] = {}
    kept = []
    for message in messages:
        spans = ahead.get(message.file)
        while spans and spans[-1].first <= message.line:
            gone_until[message.file] = max(spans.pop().last, gone_until.get(message.file, -1))
        if message.line > gone_until.get(message.file, -1):
            kept.append(message)
    return kept
