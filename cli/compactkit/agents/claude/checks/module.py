"""Why Claude Code would not load the module that compacts early."""

from collections.abc import Iterator
from pathlib import Path

from compactkit.agents.claude.compact import module_files, module_folders
from compactkit.agents.claude.settings import load
from compactkit.agents.claude.threshold.values import is_on
from compactkit.agents.common.ask import ask
from compactkit.agents.common.checks import CheckContext, Finding, error, info, warning
from compactkit.agents.common.release import dotted, installed_release
from compactkit.agents.common.settings_files import location
from compactkit.core.jsonl import mapping, mappings
from compactkit.core.platform import IS_WINDOWS
from compactkit.core.repository import main_checkout
from compactkit.core.settings import SettingsFile
from compactkit.edits.entries.in_text import same_content
from compactkit.model.files import read_text
from compactkit.model.scope import ScopeKind

FIRST_RELEASE_WITH_MODULES = (2, 1, 287)
_NOT_LOADED = "so the module that compacts early is not loaded"
_SOURCE = "skills-dir"
"""Claude Code's name for where the module comes from, in place of a marketplace's."""
_MANAGED_SWITCHES = (
    ("allowManagedHooksOnly",),
    ("pluginConfigs", "cc-plugin-sec-default@builtin", "options", "allowManagedModsOnly"),
)
_VARIABLES = ("CLAUDE_CODE_SAFE_MODE", "CLAUDE_CODE_SIMPLE")


def loading(context: CheckContext) -> Iterator[Finding]:
    folders = module_folders(context)
    if not folders:
        return
    release = None if IS_WINDOWS else installed_release(context, "claude")
    first = dotted(FIRST_RELEASE_WITH_MODULES)
    if not release:
        message = f"The module that compacts early needs Claude Code {first}, and its release could not be asked."
        yield info("not-checked", message, "Run `claude --version`.")
    elif release < FIRST_RELEASE_WITH_MODULES:
        message = f"Claude Code {dotted(release)} is older than {first}, {_NOT_LOADED}."
        yield error("module-release", message, "Run `claude update`.")
    for kind, folder in folders.items():
        yield from _files(context, kind, folder, can_validate=bool(release and release >= FIRST_RELEASE_WITH_MODULES))
    yield from _switches(context, [f"{folder.name}@{_SOURCE}" for folder in folders.values()])
    if "global" not in folders:  # that copy loads in any folder, and reads the repository's size
        yield from _folder(context)


def _files(context: CheckContext, kind: ScopeKind, folder: Path, can_validate: bool) -> Iterator[Finding]:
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
                message = "This file of the module that compacts early is not the one that this compactkit ships."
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
