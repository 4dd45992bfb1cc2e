"""The one kind of error that users see."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

TYPE_CHECKING = False  # a hook loads this file, and `typing` and `pathlib` are slow to import
if TYPE_CHECKING:
    from pathlib import Path


class UserError(Exception):
    """A failure that the user can fix: where it is, its cause and its fix."""

    def __init__(
        self, cause: str, fix: str, file: Path | None = None, line: int | None = None, column: int | None = None
    ) -> None:
        super().__init__(cause)
        self.cause, self.fix, self.file, self.line, self.column = cause, fix, file, line, column

    def __str__(self) -> str:
        where = ":".join(str(part) for part in (self.file, self.line, self.column) if part is not None)
        return f"{where}: {self.cause}" if where else self.cause


@contextmanager
def with_file(file: Path) -> Iterator[None]:
    """Adds the file to an error from code that was given only its text."""
    try:
        yield
    except UserError as error:
        raise UserError(error.cause, error.fix, error.file or file, error.line, error.column) from error
