"""What can silently go wrong in Claude Code's settings, rules and subagents, and in our module."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from compactkit.agents.claude import bundled
from compactkit.agents.claude.checks import hooks
from compactkit.agents.claude.checks.hooks import COMPACTION_EVENTS
from compactkit.agents.claude.compact import module_files, module_folders
from compactkit.agents.claude.settings import ignored_reason, load, source_of, unread, user_folder
from compactkit.agents.claude.threshold import KEY, MAX_CONTEXT, SMALLEST, WINDOW, is_on, parse_tokens, variable
from compactkit.agents.claude.window import OUT_OF_RANGE
from compactkit.agents.common.ask import ask, dotted, installed_release
from compactkit.agents.common.checks import (
    Check,
    CheckContext,
    Finding,
    error,
    excerpt,
    info,
    put,
    put_field,
    trailing_commas,
    warning,
)
from compactkit.agents.common.hook_files import HookLog, hooks_in
from compactkit.agents.common.instructions import distinct, own_files, with_imports
from compactkit.agents.common.policies import PLUGINS_ONLY
from compactkit.agents.common.settings_files import location, read_frontmatter
from compactkit.core.jsonl import mapping, mappings
from compactkit.core.platform import IS_WINDOWS, with_slashes
from compactkit.core.project import Options
from compactkit.core.repository import main_checkout
from compactkit.core.settings import SettingsFile
from compactkit.edits.entries.in_text import same_content
from compactkit.model.context import Context
from compactkit.model.files import read_text
from compactkit.model.scope import ScopeKind

FIRST_RELEASE_FOR_MODULE = (2, 1, 341)
"""Modules load from 2.1.287, but 2.1.331 still lacks calls that ours makes."""
_NOT_LOADED = "so the module for early and instant compaction is not loaded"
_SOURCE = "skills-dir"
"""Claude Code's name for where the module comes from, in place of a marketplace's."""
_GUARD_IDS = ("cc-plugin-sec-default@builtin", "sec-default@builtin")
"""The built-in module that shields an organisation's policy from its users' modules. Either id names it."""
_EMPTY_POLICIES: tuple[object, ...] = ({}, {"env": {}})
_MANAGED_SWITCHES = (
    ("allowManagedHooksOnly",),
    ("pluginConfigs", _GUARD_IDS[0], "options", "allowManagedModsOnly"),
)
_VARIABLES = ("CLAUDE_CODE_SAFE_MODE", "CLAUDE_CODE_SIMPLE")

_NAMES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_MAX_NAMES_SHOWN = 3


FIRST_RELEASE_WITH_WINDOWS = (2, 1, 296)
_COMPACTION_HOOK = re.compile(rf"\b({'|'.join(COMPACTION_EVENTS)})\s*:")

HOOK_LOG = HookLog(hooks.FAILURE_MARKS, hooks.runs, hooks.declared)


def module_loading(context: CheckContext) -> Iterator[Finding]:
    folders = module_folders(context)
    if not folders:
        return
    release = None if IS_WINDOWS else installed_release(context, "claude")
    first = dotted(FIRST_RELEASE_FOR_MODULE)
    if not release:
        message = f"Early and instant compaction need Claude Code {first}, and its release could not be asked."
        yield info("not-checked", message, "Run `claude --version`.")
    elif release < FIRST_RELEASE_FOR_MODULE:
        message = f"Claude Code {dotted(release)} is older than {first}, which early and instant compaction need."
        yield error("module-release", message, "Run `claude update`.")
    for kind, folder in folders.items():
        yield from _module_faults(
            context, kind, folder, can_validate=bool(release and release >= FIRST_RELEASE_FOR_MODULE)
        )
    yield from _switches(context, [f"{folder.name}@{_SOURCE}" for folder in folders.values()])
    if "global" not in folders:  # that copy loads in any folder, and reads the repository's options
        yield from _folder(context)
    if Options(str(context.root), context.env).instant:
        yield from _withheld_event(context)


def _withheld_event(context: CheckContext) -> Iterator[Finding]:
    """Any managed setting loads the guard, which keeps `session.compact` from our module. A list can leave it out."""
    managed = [file for file in load(context).active if file.scope == "managed"]
    lists = [file for file in managed if isinstance(file.get("prependPlugins"), list)]
    if lists:
        causes = [file for file in lists if any(name in file.get("prependPlugins") for name in _GUARD_IDS)]
    else:
        causes = [file for file in managed if file.data not in _EMPTY_POLICIES]
    if causes:
        message = (
            "Under these managed settings, Claude Code keeps its compactions from a user's module, "
            "so `instant` has no effect: each gets the normal summary and the brief."
        )
        fix = (
            f"Only your administrator can allow it, with a managed prependPlugins list that lacks {_GUARD_IDS[0]}, "
            "which drops that guard for every module. Or set `instant: false` in your local or global config."
        )
        yield warning("instant-withheld", message, fix, *location(causes[0], "prependPlugins"))


def _module_faults(context: CheckContext, kind: ScopeKind, folder: Path, can_validate: bool) -> Iterator[Finding]:
    sync = "compactkit sync --global" if kind == "global" else "compactkit sync"
    for path, shipped in module_files(context, kind).items():
        if path.suffix == ".md":  # the module works without its skill
            continue
        text = read_text(path)
        if text is None:
            yield error("module-broken", f"This file is missing, {_NOT_LOADED}.", f"Run `{sync}`.", path)
        elif not same_content(text, shipped, path):
            fix = f"Delete the file, and run `{sync}`."
            if can_validate and ask(context, ["claude", "plugin", "validate", str(folder)]) is None:
                message = f"This file has changed and `claude plugin validate` fails, {_NOT_LOADED}."
                yield error("module-broken", message, fix, path)
            else:
                message = "This file of the compaction module is not the one that this compactkit ships."
                yield warning("module-edited", message, fix, path)


def _switches(context: CheckContext, plugins: list[str]) -> Iterator[Finding]:
    settings = load(context)
    if (file := settings.first_with("disableAllHooks")) and file.get("disableAllHooks") is True:
        yield _forbidden(file, ("disableAllHooks",), "is true")
    # One copy that loads is enough.
    if all(settings.get("enabledPlugins", plugin) is False for plugin in plugins):
        for plugin in plugins:
            if file := settings.first_with("enabledPlugins", plugin):
                yield _forbidden(file, ("enabledPlugins", plugin), "is false")
    for file in settings.active:
        if file.scope == "managed":
            yield from _policies(file)
    for name in _VARIABLES:
        if is_on(settings.env.get(name)):
            yield error("module-forbidden", f"{name} is set, {_NOT_LOADED}.", "Unset it.")


def _policies(file: SettingsFile) -> Iterator[Finding]:
    for keys in _MANAGED_SWITCHES:
        if file.get(*keys) is True:
            yield _forbidden(file, keys, "is true")
    if file.get(PLUGINS_ONLY):  # whichever kinds of customisation it lists
        yield _forbidden(file, (PLUGINS_ONLY,), "is set")
    allowed = file.get("strictKnownMarketplaces")
    if isinstance(allowed, list) and not _names_our_source(allowed):
        yield _forbidden(file, ("strictKnownMarketplaces",), f"lacks the source {_SOURCE}")
    if _names_our_source(file.get("blockedMarketplaces")):
        yield _forbidden(file, ("blockedMarketplaces",), f"has the source {_SOURCE}")


def _names_our_source(marketplaces: object) -> bool:
    return any(marketplace.get("source") == _SOURCE for marketplace in mappings(marketplaces))


def _forbidden(file: SettingsFile, keys: tuple[str, ...], seen: str) -> Finding:
    fix = "Ask your administrator to allow it." if file.scope == "managed" else f"Remove {keys[-1]}."
    return error("module-forbidden", f"{keys[-1]} {seen}, {_NOT_LOADED}.", fix, *location(file, *keys))


def _folder(context: CheckContext) -> Iterator[Finding]:
    if context.cwd != context.root:
        fix = "Start in the folder that holds .claude, or run `compactkit init --global --compact-early manual`."
        yield warning("module-unread", f"A session here starts in a subfolder, {_NOT_LOADED}.", fix)
    elif not _is_trusted(context):
        fix = "Start `claude` here once, and accept its question about trust."
        yield warning("module-unread", f"Claude Code does not trust this folder yet, {_NOT_LOADED}.", fix)


def _is_trusted(context: CheckContext) -> bool:
    """Print mode runs an untrusted folder's hooks, but not its modules. A worktree has its main checkout's trust."""
    folders = {context.root, *context.root.parents, Path(main_checkout(str(context.root)) or context.root)}
    for file in load(context).active:
        if file.scope == "global":
            for name, project in mapping(file.get("projects")).items():
                if Path(name) in folders and mapping(project).get("hasTrustDialogAccepted"):
                    return True
    return False


def agents_md(context: CheckContext) -> Iterator[Finding]:
    path = context.root / "AGENTS.md"
    claude_files = [file for file in _claude_files(context) if _content(file)]
    if not claude_files or path.resolve() in _with_imports(context, claude_files):
        return
    if any(_content(path) in _content(file) for file in claude_files):
        return
    nearest = claude_files[0]
    message = f"AGENTS.md is not read, because {context.show(nearest)} exists and does not import it."
    if nearest.is_relative_to(context.root):
        fix = f"Add the line @{with_slashes(os.path.relpath(path, nearest.parent))} to it."
    else:
        fix = "Put @AGENTS.md in a new CLAUDE.md."
    yield warning("rules-switched-off", message, fix, path)


def scoped_rules(context: CheckContext) -> Iterator[Finding]:
    restored = _with_imports(context, _claude_files(context)) | context.included
    nested = list(own_files(context.root, "CLAUDE.md"))
    rules = []
    for folder in (context.root / ".claude", user_folder(context)):
        rules += sorted(folder.glob("rules/**/*.md"))
    scoped = [file for file in rules if read_frontmatter(file, "project").get("paths")]
    for kind, files, trigger in (
        ("Nested CLAUDE.md files", nested, "a file in their folder"),
        ("Rules with paths:", scoped, "a file that they match"),
    ):
        if lost := [file for file in files if file.resolve() not in restored and _content(file)]:
            names = context.show_some(lost, _MAX_NAMES_SHOWN)
            message = f"{kind} are gone after a compaction, until the agent reads {trigger}: {names}."
            fix = "Move what must last to .compactkit/rules.md, or list the files under include: in the config."
            yield info("rules-not-restored", message, fix, lost[0])


def _claude_files(context: Context) -> list[Path]:
    files = [folder / name for folder in (context.cwd, *context.cwd.parents) for name in _NAMES]
    return [file for file in files if os.path.isfile(file) and file != context.home / ".claude/CLAUDE.md"]


def _content(file: Path) -> str:
    """A file's text without its HTML comments, in a form that can be compared."""
    if not os.path.isfile(file):
        return ""
    text = (read_text(file) or "").lstrip("\ufeff").replace("\r\n", "\n")
    return re.sub(r"(?ms)^<!--.*?-->", "", text).strip()


