"""What the installed hook sends of pastes, and of a history that does not fit."""

import random

import pytest

from tests.support.hooks import brief_of, configure, fire, in_order, text_in
from tests.support.logs import ClaudeLog
from tests.support.run import init_from_cache

LASTING = [
    "the shell here is PowerShell, so no && chains",
    "I don't want any mocks in the end-to-end tests, they hid a bug last time",
    "changes to billing/ should go through Marta",
    "コミットメッセージは必ず日本語で書いてください",
    "不要修改数据库迁移文件",
    "Los comentarios del código van siempre en español",
    "Älä koske tuotantokantaan ilman lupaa",
    "Комментарии к коду всегда пишем по-русски",
]
JOBS = {
    "en": [
        "Fix the failing {} test in {}",
        "Why does the {} page never load in {}?",
        "Now add {} handling to {}, don't worry about style",
    ],
    "fi": ["Korjaa {} testi tiedostossa {}", "Miksi {} sivu on hidas kohdassa {}?", "Lisää {} käsittely tiedostoon {}"],
    "zh": ["修复{}测试，文件是{}", "为什么{}页面很慢，见{}？", "给{}加上错误处理，在{}里"],
}


@pytest.fixture(autouse=True)
def set_up(repo):
    init_from_cache("--rule", "Deploys go through the release train.")


def test_a_long_paste_keeps_its_start_its_end_and_the_instruction_within():
    noise = [f"2026-11-01 10:00:{n % 60:02} INFO worker {n} handled request {n * 7}" for n in range(600)]
    paste = "\n".join(["Here is the log:", *noise, "the staging box is shared, so ask before restarts", *noise, "Why?"])
    text = brief_of(ClaudeLog().chat(paste, "Last."))
    assert in_order(text, "Here is the log:", "[…]", "the staging box is shared, so ask before restarts", "Why?")
    assert len(text) < 2_500
    assert "parts of 1 long message" in text


def test_a_short_paste_stays_whole_while_there_is_room():
    schema = "Follow this schema exactly:\n" + "\n".join(f"field_{n} = varchar({n + 9}) not null;" for n in range(70))
    assert schema.replace("\n", "\n  ") in brief_of(ClaudeLog().chat(schema, "Now build it."))


@pytest.mark.parametrize("language", JOBS)
def test_over_budget_lasting_instructions_in_any_language_come_first(language):
    configure("budget: 9000")
    chance = random.Random(1)
    things = ["login", "cart", "search", "export", "upload", "billing", "profile", "cache", "queue", "report"]
    prompts = [chance.choice(JOBS[language]).format(chance.choice(things), f"src/m{n}.py") for n in range(900)]
    for at, rule in enumerate(LASTING):
        prompts.insert(50 + at * 80, rule)
    text = brief_of(ClaudeLog().chat(*prompts).user("Last."))
    assert in_order(text, *LASTING, prompts[-1], "Branch: main")
    assert 8_000 < len(text) <= 9_000
    assert "earlier messages" in text.splitlines()[-1]


def test_a_rule_buried_in_a_long_request_survives_ranking():
    filler = "Look at how the {0} module loads its settings and tidy the helper that reads them in m{0}.py. "
    prompts = ["".join(filler.format(n * 20 + k) for k in range(12)) for n in range(40)]
    prompts[17] = (
        prompts[17][:570] + ". Our CI has no network, so tests must not download anything. " + prompts[17][570:]
    )
    assert "Our CI has no network, so tests must not download anything." in brief_of(ClaudeLog().chat(*prompts))


def test_megabytes_of_pasted_prose_need_little_memory():
    chance = random.Random(1)
    words = ["".join(chance.choices("aeioulmnrst", k=6)) for _ in range(3_000)]
    pastes = ["\n".join(f"Never use {' '.join(chance.choices(words, k=7))}." for _ in range(1_000)) for _ in range(100)]
    log = ClaudeLog().chat("pin: staging only", *pastes).save()
    capped = "ulimit -v 100000; sh .compactkit/hook.sh claude brief"
    reply = fire("claude", "", {"source": "compact", "transcript_path": str(log)}, command=capped)
    assert "staging only" in text_in(reply)
