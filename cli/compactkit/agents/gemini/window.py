"""Gemini CLI compresses at a fraction of the model's limit."""

import math
from collections.abc import Iterator, Sequence

from compactkit.agents.common.settings_files import overridden, require_valid, source_in
from compactkit.agents.common.window import FRACTION_DIGITS, Explanation, IneffectiveSetting, Source, last_option
from compactkit.agents.gemini import AGENT, settings
from compactkit.agents.gemini.other_hooks import DEFAULTS, SYSTEM
from compactkit.core.settings import SettingsStack
from compactkit.model.context import Context
from compactkit.model.tokens import Percent

VARIABLES: tuple[str, ...] = (SYSTEM, DEFAULTS)
KEYS = ("model", "compressionThreshold")
DEFAULT = 0.5
# At 1 or more it never compresses, and close to 1 a single tool result overflows the context first.
HIGHEST = 0.95
_LIMIT = 1_048_576
_GEMMA_4_LIMIT = 256_000
_CONTEXT_MANAGEMENT = ("experimental", "contextManagement")
_MISPLACED = (
    ("compressionThreshold",),
    ("chatCompression", "contextPercentageThreshold"),
    ("model", "chatCompression", "contextPercentageThreshold"),
)


def limit(model: str | None) -> int:
    return _GEMMA_4_LIMIT if model and model.startswith("gemma-4") else _LIMIT


def fraction(window: int | Percent, model: str | None = None) -> float:
    """The `model.compressionThreshold` that compresses at `window`."""
    if isinstance(window, Percent):
        return window.fraction
    return min(round(window / limit(model), FRACTION_DIGITS), HIGHEST)


def trigger(window: int) -> int:
    return window


def parse_threshold(value: object) -> float | None:
    """The number that Gemini CLI compares with. None means that the threshold is never reached."""
    try:
        number = float(str(value))
    except ValueError:
        return None
    return max(number, 0) if math.isfinite(number) else None


def explain(context: Context, model: str | None, args: Sequence[str], probe: bool) -> Explanation:
    stack = settings.load(context, args)
    require_valid(stack, AGENT.title)
    name = model or last_option(args, "--model", "-m") or context.env.get("GEMINI_MODEL") or stack.get("model", "name")
    model = str(name) if name else None
    share, source = _threshold(context, stack)
    file = stack.first_with(*_CONTEXT_MANAGEMENT)
    off = tokens = None
    if file and file.get(*_CONTEXT_MANAGEMENT) is True:
        off = source_in(file, *_CONTEXT_MANAGEMENT)
        note = "experimental.contextManagement replaces compression, and the threshold with it."
    elif share is None or share >= 1:
        off = source
        note = "The threshold is a fraction of the model's limit, below 1. This one is never reached."
    else:
        tokens = round(share * limit(model))
        note = "A single prompt is never summarised, however long its tool loop runs."
    return Explanation(
        model=model,
        window=tokens,
        compacts_at=tokens,
        source=source,
        limit=limit(model),
        off=off,
        overridden=[*overridden(stack, *KEYS), *_misplaced(stack)],
        notes=[note],
        fraction=None if off else share,
    )


def _threshold(context: Context, stack: SettingsStack) -> tuple[float | None, Source]:
    if file := stack.first_with(*KEYS):
        value = settings.expand(file.get(*KEYS), context)
        if value and value != "0":  # zero counts as not set
            return parse_threshold(value), source_in(file, *KEYS)
    return DEFAULT, Source("model-default", "the default, which a remote experiment can change")


def _misplaced(stack: SettingsStack) -> Iterator[IneffectiveSetting]:
    fix = f"Use {'.'.join(KEYS)}."
    for keys in _MISPLACED:
        for file in stack.files_with(*keys):
            yield IneffectiveSetting(source_in(file, *keys), file.get(*keys), "unread", "this key is not read", fix)


explain_subagent = None
