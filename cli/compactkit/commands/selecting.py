"""What `report` and `tune` share in choosing and reading many logs."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import click

from compactkit.sessions.selection import Progress

if TYPE_CHECKING:
    import rich.progress

paths_argument = click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path, readable=False))
all_option = click.option("--all", "everywhere", is_flag=True, help="Read the sessions of every repository.")


@contextmanager
def progress_bar() -> Iterator[Progress | None]:
    """A callback that draws a temporary bar from its first call on, or None if stderr is not a terminal."""
    with ExitStack() as stack:

        @cache
        def bar() -> "rich.progress.Progress":
            import rich.console
            import rich.progress

            progress = rich.progress.Progress(console=rich.console.Console(stderr=True), transient=True)
            progress.add_task("Reading logs")
            return stack.enter_context(progress)

        def show(done: int, total: int) -> None:
            bar().update(bar().task_ids[0], completed=done, total=total)

        yield show if sys.stderr.isatty() else None
