"""Options and output that several commands share."""

import json
import os
from typing import Any

import click

from compactkit.agents.registry import having
from compactkit.core.errors import UserError
from compactkit.core.text import printable
from compactkit.model.tokens import EarlySize, Window, parse_early_size, parse_window

SHORT_ID_LENGTH = 13
"""The first two groups of a UUID, which tell sessions apart even where the id begins with the time."""

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object and nothing else.")


class WindowValue(click.ParamType[Window]):
    name = "value"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Window:
        try:
            return parse_window(str(value))
        except UserError as error:
            hint = "--window" if isinstance(param, click.Option) else "VALUE"
            raise click.BadParameter(f"{error}. {error.fix}", ctx, param_hint=hint) from error


class EarlySizeValue(click.ParamType[EarlySize]):
    name = "size"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> EarlySize:
        try:
            return parse_early_size(str(value))
        except UserError as error:
            self.fail(f"{error}. {error.fix}", param, ctx)


class WithAgentArguments(click.Command):
    """Gives the words after `--` as `args`. click would mix them in with the command's own arguments."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:end])
        ctx.params["args"] = args[end + 1 :]
        return rest


def agent_choice(*parts: str) -> click.Choice[str]:
    """The names of the agents that have any of these parts of the contract."""
    return click.Choice([agent.name for agent in having(*parts)], case_sensitive=False)


def say(text: str = "", *, err: bool = False, **style: Any) -> None:
    """Prints text with its control characters spelled out, since it may come from a user's file."""
    text = printable(text)
    if style:
        text = click.style(text, **style)
    click.echo(text, err=err, color=_colour())


def warn(text: str) -> None:
    say(f"Warning: {text}", err=True, fg="yellow")


def print_json(value: dict[str, Any]) -> None:
    click.echo(json.dumps(value, indent=2, default=str))


def _colour() -> bool | None:
    """None lets click decide, by whether the output is a terminal."""
    return False if os.environ.get("NO_COLOR") else None
