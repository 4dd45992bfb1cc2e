"""Explains the window of a Claude Code session or subagent, and the settings that have no effect on it."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from compactkit.agents.claude import AGENT, bundled, threshold
from compactkit.agents.claude.settings import describe, ignored_reason, load, source_of, unread
from compactkit.agents.claude.threshold import (
    KEY,
    MAX_CONTEXT,
    NO_1M,
    NO_ENFORCEMENT,
    OFF_SWITCHES,
    PERCENT,
    SMALLEST,
    WINDOW,
    Model,
    ResolvedWindow,
    Value,
    is_on,
    parse_tokens,
    percent,
    resolve_window,
    saved_windows,
    variable,
)
from compactkit.agents.claude.threshold.settings import SessionSettings, env_block, parse_settings
from compactkit.agents.common.ask import ask
from compactkit.agents.common.settings_files import source_in
from compactkit.agents.common.window import Explanation, IneffectiveSetting, Source, last_option, options
from compactkit.core.errors import UserError
from compactkit.core.project import Options
from compactkit.core.settings import SettingsFile, UnreadFile
from compactkit.model.context import Context

VARIABLES: tuple[str, ...] = (WINDOW, PERCENT, *OFF_SWITCHES, MAX_CONTEXT, NO_1M, NO_ENFORCEMENT)
OUT_OF_RANGE = f"it is not a whole number of {SMALLEST:,} or more, so it is ignored"
WRITE_AN_INTEGER = f"Write a plain integer of {SMALLEST} or more, such as 200000."
_WINDOW_IN_TEXT = re.compile(rf'"({KEY}|{WINDOW})"\s*:\s*"?([\w.]+)')

_PASSED_ON = (
    "ANTHROPIC_BASE_URL",
    "ANTHROPIC_DEFAULT_MODEL",
    *(f"ANTHROPIC_DEFAULT_{family}_MODEL" for family in ("OPUS", "SONNET", "HAIKU", "FABLE")),
    threshold.MAX_CONTEXT,
    threshold.MAX_OUTPUT,
    threshold.NO_1M,
    threshold.NO_ENFORCEMENT,
    threshold.PERCENT,
    *threshold.FLAGS_OFF_IF_SET,
    *threshold.FLAGS_OFF_IF_ON,
)
# With any key, even a made-up one, it would first spend many seconds trying to reach the API.
_NO_SIGN_IN = {
    "AWS_EC2_METADATA_DISABLED": "true",
    **{name.replace("_USE_", "_SKIP_") + "_AUTH": "1" for name in threshold.PROVIDERS},
}
_CACHED_FLAGS = ("cachedGrowthBookFeatures", "cachedExperimentFeatures", "autoCompactWindowsCache")
_QUESTION = {
    "type": "control_request",
    "request_id": "1",
    "request": {"subtype": "get_context_usage", "detail": "summary"},
}
_COMMAND = "claude -p --input-format=stream-json --output-format=stream-json --verbose --no-session-persistence"

_DEFAULTS = {
    "auto": "no window is set, and this model has no default",
    "experiment": "the default for this model while remote flags are off",
    "unknown-model": "the default for a model that Claude Code does not know",
}


def ineffective_settings(
    context: Context, args: Sequence[str], settings: SessionSettings, model: Model, window: ResolvedWindow
) -> list[IneffectiveSetting]:
    return [
        *_overridden(window),
        *_misplaced(settings, window),
        *_in_unread_files(context, settings, args),
        *_unused_variables(settings, model, window),
    ]


def _overridden(window: ResolvedWindow) -> Iterator[IneffectiveSetting]:
    for value in window.candidates:
        is_empty_variable = value.kind == "env" and value.raw == ""
        if value is window.winner or is_empty_variable:
            continue
        if value.usable:
            yield IneffectiveSetting(source_of(value), value.raw, "outranked", _why_outranked(value, window.winner))
        else:
            yield _invalid(value)


def _why_outranked(value: Value, winner: Value | None) -> str:
    if value.hidden_by and not value.file:
        return f"an env block replaces the environment: {describe(value.hidden_by)} comes first"
    if higher := value.hidden_by or winner:
        return f"it is outranked: {describe(higher)} comes first"
    return "automatic compaction is off"


def _misplaced(settings: SessionSettings, window: ResolvedWindow) -> Iterator[IneffectiveSetting]:
    """Windows under a wrong key or in a wrong file, and invalid ones for other models."""
    reported = [(value.file, value.keys) for value in window.candidates]
    for file in settings.active:
        for key, raw in file.data.items():
            if _is_misspelt_key(key):
                source = source_of(Value("settings", file, (key,), raw))
                yield IneffectiveSetting(source, raw, "unread", "there is no such key", f"Name it {KEY}.")
        for value in saved_windows(file):
            if file.scope == "global":
                why = f"{KEY} is not read from .claude.json"
                yield IneffectiveSetting(source_of(value), value.raw, "unread", why, "Move it to settings.json.")
            elif not value.usable and (file, value.keys) not in reported:
                yield _invalid(value)


def _is_misspelt_key(key: str) -> bool:
    """Whether it is our key in another case or with separators, or the variable's name used as a key."""
    letters = re.sub(r"[\W_]|^claude_code", "", key.lower())
    return key != KEY and letters == KEY.lower()


