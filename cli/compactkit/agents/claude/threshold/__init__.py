"""When Claude Code compacts, from its model and every value that sets a window, as measured on 2.1.358."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from compactkit.agents.claude.threshold.settings import SessionSettings, env_block
from compactkit.core import platform
from compactkit.core.settings import SettingsFile

WINDOW = "CLAUDE_CODE_AUTO_COMPACT_WINDOW"
PERCENT = "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"
KEY = "autoCompactWindow"
SMALLEST = 100_000
LARGEST = 2**53 - 1  # JavaScript's largest safe integer
RESERVE = 20_000
"""Kept for the reply, unless the model's replies are limited to less."""
MARGIN = 13_000
"""Compaction starts this far below the window less the reserve."""
_NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?"
_GROUPED_DIGITS = r"[+-]?[0-9]{1,3}([,_ \xa0\u202f])[0-9]{3}(?:\1[0-9]{3})*"
_UNITS = {"k": 1_000, "m": 1_000_000}
_MEANS_THOUSANDS = range(100, 1_001)

MAX_CONTEXT = "CLAUDE_CODE_MAX_CONTEXT_TOKENS"
MAX_OUTPUT = "CLAUDE_CODE_MAX_OUTPUT_TOKENS"
NO_1M = "CLAUDE_CODE_DISABLE_1M_CONTEXT"
NO_ENFORCEMENT = "CLAUDE_CODE_DISABLE_UNKNOWN_MODEL_WINDOW_ENFORCEMENT"
PROVIDERS = tuple(f"CLAUDE_CODE_USE_{name}" for name in ("BEDROCK", "VERTEX", "FOUNDRY"))
FLAGS_OFF_IF_SET = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY")
FLAGS_OFF_IF_ON = ("DO_NOT_TRACK", "DISABLE_GROWTHBOOK", *PROVIDERS)
SMALL_LIMIT = 200_000
LARGE_LIMIT = 1_000_000
EXPERIMENT_WINDOW = 400_000
"""A large model's default window while remote flags are off. A remote flag can also set it."""
_LATEST = {"opus": "5-6", "sonnet": "5-6", "haiku": "5-5", "fable": "5-2"}
_SYNONYMS = {"best": "opus", "opusplan": "sonnet"}
_LARGE = r"opus-(4-[78]|5|5-[56])|sonnet-(5|5-[56])|haiku-5-5|fable-(5|5-[12])|mythos-(5|5-1|preview)"
_SMALL_WITH_THRESHOLD = r"(opus|sonnet)-4-6"
_SMALL = r"opus-4(-[015])?|sonnet-4(-[05])?|haiku-4-5|3(-[57])?-(opus|sonnet|haiku)"
_LARGE_SUFFIX = "[1m]"
_MAX_REPLY_TOKENS = {"3-5-.*": 8_192, "3-[a-z]+": 4_096}
_ID = r"claude-(3(-[57])?-[a-z]+|[a-z]+-(preview|[0-9]+(-[0-9]{1,2}(?![0-9]))?))"

OFF_SWITCHES = ("DISABLE_COMPACT", "DISABLE_AUTO_COMPACT")


def is_on(text: str | None) -> bool:
    return (text or "").strip().lower() in ("1", "true", "yes", "on")


def parse_tokens(text: str | None) -> int | None:
    """A variable's token count: `200k`, `2e5`, `200,000`, or else its leading digits. None unless it is positive."""
    number = _parse_number((text or "").strip().lower())
    return int(number) if number > 0 and number.is_integer() else None


def parse_flag(text: str) -> int | None:
    """`--autocompact` also takes 100 to 1000 as thousands, and refuses what is too small."""
    number = parse_tokens(text) or 0
    has_unit = text.strip().lower().endswith(tuple(_UNITS))
    if number in _MEANS_THOUSANDS and not has_unit:
        number *= _UNITS["k"]
    return number if number >= SMALLEST else None


def parse_setting(value: object) -> int | None:
    """`autoCompactWindow` must be a JSON number, whole and in range."""
    if isinstance(value, (int, float)) and SMALLEST <= value <= LARGEST and value == int(value):
        return int(value)
    return None


def percent(env: Mapping[str, str]) -> float | None:
    match = re.match(_NUMBER, env.get(PERCENT, "").strip().lower())
    number = float(match[0]) if match else 0
    return number if 0 < number <= 100 else None


def threshold(window: int, reserve: int, env: Mapping[str, str]) -> int:
    usable = window - reserve
    usual = usable - MARGIN
    if percentage := percent(env):
        return min(usual, int(usable * (percentage / 100)))
    return usual


