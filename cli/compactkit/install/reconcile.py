"""Reverts the entries in a receipt that are no longer wanted and applies those that are, saving what the user typed."""

import hashlib
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from compactkit.agents.common.install import pins_script
from compactkit.agents.registry import having
from compactkit.core import state
from compactkit.core.errors import with_file
from compactkit.edits.entries import (
    Block,
    Entry,
    JsonItem,
    JsonValue,
    TomlItem,
    UndoState,
    WholeFile,
    apply_once,
    same_content,
)
from compactkit.edits.entries.in_json import script_of, strings_in
from compactkit.edits.entries.in_text import line_digests
from compactkit.edits.lines import is_blank, with_lf
from compactkit.install import receipt, rules
from compactkit.install.git import Checkout
from compactkit.install.plan import Plan, is_writable
from compactkit.install.receipt import MAX_SHOWN_CHARACTERS, FileRecord, Receipt
from compactkit.install.rules import without_block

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


class WrittenRules:
    """Tells the lines that we wrote into a block of rules from those that the user typed there.

    The receipt cannot say: it is committed, so anything in it that follows the rules would conflict in every merge.
    """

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
        if block and is_writable(self._digests_file):  # without the digests, a removed rule is only rescued needlessly
            text = "\n".join(sorted(line_digests(block.lines))) + "\n"
            self.plan.pre_writes.append((self._digests_file, text))

    def forget(self) -> None:
        if is_writable(self._digests_file):
            self.plan.pre_writes.append((self._digests_file, None))

    def _last_written(self) -> frozenset[str]:
        try:
            return frozenset(self._digests_file.read_text(encoding="ascii").split())
        except (OSError, ValueError):
            return frozenset()

    @cached_property
    def _committed(self) -> frozenset[str]:
        versions = receipt.committed_texts(self.source, self.checkout)
        return frozenset().union(*(line_digests(rules.possible_lines(text)) for text in versions))


