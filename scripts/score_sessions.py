"""Measures how much of what mattered in some labelled sessions is in their briefs.

    python scripts/score_sessions.py FOLDER [--budget N ...] [--misses]

FOLDER holds session logs of any supported agent, and `labels.json`, a list with one object for each log:

    {
      "file": "shop.jsonl",
      "rules": ["never push to main"],
      "decisions": [{"reply": "the second", "chosen": "a SQLite file"}],
      "findings": [["the view counts refunds twice", "refunds are counted twice"]]
    }

`rules` are quotes from the user's lasting instructions. A decision is a `reply` that means nothing alone, and `chosen`
quotes the agent's words that it picked or accepted. A finding is something that the agent established, as quotes
of which any one counts. Other keys are ignored.

A label is found if the brief holds its quote, ignoring case, white space and the form of the apostrophe. Each brief is
built as at the end of its session, in an empty folder with a scratch HOME, so it has no rules file and no git state.

For comparison, the last line counts the rules that the agent's own last summary quotes. It misses every paraphrase.
"""

import argparse
import json
import os
import statistics
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

from compactkit import sessions
from compactkit.core.project import DEFAULT_BUDGET, FOLDER, MIN_BUDGET
from compactkit.history.preview import preview
from compactkit.model.context import Context


@dataclass(frozen=True)
class Labelled:
    log: Path
    quotes: dict[str, list[list[str]]]
    """Under `rules`, `decisions` and `findings`: for each label, the quotes of which one must be found."""


def read_labels(folder: Path) -> list[Labelled]:
    labelled = []
    for entry in json.loads((folder / "labels.json").read_text("utf-8")):
        quotes = {
            "rules": [[rule] for rule in entry.get("rules", [])],
            "decisions": [[decision["chosen"]] for decision in entry.get("decisions", [])],
            "findings": entry.get("findings", []),
        }
        labelled.append(Labelled(folder / entry["file"], quotes))
    return labelled


def normalised(text: str) -> str:
    return " ".join(text.casefold().replace("’", "'").split())


@contextmanager
def scratch_context() -> Iterator[Context]:
    """An empty project and HOME, so that nobody's own rules or settings change the figures."""
    with TemporaryDirectory() as name:
        home = Path(name).resolve()
        project = home / "project"
        (project / FOLDER).mkdir(parents=True)
        with mock.patch.dict(os.environ, {"HOME": str(home), "PATH": os.defpath}, clear=True):
            yield Context(project, project, home, os.environ)


def score_briefs(context: Context, labelled: list[Labelled], budget: int) -> tuple[str, list[str]]:
    """A row of the table, and the labels that were not found."""
    (context.root / FOLDER / "options.json").write_text(json.dumps({"budget": budget}))
    found: dict[str, list[bool]] = {"rules": [], "decisions": [], "findings": []}
    sizes = []
    misses = []
    for session in labelled:
        brief = preview(context, replace(sessions.identify(session.log), is_own=True)).sent
        sizes.append(len(brief))
        searched = normalised(brief)
        for kind, labels in session.quotes.items():
            for quotes in labels:
                is_found = any(normalised(quote) in searched for quote in quotes)
                found[kind].append(is_found)
                if not is_found:
                    misses.append(f"{session.log.name}, {kind}: {quotes[0]}")
    shares = [f"{sum(results)}/{len(results)}" for results in found.values()]
    return table_row(f"{budget:,}", *shares, f"{statistics.median(sizes):,.0f}", f"{max(sizes):,}"), misses


def rules_in_last_summary(session: Labelled) -> list[bool]:
    """For each rule that was said before the last readable summary, whether that summary quotes it."""
    conversation = sessions.identify(session.log).conversation()
    summaries = [event for event in conversation.compactions if event.is_applied_summary and event.summary]
    if not summaries:
        return []
    last = summaries[-1]
    before = [message.text for message in conversation.messages if message.file or message.line < last.line]
    said = normalised("\n".join(before))
    summary = normalised(last.summary or "")
    rules = [normalised(rule) for (rule,) in session.quotes["rules"]]
    return [rule in summary for rule in rules if rule in said]


def table_row(*cells: str) -> str:
    return "".join(f"{cell:>11}" for cell in cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--budget", type=int, nargs="+", action="extend", metavar="N", help="in characters")
    parser.add_argument("--misses", action="store_true", help="list the labels that were not found")
    arguments = parser.parse_args()
    budgets = arguments.budget or [DEFAULT_BUDGET]
    if min(budgets) < MIN_BUDGET:
        parser.error(f"the smallest budget is {MIN_BUDGET}")
    try:
        labelled = read_labels(arguments.folder.resolve())
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        parser.error(f"cannot read labels.json ({type(error).__name__}: {error}). --help gives its format.")
    if not labelled:
        parser.error("labels.json names no session")
    for session in labelled:
        if not session.log.is_file():
            parser.error(f"{session.log} does not exist")

    print(table_row("budget", "rules", "decisions", "findings", "median", "largest"))
    with scratch_context() as context:
        for budget in budgets:
            row, misses = score_briefs(context, labelled, budget)
            print(row)
            if arguments.misses:
                for miss in misses:
                    print(f"  missing from {miss}")
        quoted = [is_quoted for session in labelled for is_quoted in rules_in_last_summary(session)]
    if quoted:
        print(f"Rules said before the agent's last summary that it has word for word: {sum(quoted)}/{len(quoted)}")


if __name__ == "__main__":
    main()
