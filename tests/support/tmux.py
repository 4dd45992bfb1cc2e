"""A tmux server of the test's own, on a socket in the test's private TMUX_TMPDIR."""

import os
import subprocess
import time
from contextlib import contextmanager


def until(condition, explain=lambda: ""):
    """Polls until the condition gives something true, and returns that."""
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting\n{explain()}"
        time.sleep(0.05)
    return result


class Server:
    def __init__(self, socket):
        self.socket = socket

    def __call__(self, *args, env=None, check=True):
        command = ["tmux", "-L", self.socket, *map(str, args)]
        done = subprocess.run(command, env={**os.environ, **(env or {})}, capture_output=True, errors="replace")
        assert not (check and done.returncode), done.stderr
        return done.stdout.strip()

    def start(self, **env):
        """Starts the server, with these variables in its global environment."""
        self("new-session", "-d", "-s", "earlier", "sleep 600", env=env)

    def panes(self, form):
        return self("list-panes", "-a", "-F", form, check=False).splitlines()

    def screen(self, target):
        return self("capture-pane", "-p", "-J", "-t", target)

    def wait_for(self, target, text):
        """Line breaks count as spaces, since agents wrap their own text."""
        until(lambda: text in " ".join(self.screen(target).split()), lambda: self.screen(target))

    def type(self, target, text):
        self("send-keys", "-t", target, "-l", text)
        self.wait_for(target, text)
        time.sleep(0.5)  # agents take an Enter that follows at once for part of a paste
        self("send-keys", "-t", target, "Enter")


@contextmanager
def private_server(socket="test"):
    assert os.environ["TMUX_TMPDIR"].startswith("/tmp/ck"), "not in the test suite's private folder"
    server = Server(socket)
    try:
        yield server
    finally:
        server("kill-server", check=False)
