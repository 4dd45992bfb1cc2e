"""Finds instruction files, and follows their imports, as most agents do."""

import os
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatch
from functools import cache
from itertools import islice
from os.path import dirname, normpath, realpath
from pathlib import Path

from compactkit.agents.common.install import Read
from compactkit.core.words import without_code
from compactkit.edits.lines import is_blank

_MAX_FILES = 20
_CODE_SPAN = re.compile(r"`+[^`\n]*`+")
_IMPORT = re.compile(r"(?<![^\s\ufeff])@([\w./-]{1,200}\.md)\b")

_MAX_FOLDERS = 20_000
_SAMPLES = r"(.+[-_])?(fixtures?|examples?|samples)|test[-_]?(data|cases|files|projects?)|snapshots|mocks"
_OTHER_PEOPLES = r"vendor(s|ed)?|(third|3rd)[-_]?party|extern(al)?|deps|node_modules|bower_components|site-packages"
_BUILT = r"venv|target|dist"
_SKIPPED_NAME = re.compile(rf"\..*|_*({_SAMPLES}|{_OTHER_PEOPLES}|{_BUILT})_*", re.IGNORECASE)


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


def own_files(top: Path, pattern: str) -> Iterator[Path]:
    """The files below `top` whose names match. Only folders below `top` are skipped, whatever its own path is."""
    for folder, subfolders, names in islice(os.walk(top), _MAX_FOLDERS):
        subfolders[:] = sorted(name for name in subfolders if not _is_skipped(folder, name))
        yield from (Path(folder, name) for name in sorted(names) if fnmatch(name, pattern))


def _is_skipped(parent: str, name: str) -> bool:
    is_another_repository = os.path.exists(os.path.join(parent, name, ".git"))
    return is_another_repository or bool(_SKIPPED_NAME.fullmatch(name))
