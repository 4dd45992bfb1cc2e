"""What came of fitting some text into the room that it was given."""

from __future__ import annotations

from collections import Counter


class Fit:
    def __init__(self, text: str) -> None:
        self.text = text
        self.left_out: list[str] = []
        """For the model: everything that it is not getting."""
        self.lacks: list[str] = []
        """For the user: the part of that which they asked for and can put right."""
        self.cuts_personal_rules = False
        """Whether a pin, or a rule of the user's local or global setup, did not fit."""
        self.counts: Counter[str] = Counter()
        """How many of the user's rules, pins and messages the text holds, by that noun."""
        self.parts: dict[str, str] = {}
        """What is shown of each section, by its heading, and of each message, by its key."""
        self.never_sent = ""
        """For the model: what a brief lacks as a rule, which the user need not be told."""

    def add(self, other: Fit) -> None:
        """Takes over all but its text."""
        self.left_out += other.left_out
        self.lacks += other.lacks
        self.cuts_personal_rules |= other.cuts_personal_rules
        self.counts += other.counts
        self.parts |= other.parts

    def holding(self, number: int, noun: str) -> Fit:
        self.counts[noun] += number
        return self

    def omitting(self, happened: object, what: str) -> Fit:
        if happened:
            self.left_out.append(what)
        return self

    def lacking(self, what: str) -> None:
        self.left_out.append(what)
        self.lacks.append(what)