def _invalid(value: Value) -> IneffectiveSetting:
    if value.kind == "env":
        why = "it is not a positive number, so it is ignored"
    elif value.raw == "auto":
        why = '"auto" counts only for one model, under modelSettings'
        return IneffectiveSetting(source_of(value), value.raw, "invalid", why)
    elif isinstance(value.raw, str):
        why = "it is a string, and only a number counts"
    elif type(value.raw) in (int, float):
        why = OUT_OF_RANGE
    else:
        why = "it is not a number, so it is ignored"
    return IneffectiveSetting(source_of(value), value.raw, "invalid", why, WRITE_AN_INTEGER)


def _in_unread_files(context: Context, settings: SessionSettings, args: Sequence[str]) -> Iterator[IneffectiveSetting]:
    replaced = [
        UnreadFile(parse_settings("", "flag", text), "only the last --settings counts", "Merge them into one.")
        for text in options(args, "--settings")[:-1]
    ]
    for file, why, fix in [*replaced, *unread(context, settings)]:
        for value in _values_in(file):
            yield IneffectiveSetting(source_of(value), value.raw, "unread", why, fix)


def _values_in(file: SettingsFile) -> Iterator[Value]:
    if file.error:  # there is no parsed data, so search the text
        for name, raw in _WINDOW_IN_TEXT.findall(file.text):
            yield Value("settings" if name == KEY else "env", file, (name,), raw)
        return
    yield from saved_windows(file)
    for name, raw in env_block(file).items():
        if name in VARIABLES:
            yield Value("env", file, ("env", name), raw)


def _unused_variables(settings: SessionSettings, model: Model, window: ResolvedWindow) -> Iterator[IneffectiveSetting]:
    """The variables other than the window's own that are set and do nothing."""
    env = settings.env
    reasons = {}
    if not percent(env):
        reasons[PERCENT] = "it is not a number above 0 and up to 100"
    elif window.compacts_at is None:
        reasons[PERCENT] = "there is no threshold for it to lower"
    if parse_tokens(env.get(MAX_CONTEXT)) != model.limit and not is_on(env.get("DISABLE_COMPACT")):
        reasons[MAX_CONTEXT] = "it counts only as a number, for an unknown model without [1m]"
    for name in OFF_SWITCHES:
        is_off = env.get(name, "").strip().lower() in ("0", "false", "no", "off")
        if not is_on(env.get(name)) and not is_off:
            reasons[name] = "only 1, true, yes and on switch it"
    for name, why in reasons.items():
        if env.get(name):
            highest = variable(settings, name)[0]
            yield IneffectiveSetting(source_of(highest), env[name], "unread", why)


class Answer(NamedTuple):
    model: threshold.Model
    overhead: int | None


def _probe(context: Context, settings: SessionSettings, model: str | None) -> Answer | None:
    flag_settings = {"disableAllHooks": True, "modelOverrides": settings.get("modelOverrides") or {}}
    command = _COMMAND.split()
    command += ["--strict-mcp-config", "--setting-sources=", f"--settings={json.dumps(flag_settings)}"]
    if model:
        command.append(f"--model={model}")
    env = {name: settings.env[name] for name in _PASSED_ON if name in settings.env}
    files = {".claude.json": json.dumps(_cached_flags(settings))}
    output = ask(context, command, env | _NO_SIGN_IN, files, stdin=json.dumps(_QUESTION) + "\n")
    for line in (output or "").splitlines():
        with suppress(ValueError, LookupError, TypeError):
            return _answer(json.loads(line)["response"]["response"])
    return None


def _cached_flags(settings: SessionSettings) -> dict[str, Any]:
    for file in settings.active:
        if file.scope == "global":
            return {key: file.data[key] for key in _CACHED_FLAGS if key in file.data}
    return {}


def _answer(usage: dict[str, Any]) -> Answer | None:
    source = usage["autocompactSource"]
    limit = int(usage["maxTokens"])
    if source in ("env", "settings") or not usage["isAutoCompactEnabled"]:
        return None  # Managed settings apply even here, and hide the model's own figures.
    reserve = limit - threshold.MARGIN - int(usage["autoCompactThreshold"])
    model = threshold.Model(str(usage["model"]), limit, limit, source, reserve)
    # A smaller default takes effect at the first turn. Until then it is only announced.
    if announced := usage.get("autoWindowAhead"):
        model = model._replace(window=announced, source="experiment")
    return Answer(model, usage.get("totalTokens"))


def trigger(window: int) -> int:
    return threshold.threshold(window, threshold.RESERVE, {})


