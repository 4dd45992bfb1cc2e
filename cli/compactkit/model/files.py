"""Reads small files: those that people edit, such as settings and rules, and those that ship beside the code."""

from pathlib import Path

from compactkit.core.errors import UserError

MAX_BYTES = 10_000_000

_PACKAGE = Path(__file__).parent.parent


def read_text(path: Path) -> str | None:
    """The file exactly as saved, BOM and CRLF included, or None if there is no such file."""
    try:
        if not path.exists():
            return None
        if not path.is_file():
            raise UserError("this is not a regular file", "Move it out of the way.", path)
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"the file is larger than the limit of {MAX_BYTES:,} bytes", "Shorten it.", path)
        return path.read_bytes().decode("utf-8")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UserError("the file is not UTF-8 text", "Save it as UTF-8.", path, line) from error
    except OSError as error:
        raise UserError(f"cannot read the file: {error.strerror}", "Check its permissions.", path) from error


def data_path(name: str) -> Path:
    """`name` is relative to the checkout's root, as in `templates/rules.md`."""
    packaged = _PACKAGE / "_data"  # exists only in an installed wheel
    root = packaged if packaged.is_dir() else _PACKAGE.parent.parent
    return root / name


def data_text(name: str) -> str:
    return data_path(name).read_text(encoding="utf-8")
