"""Starts Cursor's CLI: from its documentation, untested. It has no window setting."""

from compactkit.agents.common.launch import LaunchPlan, LaunchRequest

RESTART = None
MARKERS = ("CURSOR_PROJECT_DIR", "CURSOR_VERSION")


def start(request: LaunchRequest) -> LaunchPlan:
    plan = LaunchPlan(list(request.args))
    if request.note:
        plan.prepend(plan.point_to(request.note, request.folder))
    return plan