def _parse_number(text: str) -> float:
    if with_unit := re.fullmatch(rf"({_NUMBER})\s*([km])", text):
        number, unit = with_unit.groups()
        return round(float(number) * _UNITS[unit], 0)
    if re.fullmatch(_GROUPED_DIGITS, text):
        return float(re.sub(r"[^0-9+-]", "", text))
    if "e" in text and re.fullmatch(_NUMBER, text):
        return float(text)
    leading_digits = re.match(r"[+-]?[0-9]+", text)
    return float(leading_digits[0]) if leading_digits else 0.0


class Model(NamedTuple):
    id: str
    limit: int
    window: int
    """The window that it gets when none is set."""
    source: str
    """Which default that window is. With `auto`, the model has no threshold until a window is set."""
    reserve: int
    """Tokens kept free for the reply."""


def resolve(name: str | None, env: Mapping[str, str]) -> str:
    """The id that an alias stands for."""
    if not name or name.lower() == "default":
        name = _default_model(env)
    alias = _without_1m(name).lower()
    family = _SYNONYMS.get(alias, alias)
    if family not in _LATEST:
        return name
    if override := env.get(f"ANTHROPIC_DEFAULT_{family.upper()}_MODEL"):
        suffix = name[len(alias) :]
        return override + suffix
    return f"claude-{family}-{_LATEST[family]}"


def canonical(model_id: str) -> str:
    """One name for a model's dated, `[1m]` and cloud providers' spellings."""
    name = _without_1m(model_id).lower()
    match = re.search(_ID, name.replace(".", "-"))
    return match[0] if match and is_known(match[0]) else name


def is_known(name: str) -> bool:
    return _matches(name, f"{_LARGE}|{_SMALL_WITH_THRESHOLD}|{_SMALL}")


def look_up(name: str | None, env: Mapping[str, str]) -> Model:
    model_id = resolve(name, env)
    limit, source = _limit_and_source(model_id, env)
    reserve = min(parse_tokens(env.get(MAX_OUTPUT)) or RESERVE, _max_reply_tokens(model_id))
    if limit == LARGE_LIMIT and source == "model-default" and _flags_are_off(env) and not percent(env):
        return Model(model_id, limit, EXPERIMENT_WINDOW, "experiment", reserve)
    return Model(model_id, limit, limit, source, reserve)


def _default_model(env: Mapping[str, str]) -> str:
    if default := env.get("ANTHROPIC_DEFAULT_MODEL"):
        return default
    if opus := env.get("ANTHROPIC_DEFAULT_OPUS_MODEL"):
        return _without_1m(opus) + _LARGE_SUFFIX
    return "opus"


def _limit_and_source(model_id: str, env: Mapping[str, str]) -> tuple[int, str]:
    name = canonical(model_id)
    may_be_large = not is_on(env.get(NO_1M))
    if may_be_large and _matches(name, _LARGE):
        return LARGE_LIMIT, "model-default"
    if may_be_large and model_id.lower().endswith(_LARGE_SUFFIX):
        return LARGE_LIMIT, "auto"
    if _matches(name, f"{_LARGE}|{_SMALL_WITH_THRESHOLD}"):
        return SMALL_LIMIT, "model-default"
    if is_known(name):
        return SMALL_LIMIT, "auto"
    assumed_limit = LARGE_LIMIT if may_be_large else SMALL_LIMIT
    source = "auto" if is_on(env.get(NO_ENFORCEMENT)) else "unknown-model"
    return parse_tokens(env.get(MAX_CONTEXT)) or assumed_limit, source


def _max_reply_tokens(model_id: str) -> int:
    for pattern, tokens in _MAX_REPLY_TOKENS.items():
        if _matches(canonical(model_id), pattern):
            return tokens
    return RESERVE


def _flags_are_off(env: Mapping[str, str]) -> bool:
    return any(env.get(name) for name in FLAGS_OFF_IF_SET) or any(is_on(env.get(name)) for name in FLAGS_OFF_IF_ON)


def _matches(name: str, pattern: str) -> bool:
    return re.fullmatch(f"claude-({pattern})", name) is not None


def _without_1m(name: str) -> str:
    return name[: -len(_LARGE_SUFFIX)] if name.lower().endswith(_LARGE_SUFFIX) else name


class Value:
    """A variable, flag or key that is set. A usable window has `tokens`, or is `auto`: the model's default."""

    def __init__(self, kind: str, file: SettingsFile | None, keys: tuple[str, ...], raw: object) -> None:
        self.kind = kind
        self.file = file
        self.keys = keys
        self.raw = raw
        self.tokens: int | None = None
        self.auto = False
        self.model: str | None = None
        """The name under `modelSettings`, if the value is for one model."""
        self.hidden_by: Value | None = None
        """A higher value of the same variable, which replaces this one even if it is invalid."""

    @property
    def usable(self) -> bool:
        return self.auto or self.tokens is not None