def _with_imports(context: Context, files: list[Path]) -> set[Path]:
    return set(distinct(path for file in files for path in with_imports(context.root, _content, file)))


def ignored_settings(context: CheckContext) -> Iterator[Finding]:
    for file, why, fix in unread(context, load(context)):
        if file.is_ignored:
            yield _ignored(file)
        elif file.scope == "project" and (found := hooks_in(file, {})) and all(hook.is_ours for hook in found):
            if not any(hook.is_ours for hook in hooks.settings_hooks(context)):
                yield warning("settings-unread", f"Its hooks do not run: {why}.", "Run `compactkit sync`.", file.path)
        elif file.get("hooks"):
            yield warning("settings-unread", f"Its hooks do not run: {why}.", fix, file.path)


def window_variable(context: CheckContext) -> Iterator[Finding]:
    for value in variable(load(context), WINDOW):
        text = str(value.raw)
        tokens = parse_tokens(text)
        source = source_of(value)
        seen = f'{WINDOW} is "{excerpt(text)}"'
        if tokens and tokens < SMALLEST:
            message = f"{seen}, which is read as {tokens:,} and raised to {SMALLEST:,}."
            yield error("window-raised", message, "Write the whole number, such as 200000.", source.file, source.line)
        elif tokens and text.strip() != str(tokens):
            message = f"{seen}. 2.1.358 reads that as {tokens:,}, but the documentation allows only plain integers."
            is_unambiguous = re.fullmatch(r"(?i)[\d.]+[km]|[\d,_ ]+", text)
            autofix = put(value.keys, str(tokens)) if source.file and is_unambiguous else None
            yield warning("window-spelling", message, f"Write {tokens}.", source.file, source.line, autofix)


