"""`learn` on many prompts, for hostile.py."""

import json
import random
from pathlib import Path

from compactkit import sessions
from compactkit.history import learn

SESSIONS = 10
OPENINGS = ("Never use", "Always run", "Please fix the", "pin: keep the", "Create a branch with")
WORDS_IN_A_PROMPT = 7


def write_sessions(folder, prompts, vocabulary):
    """With few words, every sentence is like many others. With many, few are."""
    chance = random.Random(1)
    words = ["".join(chance.choices("bcdfglmnprstaiou", k=7)) for _ in range(vocabulary)]
    paths = [Path(folder, f"{prompts}-{number}.jsonl") for number in range(SESSIONS)]
    for path in paths:
        with path.open("w") as log:
            for number in range(prompts // SESSIONS):
                text = f"{chance.choice(OPENINGS)} {' '.join(chance.sample(words, WORDS_IN_A_PROMPT))}."
                chain = {"uuid": f"u{number}", "parentUuid": f"u{number - 1}" if number else None}
                row = {**chain, "sessionId": path.stem, "type": "user", "message": {"role": "user", "content": text}}
                log.write(json.dumps(row) + "\n")
    return paths


def propose(paths):
    if not learn.propose(learn.sources.read(map(sessions.identify, paths)), []).proposals:
        raise SystemExit("learn proposed nothing")
