import textwrap
from pathlib import Path
from statistics import mode

import click

from compactkit.agents.base import Agent
from compactkit.agents.common.features import features
from compactkit.agents.registry import agent_named, having
from compactkit.commands.common import agent_choice, json_option, print_json, say, warn
from compactkit.commands.selecting import all_option, paths_argument, progress_bar
from compactkit.core.errors import UserError
from compactkit.core.text import counted, short_count
from compactkit.history import prices
from compactkit.history import tune as tuning
from compactkit.history.tune import Replay
from compactkit.history.usage import UsageSeries, read_usage
from compactkit.model.context import Context
from compactkit.report.terminal import WIDTH, Column, table_lines
from compactkit.sessions import Session
from compactkit.sessions.selection import select
from compactkit.window import explain

_TITLES = ("window", "compacts at", "compactions", "mean context", "weighted input")


@click.command()
@paths_argument
@all_option
@click.option("--agent", "name", type=agent_choice("log"), help="Default: the agent with the most sessions.")
@click.option(
    "--trigger",
    type=click.IntRange(1000),
    metavar="TOKENS",
    help="Also replay compacting at exactly this size, such as 167000.",
)
@json_option
def tune(paths: tuple[Path, ...], everywhere: bool, name: str | None, trigger: int | None, as_json: bool) -> None:
    """Replay how your sessions grew under other compaction windows, and recommend one.

    PATH is a log, or a folder to search. Default: this repository's sessions.

    It looks at one agent at a time, and changes nothing. A recommendation takes 100 requests, and a session that was
    long enough to compact. For Claude Code it also recommends a size for `init --compact-early`, if one would move
    compactions out of the middle of a turn.
    """
    context = Context.here()
    sessions, skipped = select(context, paths, everywhere, [agent_named(name)] if name else [])
    for skip in skipped:
        warn(f"skipped {skip.file}: {skip.reason}")
    agent = agent_named(name) if name else _most_used_agent(sessions)
    with progress_bar() as progress:
        own = [session for session in sessions if session.agent is agent]
        history = read_usage(own, progress, with_turns=bool(features(agent).compact))
    replays = [tuning.replay(history, window, _trigger(agent, window)) for window in tuning.WINDOWS]
    best = tuning.recommend(replays, _model_limit(context, agent, history))
    early = tuning.recommend_early(history, best) if best and features(agent).compact else None
    exact = tuning.replay(history, None, trigger) if trigger else None
    command = None
    if best and agent.window:
        command = f"compactkit window {short_count(best.window or 0)} --agent {agent.name}"
    logged = sum(series.logged_compactions for series in history)
    requests = replays[0].requests
    assumptions = [*(_describe_prices(*used) for used in tuning.requests_by_model(history)), *tuning.ASSUMPTIONS]
    if as_json:
        print_json(
            {
                "agent": agent.name,
                "sessions": len(history),
                "requests": requests,
                "logged_compactions": logged,
                "windows": [_as_object(replay) for replay in replays] if history else [],
                "at_trigger": _with_places(exact) if exact else None,
                "recommended": best.window if best else None,
                "command": command,
                "early": _early_object(early, best) if early and best else None,
                "assumptions": [*assumptions, tuning.EARLY_ASSUMPTION] if early else assumptions,
            }
        )
        return
    totals = (counted(len(history), "conversation"), counted(requests, "request"), counted(logged, "logged compaction"))
    say(f"{agent.title}: {', '.join(totals)}." if history else "No session with token counts was found.")
    if best or exact:
        _print([*replays, exact] if exact else replays, best, assumptions)
    if not best:
        say(
            f"Too little data to recommend a window: that takes {tuning.MIN_REQUESTS} requests, and a session that "
            f"grew past {short_count(replays[0].trigger)} tokens. --all reads the sessions of every repository."
        )
    elif command:
        say(f"\nTo set it: {command}")
    if early and best:
        _print_early(early, best)


def _describe_prices(model: str | None, requests: int) -> str:
    used = prices.prices_of(model)
    source = (
        f"These are {prices.SOURCE}." if prices.look_up(model) else "These are a guess: it is not in the price table."
    )
    return (
        f"For {model or 'an unnamed model'} ({counted(requests, 'request')}), a cached token weighs {used.cache_read} "
        f"of an input token, a new one {used.cache_write} and an output token {used.output}. {source}"
    )


def _early_command(early: Replay) -> str:
    return f"compactkit init --compact-early {short_count(early.early or 0)}"


def _early_object(early: Replay, plain: Replay) -> dict[str, object]:
    return {
        "size": early.early,
        "compactions": len(early.places),
        "mid_turn": early.mid_turn,
        "mid_turn_without": plain.mid_turn,
        "command": _early_command(early),
    }


def _print_early(early: Replay, plain: Replay) -> None:
    effect = (
        f"Under that window, {plain.mid_turn:,} of {counted(len(plain.places), 'compaction')} would interrupt a turn. "
        f"With an early size of {short_count(early.early or 0)}, {early.mid_turn:,} of {len(early.places):,} would."
    )
    say("\n" + textwrap.fill(f"{effect} {tuning.EARLY_ASSUMPTION}", WIDTH))
    say(f"\nTo set it: {_early_command(early)}")


def _most_used_agent(sessions: list[Session]) -> Agent:
    if not sessions:
        return having("window")[0]
    return mode(session.agent for session in sessions)


def _trigger(agent: Agent, window: int) -> int:
    return agent.window.trigger(window) if agent.window else window


def _model_limit(context: Context, agent: Agent, history: list[UsageSeries]) -> int | None:
    """The context limit of the most used model, or None if it is unknown or the logs show a larger context."""
    models = tuning.requests_by_model(history)
    if not models:
        return None
    model, _ = models[0]
    try:
        limit = explain(context, agent, model, probe=False).limit
    except UserError:
        return None
    return limit if limit and all(series.peak <= limit for series in history) else None


def _print(replays: list[Replay], best: Replay | None, assumptions: list[str]) -> None:
    columns = [Column(title, "right") for title in _TITLES]
    titles, *lines = table_lines(columns, [_row(replay) for replay in replays])
    say(f"\n{titles}", bold=True)
    for line, replay in zip(lines, replays, strict=True):
        say(f"{line}  recommended" if replay is best else line)
    say("\nAssumptions:")
    for assumption in assumptions:
        say(textwrap.fill(assumption, WIDTH, initial_indent="  - ", subsequent_indent="    "))


def _row(replay: Replay) -> list[str]:
    return [
        short_count(replay.window) if replay.window else "-",
        short_count(replay.trigger),
        f"{len(replay.places):,}",
        short_count(replay.mean_context),
        short_count(round(replay.weighted)),
    ]


def _as_object(replay: Replay) -> dict[str, object]:
    return {
        "window": replay.window,
        "compacts_at": replay.trigger,
        "compactions": len(replay.places),
        "mean_context": replay.mean_context,
        "weighted_input_tokens": round(replay.weighted),
    }


def _with_places(replay: Replay) -> dict[str, object]:
    places = [{"file": file, "request": number} for file, number in replay.places]
    return {**_as_object(replay), "places": places}
