"""Saves what the user wrote inside one of our entries, before that entry is rewritten or removed."""

import hashlib
from pathlib import Path

from compactkit.install.git import Checkout
from compactkit.install.plan import Plan

_DIGEST_LENGTH = 8


def rescue(plan: Plan, checkout: Checkout, source: Path, lines: list[str]) -> Path:
    """Returns the new file, which is beside `source` and has a suffix that no agent loads."""
    text = "\n".join(lines) + "\n"
    digest = hashlib.sha256(text.encode()).hexdigest()[:_DIGEST_LENGTH]
    saved = source.with_name(f"{source.name}.rescued-{digest}.txt")
    plan.pre_writes.insert(0, (saved, text))
    plan.private.add(saved)
    if checkout.ignored([source]):  # a personal file's lines must not end up in a commit
        for exclusion in checkout.exclude_entries([saved], f"compactkit-rescued-{digest}"):
            plan.write(exclusion.path, exclusion.put_first(plan.read(exclusion.path) or ""), exclusion.why)
    return saved
