"""VS Code has a budget of tokens, and starts a summary in the background as the context comes near it."""

from collections.abc import Sequence

from compactkit.agents.common.install import one_window_only
from compactkit.agents.common.settings_files import overridden, source_in
from compactkit.agents.common.window import Explanation, IneffectiveSetting, Source
from compactkit.agents.vscode import AGENT, settings
from compactkit.core.settings import SettingsStack
from compactkit.edits.entries import Entry, JsonValue
from compactkit.model.context import Context
from compactkit.model.tokens import Window

VARIABLES: tuple[str, ...] = ()
THRESHOLD = "github.copilot.chat.summarizeAgentConversationHistoryThreshold"
_ENABLED = "github.copilot.chat.summarizeAgentConversationHistory.enabled"
_ON_THE_SERVER = "github.copilot.chat.responsesApiContextManagement.enabled"
_BACKGROUND_SHARE = 0.8
_FEWEST_TOKENS = 100
"""A threshold up to 1 is a fraction of the model's limit, and one from this number on is a count of tokens."""
_WHEN = "A summary starts at 78 to 82% of the window in a tool loop, and at 90% when a turn starts."


def trigger(window: int) -> int:
    return round(window * _BACKGROUND_SHARE)


def explain(context: Context, model: str | None, args: Sequence[str], probe: bool) -> Explanation:
    stack = settings.load(context)
    ineffective = overridden(stack, THRESHOLD)
    source = Source("model-default", "the default, which is the model's limit")
    threshold: float = 1
    if file := stack.first_with(THRESHOLD):
        value = file.get(THRESHOLD)
        if _is_valid(value):
            threshold, source = value, source_in(file, THRESHOLD)
        else:
            why = f"it must be a number: a fraction up to 1, or {_FEWEST_TOKENS} tokens or more"
            fix = "Set it with `compactkit window VALUE --agent vscode`."
            ineffective.append(IneffectiveSetting(source_in(file, THRESHOLD), value, "invalid", why, fix))
    off = _switched_off(stack)
    tokens = int(threshold) if threshold >= _FEWEST_TOKENS and not off else None
    return Explanation(
        model=model,
        window=tokens,
        compacts_at=trigger(tokens) if tokens else None,
        source=source,
        limit=None,
        off=off,
        overridden=ineffective,
        notes=[] if off else [_WHEN],
        fraction=None if tokens or off else threshold * _BACKGROUND_SHARE,
    )


def _is_valid(value: object) -> bool:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return False
    return 0 < value <= 1 or _FEWEST_TOKENS <= value < float("inf")


def _switched_off(stack: SettingsStack) -> Source | None:
    for key, value_that_stops_it in ((_ENABLED, False), (_ON_THE_SERVER, True)):
        file = stack.first_with(key)
        if file and file.get(key) is value_that_stops_it:
            return source_in(file, key)
    return None


def window_entry(context: Context, window: Window, scope: str, model: str | None, subagent: str | None) -> Entry:
    one_window_only(AGENT, scope, model, subagent)
    value = None if window == "auto" else window
    path = settings.settings_file(context, scope)
    return JsonValue(path, (THRESHOLD,), value, comments=True, trailing_commas=True, why="window")


explain_subagent = None