def unknown_model(context: CheckContext) -> Iterator[Finding]:
    window = context.window
    if window and window.source.kind == "unknown-model" and not parse_tokens(load(context).env.get(MAX_CONTEXT)):
        message = (
            f"Claude Code does not know {window.model} and assumes that it holds {window.limit:,} tokens. "
            "If it holds fewer, requests fail before compaction starts."
        )
        yield warning("model-unknown", message, f"Set {MAX_CONTEXT} to the model's real limit.")


def idle_compaction(context: CheckContext) -> Iterator[Finding]:
    file = load(context).first_with("idleCompaction")
    where = location(file, "idleCompaction") if file and file.filename else (None, None)
    if file and not file.get("idleCompaction"):
        yield info("idle-compaction", "Idle compaction is off.", "Remove idleCompaction to turn it on.", *where)
    elif context.window and context.window.enabled:
        message = "Idle compaction is on: a long session may be compacted while you are away, below its window."
        yield info("idle-compaction", message, 'Set "idleCompaction": false to turn it off.', *where)


def _ignored(file: SettingsFile) -> Finding:
    message = f"The whole file is ignored, hooks included: {ignored_reason(file)}."
    if file.error:
        return error("settings-void", message, file.error.fix, file.path, file.error.line, trailing_commas(file.text))
    keys, problem = file.schema_errors[0]
    autofix = None
    if problem == "must be true or false" and file.get(*keys) in ("true", "false"):
        autofix = put(keys, file.get(*keys) == "true")
    return error("settings-void", message, "Correct or remove that key.", *location(file, *keys), autofix)


