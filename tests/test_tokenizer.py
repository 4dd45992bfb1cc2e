"""`--tokens` when tiktoken's download hangs."""

import socket
import subprocess
import sys

# tiktoken's own download code, aimed at the test's server.
BRIEF_WITH_TOKENS = """
import sys
import tiktoken.load
from compactkit.commands import cli
from compactkit.model import tokens

tiktoken.get_encoding = lambda name: tiktoken.load.read_file(sys.argv[1])
tokens.TIMEOUT_SECONDS = 0.5
cli(["brief", "--tokens"])
"""


def test_a_server_that_never_answers_is_explained_and_the_process_exits(repo):
    # The system accepts connections to a listening socket, and nothing here reads from them.
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/vocabulary"
        command = [sys.executable, "-c", BRIEF_WITH_TOKENS, url]
        # The timeout only keeps a regression from hanging the suite.
        result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    cause, fix = result.stderr.splitlines()
    assert result.returncode == 1
    assert cause == "Error: tiktoken's download of its o200k_base vocabulary did not finish in 0.5 seconds"
    assert fix.startswith("Fix: ")
    assert "TIKTOKEN_CACHE_DIR" in fix
