"""The settings and plugins of a Claude Code session, and where each value comes from."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from compactkit.agents.base import PLUGIN_NAME
from compactkit.agents.claude.threshold import Value
from compactkit.agents.claude.threshold.settings import OPTIONAL_SCOPES, SessionSettings, parse_settings, read_settings
from compactkit.agents.common.settings_files import line_of, read_json, up_to_root
from compactkit.agents.common.window import Source, last_option
from compactkit.core.errors import UserError
from compactkit.core.jsonl import mapping, string
from compactkit.core.settings import SettingsFile, UnreadFile
from compactkit.model.context import Context


def load(context: Context, args: Sequence[str] = ()) -> SessionSettings:
    flag_file = _flag_file(context, last_option(args, "--settings"))
    settings = SessionSettings(context.env, str(context.cwd), str(context.home), flag_file, _scopes(args))
    for file in settings.read:
        # Claude Code does read UTF-16, so it would be wrong to report the file as ignored.
        if file.filename and "\0" in file.text:
            raise UserError("compactkit reads only UTF-8, which this file is not", "Save it as UTF-8.", file.path)
    return settings


def user_folder(context: Context) -> Path:
    return context.folder("CLAUDE_CONFIG_DIR", ".claude")


def unread(context: Context, settings: SessionSettings) -> Iterator[UnreadFile]:
    """The files that are invalid, left out by the arguments, or in the wrong place."""
    for file in settings.read:
        if file.is_ignored:
            yield UnreadFile(file, f"the whole file is ignored: {ignored_reason(file)}", "Fix the file.")
    seen = {file.filename for file in settings.read}
    for file in load(context).read:
        if file.filename not in seen:
            seen.add(file.filename)
            yield UnreadFile(file, f"the arguments leave out {file.scope} settings", "Add them to --setting-sources.")
    for path, scope, why, fix in _wrong_places(context):
        if str(path) not in seen and (misplaced := read_settings(str(path), scope)):
            yield UnreadFile(misplaced, why, fix)


def ignored_reason(file: SettingsFile) -> str:
    if not file.error:
        return str(file.schema_errors[0])
    return "it is not a valid property list" if file.filename.endswith(".plist") else "it is not valid JSON"


def source_of(value: Value) -> Source:
    name = value.keys[-1] if value.kind == "env" else ".".join(value.keys)
    file = value.file
    if file is None:
        return Source(value.kind, name)
    if not file.filename:
        return Source(value.kind, name, scope=file.scope)
    return Source(value.kind, name, file.path, line_of(file, *value.keys), file.scope, value.keys)


def describe(value: Value) -> str:
    """The value's name and scope, as in `autoCompactWindow in user settings`."""
    name = source_of(value).name
    if value.file:
        return f"{name} in {value.file.scope} settings"
    return f"{name} in the environment" if value.kind == "env" else name


def _scopes(args: Sequence[str]) -> Sequence[str]:
    if "--restricted" in args:
        return ()
    sources = last_option(args, "--setting-sources")
    if sources is None:
        return OPTIONAL_SCOPES
    return [scope.strip() for scope in sources.split(",")]


def _flag_file(context: Context, argument: str | None) -> SettingsFile | None:
    """The value of `--settings` is JSON or the name of a file."""
    if not argument:
        return None
    is_inline = argument.strip().startswith("{") and argument.strip().endswith("}")
    file = parse_settings("", "flag", argument) if is_inline else read_settings(str(context.cwd / argument), "flag")
    if file is None or (is_inline and file.error):
        raise UserError("Claude Code does not start: --settings is neither a file nor JSON", "Correct its value.")
    return file


def _wrong_places(context: Context) -> Iterator[tuple[Path, str, str, str]]:
    """Where people put settings by mistake: each path with its scope, why it is not read, and the fix."""
    for parent in up_to_root(context)[1:]:
        why = "a session that starts in a subfolder does not read this file"
        fix = "Start in the folder that holds .claude."
        yield parent / ".claude/settings.local.json", "local", why, fix
        yield parent / ".claude/settings.json", "project", why, fix
    why = "there is no settings.local.json at the user's level"
    yield user_folder(context) / "settings.local.json", "user", why, "Move it to settings.json."
    if context.env.get("CLAUDE_CONFIG_DIR"):
        why = "CLAUDE_CONFIG_DIR names another folder"
        yield context.home / ".claude/settings.json", "user", why, "Set it in that folder's settings.json."


def installed_plugin(context: Context) -> Path | None:
    return next((folder for name, folder in enabled_plugins(context) if name == PLUGIN_NAME and folder.is_dir()), None)


def plugin_arguments(folder: Path) -> list[str]:
    return ["--plugin-dir", str(folder)]


def enabled_plugins(context: Context) -> Iterator[tuple[str, Path]]:
    """Each plugin's name, without its marketplace, and its folder."""
    listing = read_json(user_folder(context) / "plugins/installed_plugins.json", "user").get("plugins")
    first_copies = {key: copies[0] for key, copies in mapping(listing).items() if isinstance(copies, list) and copies}
    if not first_copies:
        return
    settings = load(context)
    for key, copy in first_copies.items():
        folder = string(mapping(copy).get("installPath"))
        if folder and settings.get("enabledPlugins", key):
            yield key.partition("@")[0], Path(folder)
