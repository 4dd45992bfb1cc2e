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

    def shows(self, target, text):
        """Line breaks count as spaces, since agents wrap their own text."""
        return text in " ".join(self.screen(target).split())

    def wait_for(self, target, text):
        until(lambda: self.shows(target, text), lambda: self.screen(target))

    def submit(self, target, text, taken, patience=10):
        """Types a line, and presses Enter until `taken`, a condition or a text on the screen, shows that it went in.

        An agent that is loading or short of CPU takes the text and drops the Enter. The next one comes `patience`
        seconds later, so that it does not answer a menu which the first has opened.
        """
        self("send-keys", "-t", target, "-l", text)
        self.wait_for(target, text)
        time.sleep(0.5)  # agents take an Enter that follows at once for part of a paste
        next_enter = time.monotonic()

        def attempt():
            nonlocal next_enter
            if time.monotonic() >= next_enter:
                self("send-keys", "-t", target, "Enter")
                next_enter = time.monotonic() + patience
            return taken() if callable(taken) else self.shows(target, taken)

        return until(attempt, lambda: self.screen(target))


@contextmanager
def private_server(socket="test"):
    assert os.environ["TMUX_TMPDIR"].startswith("/tmp/ck"), "not in the test suite's private folder"
    server = Server(socket)
    try:
        yield server
    finally:
        server("kill-server", check=False)
