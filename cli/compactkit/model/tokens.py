"""Token counts: as people type and read them, and as `--tokens` measures them."""

import re
from dataclasses import dataclass
from decimal import Decimal
from threading import Thread
from typing import TYPE_CHECKING, Literal

from compactkit.core.errors import UserError

if TYPE_CHECKING:
    from tiktoken import Encoding

EarlySize = int | Literal["manual", "off"]
MIN_WINDOW = 100_000
MIN_EARLY_SIZE = 20_000
MAX_WINDOW = 100_000_000
_MIN_PERCENT = 10
_MAX_PERCENT = 90
_PERCENT = re.compile(r"([0-9]{1,15}(?:\.[0-9]{1,2})?) ?%")
_VALUE = re.compile(r"([0-9]{1,3}(?:[,_][0-9]{3}){1,4}|[0-9]{0,15}\.?[0-9]{1,15}) ?([km]?)")
_UNITS = {"": 1, "k": 1_000, "m": 1_000_000}

ENCODING = "o200k_base"
CAVEAT = f"counted with tiktoken's {ENCODING}: exact for OpenAI models, an estimate for others"
TIMEOUT_SECONDS = 60
"""For the whole download, which is a few megabytes."""
_FIX = "Run this once with a network, or set TIKTOKEN_CACHE_DIR to a folder that has it, or leave out --tokens."


@dataclass(frozen=True)
class Percent:
    """A window as a share of the model's limit."""

    fraction: float

    def __str__(self) -> str:
        return f"{self.fraction * 100:g}%"


Window = int | Percent | Literal["auto"]


def parse_window(text: str) -> Window:
    """Reads `200000`, `200k`, `0.5M`, `200,000`, `60%` or `auto`."""
    value = text.strip().lower()
    if value == "auto":
        return "auto"
    if match := _PERCENT.fullmatch(value):
        return _percent(Decimal(match[1]))
    tokens = _parse_count(value)
    if tokens is None:
        raise UserError(f"{text!r} is not a window", "Write it as 200000, 200k, 0.5M, 200,000, 60% or auto.")
    if tokens < MIN_WINDOW:
        raise UserError(
            f"a window of {tokens:,} tokens is too small: under {MIN_WINDOW:,}, an agent silently ignores the "
            "value or has so little room that it compacts in a loop",
            f"Use {MIN_WINDOW:,} or more, such as 200k.",
        )
    return tokens


def _percent(number: Decimal) -> Percent:
    fix = f"Use {_MIN_PERCENT}% to {_MAX_PERCENT}%, such as 60%."
    if number < _MIN_PERCENT:
        raise UserError(f"a window of {number}% is too small: the agent would compact in a loop", fix)
    if number > _MAX_PERCENT:
        raise UserError(f"a window of {number}% is too large: it leaves no room to write the summary", fix)
    return Percent(float(number / 100))


def stored_window(window: Window | None) -> int | str | None:
    """The window as JSON and YAML hold it."""
    return str(window) if isinstance(window, Percent) else window


def window_text(window: Window) -> str:
    return f"{window:,}" if isinstance(window, int) else str(window)


def parse_early_size(text: str) -> EarlySize:
    """Reads a count of tokens as `parse_window` does, or `manual` or `off`."""
    value = text.strip().lower()
    if value == "manual":
        return "manual"
    if value == "off":
        return "off"
    tokens = _parse_count(value)
    if tokens is None:
        raise UserError(f"{text!r} is not a size", "Write it as 120000, 120k, manual or off.")
    if tokens < MIN_EARLY_SIZE:
        cause = f"a size of {tokens:,} tokens is too small: the agent's own prompt and a summary take about that much"
        raise UserError(cause, f"Use {MIN_EARLY_SIZE:,} or more, such as 120k.")
    return tokens


def _parse_count(text: str) -> int | None:
    match = _VALUE.fullmatch(text)
    if not match:
        return None
    digits, unit = match.groups()
    tokens = Decimal(digits.replace(",", "").replace("_", "")) * _UNITS[unit]
    return int(tokens) if tokens == int(tokens) and tokens <= MAX_WINDOW else None


def count_tokens(text: str) -> int:
    try:
        encoding = _load_encoding()
    except TimeoutError as error:
        cause = f"tiktoken's download of its {ENCODING} vocabulary did not finish in {TIMEOUT_SECONDS} seconds"
        raise UserError(cause, _FIX) from error
    except (OSError, ValueError) as error:
        cause = f"tiktoken cannot load its {ENCODING} vocabulary, which it downloads at first use"
        raise UserError(cause, _FIX) from error
    return len(encoding.encode_ordinary(text))


def _load_encoding() -> "Encoding":
    """tiktoken's download takes no timeout, so it runs in a thread that we can stop waiting for."""
    from concurrent.futures import Future

    import tiktoken

    future: Future[Encoding] = Future()

    def load() -> None:
        try:
            future.set_result(tiktoken.get_encoding(ENCODING))
        except Exception as error:
            future.set_exception(error)

    # Python would wait at exit for an executor's thread, but not for a daemon thread.
    Thread(target=load, daemon=True).start()
    return future.result(TIMEOUT_SECONDS)
