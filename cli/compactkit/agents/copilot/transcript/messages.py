"""One thread's prompts and replies. Copilot logs much that it wrote itself as `user.message` too."""

from __future__ import annotations

import re

from compactkit.core import events as ev
from compactkit.core.brief.notes import TITLE, words_in
from compactkit.core.jsonl import Log, Row, mapping, mappings, string

NOTICE_OPENING = "<system_"
_OBJECTIVE_LABEL = "Autopilot objective: "
_REWRITES = ("modifiedPrompt", "modifiedTransformedPrompt")
_TIMESTAMP = re.compile(r"<current_datetime>[^<]*</current_datetime>")
_REMINDER = "<system_reminder>"
_IMAGE_ENDINGS = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_REWRITTEN_ARGUMENTS = "(with arguments that a hook rewrote)"


class Prompt(ev.Message):
    """A `user.message`. Copilot may keep these beside a summary, and never keeps an answer in a dialog."""


class Messages:
    def __init__(self, log: Log, subagent: str) -> None:
        self._log, self._subagent = log, subagent
        self._handoff_note = ""
        self._has_rewriting_hook = False
        self.stop_reason = ""
        """What an `agentStop` hook last said to keep the agent working. It is then logged like a typed prompt."""

    def take(self, kind: str, data: Row) -> list[ev.Message]:
        text = string(data.get("content"))
        if kind == "assistant.message" and text:
            return [ev.Message(ev.REPLY, text)]
        if kind == "user.message" and text and text != self.stop_reason:
            return self._from_prompt(text, data)
        if kind == "hook.end":
            return self._from_hook(data.get("hookType"), mapping(data.get("output")))
        return []

    def _from_prompt(self, typed: str, data: Row) -> list[ev.Message]:
        """`content` is what was typed. A hook may have taken words out of it, and the model must not get those."""
        sent = string(data.get("transformedContent"))
        if self._subagent:
            return [Prompt(ev.TASK, self._as_sent(typed, sent))]
        if data.get("source") == "autopilot-objective" and typed.startswith(_OBJECTIVE_LABEL):
            return [self._command("/autopilot", typed.removeprefix(_OBJECTIVE_LABEL), sent)]
        if not is_from_user(data):
            return []
        if data.get("delivery") == "steering":
            return [Prompt(ev.INTERJECTION, self._as_sent(typed, sent), ev.MID_TURN)]
        if command := _command_in(typed, sent):
            return [self._command(*command, sent)]
        about = "in plan mode" if data.get("agentMode") == "plan" else None
        return [Prompt(ev.PROMPT, self._as_sent(typed, sent), about)]

    def _as_sent(self, typed: str, sent: str) -> str:
        if not sent or typed.strip() in sent:
            return typed
        words = _TIMESTAMP.sub("", sent).partition(_REMINDER)[0].strip()
        if self._has_rewriting_hook or (words and not _is_label(typed, words)):
            return words
        return typed

    def _command(self, name: str, arguments: str, sent: str) -> Prompt:
        arguments = arguments.strip()
        if self._has_rewriting_hook and arguments not in sent:
            arguments = _REWRITTEN_ARGUMENTS
        command = Prompt(ev.COMMAND, f"{name} {arguments}".strip())
        command.runs_the_agent = True
        return command

    def _from_hook(self, hook: object, output: Row) -> list[ev.Message]:
        if not self._has_rewriting_hook and any(key in output for key in _REWRITES):
            self._has_rewriting_hook = True
            self._log.keep()
        if hook in ("agentStop", "subagentStop") and string(output.get("reason")):
            self.stop_reason = output["reason"]
            self._log.keep(latest_of=f"stop reason {self._subagent}")
        elif hook == "sessionStart":
            _, title, rest = string(output.get("additionalContext")).partition(TITLE)
            if title and title + rest != self._handoff_note:  # a restart sends it again, which makes it no newer
                self._handoff_note = title + rest
                return list(words_in(self._handoff_note))
        return []


def attached(kind: str, data: Row) -> list[ev.Message]:
    """The skill that was loaded, or the images that came with a prompt. A compaction drops both."""
    if kind == "skill.invoked":
        return [ev.Message(ev.ATTACHED, string(data.get("path")), "skill")]
    paths = (string(attachment.get("path")) for attachment in mappings(data.get("attachments")))
    return [ev.Message(ev.ATTACHED, path, "image") for path in paths if path.lower().endswith(_IMAGE_ENDINGS)]


def is_from_user(data: Row) -> bool:
    is_notice = string(data.get("content")).startswith(NOTICE_OPENING)
    return data.get("source") in (None, "user") and not is_notice and not data.get("isAutopilotContinuation")


def _command_in(text: str, sent: str) -> tuple[str, str] | None:
    """Its name and arguments. Only the text that was sent tells a command from a prompt that begins like one."""
    skill = re.match(r"/\S+", text)
    if skill and f'The user explicitly invoked the "{skill[0]}" skill' in sent:
        return skill[0], text[skill.end() :]
    built_in = re.match(r"(\w+)(?:: |$)", text)  # `/review the parser` is logged as "Review: the parser"
    if built_in and f"via the /{built_in[1].lower()} command" in sent and text not in sent:
        return f"/{built_in[1].lower()}", text[built_in.end() :]
    return None


def _is_label(text: str, sent: str) -> bool:
    """Whether it stands for a template of Copilot's own, as "/init" and "Fleet deployed: ARGUMENTS" do."""
    _, has_arguments, arguments = text.partition(": ")
    return arguments in sent if has_arguments else bool(re.fullmatch(r"/[\w-]+", text))
