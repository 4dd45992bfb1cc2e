"""What every log reader yields. They are plain classes, because importing `dataclasses` adds 15 ms to a hook."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

MARKER = "compactkit: restored after compaction"
"""The first line of every brief, by which logs show that it arrived."""
RECORD = f"{MARKER}\nThis conversation was compacted. In place of a summary, compactkit made this record"
"""How the record of an instant compaction begins."""
LATER_PART = "(compactkit, part "
"""How each part after the first begins, where a brief is sent in several."""
# How much a caller wants from a reader. A reader may yield more, and always yields Start and Compaction.
COMPACTIONS, USAGE, WORDS, EVERYTHING = "compactions", "usage", "words", "everything"
# The roles of a Message. Only the first two are the human's own words.
PROMPT = "prompt"  # began a turn
INTERJECTION = "aside"  # sent mid-turn: a message, an answer, or feedback on a tool
TASK = "task"  # what a subagent was told by its parent
COMMAND = "command"  # what the user ran, as `/name arguments` or `!shell command`
PLAN = "plan"  # the user approved a plan. The text is the agent's, and is empty where the log lacks it.
REPLY = "reply"  # the agent's visible text
CALL, OUTPUT = "call", "output"  # any tool's input and result, for EVERYTHING
# These are for WORDS only. Of each, a reader may skip all but the newest that `Conversation` keeps.
REMARK = "remark"  # a reply that is known not to be the last before the user's next message, and may be yielded late
REPORT = "report"  # what a subagent reported back
RUN = "run"  # a shell command or an MCP call that the agent made
ERROR = "error"  # the run with the same `call_id` failed, and this is its first error line
ATTACHED = "attached"  # the path of a file that was in the context. `about` says what it is: "image" or "skill".
AGENTS_SIDE = (REPLY, CALL, OUTPUT, REMARK, REPORT, RUN, ERROR, ATTACHED)
# The kinds of an Attachment, in the words of a report.
FILE_READS, HOOK_TEXT, INSTRUCTIONS, SKILLS = "file reads", "hook text", "instruction files", "skills"
MID_TURN = "mid-turn"
"""The `about` of a message that was typed while the agent worked."""

MAX_FORK_DEPTH = 50
"""A fork's file lacks what was said before it, which is then read from its parent's."""


class Event:
    line = 0
    time: str | None = None
    subagent: str | None = None
    """Set where one file holds a parent and its subagents."""
    file: str | None = None
    """Set when the event comes from another file, as in a fork."""


class Start(Event):
    branch: str | None = None
    repository: str | None = None
    """The top of the git work tree, where the log names it."""

    def __init__(
        self, session: str | None, cwd: str | None, owner: str | None = None, records_compactions: bool = True
    ) -> None:
        self.session, self.cwd = session, cwd
        self.owner = owner  # the subagent that the whole file belongs to
        self.records_compactions = records_compactions  # whether this log format has a record for them


class Title(Event):
    """What the session is called from here on."""

    def __init__(self, text: str, is_users: bool = False) -> None:
        self.text = text
        self.is_users = is_users  # a title that the user chose outranks a later one from the model


class Message(Event):
    answers = False
    """Whether `about` quotes the agent's words that this message answers."""
    runs_the_agent = False
    """For a command: whether it sets the agent to work, as a skill does and /compact does not."""
    may_pin = True
    """False where the log cannot prove that the user wrote it."""
    arrival = 0
    """Orders the messages of one line."""
    call_id = ""
    """What pairs a tool's call with its output. Empty where the output comes straight after the call."""

    def __init__(self, role: str, text: str, about: str | None = None) -> None:
        self.role, self.text = role, text
        self.about = about  # shown in brackets before the text

    def with_text(self, part: str) -> Message:
        """A copy with only this part of the text."""
        copy = Message(self.role, part, self.about)
        copy.line, copy.time, copy.file = self.line, self.time, self.file
        copy.answers, copy.arrival = self.answers, self.arrival
        return copy


def tool_message(role: str, text: str, call_id: str) -> Message:
    message = Message(role, text)
    message.call_id = call_id
    return message


class Attachment(Event):
    """Text that the agent or a hook added to the context. Only for EVERYTHING."""

    def __init__(self, kind: str, name: str, characters: int) -> None:
        self.kind, self.name, self.characters = kind, name, characters


class TurnEnd(Event):
    def __init__(self, certain: bool = True) -> None:
        self.certain = certain  # some releases log the last reply of a turn like any other


