"""Short ways to run the product and to lay out files."""

import json
import subprocess
from pathlib import Path

from click.testing import CliRunner

from compactkit.commands import cli

CHECKOUT = Path(__file__).parents[2]


def kit(*args, status=0, stdin=None):
    """Runs a compactkit command in this process and checks its exit status."""
    result = CliRunner().invoke(cli, [str(arg) for arg in args], input=stdin, catch_exceptions=False)
    assert status is None or result.exit_code == status, result.output
    return result


def kit_json(command, *args, status=0):
    return json.loads(kit(command, "--json", *args, status=status).stdout)


def git(*args, cwd=None):
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    return subprocess.run(["git", *who, *args], cwd=cwd, check=True, capture_output=True, text=True).stdout


def write(path, content):
    """Writes bytes or text exactly as given, and anything else as JSON."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, str | bytes):
        content = json.dumps(content, indent=2) + "\n"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def snapshot(root):
    """Every file, folder and link, with its bytes and mode. Of git's own, only the list of ignored files."""
    paths = [path for path in root.rglob("*") if ".git" not in path.relative_to(root).parts]
    return {
        str(path.relative_to(root)): (
            path.readlink() if path.is_symlink() else path.is_dir() or (path.read_bytes(), path.stat().st_mode)
        )
        for path in [*paths, *root.glob(".git/info/exclude")]
    }
