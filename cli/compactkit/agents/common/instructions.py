"""What agents have in common in how they read instruction files."""

import re
from collections.abc import Iterable
from functools import cache
from os.path import dirname, normpath, realpath
from pathlib import Path

from compactkit.agents.common.install import Read
from compactkit.core.words import without_code
from compactkit.edits.lines import is_blank

_MAX_FILES = 20
_CODE_SPAN = re.compile(r"`+[^`\n]*`+")
_IMPORT = re.compile(r"(?<![^\s\ufeff])@([\w./-]{1,200}\.md)\b")


def present(root: Path, read: Read, *names: str) -> list[Path]:
    """The named files that exist and are not blank."""
    return [root / name for name in names if not is_blank(read(root / name))]


def distinct(paths: Iterable[Path]) -> list[Path]:
    """The paths with links resolved, each once."""
    return list(dict.fromkeys(Path(realpath(path)) for path in paths))


def with_imports(root: Path, read: Read, path: Path) -> list[Path]:
    """A file and the Markdown files of the repository that it pulls in with `@path`, outside code."""
    files = [path]
    seen = {str(path)}
    for file in files:  # the list grows, so imports of imports are followed too
        imports = {normpath(f"{dirname(file)}/{name}") for name in _imported(read(file) or "")}
        unseen = sorted(imports - seen)[: _MAX_FILES - len(seen)]
        seen.update(unseen)
        for imported in distinct(map(Path, unseen)):
            if imported.is_relative_to(root) and imported not in files and read(imported):
                files.append(imported)
    return files


@cache
def _imported(text: str) -> tuple[str, ...]:
    names = _IMPORT.findall(_CODE_SPAN.sub("", without_code(text)))
    return tuple(dict.fromkeys(names))[:_MAX_FILES]