class Wakeup(Event):
    """A turn began that the user did not ask for."""

    def __init__(self, cause: str, is_own_work: bool = False) -> None:
        self.cause = cause  # as in "a scheduled task"
        self.is_own_work = is_own_work  # work that the agent itself set going has reported back


class Goal(Event):
    """The goal that the agent works towards over many turns. An empty text ends it."""

    def __init__(self, text: str) -> None:
        self.text = text


class Edit(Event):
    is_in_notes = False
    """Whether the reader keeps it in `Log.notes`, so that a checkpoint need not replay its line."""

    def __init__(self, path: str) -> None:
        self.path = path


def noted_edit(path: str, line: int, subagent: str | None = None) -> Edit:
    """An edit that the reader keeps in `Log.notes`."""
    edit = Edit(path)
    edit.line, edit.subagent, edit.is_in_notes = line, subagent, True
    return edit


class Todos(Event):
    def __init__(self, unfinished: list[str]) -> None:
        self.unfinished = unfinished


class Usage(Event):
    """One model request. `tokens` is its whole input, of which `cached` was read from the cache."""

    id: str | None = None

    def __init__(self, tokens: int, cached: int, output: int, model: str | None = None) -> None:
        self.tokens, self.cached, self.output, self.model = tokens, cached, output, model


class Rewound(Event):
    """The messages on these lines were rewound, or are copies."""

    def __init__(self, first: int, last: int) -> None:
        self.first, self.last = first, last


class FailedHook:
    """As logged, so mask it before showing it. The command or the error may be empty."""

    def __init__(self, command: str, exit_status: int | None, error: str) -> None:
        self.command, self.exit_status, self.error = command, exit_status, error
        self.is_ours = "compactkit" in command


class Compaction(Event):
    """Later records fill this in, so read it only once the reader has finished."""

    id: str | None = None
    tokens_before: int | None = None
    tokens_after: int | None = None
    next_request_tokens: int | None = None
    token_limit: int | None = None
    """The most that the model's context holds."""
    messages_removed: int | None = None
    duration_ms: int | None = None
    reason: str | None = None
    summary: str | None = None
    """The summary, or the text that stood in its place."""
    is_instant = False
    """Whether our record stood in the summary's place."""
    is_replaced = False
    """Whether another plugin chose what stayed, in place of a summary."""
    is_early = False
    """Whether compactkit started it between turns. The agent calls that manual."""
    encrypted = False
    verified = True
    kept: tuple[str, ...] = ()
    """The user's messages that the agent itself carried over."""
    kept_times: tuple[str, ...] = ()
    """The times of the messages that stayed whole after a record or a plugin's text."""
    brief: str | None = None
    """Ours: `delivered`, `cut`, `failed` or `missing`; None if the log cannot tell."""
    brief_parts: tuple[str, ...] = ()
    """The text of our brief, as the log records it."""
    reminder: bool | None = None
    """Whether any hook's text reached the model."""

    def __init__(self, trigger: str | None, kind: str = "summary", outcome: str = "applied") -> None:
        self.trigger, self.kind, self.outcome = trigger, kind, outcome
        self.failed_hooks: list[FailedHook] = []

    @property
    def hook_failures(self) -> int:
        return len(self.failed_hooks)

    @property
    def is_applied_summary(self) -> bool:
        return (self.kind, self.outcome) == ("summary", "applied")

    def summarised_as(self, text: str) -> None:
        """Our record is both the summary and the brief."""
        self.summary, self.is_instant = text, text.startswith(RECORD)
        if self.is_instant:
            self.hook_sent(text)

    def hook_sent(self, text: str, cut: bool = False) -> None:
        self.reminder = True
        if MARKER in text:
            self.brief = "cut" if cut else "delivered"
        if (MARKER in text or text.startswith(LATER_PART)) and text not in self.brief_parts:
            self.brief_parts += (text,)

    def hook_failed(self, hook: FailedHook) -> None:
        self.failed_hooks.append(hook)
        if hook.is_ours and self.brief is None:
            self.brief = "failed"

    def followed_by(self, tokens: int | None, hooks_are_logged: bool = True) -> None:
        """The first request on the compacted history has gone out, with whatever the hooks had given by then."""
        self.next_request_tokens = tokens
        if hooks_are_logged:
            self.brief, self.reminder = self.brief or "missing", bool(self.reminder)


def inherited(events: Iterable[Event], path: str) -> Iterator[Event]:
    """The parent's messages, but not its compactions, which count for the parent alone."""
    for event in events:
        if isinstance(event, (Message, Rewound)):
            event.file = event.file or path
            yield event