def subagent_loading(context: CheckContext) -> Iterator[Finding]:
    for file in bundled.files(context):
        if file.error:
            yield info("not-checked", f"This subagent was not checked: {file.error.cause}.", file.error.fix, file.path)
        elif re.match(r"\ufeff?\s+---\s*\n", file.text):
            message = "This subagent is not loaded: there is blank space before the first ---."
            yield error("subagent-not-loaded", message, "Remove it.", file.path, 1, _without_leading_space)
        elif file.data and not bundled.loads(file):
            absent = "description" if file.get("name") else "name"
            message = f"This subagent is not loaded: it has no {absent}."
            yield error("subagent-not-loaded", message, "Add one.", file.path, 1)
        elif event := _COMPACTION_HOOK.search(file.get("hooks") or ""):
            message = f"A {event[1]} hook in a subagent's frontmatter never runs."
            fix = "Move it to settings.json, whose hooks also run for subagents."
            yield warning("subagent-hook", message, fix, *location(file, "hooks"))


def subagent_windows(context: CheckContext) -> Iterator[Finding]:
    files = [file for file in bundled.files(context) if bundled.loads(file) and KEY in file.data]
    main_agent = load(context).get("agent")
    for file in files:
        yield from _lowered_if_shipped(file, _window(context, file, main_agent))
    if files:
        file = min(files, key=_has_shipped_window)  # one of the user's own, if there is any
        yield from _lowered_if_shipped(file, _release(context, file))


