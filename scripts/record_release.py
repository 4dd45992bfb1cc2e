"""Records a repository as this release installs it, for later releases to open, upgrade and uninstall.

With `--local`, it records a local setup with a status line.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from compactkit import __version__
from compactkit.agents.registry import having

BEFORE = {
    "AGENTS.md": "# Shop\r\nRun `make` first.",
    ".claude/settings.json": '{\n\t"hooks": { },\n\t"autoCompactWindow": 3e5\n}\n',
    ".claude/agents/reviewer.md": "---\nname: reviewer\ndescription: Reviews: code\n---\nReview.\n",
    ".codex/config.toml": "[tui]\nanimations = false\n",
    ".gemini/settings.json": '{"context": {"fileName": ["GEMINI.md"]}} // mine\n',
}
CONFIG = "\nbudget: 8000\nhistory: on\ninclude: [AGENTS.md]\nquiet: true\nignore: [untrusted]\n"
CONFIG += "launch: {layout: panes, agents: [{agent: claude}]}\n"

IS_LOCAL = sys.argv[1:] == ["--local"]

with tempfile.TemporaryDirectory() as scratch:
    root = Path(scratch, "shop")
    # Outside git, `init` would look for a repository above the scratch folder.
    subprocess.run(["git", "init", "--quiet", "--template=", root], check=True)
    for name, text in BEFORE.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())

    def compactkit(*arguments):
        env = {"HOME": scratch, "PATH": os.defpath}
        subprocess.run([sys.executable, "-m", "compactkit", *arguments], cwd=root, env=env, check=True)

    options = [f"--agent={one.name}" for one in having("install")] + (["--local", "--statusline"] if IS_LOCAL else [])
    compactkit("init", "--window=200k", "--compact-early=120k", "--instant", "--rule=Never push to main.", *options)
    with next(root.glob(".compactkit*/config.yaml")).open("a") as file:
        file.write(CONFIG)
    compactkit("window", "120k", "--subagent=reviewer")
    compactkit("window", "60%", "--agent=copilot")
    files = sorted(path for path in root.rglob("*") if path.is_file() and root / ".git" not in path.parents)
    files += [root / ".git/info/exclude"] if IS_LOCAL else []
    installed = {str(path.relative_to(root)): path.read_bytes().decode() for path in files}

fixture = Path(__file__).parents[1] / f"tests/fixtures/{'local' if IS_LOCAL else 'release'}-{__version__}.json"
fixture.parent.mkdir(exist_ok=True)
fixture.write_text(json.dumps({"before": BEFORE, "installed": installed}, indent=1) + "\n")
