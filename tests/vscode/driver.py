"""Starts the real VS Code on a repository, signed out, with a scripted model as its only one."""

import json
import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlencode

from tests.support.run import write
from tests.vscode.model import Model

HERE = Path(__file__).parent
NODE = HERE / "editor/node/bin/node"
_VENDOR = "customendpoint"
_PATIENCE_SECONDS = 180
_SETTINGS = {
    "chat.disableAIFeatures": False,
    "chat.byokUtilityModelDefault": "mainAgent",
    "git.enabled": False,
    "workbench.startupEditor": "none",
}


def wait_until(what, condition):
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.5)


class Editor:
    def __init__(self, stream, model, data):
        self._stream = stream
        self.model = model
        self.data = data
        """The user data folder, which holds the settings, the chats and the logs."""

    def do(self, action, *args):
        """Runs one of the actions in extension/index.js."""
        print(json.dumps([action, *args]), file=self._stream, flush=True)
        answer = json.loads(self._stream.readline())
        if "error" in answer:
            raise RuntimeError(f"{action} {args}: {answer['error']}")
        return answer["value"]

    def say(self, prompt, *replies):
        """Sends a prompt, waits for the end of the turn, and returns its requests."""
        before = len(self.model.requests)
        self.model.replies.extend(replies)
        options = {"query": prompt, "mode": "agent", "modelSelector": {"vendor": _VENDOR}, "blockOnResponse": True}
        result = self.do("command", "workbench.action.chat.open", options) or {}
        assert not result.get("errorDetails"), result["errorDetails"]
        if any(reply.command for reply in replies):
            wait_until("the end of the turn", self._allow_command)
            time.sleep(3)  # nothing tells when the editor has taken in the last reply
        assert not self.model.replies, "the turn ended before the script did"
        return self.model.requests[before:]

    def _allow_command(self):
        """Presses Allow, if the chat asks for it. True once the script has ended."""
        self.do("command", "workbench.action.chat.acceptTool")
        return not self.model.replies

    def new_chat(self):
        self.do("command", "workbench.action.chat.newChat")

    def open_chat_with(self, words):
        """Goes back to the chat in which the user said this."""
        transcripts = self.data.glob("User/workspaceStorage/*/GitHub.copilot-chat/transcripts/*.jsonl")
        (transcript,) = (path for path in transcripts if words in path.read_text())
        self.do("openChat", transcript.stem)
        time.sleep(3)  # nothing tells when the chat has the focus

    def enable_copilot(self):
        """Copilot starts disabled for a user who is signed out, and is enabled from the list of extensions."""
        self.do("command", "workbench.view.extensions")
        time.sleep(1)
        with suppress(RuntimeError):  # the command fails until the list has loaded
            self.do("command", "workbench.extensions.action.enableAll")
        return self.do("hasCopilot")


@contextmanager
def running_editor(repo, data):
    assert NODE.exists(), "The editor is missing: run `make test-vscode`."
    with ExitStack() as stack:
        model = stack.enter_context(closing(Model(repo)))
        _write_profile(data, model.url)
        control = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        control.settimeout(_PATIENCE_SECONDS)
        port = stack.enter_context(_server(data, control.getsockname()[1]))
        url = f"http://127.0.0.1:{port}/?{urlencode({'folder': repo})}"
        browser = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))))
        window = [NODE, HERE / "window.js", browser, url]
        # Chromium puts a socket among its temporary files, and a socket's path must be short.
        stack.enter_context(subprocess.Popen(window, stdin=subprocess.PIPE, env={**os.environ, "TMPDIR": "/tmp"}))
        connection = stack.enter_context(control.accept()[0])
        connection.settimeout(_PATIENCE_SECONDS)
        editor = Editor(stack.enter_context(connection.makefile("rw", encoding="utf-8")), model, data)
        wait_until("Copilot", editor.enable_copilot)
        wait_until("the model", lambda: editor.do("hasModel", _VENDOR))
        yield editor


def _write_profile(data, url):
    model = {"id": "scripted", "name": "Scripted", "url": url, "toolCalling": True, "vision": False}
    model |= {"maxInputTokens": 200_000, "maxOutputTokens": 4_000}
    write(data / "User/settings.json", _SETTINGS)
    write(data / "User/chatLanguageModels.json", [{"name": "Scripted", "vendor": _VENDOR, "models": [model]}])
    shutil.copytree(HERE / "extension", data / "extensions/compactkit-tests.remote-control-1.0.0")


@contextmanager
def _server(data, control_port):
    """Yields the port on which the editor listens."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [NODE, HERE / "editor/server/out/node/entry.js", "--auth=none", f"--bind-addr=127.0.0.1:{port}"]
    command += [f"--user-data-dir={data}", f"--extensions-dir={data / 'extensions'}"]
    command += [f"--disable-{feature}" for feature in ("telemetry", "update-check", "workspace-trust", "proxy")]
    env = {**os.environ, "REMOTE_CONTROL_PORT": str(control_port)}
    output = data / "server.log"
    with output.open("w") as file:
        server = subprocess.Popen(
            command, env=env, stdin=subprocess.DEVNULL, stdout=file, stderr=file, start_new_session=True
        )
    try:
        wait_until("the editor", lambda: server.poll() is not None or "listening" in output.read_text())
        assert server.poll() is None, output.read_text()
        yield port
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()
