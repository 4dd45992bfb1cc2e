"""Entries in a JSON file, and how our commands and the user's additions to them are recognised there."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from compactkit.edits.entries.base import LAUNCHER, LOCAL_LAUNCHER, Entry, UndoState
from compactkit.edits.json_text import JsonText, Keys

_LAUNCHERS = {
    "team": re.escape(LAUNCHER),
    "local": re.escape(LOCAL_LAUNCHER).removesuffix("sh") + "(sh|ps1)",
    "global": r"/compactkit/hook\.(sh|ps1)\S* [\w-]+ \w+ global\b",
    "personal": r"/hook\.ps1' [\w-]+ \w+ personal\b",
}
_SCRIPT = re.compile(r"/hook\.sh\S* ([\w-]+) ")

_END_OF_LIST = -1
PLACEHOLDER = {"matcher": "keeps-the-place-of-later-hooks", "hooks": []}


def calls_launcher(value: Any) -> bool:
    return launcher_kind(value) is not None


def launcher_kind(value: Any) -> str | None:
    """The kind of scope whose launcher a hook or a command calls."""
    text = json.dumps(value)
    return next((kind for kind, pattern in _LAUNCHERS.items() if re.search(pattern, text)), None)


def script_of(value: Any) -> str | None:
    """The script that a hook asks the launcher for, such as an agent's name."""
    match = _SCRIPT.search(json.dumps(value))
    return match[1] if match else None


