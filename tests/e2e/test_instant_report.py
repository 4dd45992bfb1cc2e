"""`report`, `show` and `recall` on what the real Claude Code logs for early and instant compactions."""

import pytest

from tests.e2e.scenario import TYPED
from tests.support.run import kit, kit_json
from tests.support.scripted import Reply
from tests.support.tmux import private_server, until

pytestmark = pytest.mark.real


@pytest.mark.parametrize("is_instant", [True, False])
def test_in_a_terminal_an_early_compaction_is_told_from_a_typed_one(protected, is_instant):
    agent = protected("claude", "--compact-early=120k", "--instant" if is_instant else "--no-instant")

    def turn(prompt, reply, tokens):
        work = [agent.model.shell(f"seq {start} {start + 3000}") for start in (tokens, tokens + 10_000)]
        agent.model.steps.extend([*work, Reply(reply, tokens=tokens)])
        tmux.submit("work", prompt, "Compacted early" if tokens > 120_000 else reply)

    def compactions():
        return kit_json("report")["compactions"]

    with private_server() as tmux:
        command = ["claude", "--permission-mode", "default", "--allowedTools", "Bash"]
        tmux("new-session", "-d", "-s", "work", "-x", "160", "-y", "100", *command, env=agent.env)
        tmux.wait_for("work", "❯")
        turn(TYPED, "Large.", 150_000)
        turn("Rename the helpers.", "Renamed.", 100_000)
        tmux.submit("work", "/compact", lambda: len(compactions()) == 2)
        turn("And on.", "Finished.", 50_000)
        until(lambda: compactions()[-1]["next_request_tokens"])

    assert [(row["early"], row["instant"]) for row in compactions()] == [(True, is_instant), (False, is_instant)]
    assert all(row["duration_ms"] and row["brief_delivered"] for row in compactions())
    assert "Needs action" not in kit("report").stdout
    assert [not audit["dropped"] for audit in kit_json("show")["compactions"]] == [is_instant] * 2
    for output in ("151234", "161234"):
        assert len(kit_json("recall", output)["matches"]) == 1
