"""Hooks whose program, script or interpreter cannot run."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from shutil import which

from compactkit.agents.common.checks import Finding, error, excerpt
from compactkit.agents.common.hook_files import Hook, Step
from compactkit.agents.common.install import is_windows
from compactkit.edits.lines import BOM
from compactkit.model.context import Context

_HEAD_BYTES = 64 * 1024
_BUILT_FOLDERS = frozenset(("dist", "build", "out", "target", "node_modules", ".venv", "venv"))
_NAMES_HOME = re.compile(r"(^|\s)'?(~/|\$\{?HOME\b)")
_SHELL = re.compile(r"(ba|z|da|k)?sh")
_NOT_SHELL_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl")


def check_scripts(context: Context, hook: Hook, is_blocking: bool = False) -> Iterator[Finding]:
    """`is_blocking` says that the agent stops when a hook of this event fails."""
    if is_windows(context):
        return  # the command may be for PowerShell, and would be misread as one for a POSIX shell
    if "args" in hook.entry and _NAMES_HOME.search(hook.command):
        message = f"This {hook.event} hook has args, so no shell expands its ~ or $HOME."
        fix = "Put the whole command line in command."
        yield error("hook-script-missing", message, fix, *hook.location, cause="~ or $HOME with args")
        return
    step = hook.step
    if step and (fault := _absent(context, hook, step) or _broken(context, hook, step)):
        yield _at_hook(fault, hook, is_blocking)


def _at_hook(fault: Finding, hook: Hook, blocks_agent: bool) -> Finding:
    """The functions below give only the reason. This makes it a finding about the hook."""
    message = f"This {hook.event} hook cannot run: {fault.message}."
    severity = fault.severity
    if blocks_agent:
        message += " That blocks the agent each time."
        severity = "error"
    file, line = hook.location
    cause = fault.cause or fault.message
    return replace(
        fault, severity=severity, message=message, file=file, line=line, cause=cause, blocks_agent=blocks_agent
    )


def _absent(context: Context, hook: Hook, step: Step) -> Finding | None:
    for word in step.named_paths():
        path = step.folder / word
        node_adds_suffix = os.path.basename(step.program) == "node" and os.path.exists(f"{path}.js")
        if not os.path.exists(path) and not node_adds_suffix:
            return _missing_file(context, Path(os.path.normpath(path)))
    if "/" not in step.program:
        return _not_on_path(context, hook, step.program)
    program = step.folder / step.program
    if os.path.isfile(program) and not os.access(program, os.X_OK):
        name = context.show(program)
        cause = f"scripts in {context.show(program.parent)} are not executable"
        fix = "Make it executable with `chmod +x`."
        return error("hook-script-missing", f"{name} is not executable", fix, cause=cause, subject=name)
    return None


def _missing_file(context: Context, path: Path) -> Finding:
    """The cause is the highest missing folder, since all the scripts in it come back with it."""
    name = context.show(path)
    missing = next((folder for folder in reversed(path.parents) if not os.path.exists(folder)), path)
    cause = f"{context.show(missing)} does not exist"
    reason = cause if missing == path else f"{name} does not exist, nor does the folder {context.show(missing)}"
    fault = error("hook-script-missing", reason, "Correct the command, or remove the hook.", cause=cause, subject=name)
    if missing == path:
        return fault
    if missing.is_relative_to(context.root) and missing.name in _BUILT_FOLDERS:
        return replace(fault, severity="warning", fix="Build the project or install its dependencies.")
    return replace(fault, fix="Restore the folder, correct the command, or remove the hook.")


def _not_on_path(context: Context, hook: Hook, program: str) -> Finding | None:
    search_path = hook.variables.get("PATH") or context.env.get("PATH")
    if which(program, path=search_path):
        return None
    fix = "Install it, name another program, or remove the hook."
    if program == "python" and which("python3", path=search_path):
        fix = "Write python3."
    return error("hook-script-missing", f"{excerpt(program)} is not on PATH", fix)


def _broken(context: Context, hook: Hook, step: Step) -> Finding | None:
    """What is wrong with the #! line or the line ends of a script that exists."""
    if step.script is not None and _SHELL.fullmatch(os.path.basename(step.program)):
        path = step.folder / step.script
        # Simple commands still work, with a carriage return added to their last word.
        return replace(_crlf(context, path), severity="warning") if _has_only_crlf(_head(path)) else None
    path = step.folder / step.program
    text = _head(path) if "/" in step.program and os.access(path, os.X_OK) else ""
    if not text:
        return None
    if text.startswith("#!"):
        return _bad_interpreter(context, hook, path, text)
    if path.suffix not in _NOT_SHELL_SUFFIXES:
        return None
    name = context.show(path)
    if text.startswith(f"{BOM}#!"):
        reason = f"{name} has a byte order mark before its #! line, so it is run as a shell script"
        return error("hook-script-broken", reason, "Save it without one.", cause="a byte order mark", subject=name)
    reason = f"{name} does not begin with a #! line, so it is run as a shell script"
    return error("hook-script-broken", reason, "Add one, or name the interpreter.", cause="no #! line", subject=name)


def _bad_interpreter(context: Context, hook: Hook, path: Path, text: str) -> Finding | None:
    first_line = text.partition("\n")[0]
    interpreter, *args = re.split(r"[ \t]+", first_line.removeprefix("#!").strip(" \t"))
    uses_env = os.path.basename(interpreter) == "env" and bool(args)
    splits_line = uses_env and args[0].startswith("-")  # `env -S` takes a carriage return for a space
    # Without -S, env gets the rest of the line as one name.
    if interpreter.endswith("\r") or (uses_env and not splits_line and first_line.endswith("\r")):
        return _crlf(context, path)
    name = context.show(path)
    if interpreter and not os.path.exists(interpreter):
        cause = f"{context.show(Path(interpreter))} does not exist"
        fix = f"Begin the script with #!/usr/bin/env {excerpt(os.path.basename(interpreter))}, or install that."
        return error("hook-script-missing", f"{cause}, and {name} needs it", fix, cause=cause, subject=name)
    if uses_env:
        interpreter = next((word for word in args if word != "-S"), "").strip()
        is_plain_name = re.fullmatch(r"\w[\w.+-]*", interpreter)
        if is_plain_name and (fault := _not_on_path(context, hook, interpreter)):
            return replace(fault, message=f"{fault.message}, and {name} needs it", cause=fault.message, subject=name)
    return None


def _has_only_crlf(text: str) -> bool:
    return text.count("\r\n") == text.count("\n") > 0


def _crlf(context: Context, path: Path) -> Finding:
    name = context.show(path)
    fix = "Save it with LF line ends, and give it `text eol=lf` in .gitattributes."
    return error("hook-script-broken", f"{name} has CRLF line ends", fix, cause="CRLF line ends", subject=name)


def _head(path: Path) -> str:
    """The start of a text file. It is empty for a compiled program, and for a file that cannot be read."""
    with suppress(OSError):
        if os.path.isfile(path):
            with path.open("rb") as file:
                head = file.read(_HEAD_BYTES)
            return "" if b"\0" in head else head.decode("utf-8", "replace")
    return ""
