"""Tells the lines that we wrote into a block of rules from those that the user typed there.

The receipt cannot say: it is committed, so anything in it that follows the rules would conflict in every merge.
"""

import os
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from compactkit.core import state
from compactkit.edits.entries import Block, Entry
from compactkit.edits.entries.marked_block import line_digests
from compactkit.install import recovery, rules
from compactkit.install.git import Checkout
from compactkit.install.plan import Plan


class WrittenRules:
    def __init__(self, plan: Plan, folder: Path, checkout: Checkout) -> None:
        self.plan = plan
        self.checkout = checkout
        self.source = folder / "rules.md"
        private_folder = state.repository_folder(plan.context.env, str(checkout.root))
        self._digests_file = Path(private_folder, f"written-{folder.name.lstrip('.')}.txt")

    def recognising(self, block: Block, text: str) -> Block:
        """The block, able to recognise earlier rules in `text`. Git is asked last, because it is slow."""
        if not block.holds_rules or not block.user_lines(text):
            return block
        if self.plan.real(block.path) == self.plan.real(self.source):
            # The rules are the rest of this file, so the block may hold the only copy of any other line.
            outside = rules.without_block(text, block.begin, block.end)
            return replace(block, earlier=line_digests(rules.possible_lines(outside)))
        current = line_digests(rules.possible_lines(self.plan.read(self.source) or ""))
        block = replace(block, earlier=current | self._last_written())
        if block.user_lines(text):
            block = replace(block, earlier=block.earlier | self._committed)
        return block

    def remember(self, entries: list[Entry]) -> None:
        """Keeps digests in the private state folder, for rules that are removed before any commit has them."""
        block = next((entry for entry in entries if isinstance(entry, Block) and entry.holds_rules), None)
        if block and self._is_writable():  # without the digests, a removed rule is only rescued needlessly
            text = "\n".join(sorted(line_digests(block.lines))) + "\n"
            self.plan.pre_writes.append((self._digests_file, text))

    def forget(self) -> None:
        if self._is_writable():
            self.plan.pre_writes.append((self._digests_file, None))

    def _is_writable(self) -> bool:
        nearest = next(folder for folder in self._digests_file.parents if os.path.exists(folder))
        return nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)

    def _last_written(self) -> frozenset[str]:
        try:
            return frozenset(self._digests_file.read_text(encoding="ascii").split())
        except (OSError, ValueError):
            return frozenset()

    @cached_property
    def _committed(self) -> frozenset[str]:
        versions = recovery.committed_texts(self.source, self.checkout)
        return frozenset().union(*(line_digests(rules.possible_lines(text)) for text in versions))
