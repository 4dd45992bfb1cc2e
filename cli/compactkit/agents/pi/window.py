"""pi compacts a fixed number of tokens below the model's limit. Our extension sets a window by lowering that limit."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from compactkit.agents.common.settings_files import location, overridden, read_json, source_in
from compactkit.agents.common.window import Explanation, IneffectiveSetting, Source, last_option
from compactkit.agents.pi import settings
from compactkit.core.errors import UserError
from compactkit.core.jsonl import count, mapping, mappings, nested, string
from compactkit.core.settings import SettingsStack
from compactkit.model.context import Context

VARIABLE = "COMPACTKIT_PI_WINDOW"
VARIABLES: tuple[str, ...] = (VARIABLE,)
KEYS = ("compactkit", "window")
NEEDS_EXTENSION = "Run `compactkit init --agent pi`, and trust the folder in pi."
_ENABLED = ("compaction", "enabled")
_RESERVE = ("compaction", "reserveTokens")
_DEFAULT_RESERVE = 16_384
_CUSTOM_MODEL_LIMIT = 128_000
_CATALOG = "node_modules/@earendil-works/pi-ai/dist/providers/data"


def trigger(window: int) -> int:
    return window


def explain(context: Context, model: str | None, args: Sequence[str], probe: bool) -> Explanation:
    stack = settings.load(context, args)
    provider, name = _model(stack, model or last_option(args, "--model"), last_option(args, "--provider"))
    limit = _custom_limit(settings.user_folder(context, args), provider, name) or _catalog_limit(
        context, provider, name
    )
    reserve, source = _reserve(stack, f"{provider}/{name}")
    tokens = max(limit - reserve, 0) if limit else None

    ineffective = [*overridden(stack, *KEYS), *overridden(stack, *_RESERVE)]
    asked = None
    if ours := _our_setting(context, stack):
        value, where = ours
        if not settings.loads_our_extension(context, args):
            why = "only compactkit's extension reads it, and pi does not load that here"
            ineffective.append(IneffectiveSetting(where, value, "unread", why, NEEDS_EXTENSION))
        elif str(value).isdecimal() and int(str(value)):
            asked, source = int(str(value)), where
            tokens = min(asked, tokens or asked)
        elif value != "auto":
            ineffective.append(IneffectiveSetting(where, value, "invalid", "it is not a number", "Write it as 200000."))

    switch = stack.first_with(*_ENABLED)
    off = source_in(switch, *_ENABLED) if switch and not switch.get(*_ENABLED) else None
    return Explanation(
        model=f"{provider}/{name}".strip("/") or None,
        window=tokens,
        compacts_at=None if off else tokens,
        source=source,
        limit=limit,
        asked=asked,
        off=off,
        overridden=ineffective,
        notes=_ignored_files(context, stack),
        unknown=None if limit or asked else "it depends on the model's limit, so give --model PROVIDER/ID",
    )


def _model(stack: SettingsStack, named: str | None, provider: str | None) -> tuple[str, str]:
    if named and not provider and "/" in named:
        provider, _, named = named.partition("/")
    return provider or string(stack.get("defaultProvider")), named or string(stack.get("defaultModel"))


def _our_setting(context: Context, stack: SettingsStack) -> tuple[object, Source] | None:
    if value := context.env.get(VARIABLE):
        return value, Source("env", VARIABLE)
    file = stack.first_with(*KEYS)
    return (file.get(*KEYS), source_in(file, *KEYS)) if file else None


def _ignored_files(context: Context, stack: SettingsStack) -> list[str]:
    return [
        f"pi ignores all of {context.show(file.path)}: {file.error.cause}. {file.error.fix}"
        for file in stack.read
        if file.error
    ]


def _reserve(stack: SettingsStack, model: str) -> tuple[int, Source]:
    """The model's own value wins, but pi stops on a wrong general one too."""
    reserve = _DEFAULT_RESERVE, Source("model-default", f"the model's limit, less {_DEFAULT_RESERVE:,} tokens")
    for keys in (_RESERVE, ("compaction", "modelOverrides", model, "reserveTokens")):
        if file := next((file for file in stack.active if settings.has_key(file, *keys)), None):
            tokens = file.get(*keys)
            if not settings.is_token_count(tokens):
                cause = f"pi stops with an error, because {'.'.join(keys)} is not a whole number of 0 or more"
                raise UserError(cause, f"Write it as a plain number, as in {_DEFAULT_RESERVE}.", *location(file, *keys))
            reserve = int(tokens), source_in(file, *keys)
    return reserve


def _custom_limit(user_folder: Path, provider: str, name: str) -> int | None:
    own = mapping(
        read_json(user_folder / "models.json", "user", comments=True, trailing_commas=True).get("providers", provider)
    )
    if limit := count(nested(own, ("modelOverrides", name, "contextWindow"))):
        return limit
    listed = [model for model in mappings(own.get("models")) if model.get("id") == name]
    return (count(listed[-1].get("contextWindow")) or _CUSTOM_MODEL_LIMIT) if listed else None


def _catalog_limit(context: Context, provider: str, name: str) -> int | None:
    """From the models that come with an npm installation of pi."""
    program = shutil.which("pi", path=context.env.get("PATH", ""))
    for folder in Path(program).resolve().parents if program and provider else ():
        for models in read_json(folder / _CATALOG / f"{provider}.json", "default").data.values():
            if limit := count(nested(models, (f"chat:{name}", "contextWindow"))):
                return limit
    return None


explain_subagent = None