def _lowered_if_shipped(file: SettingsFile, findings: Iterator[Finding]) -> Iterator[Finding]:
    """A window that we chose is only an upper limit, so the user loses nothing where it has no effect."""
    for finding in findings:
        yield replace(finding, severity="info") if _has_shipped_window(file) else finding


def _has_shipped_window(file: SettingsFile) -> bool:
    shipped = bundled.shipped().get(str(file.get("name")), "")
    return f"{KEY}: {file.get(KEY)}" in shipped.splitlines()


def _window(context: CheckContext, file: SettingsFile, main_agent: str | None) -> Iterator[Finding]:
    tokens = bundled.window(file)
    where = location(file, KEY)
    seen = f"{KEY} is {excerpt(file.get(KEY)) or 'empty'}"
    if tokens is None:
        fix = f"Write {SMALLEST} or more."
        yield error("subagent-window-invalid", f"{seen}: {OUT_OF_RANGE}.", fix, *where, cause=OUT_OF_RANGE)
        return
    if not file.get(KEY).isdecimal():
        message = (
            f"{seen}. 2.1.358 reads that as {tokens:,}, but the documentation of October 2026 says that "
            "only a plain integer counts: 200k is read as 200 and ignored."
        )
        autofix = put_field(KEY, tokens)
        yield warning(
            "subagent-window-spelling", message, f"Write {tokens}.", *where, autofix, cause="no plain integer"
        )
    session = context.window
    # With no window set, a subagent that names its own model gets that model's default, not the session's.
    shares_window = session and (session.asked or file.get("model") in (None, "inherit"))
    if file.get("name") == main_agent:
        message = f"{seen}, which is ignored while the agent setting runs this agent as the main thread."
        yield warning("subagent-window-unused", message, f"Run `compactkit window {tokens}`.", *where)
    elif shares_window and session and session.window and tokens > session.window:
        message = f"{seen}, above the session's window of {session.window:,}. It can only lower that."
        fix = "Lower it, or raise the session's window."
        cause = "a shipped window above the session's" if _has_shipped_window(file) else "a window above the session's"
        yield warning("subagent-window-above", message, fix, *where, cause=cause)


def _release(context: CheckContext, file: SettingsFile) -> Iterator[Finding]:
    first = dotted(FIRST_RELEASE_WITH_WINDOWS)
    if IS_WINDOWS:
        message = f"Subagent windows need Claude Code {first}, and on Windows compactkit runs no agent to ask."
        yield info("not-checked", message, "Run `claude --version`.")
        return
    version = installed_release(context, "claude")
    if not version:
        message = f"Subagent windows need Claude Code {first}, and `claude --version` gave no answer."
        yield info("not-checked", message, "Put `claude` on PATH.")
    elif version < FIRST_RELEASE_WITH_WINDOWS:
        message = f"Claude Code {dotted(version)} ignores {KEY} in every subagent; it counts from {first}."
        yield warning("subagent-window-release", message, "Run `claude update`.", *location(file, KEY))


def _without_leading_space(text: str) -> str:
    return re.sub(r"^(\ufeff?)\s+", r"\1", text)


CHECKS: tuple[Check, ...] = (
    ignored_settings,
    window_variable,
    unknown_model,
    idle_compaction,
    hooks.switches,
    hooks.handlers,
    hooks.stray_hooks,
    hooks.double_delivery,
    module_loading,
    subagent_loading,
    subagent_windows,
    agents_md,
    scoped_rules,
)
