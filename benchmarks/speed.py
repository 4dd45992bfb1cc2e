"""Each speed figure as a ratio to its baseline in the same run, with peak memory. `make bench` runs it.

A ratio is the median over pairs of runs, back to back, with the files in the page cache.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.corpus import write_corpus, write_log, write_paste_log
from benchmarks.gemini_log import write_gemini_log
from compactkit.agents.gemini.gate import ACKNOWLEDGEMENT
from compactkit.sessions import identify

EVERY_ROW = "import json, sys\nfor path in sys.argv[1:]:\n    for line in open(path, 'rb'):\n        json.loads(line)"
PEAK = """import os, sys
pid = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ)
print(os.wait4(pid, 0)[2].ru_maxrss, file=sys.stderr)"""


def encode(payload):
    return json.dumps(payload, separators=(",", ":")).encode() if payload else b""


class Bench:
    def __init__(self, scratch):
        self.repo, self.programs = scratch / "repo", Path(sys.executable).parent
        self.env = {"HOME": str(scratch), "PATH": f"{self.programs}:/usr/bin:/bin", "LANG": "C.UTF-8"}
        self.env["COMPACTKIT_SYSTEM_DIR"] = str(scratch / "etc")
        self.repo.mkdir()
        self.run(["git", "init", "-q"])
        agents = [f"--agent={name}" for name in ("claude", "copilot", "codex", "gemini", "vscode")]
        self.run(["compactkit", "init", *agents, "--rule=Be brief."])

    def run(self, command, stdin=b"", **how):
        how = {"stdout": subprocess.DEVNULL, **how}
        return subprocess.run(command, input=stdin, cwd=self.repo, env=self.env, check=True, **how)

    def call_from(self, log):
        """Makes the next commands look as if Claude Code ran them in this session. Returns the link to the log."""
        session = self.env["CLAUDE_CODE_SESSION_ID"] = identify(Path(log)).id
        link = Path(self.env["HOME"], ".claude/projects/own", f"{session}.jsonl")
        link.parent.mkdir(parents=True)
        link.symlink_to(log)
        return link

    def forget_logs(self):
        shutil.rmtree(Path(self.env["HOME"], ".local/state/compactkit/checkpoints"), ignore_errors=True)

    def seconds(self, command, stdin):
        start = time.perf_counter()
        self.run(command, stdin, stderr=subprocess.DEVNULL)
        return time.perf_counter() - start

    def hook(self, file, event):
        entry = json.loads((self.repo / file).read_text())["hooks"][event][0]
        return ["sh", "-c", entry.get("bash") or entry["hooks"][0]["command"]]

    def compare(
        self, name, command, baseline, target, runs, payload=None, expect=b"", before=lambda: None, most_megabytes=None
    ):
        """`baseline` is a name, a command and, if it differs, that command's payload. `before` precedes each pair."""
        stdin = encode(payload)
        baseline_stdin = encode(baseline[2]) if len(baseline) > 2 else stdin
        before()
        # A small parent measures the peak: a child starts out with its parent's.
        program = shutil.which(command[0], path=self.env["PATH"])
        peak = self.run(
            [sys.executable, "-IS", "-c", PEAK, program, *command[1:]],
            stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        if expect not in peak.stdout:
            sys.exit(f"{name}: the command did not do its job: {peak.stdout[:200]!r} {peak.stderr[:200]!r}")
        pairs = []
        for _ in range(runs):
            before()
            pairs.append((self.seconds(command, stdin), self.seconds(baseline[1], baseline_stdin)))
        ratio, took = median(ours / theirs for ours, theirs in pairs), median(ours for ours, _ in pairs)
        megabytes = int(peak.stderr.split()[-1]) / 1000
        verdict = "" if target is None or ratio <= target else "  SHORT"
        if most_megabytes:
            verdict += f"  {'under' if megabytes < most_megabytes else 'SHORT of'} {most_megabytes} MB"
        print(
            f"{name:36}{baseline[0]:22}{took * 1e3:8.1f}{ratio:7.2f}{target or '-':>7}{megabytes:8.0f}{verdict}",
            flush=True,
        )


def measure_gemini(bench, start):
    hook = bench.hook(".gemini/settings.json", "BeforeModel")
    history = {"llm_request": {"messages": [{"role": "user", "content": "word " * 20_000}]}}
    bench.compare("Gemini hook, 100 kB, uncompressed", hook, start, 2, 40, history)
    request = {"messages": [{"role": "user", "content": "summary"}, {"role": "model", "content": ACKNOWLEDGEMENT}]}
    logs = [write_gemini_log(bench.repo.parent / f"gemini-{size}.jsonl", size) for size in (10**6, 10**8)]
    small, large = ({"transcript_path": str(log), "llm_request": request} for log in logs)
    baseline = "Gemini hook, 1 MB log", hook, small
    bench.compare("Gemini hook, 100 MB log seen before", hook, baseline, 2, 40, large, b"Never push to main")


def measure_vscode(bench, start):
    """A chat in a window whose log has 1 MB. Its saved copy has not changed since the last call, as is usual."""
    data = bench.repo.parent / "Code"
    logs = data / "logs/1/window1/exthost/GitHub.copilot-chat"
    logs.mkdir(parents=True)
    line = "2026-12-26 21:04:16.116 [info] ccreq:1c064e6b.copilotmd | success | gpt-5 | 67ms | [panel/editAgent]\n"
    (logs / "GitHub Copilot Chat.log").write_text(line * (10**6 // len(line)))
    (logs / "GitHub Copilot Chat Hooks.log").write_text("chat-1")
    transcript = data / "User/workspaceStorage/1/GitHub.copilot-chat/transcripts/chat-1.jsonl"
    call = {"session_id": "chat-1", "transcript_path": str(transcript), "tool_input": {"content": "word " * 2_000}}
    hook = bench.hook(".github/hooks/compactkit-vscode.json", "PreToolUse")
    bench.compare("VS Code hook, nothing due", hook, start, 2.5, 200, call)


def measure(bench, small, large, corpus):
    def every_row(*paths):
        return "json.loads, every row", [sys.executable, "-IS", "-c", EVERY_ROW, *map(str, paths)]

    start = "python -IS, json", [sys.executable, "-I", "-S", "-c", "import json"]
    shell, click = ("sh -c true", ["sh", "-c", "true"]), ("import click", [sys.executable, "-c", "import click"])
    claude, kit = bench.hook(".claude/settings.json", "SessionStart"), "compactkit"
    print(f"{'':36}{'baseline':22}{'ms':>8}{'ratio':>7}{'target':>7}{'peak MB':>8}")
    of_small, of_large = ({"source": "compact", "transcript_path": str(log)} for log in (small, large))
    rule, forget = b"Never push to main", bench.forget_logs
    bench.compare("hook, 1 MB log", claude, start, 4, 40, of_small, rule, forget)
    bench.compare("hook, 100 MB log", claude, every_row(large), 0.7, 21, of_large, rule, forget)
    bench.compare("hook, 100 MB log seen before", claude, ("hook, 1 MB log", claude, of_small), 2.5, 40, of_large, rule)
    paste = write_paste_log(bench.repo.parent / "paste.jsonl", 10**7)
    of_paste = {"source": "compact", "transcript_path": str(paste)}
    bench.compare("hook, 10 MB paste", claude, every_row(paste), None, 5, of_paste, rule, forget, most_megabytes=60)
    copilot = bench.hook(".github/hooks/compactkit.json", "postToolUse")
    bench.compare("Copilot hook, an idle tool call", copilot, shell, 5, 200, {"sessionId": "s"})
    codex = bench.hook(".codex/hooks.json", "PostToolUse")
    bench.compare("Codex hook, an idle tool call", codex, shell, 5, 200, {"session_id": "s"})
    prompt = {"session_id": "s", "prompt": "Fix the mapping of the columns.\n" * 30}
    on_prompt = bench.hook(".claude/settings.json", "UserPromptSubmit")
    bench.compare("hook, a prompt without a pin", on_prompt, start, 2, 200, prompt)
    on_prompt = bench.hook(".github/hooks/compactkit.json", "userPromptSubmitted")
    bench.compare("Copilot hook, an idle prompt", on_prompt, start, 2, 200, {"sessionId": "s", "prompt": "Go on."})
    measure_vscode(bench, start)
    measure_gemini(bench, start)
    status = {"transcript_path": str(large), "model": {"id": "claude-opus-5-6"}}
    line = ["sh", ".compactkit/hook.sh", "claude", "statusline"]
    bench.compare("statusline, 100 MB log seen before", line, start, 4, 40, status, b"compactions")
    # An agent that searches its own session gets it unmasked. Any other search first reads the dialogue for secrets.
    command = [kit, "recall", "why did the socket timeout test fail", "--session", str(large)]
    bench.compare("recall, 100 MB log, masked", command, every_row(large), None, 15, expect=b"passages")
    own = bench.call_from(large)
    for name, query in (("words", "why did the socket timeout test fail"), ("identifier", "_check_not_closed")):
        command = [kit, "recall", query, "--session", str(large)]
        bench.compare(f"recall, 100 MB log, {name}", command, every_row(large), None, 15, expect=b"passages")
    own.unlink()
    del bench.env["CLAUDE_CODE_SESSION_ID"]
    folder = Path(bench.env["HOME"], ".claude/projects/repo")
    logs = [write_log(folder / f"{seed}.jsonl", 10**6, seed, str(bench.repo)) for seed in range(300)]
    command = [kit, "recall", "--all", "why did the socket timeout test fail"]
    bench.compare("recall --all, 300 logs of 1 MB", command, every_row(*logs), None, 5, expect=b"300 sessions")
    rows = every_row(*corpus.rglob("*.jsonl"))
    bench.compare("report --json, 1 GB", [kit, "report", "--json", str(corpus)], rows, 0.25, 5, expect=b'"applied"')
    bench.compare("report --html, 1 GB", [kit, "report", "--html", "page.html", str(corpus)], rows, 0.5, 5)
    bench.compare("compactkit --help", [kit, "--help"], click, 2, 30, expect=b"Usage")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, size in (("small", "a 1 MB log"), ("large", "a 100 MB log"), ("corpus", "a folder with 1 GB of logs")):
        parser.add_argument(f"--{name}", type=os.path.abspath, help=f"{size}, in place of the made-up one")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        small = given.small or write_log(scratch / "small.jsonl", 10**6)
        large = given.large or write_log(scratch / "large.jsonl", 10**8)
        measure(Bench(scratch), small, large, Path(given.corpus or write_corpus(scratch / "corpus", 10**9)))


if __name__ == "__main__":
    main()
