"""`tune`: replays how the user's own sessions grew, as if they had compacted at other sizes."""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median

from compactkit.history.prices import prices_of
from compactkit.history.usage import UsageSeries

WINDOWS = (100_000, 150_000, 200_000, 300_000, 400_000, 500_000, 750_000, 1_000_000)
SUMMARY_TOKENS = 4_000
MIN_REQUESTS = 100
_ASSUMED_CARRY_OVER = 15_000
"""If no log shows a compaction, the context after one is taken to be the first request plus this many tokens."""
_MAX_COMPACTIONS = 2
_ONE_SESSION_IN = 10
"""A window is acceptable if at most one long session in this many compacts more than `_MAX_COMPACTIONS` times."""
_EARLY_STEP = 10_000
_LOWEST_EARLY_SHARE = 0.5
"""An early size under this share of the trigger would more than double the compactions."""
_MAX_MID_TURN_SHARE = 0.25
ASSUMPTIONS = (
    "A session would have grown by the same amounts under any window. Rereading what a compaction lost is not counted.",
    "After a compaction the context is the size that this session's log shows, or else the median of your others.",
    f"A compaction reads the context once, writes a {SUMMARY_TOKENS:,}-token summary, and caches its new context "
    "afresh. An instant one only does the last. A compaction is taken to be instant if this session's nearest was, "
    "or else if most of yours were.",
    "The cache expired where the log shows that it did. Compactions that you asked for are not replayed.",
    "Summaries of summaries lose the most. So the recommendation is the cheapest window that the model holds under "
    "which nine in ten of your long sessions compact at most twice; failing that, the largest.",
)


EARLY_ASSUMPTION = (
    "The early size is the largest at which three in four compactions come between turns, and at least half the "
    "trigger; failing that, the one that leaves the fewest in mid-turn."
)


@dataclass
class Replay:
    """The totals of all conversations, had they compacted at `trigger`."""

    window: int | None
    trigger: int
    early: int | None = None
    """A turn that ends above this size is followed by a compaction too."""
    mid_turn: int = 0
    """How many of the compactions interrupt a turn."""
    requests: int = 0
    context_sum: int = 0
    weighted: float = 0.0
    """The cost, in uncached input tokens."""
    compacted: int = 0
    over_two_compactions: int = 0
    """How many conversations compact at all, and how many more than twice."""
    places: list[tuple[Path, int]] = field(default_factory=list)
    """Each compaction, as the file and the number of the request that follows it, from 0."""

    @property
    def mean_context(self) -> int:
        return self.context_sum // max(1, self.requests)


def requests_by_model(history: Sequence[UsageSeries]) -> list[tuple[str | None, int]]:
    """The most used model first."""
    return Counter(model for series in history for model in series.models[series.copied :]).most_common()


def usual_restart(history: Sequence[UsageSeries]) -> int:
    """The median size of the context after a compaction."""
    sizes = [size for series in history for size in series.restarts.values()]
    if not sizes:
        sizes = [series.steps[0] + _ASSUMED_CARRY_OVER for series in history]
    return int(median(sizes)) if sizes else 0


def replay(history: Sequence[UsageSeries], window: int | None, trigger: int, early: int | None = None) -> Replay:
    result = Replay(window, trigger, early)
    usual_size = usual_restart(history)
    is_mostly_instant = 2 * sum(len(each.instant) for each in history) > sum(len(each.restarts) for each in history)
    for series in history:
        compactions = _replay_series(series, usual_size, is_mostly_instant, result)
        if compactions > 0:
            result.compacted += 1
        if compactions > _MAX_COMPACTIONS:
            result.over_two_compactions += 1
    return result


def _replay_series(series: UsageSeries, usual_size: int, is_mostly_instant: bool, totals: Replay) -> int:
    """Adds one conversation's requests to `totals`, and returns how often it compacted."""
    # A fork goes on from the size that its copied requests lead to, but those are counted with its parent.
    uncounted = replace(totals, places=[])
    places_before = len(totals.places)
    restarts = deque(series.restarts.items() or [(0, usual_size)])
    smallest_context = min(series.steps[0], usual_size)
    prices_by_model = {model: prices_of(model) for model in set(series.models)}
    size = size_after_compaction = 0
    for number, step in enumerate(series.steps):
        result = uncounted if number < series.copied else totals
        previous = size
        # A negative step may remove text that the replay has already compacted away, so it has a floor.
        size = max(previous + step, min(previous, smallest_context))
        cached = 0 if number in series.cold else min(previous, size)
        prices = prices_by_model[series.models[number]]
        cost = prices.cache_read * cached + prices.cache_write * (size - cached)
        starts_turn = number in series.turn_starts
        # The module does not compact again while the context stays above the size.
        is_early = starts_turn and result.early is not None and size_after_compaction <= result.early < previous
        if number > 0 and (is_early or size >= result.trigger):
            nearest, size = _nearest_restart(restarts, number)
            size_after_compaction = size
            is_instant = nearest in series.instant if series.restarts else is_mostly_instant
            # The cost above was the summariser's input. Add its output, and the request that follows.
            summary_cost = 0 if is_instant else cost + prices.output * SUMMARY_TOKENS
            cost = summary_cost + prices.cache_write * size
            result.mid_turn += not starts_turn
            result.places.append((series.file, number))
        result.weighted += cost
        result.requests += 1
        result.context_sum += size
    return len(totals.places) - places_before


def _nearest_restart(restarts: deque[tuple[int, int]], number: int) -> tuple[int, int]:
    """The real compaction nearest to request `number`, and the size after it. Earlier ones leave `restarts`."""
    while len(restarts) > 1 and abs(restarts[1][0] - number) <= abs(restarts[0][0] - number):
        restarts.popleft()
    return restarts[0]


def recommend(replays: Sequence[Replay], limit: int | None) -> Replay | None:
    """None if there is too little data: few requests, or no session that even the smallest window would compact."""
    smallest = replays[0]
    if smallest.requests < MIN_REQUESTS or not smallest.places:
        return None
    possible = [result for result in replays if not limit or (result.window or 0) <= limit] or [smallest]
    long_sessions = smallest.compacted
    acceptable = [result for result in possible if _ONE_SESSION_IN * result.over_two_compactions <= long_sessions]
    return min(acceptable, key=lambda result: result.weighted) if acceptable else possible[-1]


def recommend_early(history: Sequence[UsageSeries], plain: Replay) -> Replay | None:
    """A replay under the window of `plain`. None if no size moves a compaction out of a turn."""
    highest = (plain.trigger - 1) // _EARLY_STEP * _EARLY_STEP
    sizes = range(highest, round(plain.trigger * _LOWEST_EARLY_SHARE) - 1, -_EARLY_STEP)
    best = plain
    for size in sizes:
        if best.mid_turn <= _MAX_MID_TURN_SHARE * len(best.places):
            break
        result = replay(history, plain.window, plain.trigger, size)
        if result.mid_turn < best.mid_turn:
            best = result
    return None if best is plain else best
