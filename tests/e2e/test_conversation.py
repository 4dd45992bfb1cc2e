"""What the agent found out comes back, in each real agent."""

import pytest

from tests.e2e.scenario import AGENTS, the_brief
from tests.support.hooks import in_order
from tests.support.scripted import Compact, Reply

pytestmark = [pytest.mark.real, pytest.mark.smoke]

QUESTION = "Why are the totals off?"
FAILING = "cat ledger-totals.csv"
FINDING = "The view counts refunds twice."


@pytest.mark.parametrize("name", AGENTS)
def test_a_finding_and_a_failed_command_outlast_two_compactions(protected, name):
    agent = protected(name)
    agent.say(QUESTION, agent.model.shell(FAILING), Reply(FINDING))
    agent.say("Now rename the helpers.", Compact())
    agent.say("Then update the callers.", Compact())

    _, request = agent.model.after_compactions()
    failure = f"You ran: {FAILING}  (failed: cat: ledger-totals.csv: No such file or directory)"
    assert in_order(the_brief(request), f"User: {QUESTION}", failure, f"You: {FINDING}")
    assert (request.text.count(FINDING), request.text.count(FAILING)) == (1, 1)
