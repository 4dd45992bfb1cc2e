"""The command line: each command parses, calls a feature and renders. Each is loaded only when it runs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import click

from compactkit import __version__

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

SECTIONS = {
    "Set up": {
        "init": "Set this repository up, once.",
        "sync": "Bring the installed files in line with the config.",
        "uninstall": "Take out what compactkit put in.",
        "verify": "Prove with the real agent that the brief arrives.",
        "doctor": "Find settings and hooks that silently do nothing.",
    },
    "Work": {
        "brief": "Print what the model would get back now.",
        "compact": "Ask a running session to compact when idle.",
        "window": "Show or set the compaction window.",
        "launch": "Start agents in tmux with the window in force.",
        "statusline": "Show the room left, in a status line.",
    },
    "Look back": {
        "report": "List the compactions in session logs.",
        "show": "Show what each summary dropped or added.",
        "recall": "Search a session, compacted parts too.",
        "handoff": "Write a carry-over note for a fresh session.",
        "learn": "Propose lasting rules from past sessions.",
        "tune": "Compare windows on your own sessions.",
    },
}
SUMMARIES = {name: summary for section in SECTIONS.values() for name, summary in section.items()}
_NAME_WIDTH = max(map(len, SUMMARIES))


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(SUMMARIES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in SUMMARIES:
            return None
        command: click.Command = getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(_NAME_WIDTH), summary) for name, summary in section.items()])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> "list[CompletionItem]":
        from click.shell_completion import CompletionItem

        names = [CompletionItem(name, help=text) for name, text in SUMMARIES.items() if name.startswith(incomplete)]
        return names + click.Command.shell_complete(self, ctx, incomplete)

    def invoke(self, ctx: click.Context) -> Any:
        from compactkit.commands.failure import error_handler

        with error_handler():
            return super().invoke(ctx)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="%(prog)s %(version)s")
def cli() -> None:
    """Keep your rules and your own words when a coding agent compacts its context.

    After each compaction, a hook sends the model a message called the brief. It holds your rules, the conversation and
    the state of the work. Start with `compactkit init` in your repository. `compactkit COMMAND --help` explains each
    command.

    A command exits with 0 if all is well, 1 for a failure, and 2 for wrong usage, unless its help says otherwise. A
    failure's cause and fix go to standard error.

    JSON Schemas describe the config and each command's --json. They are in the source's templates folder, which is
    installed as compactkit/_data/templates.

    \b
    For shell completion, put one of these in your shell's start-up file:
      eval "$(_COMPACTKIT_COMPLETE=bash_source compactkit)"
      eval "$(_COMPACTKIT_COMPLETE=zsh_source compactkit)"
      _COMPACTKIT_COMPLETE=fish_source compactkit | source
    """
