"""What stops OpenCode from loading our plugin. Its window's faults come from `window.py`."""

from collections.abc import Iterator

from compactkit.agents.common.checks import CheckContext, Finding, error
from compactkit.agents.common.javascript import changed_hook_files
from compactkit.agents.opencode import AGENT, settings

_PURE = "OPENCODE_PURE"


def plugins_switched_off(context: CheckContext) -> Iterator[Finding]:
    if settings.is_on(context, _PURE):
        yield error("hooks-disabled", f"{_PURE} is set, so OpenCode loads no plugin and gets no brief.", "Unset it.")
    elif settings.is_on(context, settings.NO_PROJECT_CONFIG):
        for plugin in sorted(context.root.glob(".opencode/plugins/compactkit*.js")):
            message = f"{settings.NO_PROJECT_CONFIG} is set, so OpenCode does not load this plugin."
            yield error("hooks-disabled", message, "Unset it.", plugin)


def plugin_changed(context: CheckContext) -> Iterator[Finding]:
    return changed_hook_files(context, AGENT)


CHECKS = (plugins_switched_off, plugin_changed)
HOOK_LOG = None
