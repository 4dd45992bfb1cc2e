"""OpenCode compacts near a model's limit, so a window is that model's `limit.input`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from compactkit.agents.common.install import Read, Setup
from compactkit.agents.common.settings_files import location, overridden, require_valid, source_in
from compactkit.agents.common.window import Explanation, IneffectiveSetting, Source, last_option
from compactkit.agents.opencode import AGENT, settings
from compactkit.core.errors import UserError, with_file
from compactkit.core.jsonl import Row, count, mapping, nested, string
from compactkit.core.settings import SettingsFile, SettingsStack
from compactkit.edits.entries import Entry, JsonValue
from compactkit.edits.json_text import JsonText
from compactkit.edits.lines import is_blank
from compactkit.model.context import Context
from compactkit.model.files import read_text
from compactkit.model.tokens import Window

_OFF = "OPENCODE_DISABLE_AUTOCOMPACT"
_OUTPUT_CAP = "OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX"
VARIABLES = (_OFF, _OUTPUT_CAP, settings.NO_PROJECT_CONFIG, "OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR")
_AUTO = ("compaction", "auto")
_RESERVED = ("compaction", "reserved")
_MOST_RESERVED = 20_000
_MOST_OUTPUT = 32_000
_REQUIRED = ("context", "output")
"""Every file that has a `limit` must give both, or OpenCode does not start."""
_SCHEMA = "https://opencode.ai/config.json"
_COMMENT = r"/[/*]"
_NO_MODEL = "no model is chosen", 'Set "model" in opencode.json, or name one with `compactkit window --model`.'

explain_subagent = None


def trigger(window: int) -> int:
    return max(0, window - _MOST_RESERVED)


def explain(context: Context, model: str | None, args: Sequence[str], probe: bool) -> Explanation:
    stack = settings.load(context)
    require_valid(stack, AGENT.title)
    _require_whole_limits(stack)
    model = model or _chosen_model(context, stack, args)
    listed = settings.listed_models(context)
    limit = _limit(model, [*stack.active, listed]) if model else {}
    source = Source("model-default", "the model's limits")
    off = _switch(context, stack)
    if not (model and "context" in limit):
        cause, fix = _no_limit(model) if model else _NO_MODEL
        return Explanation(model, None, None, source, None, off=off, unknown=cause, notes=[fix])

    key = "input" if limit.get("input") and limit["context"] else "context"
    keys = (*_keys(model), key)
    if file := stack.first_with(*keys):
        source = source_in(file, *keys)
    ineffective = overridden(stack, *keys)
    output = _output(context, limit)
    if key == "input":
        reserved = count(stack.get(*_RESERVED))
        room = min(_MOST_RESERVED, output) if reserved is None else reserved
        note = f"It keeps {room:,} tokens of the window free, which compaction.reserved can change."
        ineffective += overridden(stack, *_RESERVED)
    else:
        room = output
        note = f"It keeps {room:,} tokens of the window free for the model's reply."
        ineffective += _unused_reserves(stack)
    if not limit["context"]:
        off = off or source
    may_have_input = key == "context" and not listed.data
    return Explanation(
        model=model,
        window=limit[key] or None,
        compacts_at=None if off else max(0, limit[key] - room),
        source=source,
        limit=limit["context"] or None,
        off=off,
        overridden=ineffective,
        notes=[] if off else [note],
        assumed="the list of models inside OpenCode gives this one no input limit" if may_have_input else None,
    )


def _chosen_model(context: Context, stack: SettingsStack, args: Sequence[str] = ()) -> str | None:
    agent = last_option(args, "--agent") or string(stack.get("default_agent")) or "build"
    configured = string(stack.get("agent", agent, "model") or stack.get("model"))
    return last_option(args, "--model", "-m") or configured or settings.last_model(context)


def _keys(model: str) -> tuple[str, ...]:
    provider, _, name = model.partition("/")
    return "provider", provider, "models", name, "limit"


def _limit(model: str, files: Sequence[SettingsFile]) -> dict[str, int]:
    """Each figure from the first file that has it. The list of models has its providers at the top."""
    limit: dict[str, int] = {}
    for file in reversed(files):
        keys = _keys(model)[1:] if file.scope == "list" else _keys(model)
        limit |= {key: size for key, value in mapping(file.get(*keys)).items() if (size := count(value)) is not None}
    return limit


def _output(context: Context, limit: dict[str, int]) -> int:
    variable = context.env.get(_OUTPUT_CAP, "")
    # OpenCode 1.19.5 checks the size with and without the variable, so a smaller cap gains no room.
    cap = max(int(variable) if variable.isdecimal() else 0, _MOST_OUTPUT)
    return min(limit.get("output", 0), cap) or cap


def _no_limit(model: str) -> tuple[str, str]:
    cause = f"the limits of {model} are neither in the config nor in the list that OpenCode downloads"
    if "/" not in model:
        return cause, "Name the model as PROVIDER/MODEL."
    fix = f"Run `opencode models --refresh`, or give context and output under {'.'.join(_keys(model))}."
    return cause, f"{fix} A model with no limits compacts only once a request is refused."


def _switch(context: Context, stack: SettingsStack) -> Source | None:
    if settings.is_on(context, _OFF):
        return Source("env", _OFF)
    file = stack.first_with(*_AUTO)
    return source_in(file, *_AUTO) if file and file.get(*_AUTO) is False else None


def _unused_reserves(stack: SettingsStack) -> Iterator[IneffectiveSetting]:
    why = "it counts only for a model with an input limit"
    fix = f"Set a window with `compactkit window VALUE --agent {AGENT.name}`, or remove it."
    for file in stack.files_with(*_RESERVED):
        yield IneffectiveSetting(source_in(file, *_RESERVED), file.get(*_RESERVED), "unread", why, fix)


def _limits_in(config: Row) -> dict[str, Row]:
    """By model."""
    return {
        f"{provider}/{name}": mapping(model["limit"])
        for provider, fields in mapping(config.get("provider")).items()
        for name, model in mapping(nested(fields, ("models",))).items()
        if "limit" in mapping(model)
    }


def _require_whole_limits(stack: SettingsStack) -> None:
    for file in stack.active:
        for model, limit in _limits_in(file.data).items():
            for key in (*_REQUIRED, "input") if "input" in limit else _REQUIRED:
                if type(limit.get(key)) not in (int, float):
                    cause = f"{AGENT.title} does not start: the limit of {model} has no number for {key}"
                    place = location(file, *_keys(model), key) if file.filename else (Path(file.scope), None)
                    raise UserError(cause, "Give context, output and any input as plain numbers.", *place)


def window_entry(context: Context, window: Window, scope: str, model: str | None, subagent: str | None) -> Entry:
    if subagent:
        raise UserError(f"{AGENT.title} has no window per subagent", "Set one for its model, with --model.")
    path = _config_file(context, scope, read_text)
    entry = _entry(context, window, path, _parsed(path, read_text).data, model)
    return entry if entry.value else _with_its_containers(entry)


def _with_its_containers(removal: JsonValue) -> JsonValue:
    """Also removes the objects that would be left empty, unless they hold a comment."""
    config = _parsed(removal.path, read_text)
    keys = removal.keys
    while len(keys) > 1 and list(mapping(config.get(keys[:-1]))) == [keys[-1]]:
        if re.search(_COMMENT, config.source(keys[:-1])):
            break
        keys = keys[:-1]
    return replace(removal, keys=keys)


def launch_entry(context: Context, window: Window, args: Sequence[str]) -> Entry:
    """For the config that is given as text in a variable."""
    model = _chosen_model(context, settings.load(context), args)
    return _entry(context, window, Path(settings.CONTENT), {}, model)


def setup_entries(setup: Setup) -> list[Entry]:
    """For `init` and `sync`. Where the model or its limits are not known, the rest of the setup goes ahead."""
    if not setup.window:
        return []
    path = _config_file(setup.context, "local" if setup.kind == "local" else setup.window_scope, setup.read)
    theirs = _parsed(path, setup.read).data
    # Teammates use other models, so keep to the one that was chosen first, unless this file names its own.
    before = _limits_in(theirs)
    now = _limits_in(_parsed(path, read_text).data)
    ours = [model for model, limit in now.items() if limit != before.get(model)]
    model = string(theirs.get("model")) or next(iter(ours), None)
    try:
        entry = _entry(setup.context, setup.window, path, theirs, None if model and "{" in model else model)
    except UserError as error:
        setup.note(f"The window of {AGENT.title} is not set: {error}. {error.fix} Then run `compactkit sync`.")
        return []
    if "$schema" in theirs:
        return [entry]
    # OpenCode would add this key itself, and it would then outlast `uninstall`.
    return [_value(path, ("$schema",), _SCHEMA), entry]


def _entry(context: Context, window: Window, path: Path, config: Row, model: str | None) -> JsonValue:
    """`config` is what the user has in the file at `path`."""
    stack = settings.load(context)
    model = model or _chosen_model(context, stack)
    if not model:
        raise UserError(*_NO_MODEL)
    keys = _keys(model)
    listed = settings.listed_models(context)
    own = mapping(nested(config, keys))
    if not isinstance(window, int):
        inherited = _limit(model, [*(file for file in stack.active if file.path != path), listed])
        # We write a whole limit in this order, and add `input` to the user's own at its end.
        is_our_order = list(own) == ["context", "input", "output"]
        is_a_copy = is_our_order and all(own[key] == inherited.get(key) for key in _REQUIRED)
        return _value(path, keys if is_a_copy else (*keys, "input"), None)

    this_file_first = sorted(stack.active, key=lambda file: file.path != path)
    limit = _limit(model, [*this_file_first, listed])
    if not limit.get("context"):
        raise UserError(*_no_limit(model))
    # A larger input limit would leave no room for the reply.
    output = _output(replace(context, env={}), limit)
    highest = _limit(model, [listed]).get("input") or limit["context"] - output + min(_MOST_RESERVED, output)
    tokens = min(window, highest, limit["context"])
    if own:
        return _value(path, (*keys, "input"), tokens)
    return _value(path, keys, {"context": limit["context"], "input": tokens, "output": limit.get("output", 0)})


def _value(path: Path, keys: tuple[str, ...], value: object) -> JsonValue:
    return JsonValue(path, keys, value, comments=True, trailing_commas=True, why="window")


def _parsed(path: Path, read: Read) -> JsonText:
    text = read(path) or ""
    with with_file(path):
        return JsonText("{}" if is_blank(text) else text, comments=True, trailing_commas=True)


def _config_file(context: Context, scope: str, read: Read) -> Path:
    """The scope's highest file that exists. OpenCode has no local file, so the project's highest name serves."""
    if scope == "local":
        return context.root / ".opencode/opencode.jsonc"
    if scope == "user":
        paths = [settings.user_folder(context) / name for name in settings.NAMES]
    else:
        paths = [context.root / name for name in (".opencode/opencode.json", *settings.NAMES)]
    return next((path for path in paths if read(path)), paths[-1])
