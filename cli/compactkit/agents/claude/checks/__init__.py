"""What can silently go wrong in Claude Code's files."""

from compactkit.agents.claude.checks import hooks, module, rules, runs, settings, subagents
from compactkit.agents.common.checks import Check
from compactkit.agents.common.hook_runs import HookLog

CHECKS: tuple[Check, ...] = (
    settings.files,
    settings.window_variable,
    settings.unknown_model,
    settings.idle_compaction,
    hooks.switches,
    hooks.handlers,
    hooks.stray_hooks,
    hooks.double_delivery,
    module.loading,
    subagents.loading,
    subagents.windows,
    rules.agents_md,
    rules.scoped_rules,
)
HOOK_LOG = HookLog(runs.FAILURE_MARKS, runs.runs, runs.declared)
