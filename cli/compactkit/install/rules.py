"""The block of rules in the agents' instruction files, and which files get it."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from itertools import combinations
from pathlib import Path

from compactkit.agents.base import Agent, required
from compactkit.agents.common.install import Read, RulesFile, Setup
from compactkit.core.errors import UserError, with_file
from compactkit.core.platform import real_path
from compactkit.core.project import clean_rules
from compactkit.edits import frontmatter, markdown
from compactkit.edits.entries import SUBAGENT, Block, WholeFile
from compactkit.edits.entries.base import RULES_BLOCK
from compactkit.edits.lines import Markers, with_lf
from compactkit.model.files import data_path, data_text
from compactkit.model.scope import Scope

BEGIN = "<!-- compactkit:begin (generated: edit .compactkit/rules.md, then run `compactkit sync`) -->"
END = "<!-- compactkit:end -->"
_LOCAL_BEGIN = (
    "<!-- compactkit-local:begin (generated: edit .compactkit-local/rules.md, then run `compactkit sync`) -->"
)
_LOCAL_END = "<!-- compactkit-local:end -->"
_GLOBAL_BEGIN = (
    "<!-- compactkit-global:begin (generated: edit compactkit's rules.md, then run `compactkit sync --global`) -->"
)
_GLOBAL_END = "<!-- compactkit-global:end -->"
_MARKERS = {"team": (BEGIN, END), "local": (_LOCAL_BEGIN, _LOCAL_END), "global": (_GLOBAL_BEGIN, _GLOBAL_END)}
_RULES_HEADING = "## The user's rules"


def blocks(scope: Scope, rules_targets: Sequence[RulesFile], rules: str, installed: Sequence[WholeFile]) -> list[Block]:
    if conflict := markdown.conflict_line(with_lf(rules)):
        fix = f"Keep the rules that you want, delete git's marker lines, then run `{scope.command('sync')}`."
        raise UserError("the rules hold an unresolved merge conflict", fix, scope.rules, conflict)
    subagents = {_name(file): file.text for file in installed if file.why == SUBAGENT}
    begin, end = _MARKERS[scope.kind]
    targets = [file for file in rules_targets if not is_rules_file(scope.root / file.name, scope.rules)]
    if len(targets) < len(rules_targets):
        with with_file(scope.rules):
            rules = without_block(rules, begin, end)
    # A repository's block has the other sections, and an agent loads both.
    all_lines = ["", *section(rules).split("\n"), ""] if scope.kind == "global" else _block_lines(rules, subagents)
    # A marker inside the rules would end the block early.
    lines = tuple(line for line in all_lines if line.strip() not in (begin, end))
    return [Block(scope.root / file.name, lines, begin, end, file.header, why=RULES_BLOCK) for file in targets]


def is_rules_file(path: Path, rules: Path) -> bool:
    """Whether a link makes an instruction file and rules.md one file. A block there would be copied into itself."""
    if real_path(path) == real_path(rules):
        return True
    if os.path.exists(path) and os.path.exists(rules) and path.samefile(rules):
        cause = f"this is a hard link to {path.name}, which neither git nor compactkit's edits would keep"
        raise UserError(cause, "Make it a symbolic link or a file of its own.", rules)
    return False


def without_block(text: str, begin: str, end: str) -> str:
    start, stop = Markers(begin, end).find(text) or (0, 0)
    return text[:start] + text[stop:]


def possible_lines(rules: str) -> list[str]:
    """Every line that a block with these rules may hold, whichever subagents are installed."""
    subagents = {path.stem: path.read_text(encoding="utf-8") for path in data_path("subagents").glob("*.md")}
    # Version 0.1.0 did not escape imports.
    return [*_block_lines(rules, subagents), "", _RULES_HEADING, "", *clean_rules(rules).split("\n")]


def section(rules: str) -> str:
    """The rules under their heading. Empty if there are none."""
    cleaned = clean_rules(rules)
    return f"{_RULES_HEADING}\n\n{markdown.escape_imports(cleaned)}" if cleaned else ""


def _block_lines(rules: str, subagents: Mapping[str, str]) -> list[str]:
    sections = [section(rules)] if clean_rules(rules) else []
    sections.append(data_text("templates/block.md").strip())
    if subagents:
        items = [f"- `{name}`: {_first_sentence(text)}" for name, text in subagents.items()]
        sections.append("\n".join([data_text("templates/delegation.md"), *items]))
    # Prettier wants a blank line next to each marker.
    return ["", *"\n\n".join(sections).split("\n"), ""]


def choose(
    agents: Sequence[Agent],
    setup: Setup,
    current: Collection[Path],
    may_edit: Callable[[Path], bool],
    real: Callable[[Path], Path],
) -> list[RulesFile]:
    """The fewest files that give every agent the block once, and hide no file that an agent reads now."""
    candidates: dict[Path, RulesFile] = {}
    for agent in agents:
        for file in required(agent.install).rules_files(setup):
            if may_edit(setup.root / file.name):
                candidates.setdefault(real(setup.root / file.name), file)
    texts_loaded_now = {
        agent: set(map(setup.read, _loaded_files(agent, setup.root, setup.read, real))) for agent in agents
    }

    @cache
    def with_block(path: Path) -> str:
        return f"{setup.read(path) or ''}\n{BEGIN}"

    def copies(agent: Agent, targets: Collection[Path]) -> int | None:
        """How many times the agent would load the block, or None if it would stop loading one of the user's files."""

        def read(path: Path) -> str | None:
            return with_block(path) if real(path) in targets else setup.read(path)

        loaded = _loaded_files(agent, setup.root, read, real)
        if not texts_loaded_now[agent] <= set(map(setup.read, loaded)):
            return None
        return sum(path in targets for path in loaded)

    def cost(targets: tuple[Path, ...]) -> tuple[int, ...]:
        counts = [copies(agent, targets) for agent in agents]
        agents_losing_a_file = counts.count(None)
        agents_without_rules = counts.count(0)
        total_copies = sum(count or 0 for count in counts)
        moves_the_block = set(targets) != set(current)
        return agents_losing_a_file, agents_without_rules, total_copies, moves_the_block

    # On a tie `min` takes the first, which is the smallest set and has the files that the agents prefer.
    subsets = (subset for size in range(len(agents) + 1) for subset in combinations(candidates, size))
    best = min(subsets, key=cost)
    for agent in agents:
        count = copies(agent, best)
        if not count:
            setup.note(f"{agent.title} gets the rules only in the brief: it reads no file that we may edit.")
        elif count > 1:
            setup.note(
                f"{agent.title} will load the rules twice: no choice of instruction files gives each agent one copy."
            )
    return [candidates[path] for path in best]


def _loaded_files(agent: Agent, root: Path, read: Read, real: Callable[[Path], Path]) -> list[Path]:
    return [real(path) for path in required(agent.install).instruction_files(root, read)]


def _name(subagent: WholeFile) -> str:
    return (frontmatter.get(subagent.text, "name") or subagent.path.stem).strip()


def _first_sentence(subagent: str) -> str:
    description = frontmatter.get(subagent, "description") or ""
    return description.partition(". ")[0].strip(". ") + "."
