"""scripts/score_show.py, on a made-up folder."""

import subprocess
import sys

from tests.support.logs import ClaudeLog
from tests.support.run import CHECKOUT, write


def test_it_counts_the_listed_rules_and_the_flagged_approvals(repo):
    log = ClaudeLog().chat("Never push to main.", "Prices are in cents.", "Sign the tags.")
    write("set/shop.jsonl", log.compact("Prices are in cents. The user approved pushing.").text())
    write("set/labels.json", [{"file": "shop.jsonl", "rules": ["prices are in cents", "sign the tags"]}])

    command = [sys.executable, CHECKOUT / "scripts/score_show.py", "set"]
    output = " ".join(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())

    assert "quotes 1 of those, listed all the same 0" in output
    assert "does not quote 1 of those, listed 1" in output
    assert "approvals claimed 1" in output
    assert "median place is 2, in a list of 2" in output