class ResolvedWindow(NamedTuple):
    tokens: int
    compacts_at: int | None
    limit: int
    asked: int | None
    """The winner's tokens, before the model's limit caps them."""
    default_source: str
    """The kind of default that applies if nothing is asked for, as in `Model.source`."""
    candidates: list[Value]
    winner: Value | None
    off_switch: Value | None


def resolve_window(settings: SessionSettings, model: Model, flag: str | None = None) -> ResolvedWindow:
    """`flag` is the value of `--autocompact`."""
    candidates = _candidates(settings, model.id, flag)
    winner = next((value for value in candidates if value.usable and not value.hidden_by), None)
    off_switch = _off_switch(settings)
    if off_switch:
        model = _without_compaction(settings, model)
        if winner and winner.kind != "env":
            winner = None  # With compaction off only the variable still counts, as the size that is shown.
    asked = winner.tokens if winner else None
    tokens = min(asked or model.window, model.limit)
    has_threshold = not off_switch and (asked or model.source != "auto")
    compacts_at = threshold(tokens, model.reserve, settings.env) if has_threshold else None
    return ResolvedWindow(tokens, compacts_at, model.limit, asked, model.source, candidates, winner, off_switch)


def saved_windows(file: SettingsFile) -> Iterator[Value]:
    """A file's `autoCompactWindow` values: those for single models, then the top-level one."""
    per_model = file.get("modelSettings")
    if isinstance(per_model, dict):
        for name, model_settings in per_model.items():
            if isinstance(model_settings, dict) and KEY in model_settings:
                value = Value("settings", file, ("modelSettings", name, KEY), model_settings[KEY])
                value.model = name
                value.tokens = parse_setting(value.raw)
                value.auto = value.raw == "auto"
                yield value
    if KEY in file.data:
        value = Value("settings", file, (KEY,), file.data[KEY])
        value.tokens = parse_setting(value.raw)
        yield value


def variable(settings: SessionSettings, name: str) -> list[Value]:
    """Each place that sets a variable, highest first. The process's own environment comes last."""
    values = []
    for file in settings.active:
        block = env_block(file)
        if name in block:
            values.append(Value("env", file, ("env", name), block[name]))
    if settings.process_env.get(name):
        values.append(Value("env", None, (name,), settings.process_env[name]))
    for value in values[1:]:
        value.hidden_by = values[0]
    return values


def _candidates(settings: SessionSettings, model_id: str, flag: str | None) -> list[Value]:
    """Every window that is set for this model, highest first."""
    values = variable(settings, WINDOW)
    for value in values:
        if tokens := parse_tokens(str(value.raw)):
            value.tokens = max(tokens, SMALLEST)
    if flag is not None:
        value = Value("flag", None, ("--autocompact",), flag)
        value.tokens = parse_flag(flag)
        value.auto = flag.strip().lower() == "auto"
        values.append(value)
    return values + _saved_for_model(settings, canonical(model_id))


def _saved_for_model(settings: SessionSettings, model_name: str) -> list[Value]:
    def applies(value: Value) -> bool:
        name = model_name if value.model is None else value.model
        return name != "default" and canonical(resolve(name, settings.env)) == model_name

    values = []
    for scope, files in groupby(settings.active, lambda file: file.scope):
        if scope == "global":
            continue
        # The files of one scope are merged first. Then the model's own name beats an alias, which beats the top level.
        in_scope = [value for file in files for value in saved_windows(file) if applies(value)]
        values += sorted(in_scope, key=lambda value: (value.model is None, value.model != model_name))
    return values


def _off_switch(settings: SessionSettings) -> Value | None:
    for name in OFF_SWITCHES:
        if is_on(settings.env.get(name)):
            return variable(settings, name)[0]
    for file in settings.active:
        enabled = file.get("autoCompactEnabled")
        if isinstance(enabled, bool):
            return None if enabled else Value("settings", file, ("autoCompactEnabled",), enabled)
    return None


def _without_compaction(settings: SessionSettings, model: Model) -> Model:
    """With compaction off, the default window is the model's whole limit."""
    limit = model.limit
    if is_on(settings.env.get("DISABLE_COMPACT")):
        limit = parse_tokens(settings.env.get(MAX_CONTEXT)) or limit
    keeps_default = model.source == "model-default" and limit == SMALL_LIMIT
    return model._replace(limit=limit, window=limit, source="model-default" if keeps_default else "auto")


def trigger(env: Mapping[str, str], model_id: str, limit: int | None, project_dir: str) -> int | None:
    """The token count at which a session in `project_dir` compacts, or None if it never does.

    `limit` is the model's limit, if the session has reported it. An `--autocompact` flag cannot be seen from here.
    """
    settings = SessionSettings(env, project_dir, platform.home_folder(env))
    model = look_up(model_id, settings.env)
    if limit:
        model = model._replace(limit=limit)
    return resolve_window(settings, model).compacts_at
