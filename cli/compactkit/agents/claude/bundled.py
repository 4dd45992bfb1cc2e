"""The subagents and the skill that we ship, and how Claude Code finds any subagent and reads its window."""

import re
from dataclasses import replace

from compactkit.agents.claude.settings import user_folder
from compactkit.agents.claude.threshold import KEY, SMALLEST, parse_tokens
from compactkit.agents.common.install import Setup, UnknownSubagent
from compactkit.agents.common.settings_files import read_frontmatter, up_to_root
from compactkit.core.settings import SettingsFile
from compactkit.edits import frontmatter
from compactkit.edits.entries import SUBAGENT, Entry, FrontmatterNumber, WholeFile
from compactkit.model.context import Context
from compactkit.model.files import data_path, data_text
from compactkit.model.tokens import Window

_SKILL_NAME = "compactkit-recall"
SKILL = f"skills/{_SKILL_NAME}/SKILL.md"


def files(context: Context) -> list[SettingsFile]:
    """Every subagent file. Of two with the same name, the earlier one wins."""
    scopes = {folder / ".claude": "project" for folder in up_to_root(context)}
    scopes[user_folder(context)] = "user"
    return [
        read_frontmatter(path, scope)
        for folder, scope in scopes.items()
        for path in sorted(folder.glob("agents/**/*.md"))
    ]


def loads(file: SettingsFile) -> bool:
    return bool(file.get("name") and file.get("description"))


def find(context: Context, name: str) -> SettingsFile | None:
    return next((file for file in files(context) if loads(file) and file.get("name") == name), None)


def window(file: SettingsFile) -> int | None:
    text = file.get(KEY) or ""
    if re.fullmatch(r"\d+\.\d*[1-9]\d*", text):  # YAML makes this a number, and not a whole one
        return None
    tokens = parse_tokens(text)
    return tokens if tokens and tokens >= SMALLEST else None


def shipped() -> dict[str, str]:
    return {path.stem: path.read_text(encoding="utf-8") for path in sorted(data_path("subagents").glob("*.md"))}


def entries(setup: Setup) -> list[Entry]:
    if setup.kind == "global":
        return []
    return [*_skill(setup), *_subagents(setup)]


def _skill(setup: Setup) -> list[Entry]:
    path, text = setup.root / ".claude" / SKILL, data_text(SKILL)
    if setup.kind == "local":
        if setup.read(path):
            return []
        local = f"{_SKILL_NAME}-local"
        path, text = path.parent.with_name(local) / path.name, text.replace(_SKILL_NAME, local, 1)
    return [WholeFile(path, text, why="recall skill")]


def _subagents(setup: Setup) -> list[Entry]:
    if setup.subagents is None:
        return []
    wanted: list[Entry] = []
    root_context = replace(setup.context, cwd=setup.root)
    in_project = [file for file in files(root_context) if file.scope == "project" and loads(file)]
    windows = dict(setup.subagents)
    for name, text in shipped().items():
        path = setup.root / setup.name(f".claude/agents/{name}.md")
        named_alike = {
            setup.root / f".claude/agents/{name}.md",
            *(file.path for file in in_project if file.get("name") == name),
        }
        if any(map(setup.read, named_alike - {path})):
            continue  # the user or the team has one of that name in another file
        window = windows.get(name)
        if not setup.read(path):  # the file is ours, so the window goes into its text and needs no entry of its own
            windows.pop(name, None)
        if window == "off":
            continue
        if window:
            text = frontmatter.put(text, KEY, f" {window}")
        wanted.append(WholeFile(path, text, why=SUBAGENT))
    for name, window in windows.items():
        if window != "off":
            wanted.append(window_entry(root_context, name, window, "project"))
    return wanted


def window_entry(context: Context, name: str, window: Window, scope: str) -> Entry:
    scope = "user" if scope == "user" else "project"
    in_scope = [file for file in files(context) if file.scope == scope]
    for file in in_scope:
        if _name(file) == name:
            return FrontmatterNumber(file.path, KEY, window if isinstance(window, int) else None, why="window")
    raise UnknownSubagent(name, scope, sorted(set(map(_name, in_scope))))


def _name(file: SettingsFile) -> str:
    return str(file.get("name") or file.path.stem)