def strings_in(value: Any) -> list[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [string for child in value for string in strings_in(child)]
    return [value] if isinstance(value, str) else []


def with_additions(ours: Any, current: Any) -> Any:
    """Our value, but with each command as `current` has it, where the user has added to that command."""
    if isinstance(ours, dict):
        return {key: with_additions(child, current) for key, child in ours.items()}
    if isinstance(ours, list):
        return [with_additions(child, current) for child in ours]
    if not calls_launcher(ours):
        return ours
    return next((string for string in strings_in(current) if _extends(string, ours)), ours)


def has_additions(ours: Any, current: Any) -> bool:
    return bool(with_additions(ours, current) != ours)


def _extends(command: str, ours: str) -> bool:
    # In `sh -c '...'`, the addition may stand before the closing quote.
    before, found, _ = command.partition(ours.removesuffix("'"))
    is_commented_out = "#" in before
    return bool(found) and command != ours and not is_commented_out


@dataclass(frozen=True)
class _InJson(Entry):
    keys: tuple[str, ...]
    value: Any
    comments: bool = field(default=False, kw_only=True)
    trailing_commas: bool = field(default=False, kw_only=True)

    @property
    def identity(self) -> object:
        return self.keys

    @property
    def initial_text(self) -> str:
        return "{}\n"

    def current_values(self, text: str) -> list[Any]:
        """What the text has at our keys: the items of a list, or else the one value."""
        current = self._parse(text).get(self.keys)
        return current if isinstance(current, list) else [current]

    def our_hooks(self, text: str) -> list[Any]:
        """The hooks or commands that call our launcher, as the text has them."""
        hooks = [hook for item in self.current_values(text) for hook in _hooks_of(item) or [item]]
        return list(filter(self._calls_our_launcher, hooks))

    def _parse(self, text: str) -> JsonText:
        return JsonText(text, self.comments, self.trailing_commas)

    def _add(self, json_text: JsonText, keys: Keys, value: Any, undo_state: UndoState) -> str:
        """Inserts the value at `keys`, with any containers that are missing on the way."""
        depth = json_text.depth(keys)
        container, first_missing = keys[:depth], keys[depth]
        for key in reversed(keys[depth + 1 :]):
            value = [value] if key == _END_OF_LIST else {key: value}
        json_text.require(container, list if first_missing == _END_OF_LIST else dict)
        undo_state["found"] = min(depth, undo_state.get("found", depth))
        if json_text.source(container) in ("{}", "[]"):
            undo_state["bare"] = True
        name = first_missing if isinstance(first_missing, str) else None
        return json_text.insert(container, name, value)

    def _remove(self, json_text: JsonText, keys: Keys, undo_state: UndoState) -> str:
        """Removes the value at `keys`, and the containers that we added if they hold nothing else."""
        original_depth = undo_state.get("found", 0)
        while len(keys) - 1 > original_depth and len(json_text.get(keys[:-1])) == 1:
            keys = keys[:-1]
        container = keys[:-1]
        rest = self._parse(json_text.remove(keys))
        source = rest.source(container)
        opening, inside, closing = source[0], source[1:-1], source[-1]
        was_bare = undo_state.get("bare") or "found" not in undo_state
        if was_bare and not inside.strip():
            return rest.replace(container, opening + closing)
        return rest.text

    def _calls_our_launcher(self, value: Any) -> bool:
        """Two setups may have entries in one file, and neither may touch the other's."""
        return calls_launcher(value) and launcher_kind(value) == launcher_kind(self.value)

    def _keep_containers(self) -> UndoState:
        """An undo state with which `_remove` leaves every container in place."""
        return {"found": len(self.keys)}


@dataclass(frozen=True)
class JsonItem(_InJson):
    """An item of a list: a hook or a group of hooks. A hook that calls the same launcher is ours, even if edited."""

    keeps_places: bool = field(default=False, kw_only=True, compare=False)
    """Whether the user's hooks must keep their indexes, because the agent ties its trust to those."""
    comes_first: bool = field(default=False, kw_only=True, compare=False)
    """Whether it must run before the user's hooks."""

    @property
    def identity(self) -> object:
        return (self.keys, json.dumps(self.value, sort_keys=True)) if self.is_unmarked else self.keys

    @property
    def is_unmarked(self) -> bool:
        """Whether only the receipt shows that it is ours. Then we own one copy at most, and any other is the user's."""
        return not calls_launcher(self.value)

    def apply(self, text: str, undo_state: UndoState) -> str:
        text = self._add_or_update(text, undo_state)
        return self._moved_to_front(self._parse(text)) if self.comes_first else text

    def _moved_to_front(self, json_text: JsonText) -> str:
        place = self._places(json_text)[0]
        item = json_text.get(place)
        is_ahead = all(map(calls_launcher, json_text.get(self.keys)[: place[-1]]))
        if is_ahead or self._is_shared(item):
            return json_text.text
        return self._parse(json_text.remove(place)).insert_first(self.keys, item)

    def _add_or_update(self, text: str, undo_state: UndoState) -> str:
        json_text = self._parse(text)
        places = self._places(json_text)
        kept = next((place for place in places if self._fits(json_text.get(place))), None)
        if kept:
            json_text = self._update(json_text, kept)
        for place in reversed(places):
            if place != kept:
                json_text = self._take_out(json_text, place, self._keep_containers())
        if kept:
            return json_text.text
        items = json_text.get(self.keys)
        if isinstance(items, list) and PLACEHOLDER in items:
            return json_text.put((*self.keys, items.index(PLACEHOLDER)), self.value)
        return self._add(json_text, (*self.keys, _END_OF_LIST), self.value, undo_state)

    def revert(self, text: str, undo_state: UndoState) -> str:
        json_text = self._parse(text)
        for place in reversed(self._places(json_text)):
            json_text = self._take_out(json_text, place, undo_state)
        while isinstance(items := json_text.get(self.keys), list) and items[-1:] == [PLACEHOLDER]:
            json_text = self._parse(self._remove(json_text, (*self.keys, len(items) - 1), undo_state))
        return json_text.text

    def _places(self, json_text: JsonText) -> list[Keys]:
        """The items that hold something of ours."""
        items = json_text.get(self.keys)
        if not isinstance(items, list):
            return []
        places: list[Keys] = [
            (*self.keys, index)
            for index, item in enumerate(items)
            if item == self.value or self._calls_our_launcher(item) or self._our_positions(item)
        ]
        return places[-1:] if self.is_unmarked else places

    def _our_positions(self, group: Any) -> list[int]:
        ours = _hooks_of(self.value)
        return [place for place, hook in enumerate(_hooks_of(group)) if hook in ours or self._calls_our_launcher(hook)]

    def _is_shared(self, item: Any) -> bool:
        """Whether the user has added a hook of their own to our group."""
        return len(self._our_positions(item)) < len(_hooks_of(item))

    def _fits(self, item: Any) -> bool:
        """Whether the item can be brought up to date without moving a user's hook or changing when it runs."""
        if not self._is_shared(item):
            return True
        has_every_hook = len(self._our_positions(item)) == len(_hooks_of(self.value)) > 0
        return has_every_hook and item.get("matcher") == self.value.get("matcher")

    def _update(self, json_text: JsonText, place: Keys) -> JsonText:
        item = json_text.get(place)
        wanted = with_additions(self.value, item)
        if not self._is_shared(item):
            return self._parse(json_text.put(place, wanted))
        for position, hook in zip(self._our_positions(item), wanted["hooks"], strict=True):
            json_text = self._parse(json_text.put((*place, "hooks", position), hook))
        return json_text

    def _take_out(self, json_text: JsonText, place: Keys, undo_state: UndoState) -> JsonText:
        """Leaves any hook that the user's own depend on. Our commands do nothing once the launcher is gone."""
        item = json_text.get(place)
        if self._is_shared(item) or has_additions(self.value, item):
            for position in reversed(self._our_positions(item)):
                hook_keys = (*place, "hooks", position)
                if not (has_additions(self.value, json_text.get(hook_keys)) or self._would_shift(json_text, hook_keys)):
                    json_text = self._parse(self._remove(json_text, hook_keys, undo_state))
            return json_text
        if self._would_shift(json_text, place):
            return self._parse(json_text.put(place, PLACEHOLDER))
        return self._parse(self._remove(json_text, place, undo_state))

    def _would_shift(self, json_text: JsonText, keys: Keys) -> bool:
        is_last = keys[-1] == len(json_text.get(keys[:-1])) - 1
        return self.keeps_places and not is_last


@dataclass(frozen=True)
class JsonValue(_InJson):
    """A member of an object. A value of None removes the member."""

    @property
    def source(self) -> str | None:
        return None if self.value is None else json.dumps(self.value)

    def apply(self, text: str, undo_state: UndoState) -> str:
        json_text = self._parse(text)
        present = json_text.depth(self.keys) == len(self.keys)
        source = self.source
        if source is None:
            return self._remove(json_text, self.keys, self._keep_containers()) if present else text
        last_written = undo_state.get("wrote")
        undo_state["wrote"] = source
        if not present:
            undo_state.pop("previous", None)
            return self._add(json_text, self.keys, self.value, undo_state)
        if has_additions(self.value, json_text.get(self.keys)):
            return json_text.put(self.keys, with_additions(self.value, json_text.get(self.keys)))
        current = json.dumps(json_text.get(self.keys))
        is_ours = last_written and current in (last_written, source)
        if not is_ours:
            undo_state["previous"] = json_text.source(self.keys)
        return text if current == source else json_text.replace(self.keys, source)

    def revert(self, text: str, undo_state: UndoState) -> str:
        json_text = self._parse(text)
        current = json_text.get(self.keys)
        if has_additions(self.value, current):
            return text
        if self._calls_our_launcher(current):
            return self._remove(json_text, self.keys, undo_state)
        if current != self.value or not undo_state:
            return text
        if "previous" in undo_state:
            return json_text.replace(self.keys, undo_state["previous"])
        return self._remove(json_text, self.keys, undo_state)


def _hooks_of(item: Any) -> list[Any]:
    """Empty unless the item is a group."""
    hooks = item.get("hooks") if isinstance(item, dict) else None
    return hooks if isinstance(hooks, list) else []
