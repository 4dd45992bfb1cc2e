"""Copilot CLI compacts at a fraction of the model's prompt limit, which only a variable can change."""

import re
from collections.abc import Iterator, Mapping, Sequence

from compactkit.agents.common.settings_files import source_in
from compactkit.agents.common.window import FRACTION_DIGITS, Explanation, IneffectiveSetting, Source, last_option
from compactkit.agents.copilot import AGENT, settings
from compactkit.core.errors import UserError
from compactkit.model.context import Context
from compactkit.model.tokens import Percent

THRESHOLD = "COPILOT_BACKGROUND_COMPACTION_THRESHOLD"
LIMIT = "COPILOT_PROVIDER_MAX_PROMPT_TOKENS"
# LIMIT describes the provider, so it is not among them: `launch` must pass it on, not clear it.
VARIABLES: tuple[str, ...] = (THRESHOLD, "COPILOT_BUFFER_EXHAUSTION_THRESHOLD")
DEFAULT = 0.8
# The summary is written in the background. With less room than this, old messages are dropped before it lands.
HIGHEST = 0.9
_PROVIDER = "COPILOT_PROVIDER_BASE_URL"
_UNKNOWN_MODEL_LIMIT = 128_000
_CONTEXT_TOOLS = "contextManagementTools"
_LEADING_NUMBER = re.compile(r"\s*[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")


def limit(env: Mapping[str, str]) -> int | None:
    """The prompt limit of a custom provider. A hosted model's limit is known only to GitHub's catalog."""
    text = env.get(LIMIT, "").strip()
    if not text.isdecimal() or not env.get(_PROVIDER):
        return None
    return int(text) or None


def fraction(window: int | Percent, env: Mapping[str, str]) -> float | None:
    """The threshold that compacts at `window`. None for a number of tokens if the model's limit is unknown."""
    if isinstance(window, Percent):
        return window.fraction
    known_limit = limit(env)
    return min(round(window / known_limit, FRACTION_DIGITS), HIGHEST) if known_limit else None


def trigger(window: int) -> int:
    return window


def explain(context: Context, model: str | None, args: Sequence[str], probe: bool) -> Explanation:
    env = context.env
    stack = settings.load(context)
    model = model or last_option(args, "--model") or env.get("COPILOT_MODEL") or stack.get("model")
    model_limit = limit(env)
    assumed = None
    if env.get(_PROVIDER) and not model_limit:
        if env.get(LIMIT):
            raise UserError(f"{AGENT.title} does not start: {LIMIT} is not a plain integer", "Write it as 200000.")
        model_limit = _UNKNOWN_MODEL_LIMIT
        assumed = f"the model is not in Copilot's catalog, so its limit is {model_limit:,}; {LIMIT} sets it"

    share = DEFAULT
    source = Source("model-default", "the default threshold")
    if number := _LEADING_NUMBER.match(env.get(THRESHOLD, "")):
        share = max(float(number[0]), 0)
        source = Source("env", THRESHOLD)

    off = None
    notes = []
    if share >= 1:
        off = source
        notes.append("The threshold is a fraction of the model's limit, below 1. This one is never reached.")
    file = stack.first_with(_CONTEXT_TOOLS)
    if file and file.get(_CONTEXT_TOOLS):
        off = source_in(file, _CONTEXT_TOOLS)
        notes.append(f"{_CONTEXT_TOOLS} replaces compaction: the model clears its own context, and no hook fires.")

    tokens = round(share * model_limit) if model_limit and not off else None
    return Explanation(
        model=str(model) if model else None,
        window=tokens,
        compacts_at=tokens,
        source=source,
        limit=model_limit,
        off=off,
        overridden=list(_ineffective_variables(env)),
        notes=notes,
        assumed=assumed,
        fraction=None if off else share,
    )


def _ineffective_variables(env: Mapping[str, str]) -> Iterator[IneffectiveSetting]:
    if env.get(THRESHOLD) and not _LEADING_NUMBER.match(env[THRESHOLD]):
        fix = "Write a fraction, such as 0.5."
        yield IneffectiveSetting(Source("env", THRESHOLD), env[THRESHOLD], "invalid", "it is not a number", fix)
    reasons = {"COPILOT_MAX_CONTEXT_WINDOW_TOKENS": "it does not change the limit"}
    if not env.get(_PROVIDER):
        reasons[LIMIT] = "it counts only with a custom provider"
    for name, why in reasons.items():
        if env.get(name):
            yield IneffectiveSetting(Source("env", name), env[name], "unread", why)


explain_subagent = None
