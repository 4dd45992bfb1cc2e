"""The one kind of error that users see."""

from pathlib import Path


class UserError(Exception):
    """A failure that the user can mend: where it is, its cause and its fix."""

    def __init__(
        self, cause: str, fix: str, file: Path | None = None, line: int | None = None, column: int | None = None
    ) -> None:
        super().__init__(cause)
        self.cause, self.fix, self.file, self.line, self.column = cause, fix, file, line, column

    def __str__(self) -> str:
        where = ":".join(str(part) for part in (self.file, self.line, self.column) if part is not None)
        return f"{where}: {self.cause}" if where else self.cause

    def at(self, file: Path) -> "UserError":
        """The same error, for code that knows which file the text came from."""
        return UserError(self.cause, self.fix, self.file or file, self.line, self.column)
