"""What can silently go wrong in pi's files."""

from collections.abc import Iterator

from compactkit.agents.common.checks import Check, CheckContext, Finding, error, warning
from compactkit.agents.common.javascript import changed_hook_files
from compactkit.agents.common.settings_files import location
from compactkit.agents.pi import AGENT, settings


def files(context: CheckContext) -> Iterator[Finding]:
    for file in settings.load(context).all:
        if fault := file.error:
            yield error(
                "settings-void", f"pi ignores this whole file: {fault.cause}.", fault.fix, file.path, fault.line
            )
        # A wrong reserveTokens is reported with the window.
        keys = ("compaction", "keepRecentTokens")
        if settings.has_key(file, *keys) and not settings.is_token_count(file.get(*keys)):
            message = "pi fails when it checks whether to compact: compaction.keepRecentTokens is not a whole number."
            yield error("settings-fatal", message, "Write it as 20000.", *location(file, *keys))


def extension(context: CheckContext) -> Iterator[Finding]:
    yield from changed_hook_files(context, AGENT)
    ours = settings.our_extensions(context.root / ".pi")
    if not ours or settings.loads_our_extension(context):
        return
    if context.cwd == context.root:
        why, fix = settings.UNTRUSTED
        yield warning("untrusted", f"The project's settings and extensions are skipped: {why}.", fix, ours[0])
    else:
        why, fix = settings.ELSEWHERE
        yield warning("settings-unread", f"This extension is not loaded: {why}.", fix, ours[0])


CHECKS: tuple[Check, ...] = (files, extension)
HOOK_LOG = None
