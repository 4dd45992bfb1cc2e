"""Stands in for any agent: notes how it was started, and publishes its state as Claude Code does."""

import json
import os
import signal
import sys
from pathlib import Path

home, pid, args = Path.home(), os.getpid(), sys.argv[1:]
files = {word: Path(word).read_text() for word in args if word.startswith("/") and os.path.isfile(word)}
state = {"pid": pid, "kind": "interactive", "sessionId": "talk", "status": "idle", "cwd": os.getcwd()}
start = {"program": Path(sys.argv[0]).name, "pid": pid, "args": args, "env": dict(os.environ), "cwd": os.getcwd()}

for folder in (".claude/sessions", ".claude/projects/any", "starts"):
    (home / folder).mkdir(parents=True, exist_ok=True)
(home / ".claude/projects/any/talk.jsonl").touch()
(home / f".claude/sessions/{pid}.json").write_text(json.dumps(state))
(home / f"starts/{pid}.tmp").write_text(json.dumps({**start, "files": files}))
(home / f"starts/{pid}.tmp").rename(home / f"starts/{pid}.json")

if "FAKE_FAILURE" in os.environ:
    print(os.environ["FAKE_FAILURE"])
    sys.exit(3)
signal.signal(signal.SIGINT, lambda *_: print("interrupted"))
print("ready")
sys.stdin.readline()
