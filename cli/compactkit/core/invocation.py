"""One call of the hook, and the brief that it can ask for."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from functools import cached_property

from compactkit.core import checkpoint, claims, platform, rest, state
from compactkit.core.brief import notices
from compactkit.core.brief.builder import AgentLimits, Brief
from compactkit.core.brief.page import Fit
from compactkit.core.brief.pins import LISTED, Pins
from compactkit.core.brief.work import WorkState
from compactkit.core.checkpoint import Reader
from compactkit.core.conversation import Conversation
from compactkit.core.events import WORDS, Event, Message
from compactkit.core.jsonl import Log, Row, string
from compactkit.core.project import FOLDER, Options, Rules

OWN_RECALL = "compactkit recall --own"
"""Whatever follows these words, they reach only the caller's session. So `init` may allow them."""
MAX_LOG_BYTES = 4 << 30
"""A larger log would take longer to read than an agent waits for a hook."""
_MAX_FAULT_TEXT = 300


class HookInvocation:
    def __init__(self, agent: str, event: str, root: str, payload: Row) -> None:
        self.agent = agent
        self.event = event
        self.root = root
        self.payload = payload
        self.faults: list[Exception] = []
        self.shell_session = ""
        """The id by which `OWN_RECALL` would find the session in the agent's shell, if that is known."""
        self.session_key = ""
        """The session's id, where its log is a store of many sessions. The reader must then select that one."""
        self.sent = ""
        self.lacks: list[str] = []
        """What the brief that was sent should have held and did not."""
        self.log_problem = ""
        """What a brief would lack because of the session's log."""
        self._is_for_subagent = False
        self._parents_pins: list[str] = []
        self._has_second_part = False
        self._why_not_instant = ""
        self._page = Fit("")

    @cached_property
    def options(self) -> Options:
        return Options(self.root)

    def field(self, *names: str) -> str:
        """The first of these that the agent gave."""
        return next(filter(None, (string(self.payload.get(name)) for name in names)), "")

    def claim(self) -> bool:
        """False if the hook of another setup answers this event."""
        setup = os.environ.get("COMPACTKIT_SETUP") or os.path.join(self.root, FOLDER)
        return claims.claim(os.environ, os.path.realpath(setup), self.agent, self.payload)

    def pins(self, read: Reader, log: str) -> Pins:
        """The main thread's pins. A session has no log until its first prompt is written."""
        return Pins(self._read(read, log, None).both_sides if os.path.isfile(log) else ())

    def acknowledge(self, read: Reader, log: str, prompt: Message) -> str:
        """The user's line about the pins in a prompt that is not in the log yet. Empty if there is nothing to say."""
        if not Pins([prompt]).changes or not self.claim():
            return ""
        pins = self.pins(read, log)
        pins.take(prompt)
        if self.options.quiet and not self.faults and LISTED not in pins.changes:
            return ""
        return notices.after_prompt(pins, has_failed=bool(self.faults), program=_program())

    def left_behind(self, pins: int, session: str) -> str:
        """The user's line about the pins of a session that was cleared. `quiet` hides no loss, so it is shown."""
        return notices.after_clear(pins, session, _program())

    def pins_to_pass_on(self, read: Reader, log: str) -> list[str]:
        """For a subagent that is starting. Empty if another setup gives them."""
        return list(self.pins(read, log).by_text) if self.claim() else []

    def read_parents_pins(self, read: Reader, log: str) -> None:
        """Before `prepare`, for a subagent's brief."""
        self._is_for_subagent = True
        self._parents_pins = list(self.pins(read, log).by_text)
        if not os.path.isfile(log):
            self.log_problem = "the user's pins (the main session's log was not found)"

    def brief(self, limits: AgentLimits, read: Reader, log: str, subagent: str | None = None) -> str:
        return self.send(self.prepare(limits, log, lambda: self.conversation(read, log, subagent)))

    def conversation(self, read: Reader, log: str, subagent: str | None = None) -> Conversation:
        """As much as can be read. The rules go out whatever is wrong with the log."""
        if not os.path.isfile(log):
            self.log_problem = "the user's words and pins (the session's log was not found)"
            return Conversation((), subagent)
        earlier_faults = len(self.faults)
        conversation = self._read(read, log, subagent)
        if len(self.faults) > earlier_faults:
            self.log_problem = "some of the user's words and pins (the session's log could not be read to its end)"
        elif not conversation.start.line and not conversation.messages:
            self.log_problem = "the user's words and pins (the session's log is empty or of an unknown format)"
        return conversation

    def _read(self, read: Reader, log: str, subagent: str | None) -> Conversation:
        if self.session_key:  # only a file of lines has checkpoints, and a size that tells how long it takes to read
            return Conversation(self._until_a_fault(read, log), subagent)
        if os.path.getsize(log) > MAX_LOG_BYTES:
            self.faults.append(ValueError(f"the session log is over the limit of {MAX_LOG_BYTES >> 30} GiB"))
            return Conversation((), subagent)
        return checkpoint.read_conversation(read, log, subagent, self.faults)

    def _until_a_fault(self, read: Reader, log: str) -> Iterator[Event]:
        try:
            yield from read(Log(log), WORDS)
        except Exception as error:
            self.faults.append(error)

    def prepare(self, limits: AgentLimits, log: str, load: Callable[[], Conversation]) -> Brief:
        work = WorkState(self.root, self.field("cwd"))  # first, so that git runs while the log is read
        conversation = load()
        options = self.options
        if options.fault:
            self.faults.append(options.fault)
        rules = Rules(self.root)
        self.faults += (ValueError(f"{name}: {fault}") for name, fault in rules.faults.items())
        work.gather(conversation)
        work.include(options)
        recall = _how_to_recall(log, self.session_key, self.shell_session)
        brief = Brief(rules, conversation, work, limits, recall, options.history)
        brief.inherit(self._parents_pins)
        brief.content.lacks += options.lacks
        if self.log_problem:
            brief.content.lacks.append(self.log_problem)
        return brief

    def send(self, brief: Brief, cap: int | None = None) -> str:
        return self.send_page(self._fit(brief, cap))

    def send_first_part(self, brief: Brief, session: str, log: str) -> str:
        """What the agent's cap keeps out is noted for `send_rest`."""
        whole = self._fit(brief, sys.maxsize)
        if brief.limits.size(whole.text) <= brief.limits.cap:
            return self.send_page(whole)
        brief.has_second_part = True
        page = self._fit(brief, None)
        keys = [key for key, text in whole.parts.items() if page.parts.get(key) != text]
        self._has_second_part = brief.has_second_part = bool(keys) and rest.save(session, log, keys)
        return self.send_page(page) if brief.has_second_part else self.send(brief)

    def send_rest(self, brief: Brief, keys: set[str]) -> str:
        """Empty if the user has since had all of it forgotten."""
        brief.keep_only(keys)
        page = self._fit(brief, None)
        return self.send_page(page) if any(page.parts.values()) else ""

    def _fit(self, brief: Brief, cap: int | None) -> Fit:
        page = brief.fit(self.options.budget, cap)
        if page.cuts_personal_rules and self.options.personal_budget > self.options.budget:
            page = brief.fit(self.options.personal_budget, cap)
        return page

    def send_page(self, page: Fit) -> str:
        self.sent = page.text
        self.lacks = page.lacks
        self._page = page
        return page.text

    def notice(self, *, is_instant: bool = False, why_not_instant: str = "") -> str:
        """The user's line about the brief or record that was sent. `quiet` hides it only if all went well."""
        self._why_not_instant = why_not_instant
        if self.options.quiet and not (self.faults or self.lacks or why_not_instant):
            return ""
        return notices.after_compaction(
            self._page,
            for_subagent=self._is_for_subagent,
            has_failed=bool(self.faults),
            program=_program(),
            has_second_part=self._has_second_part,
            how=notices.how_compacted(is_instant, why_not_instant),
        )

    def record(self) -> None:
        if self.sent:
            facts = {"agent": self.agent, "characters": len(self.sent), "lacks": self.lacks}
            if self._why_not_instant:
                facts["why_not_instant"] = self._why_not_instant
            state.record(os.environ, self.root, state.DELIVERY, **facts)
        if self.faults:
            message = "; ".join(f"{type(fault).__name__}: {fault}"[:_MAX_FAULT_TEXT] for fault in self.faults)
            state.record(os.environ, self.root, state.ERROR, agent=self.agent, message=message)


def _how_to_recall(log: str, session_key: str, shell_session: str) -> str:
    if not os.path.isfile(log):
        return ""
    session, program = platform.shell_word(session_key or os.path.abspath(log)), _program()
    if not program:
        # A store of many sessions is not for the agent to search: it may hold credentials too.
        return "" if session_key else f"To get any of it, search the session's log: {session}"
    if program == "compactkit" and shell_session and shell_session in session:
        return f'To get any of it, run: `{OWN_RECALL} "WORDS"`'
    return f'To get any of it, run: `{program} recall "WORDS" --session {session}`'


def _program() -> str | None:
    """The command that runs compactkit in the agent's shell. A plugin alone has none."""
    if platform.find_program("compactkit", os.environ):
        return "compactkit"
    if os.environ.get("COMPACTKIT_RUNTIME_ONLY"):
        return None
    if script := platform.find_program("compactkit", {"PATH": os.path.dirname(sys.executable)}):
        return platform.shell_program(script, os.environ)
    return f"{platform.shell_program(sys.executable, os.environ)} -P -m compactkit"
