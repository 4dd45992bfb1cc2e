"""Codex compacts at a token count in its config, which it silently caps at 90% of the model's window."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import get_close_matches
from typing import Any, NamedTuple

from compactkit.agents.codex import AGENT, settings
from compactkit.agents.codex.settings import CONTEXT, KEY
from compactkit.agents.common.ask import ask
from compactkit.agents.common.settings_files import overridden, require_valid, source_in
from compactkit.agents.common.window import Explanation, IneffectiveSetting, Source, last_option
from compactkit.core.errors import UserError
from compactkit.core.settings import SettingsStack
from compactkit.model.context import Context

VARIABLES: tuple[str, ...] = ()
_SCOPE = f"{KEY}_scope"
_AFTER_TURN = "model_post_turn_compact_threshold_percent"
# Shares of the model's window: the highest threshold, and what a request may fill.
_THRESHOLD_PERCENT = 90
_USABLE_PERCENT = 95
_TYPO_SIMILARITY = 0.85


class ModelWindow(NamedTuple):
    default: int
    maximum: int
    """The most that `model_context_window` can raise it to."""


Catalog = dict[str, ModelWindow]
"""Windows by the start of the model's name. The default model is first."""
_UNKNOWN_MODEL = ModelWindow(272_000, 272_000)
_BUILT_IN_CATALOG: Catalog = {
    **dict.fromkeys(("gpt-6.3-astra", "gpt-6.2-astra", "gpt-6-", "gpt-5.6-"), ModelWindow(272_000, 872_000)),
    **dict.fromkeys(("gpt-6.2-sol", "gpt-6.1-sol", "gpt-6.1-terra"), ModelWindow(500_000, 872_000)),
}


def trigger(window: int) -> int:
    return window


def explain(context: Context, model: str | None, args: Sequence[str], probe: bool) -> Explanation:
    stack = settings.load(context, args)
    require_valid(stack, AGENT.title)
    _require_integers(stack)
    probed_catalog = _probe_catalog(context) if probe else None
    catalog = probed_catalog or _BUILT_IN_CATALOG
    model = str(model or last_option(args, "-m", "--model") or stack.get("model") or next(iter(catalog)))
    known = _look_up(catalog, model)
    default, maximum = known or _UNKNOWN_MODEL
    limit = min(stack.get(CONTEXT) or default, maximum)
    asked = stack.get(KEY)
    if file := stack.first_with(KEY):
        percent = _USABLE_PERCENT if _counts_only_growth(stack) else _THRESHOLD_PERCENT
        ceiling = limit * percent // 100
        tokens = max(min(asked, ceiling), 0)
        source = source_in(file, KEY)
    else:
        ceiling = tokens = limit * _THRESHOLD_PERCENT // 100
        source = Source("model-default" if known else "unknown-model", f"{_THRESHOLD_PERCENT}% of the model's window")
    return Explanation(
        model=model,
        window=tokens,
        compacts_at=tokens,
        source=source,
        limit=limit,
        asked=asked,
        overridden=[*overridden(stack, KEY), *overridden(stack, CONTEXT), *_misplaced(stack)],
        notes=list(_notes(stack, ceiling, limit, maximum)),
        assumed=None if probed_catalog else f"the model's window is that of {AGENT.title} {AGENT.tested}",
    )


def _look_up(catalog: Catalog, model: str) -> ModelWindow | None:
    """The longest prefix wins. A provider's name before a slash is ignored."""
    _, _, name = model.rpartition("/")
    prefixes = [prefix for prefix in catalog if name.startswith(prefix)]
    return catalog[max(prefixes, key=len)] if prefixes else None


def _counts_only_growth(stack: SettingsStack) -> bool:
    return bool(stack.get(_SCOPE) == "body_after_prefix")


def _notes(stack: SettingsStack, ceiling: int, limit: int, maximum: int) -> Iterator[str]:
    if (stack.get(CONTEXT) or 0) > maximum:
        yield f"{CONTEXT} is lowered to this model's maximum of {maximum:,}."
    asked = stack.get(KEY)
    if asked is not None and asked > ceiling and limit < maximum:
        yield f"{CONTEXT} can raise the model's window, up to {maximum:,}."
    if _counts_only_growth(stack):
        yield f"With {_SCOPE}, the limit counts only the growth since the last compaction."
    percent = stack.get(_AFTER_TURN)
    if isinstance(percent, int) and percent > 0:
        tokens = limit * _USABLE_PERCENT * percent // (100 * 100)
        yield f"It also compacts at the end of a turn, from {tokens:,} ({_AFTER_TURN})."


def _require_integers(stack: SettingsStack) -> None:
    for key in (KEY, CONTEXT):
        file = stack.first_with(key)
        if file and type(file.get(key)) is not int:
            source = source_in(file, key)
            cause = f"{AGENT.title} does not start: {source.name} is {json.dumps(file.get(key), default=str)}"
            raise UserError(cause, "Write a plain integer, such as 200000.", source.file, source.line)


def _probe_catalog(context: Context) -> Catalog | None:
    with suppress(ValueError, LookupError, TypeError):
        models = json.loads(ask(context, ["codex", "debug", "models", "--bundled"]) or "")["models"]
        return {
            model["slug"]: ModelWindow(int(model["context_window"]), int(model["max_context_window"]))
            for model in sorted(models, key=lambda model: model["priority"])
        }
    return None


def _misplaced(stack: SettingsStack) -> Iterator[IneffectiveSetting]:
    for file in stack.all:
        for keys, value in _leaves(file.data):
            *tables, key = keys
            if tables and key in (KEY, CONTEXT):
                why = f"it is below the header [{'.'.join(tables)}], where it is not read"
                fix = "Move it above the first [table]."
                yield IneffectiveSetting(source_in(file, *keys), value, "unread", why, fix)
            elif key not in (KEY, CONTEXT, _SCOPE) and _is_misspelt_key(key):
                yield IneffectiveSetting(source_in(file, *keys), value, "unread", "there is no such key", f"Use {KEY}.")


def _is_misspelt_key(name: str) -> bool:
    return name.startswith("model_auto_compact") or bool(
        get_close_matches(name, (KEY, CONTEXT), cutoff=_TYPO_SIMILARITY)
    )


def _leaves(table: dict[str, Any], parents: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _leaves(value, (*parents, key))
        else:
            yield (*parents, key), value


explain_subagent = None
