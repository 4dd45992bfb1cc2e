import sys

import click

from compactkit.hook import show_status_line


@click.command()
def statusline() -> None:
    """Print a status line with the context's size, the size at which it compacts, and the compactions so far.

    \b
      ctx 142k/167k · 2 compactions

    A size set with --compact-early is added as `early 120k`. If automatic compaction is off, `no auto-compact` replaces
    the second size. A size that is not known yet shows as `?`.

    Claude Code calls this with its status as JSON on standard input. `compactkit init --statusline` installs it. To
    keep a status line of your own, have it pass its input to this command.

    It cannot see a window that was given with Claude Code's --autocompact or --settings.
    """
    if sys.stdin.isatty():
        raise click.UsageError("this reads Claude Code's JSON on standard input. Install it with `init --statusline`.")
    show_status_line()
