"""Lays out a table for the terminal, with rich."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from compactkit.core.text import printable

WIDTH = 80
_MIN_WIDTH = 72
"""A narrower table would have to cut its numbers."""
_GAP = 2


@dataclass
class Column:
    title: str
    justify: Literal["left", "right"] = "left"
    may_shrink: bool = False
    """Whether its cells may be cut, with an ellipsis, to make the table fit."""


def line_width() -> int:
    """The terminal's width, or the default in a pipe."""
    return max(_MIN_WIDTH, shutil.get_terminal_size((WIDTH, 1)).columns)


def table_lines(columns: Sequence[Column], rows: Sequence[Sequence[str]]) -> list[str]:
    """The titles, then exactly one line for each row, as plain text for the caller to colour."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    # The gaps are columns of their own, because rich's releases disagree on whether a width includes the padding.
    table = Table.grid()
    contents = []
    for index, column in enumerate(columns):
        if index > 0:
            table.add_column(width=_GAP, no_wrap=True)
            contents.append(Text())
        table.add_column(justify=column.justify, no_wrap=not column.may_shrink, overflow="ellipsis")
        cells = [column.title, *(_one_line(row[index]) for row in rows)]
        # Text, unlike str, is not searched for markup or emoji codes.
        contents.append(Text("\n".join(cells), no_wrap=True))
    # rich is slow for each cell, so a whole column goes into one. With thousands of rows, that saves seconds.
    table.add_row(*contents)
    console = Console(width=line_width(), height=1, legacy_windows=False)
    lines = console.render_lines(table, pad=False)
    return ["".join(segment.text for segment in line).rstrip() for line in lines]


def cut_to_width(line: str) -> str:
    """Counts columns, of which a character may take two."""
    from rich.text import Text

    text = Text(line)
    text.truncate(line_width(), overflow="ellipsis")
    return text.plain


def _one_line(cell: str) -> str:
    return printable(cell).replace("\n", r"\n").replace("\t", r"\t")