class Reconciler:
    """One receipt and the files that it lists."""

    def __init__(self, plan: Plan, path: Path, checkout: Checkout) -> None:
        self.plan = plan
        self.root = checkout.root
        self.checkout = checkout
        self.path = path
        plan.guard(self.path)
        self.exists = plan.read(self.path) is not None
        self.receipt = Receipt.parse(plan.read(self.path), self.path, checkout, plan)
        self._is_lost = not self.exists and receipt.is_expected(path)
        if self._is_lost:
            self.receipt = receipt.committed_receipt(path, checkout, plan)
        self._written_rules = WrittenRules(plan, path.parent, checkout)
        self._unknown_values: list[Entry] = []

    @property
    def entries(self) -> list[Entry]:
        return [entry for record in self.receipt.files.values() for entry, _ in record.entries]

    def without_ours(self, path: Path, text: str | None) -> str | None:
        record = self.receipt.files.get(self.plan.real(path))
        return self._reverted(path, text, deepcopy(record), record.entries) if record else text

    def is_only_our_block(self, path: Path) -> bool:
        """Whether the file has nothing outside our block of rules, whatever was typed inside it."""
        record = self.receipt.files.get(path, FileRecord())
        text = self.plan.read(path) or ""
        for entry, _ in record.entries:
            if record.created and isinstance(entry, Block) and entry.holds_rules:
                outside = without_block(text, entry.begin, entry.end)
                return with_lf(outside).strip() == record.initial_text.strip()
        return False

    def wrote(self, path: Path) -> bool:
        """Whether the whole file came from us, edited since or not."""
        record = self.receipt.files.get(self.plan.real(path), FileRecord())
        return any("digest" in undo_state for _, undo_state in record.entries)

    def adopt(self, entries: list[Entry]) -> None:
        """Stands in for a lost receipt, by assuming that these entries were applied."""
        for path, file_entries in self._by_file(entries).items():
            assumed = FileRecord(created=True, initial_text=file_entries[0].initial_text)
            record = self.receipt.files.setdefault(path, assumed)
            recorded = {_key(entry): (entry, undo_state) for entry, undo_state in record.entries}
            for entry in file_entries:
                if _is_unmarked(entry) and record is not assumed:
                    continue  # the committed receipt says whether it is ours
                if _key(entry) not in recorded:
                    recorded[_key(entry)] = (entry, self._recover_undo_state(path, entry))
                elif receipt.holds_value(entry, self.plan.read(path)):  # it may have changed since the commit
                    recorded[_key(entry)] = (entry, recorded[_key(entry)][1])
            record.entries = list(recorded.values())

    def _recover_undo_state(self, path: Path, entry: Entry) -> UndoState:
        if not receipt.holds_value(entry, self.plan.read(path)):
            return {}
        undo_state = receipt.undo_state_from_history(entry, path, self.checkout)
        if undo_state is None:
            self._unknown_values.append(entry)
        return undo_state or {}

    def reconcile(self, entries: list[Entry]) -> None:
        if self._is_lost:
            self.adopt(entries)
            self._is_lost = False
        for entry in self._unknown_values:
            self.plan.note(
                f"The receipt was lost, so what {self.plan.context.show(entry.path)} held before our "
                f"{entry.why or 'value'} is unknown. `uninstall` leaves the value as it is: check it."
            )
        wanted = self._by_file(entries)
        old = self.receipt
        new = Receipt(empty_folders=list(old.empty_folders))
        # Written first, with both the old files and the new, so that a killed run can be undone.
        interim = Receipt(deepcopy(old.files), new.empty_folders)
        for path in dict.fromkeys([*wanted, *old.files]):
            record = deepcopy(old.files.get(path)) or FileRecord()
            if self._is_managed_elsewhere(path):
                self._describe_file(path, record, wanted.get(self.plan.real(path), []))
            else:
                self._reconcile_file(path, record, wanted.get(path, []))
            if record.entries:
                new.files[path] = interim.files[path] = record
            if path not in old.files:
                folder = self._empty_folder_above(path)
                if folder and folder not in new.empty_folders:
                    new.empty_folders.append(folder)
        self.plan.kept_folders.update(new.empty_folders)
        new_text = new.dump(self.checkout)
        old_text = self.plan.read(self.path) or ""
        if new_text is None or not same_content(new_text, old_text, self.path):
            self.plan.write(self.path, new_text, "receipt")
        if new_text is not None:
            self.plan.pre_writes.append((self.path, interim.dump(self.checkout)))
        if entries:
            self._written_rules.remember(entries)
        elif any(isinstance(entry, Block) and entry.holds_rules for entry in self.entries):
            self._written_rules.forget()
        self.receipt = new

    def _empty_folder_above(self, path: Path) -> Path | None:
        """The nearest existing folder above the file, if it is empty and below the root."""
        if self.root not in path.parent.parents or self.checkout.is_exclude_file(path):
            return None
        nearest = next(folder for folder in path.parents if folder.exists())
        return None if nearest == self.root or any(nearest.iterdir()) else nearest

    def _by_file(self, entries: list[Entry]) -> dict[Path, list[Entry]]:
        """Groups the entries by real path. Of two with the same key, the last wins."""
        files: dict[Path, dict[object, Entry]] = {}
        for entry in entries:
            by_key = files.setdefault(self.plan.guard(entry.path), {})
            by_key[_key(entry)] = entry
        return {path: list(by_key.values()) for path, by_key in files.items()}

    def _is_managed_elsewhere(self, path: Path) -> bool:
        """Whether it is one of the user's own settings and read-only, as with Nix or a mount."""
        is_in_our_folder = path.parent == self.plan.real(self.path.parent)
        return self.checkout.is_home and not is_in_our_folder and not is_writable(self.plan.real(path))

    def _describe_file(self, path: Path, record: FileRecord, wanted: list[Entry]) -> None:
        """Tells the user what to change in a file that we may not write."""
        text = self.plan.read(path)
        wanted_keys = {_key(entry) for entry in wanted}
        stale = [pair for pair in record.entries if _key(pair[0]) not in wanted_keys]
        has_stale = bool(stale) and self._reverted(path, text, deepcopy(record), stale) != text
        if not has_stale:
            record.entries = [pair for pair in record.entries if pair not in stale]
        to_declare = None
        with with_file(path):
            for entry in wanted:
                if apply_once(entry, text) != text:
                    to_declare = apply_once(entry, to_declare)
        # The name that the agent reads, since the link's target may be a file in a store.
        name = wanted[0].path if wanted else path
        shown = self.plan.context.show(name)
        if has_stale:
            reasons = ", ".join(dict.fromkeys(entry.why for entry, _ in stale))
            self.plan.note(f"{shown} is read-only. Remove our entries ({reasons}) where you manage that file.")
        if to_declare:
            self.plan.note(f"{shown} is read-only. Declare this where you manage that file:\n{to_declare.rstrip()}")
        if has_stale or to_declare:
            self.plan.unwritable.append(name)

    def _reconcile_file(self, path: Path, record: FileRecord, wanted: list[Entry]) -> None:
        wanted_keys = {_key(entry) for entry in wanted}
        stale = [(entry, undo_state) for entry, undo_state in record.entries if _key(entry) not in wanted_keys]
        if stale:
            self.plan.emptied.add(path)
            before = self.plan.read(path)
            text = self._reverted(path, before, record, stale)
            for entry, _ in stale:
                self._rescue_hook_edits(path, entry, None, before, text)
                if _our_hooks(entry, text):
                    self.plan.note(
                        f"A hook of ours stays in {self.plan.context.show(path)}, because you added to its command "
                        "or its group. Our part of it does nothing without the setup."
                    )
            if text and any(isinstance(entry, WholeFile) and "digest" in undo_state for entry, undo_state in stale):
                self.plan.note(f"{self.plan.context.show(path)} has your edits, so it stays.")
            reasons = dict.fromkeys(entry.why for entry, _ in stale if entry.why)
            self.plan.write(path, text, ", ".join(reasons))
        for entry in wanted:
            self._apply_and_record(path, record, entry)

    def _apply_and_record(self, path: Path, record: FileRecord, entry: Entry) -> None:
        for index, (old, undo_state) in enumerate(record.entries):
            if _key(old) == _key(entry):
                self._apply(path, record, entry, undo_state, old)
                record.entries[index] = (entry, undo_state)
                return
        undo_state = {}
        before = self.plan.read(path)
        self._apply(path, record, entry, undo_state, old=None)
        is_users_own = _is_unmarked(entry) and self.plan.read(path) == before
        if not is_users_own:
            record.entries.append((entry, undo_state))

    def _apply(self, path: Path, record: FileRecord, entry: Entry, undo_state: UndoState, old: Entry | None) -> None:
        """`old` is the entry that this one replaces."""
        text = self.plan.read(path)
        if text is None:
            record.created = True
            text = ""
        if is_blank(text) and entry.initial_text:
            text += entry.initial_text
            record.initial_text = entry.initial_text
        known_user_value = undo_state.get("previous")
        with with_file(path):
            if isinstance(entry, Block):
                old_lines = old.lines if isinstance(old, Block) else ()
                if not entry.holds_rules:
                    entry = replace(entry, earlier=frozenset(old_lines))
                elif not self._clear_to_rewrite(path, replace(entry, lines=(*entry.lines, "", *old_lines)), text):
                    return
            if isinstance(entry, WholeFile):
                if not entry.is_ours(text, undo_state):
                    self.plan.note(f"{self.plan.context.show(path)} is your own, so ours was not put over it.")
                elif text and old is None:  # we created it, but the receipt that said so was lost
                    record.created = True
            new_text = _for_its_agent(entry).apply(text, undo_state)
            self._rescue_hook_edits(path, entry, old, text, new_text)
            self.plan.write(path, new_text, entry.why)
        user_value = undo_state.get("previous")
        if old and new_text != text and user_value is not None and user_value != known_user_value:
            self.plan.note(
                f"{self.plan.context.show(path)} was changed by hand to {user_value.strip()[:MAX_SHOWN_CHARACTERS]}, "
                "but the config wins. Set a window with `compactkit window VALUE`."
            )

    def _clear_to_rewrite(self, path: Path, block: Block, text: str) -> bool:
        """Rescues any lines that the user typed into a block of rules. False if they must stay where they are."""
        typed = self._written_rules.recognising(block, text).user_lines(text)
        if not typed:
            return True
        show = self.plan.context.show
        found = f"Lines were typed inside our block in {show(path)}."
        advice = f"rules belong in {show(self._written_rules.source)}."
        if not self.plan.may_move_typed_lines:
            self.plan.note(f"{found} The block was left as it is, but `sync` will move them out; {advice}")
            return False
        saved = rescue(self.plan, self.checkout, path, typed)
        self.plan.note(f"{found} They move to {show(saved)}; {advice}")
        return True

    def _rescue_hook_edits(
        self, path: Path, entry: Entry, old: Entry | None, before: str | None, after: str | None
    ) -> None:
        """Rescues what the user wrote in our hooks, if the change drops it."""
        if before == after:
            return
        not_lost = strings_in([getattr(entry, "value", None), getattr(old, "value", None), _our_hooks(entry, after)])
        lost = [string for string in strings_in(_our_hooks(entry, before)) if string not in not_lost]
        if lost:
            show = self.plan.context.show
            saved = rescue(self.plan, self.checkout, path, lost)
            self.plan.note(f"Our hook in {show(path)} was edited by hand. Your text moves to {show(saved)}.")

    def _reverted(
        self, path: Path, text: str | None, record: FileRecord, stale: list[tuple[Entry, UndoState]]
    ) -> str | None:
        """Removes the stale entries from the record and from the text. None means that the file should go."""
        record.entries = [pair for pair in record.entries if pair not in stale]
        if text is None:
            return None
        with with_file(path):
            for entry, undo_state in reversed(stale):
                if isinstance(entry, Block):
                    text = self._written_rules.recognising(entry, text).revert(text, undo_state)
                elif not is_blank(text):
                    text = _for_its_agent(entry).revert(text, undo_state)
        if record.entries:
            return text
        for initial_text in (record.initial_text, record.initial_text.replace("\n", "\r\n")):
            rest = text.removesuffix(initial_text)
            if is_blank(rest):
                text = rest
        return None if record.created and is_blank(text) else text


def _is_unmarked(entry: Entry) -> bool:
    return isinstance(entry, JsonItem) and entry.is_unmarked


def _our_hooks(entry: Entry, text: str | None) -> list[object]:
    if isinstance(entry, JsonItem | JsonValue | TomlItem) and text and not is_blank(text):
        return entry.our_hooks(text)
    return []


def _for_its_agent(entry: Entry) -> Entry:
    """A receipt does not say which agent a hook is for, but the hook's command does."""
    if not isinstance(entry, JsonItem):
        return entry
    names = [agent.name for agent in having("install") if agent.trusts_hooks_by_place]
    return replace(entry, keeps_places=script_of(entry.value) in (*names, *map(pins_script, names)))


def _key(entry: Entry) -> tuple[type[Entry], object]:
    return type(entry), entry.identity
