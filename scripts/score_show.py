"""Measures `show` on labelled sessions: which rules it lists as dropped, how high, and what it calls unsourced.

    python scripts/score_show.py FOLDER [--details]

FOLDER is as for score_sessions.py. Each rule is counted once for each readable summary that follows it. A summary is
taken to lack a rule unless it has the labelled quote, so a faithful paraphrase counts against `show`.
"""

import argparse
import statistics
from collections import Counter
from pathlib import Path

from score_sessions import Labelled, normalised, read_labels, scratch_context

from compactkit import sessions
from compactkit.history.show import Audit, audit
from compactkit.model.context import Context

TOP = (10, 40)
"""The lengths of the lists in the terminal."""


class Score:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.places: list[int] = []
        self.lengths: list[int] = []
        self.details: list[str] = []

    def add_session(self, context: Context, labelled: Labelled) -> None:
        session = sessions.identify(labelled.log)
        messages = [(message.line, normalised(message.text)) for message in session.conversation().messages]
        for result in audit(context, session, list_all=True):
            if not result.compaction.summary:
                continue
            where = f"{labelled.log.name}:{result.compaction.line}"
            said = [text for line, text in messages if line < result.compaction.line]
            for rule in (normalised(quote) for (quote,) in labelled.quotes["rules"]):
                if any(rule in text for text in said):
                    self._add_rule(result, rule, where)
            self._add_summary(result, where)

    def _add_rule(self, result: Audit, rule: str, where: str) -> None:
        listed = (rule in normalised(item.text) for item in result.losses.dropped)
        place = next((place for place, has_rule in enumerate(listed, 1) if has_rule), None)
        if rule in normalised(result.compaction.summary or ""):
            self.counts["rules that a summary quotes"] += 1
            self.counts["  of those, listed all the same"] += bool(place)
            return
        self.counts["rules that a summary does not quote"] += 1
        self.counts["  of those, listed"] += bool(place)
        for top in TOP:
            self.counts[f"  of those, in the first {top}"] += bool(place and place <= top)
        if place:
            self.places.append(place)
            self.lengths.append(len(result.losses.dropped))
        else:
            self.details.append(f"{where}: not listed: {rule}")

    def _add_summary(self, result: Audit, where: str) -> None:
        self.counts["summaries"] += 1
        self.counts["messages listed"] += len(result.losses.dropped)
        self.counts["approvals claimed"] += len(result.approvals)
        self.counts["  of those, with words of the user's"] += sum(map(bool, result.approvals.values()))
        self.counts["unsourced directives"] += len(result.directives)
        for claim, nearest in result.approvals.items():
            self.details.append(f"{where}: approval: {claim}")
            self.details += [f"    {quotation.text} | {quotation.answers}" for quotation in nearest]
        self.details += [f"{where}: unsourced directive: {text}" for text in result.directives]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--details", action="store_true", help="print the rules not listed, approvals and directives")
    arguments = parser.parse_args()
    try:
        labelled = read_labels(arguments.folder.resolve())
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        parser.error(f"cannot read labels.json ({type(error).__name__}: {error}). score_sessions.py gives its format.")
    score = Score()
    with scratch_context() as context:
        for session in labelled:
            score.add_session(context, session)
    for name, count in score.counts.items():
        print(f"{name:40}{count:6}")
    if score.places:
        place, length = statistics.median(score.places), statistics.median(score.lengths)
        print(f"A listed rule's median place is {place:g}, in a list of {length:g}.")
    if arguments.details:
        print("\n".join(score.details))


if __name__ == "__main__":
    main()