def explain(context: Context, model: str | None, args: Sequence[str], probe: bool) -> Explanation:
    settings = load(context, args)
    flag = _flag(args)
    _require_valid_policy(settings)
    name = model or _model_name(context, settings, args)
    answer = _probe(context, settings, name) if probe else None
    model_info = answer.model if answer else threshold.look_up(name, settings.env)
    window = resolve_window(settings, model_info, flag)
    return Explanation(
        model=model_info.id,
        window=window.tokens,
        compacts_at=window.compacts_at,
        source=_source(window),
        limit=window.limit,
        asked=window.asked,
        off=source_of(window.off_switch) if window.off_switch else None,
        overridden=ineffective_settings(context, args, settings, model_info, window),
        notes=list(_notes(settings, model_info, window)),
        assumed=None if answer else f"the model's limit and default window are those of {AGENT.title} {AGENT.tested}",
        overhead=answer.overhead if answer else None,
        early=Options(str(context.root), context.env).compact_early,
    )


def explain_subagent(context: Context, name: str, args: Sequence[str], probe: bool) -> Explanation:
    """A subagent's own window can only lower the session's."""
    file = _subagent_file(context, name)
    model = None if file.get("model") == "inherit" else file.get("model")
    session = replace(explain(context, model, args, probe), early=None)  # only the main thread compacts early
    if KEY not in file.data:
        return replace(session, notes=[*session.notes, f"{name} has no {KEY}, so it gets the session's window."])
    tokens = bundled.window(file)
    source = source_in(file, KEY)
    session_tokens = session.window or 0
    if tokens is None:
        ignored = IneffectiveSetting(source, file.get(KEY), "invalid", OUT_OF_RANGE, WRITE_AN_INTEGER)
        return replace(session, overridden=[ignored, *session.overridden])
    if tokens >= session_tokens:
        why = f"it can only lower the session's window of {session_tokens:,}"
        ignored = IneffectiveSetting(source, file.get(KEY), "outranked", why, WRITE_AN_INTEGER)
        return replace(session, overridden=[ignored, *session.overridden])
    env = load(context, args).env
    reserve = threshold.look_up(session.model, env).reserve
    compacts_at = None if session.off else threshold.threshold(tokens, reserve, env)
    return replace(session, window=tokens, asked=tokens, source=source, compacts_at=compacts_at, notes=())


def _subagent_file(context: Context, name: str) -> SettingsFile:
    if file := bundled.find(context, name):
        return file
    known = {file.get("name") for file in bundled.files(context) if bundled.loads(file)}
    fix = f"Name one of: {', '.join(sorted(known))}." if known else "Create it first."
    raise UserError(f"there is no subagent named {name!r}", fix)


def _require_valid_policy(settings: SessionSettings) -> None:
    for file in settings.read:
        if file.scope == "managed" and file.error:
            cause = f"{AGENT.title} does not start: {ignored_reason(file)}"
            raise UserError(cause, "Ask your administrator to fix it.", file.path, file.error.line)


def _source(window: ResolvedWindow) -> Source:
    if window.winner and window.asked:
        return source_of(window.winner)
    return Source(window.default_source, _DEFAULTS.get(window.default_source, "the default for this model"))


def _flag(args: Sequence[str]) -> str | None:
    for value in options(args, "--autocompact"):
        if value.strip().lower() != "auto" and not threshold.parse_flag(value):
            cause = f"Claude Code does not start with --autocompact {value!r}"
            raise UserError(cause, "Give it auto, or 100k or more.")
    return last_option(args, "--autocompact")


def _model_name(context: Context, settings: SessionSettings, args: Sequence[str]) -> str | None:
    main_agent = last_option(args, "--agent") or settings.get("agent")
    agent_file = bundled.find(context, main_agent) if main_agent else None
    for name in (
        last_option(args, "--model"),
        settings.env.get("ANTHROPIC_MODEL"),
        settings.get("model"),
        agent_file.get("model") if agent_file else None,
    ):
        if isinstance(name, str) and name not in ("", "inherit"):
            return name
    return None


def _notes(settings: SessionSettings, model: threshold.Model, window: ResolvedWindow) -> Iterator[str]:
    winner = window.winner
    has_threshold = window.compacts_at is not None
    if winner and winner.auto:
        yield f"{describe(winner)} is auto, which asks for the model's default."
    if winner and winner.kind == "env":
        parsed = threshold.parse_tokens(str(winner.raw))
        if parsed != winner.tokens:
            yield f"{json.dumps(winner.raw)} is read as {parsed:,} and raised to {SMALLEST:,}."
    percentage = threshold.percent(settings.env)
    if has_threshold and percentage:
        usual = threshold.threshold(window.tokens, model.reserve, {})
        if window.compacts_at == usual:
            yield f"{PERCENT}={percentage:g} changes nothing: it can only lower the trigger."
        else:
            yield f"{PERCENT}={percentage:g} lowers the trigger from {usual:,}."
    if has_threshold and model.reserve < threshold.RESERVE:
        yield f"Replies are limited to {model.reserve:,} tokens, so the trigger is closer to the window than usual."
    if threshold.is_on(settings.env.get(threshold.NO_1M)):
        yield f"{threshold.NO_1M} limits models to {threshold.SMALL_LIMIT:,} tokens."
    is_large_default = not window.asked and model.source == "model-default" and window.tokens == threshold.LARGE_LIMIT
    if has_threshold and is_large_default:
        yield f"A remote flag can lower this default to {threshold.EXPERIMENT_WINDOW:,}. Set a window to be sure."
