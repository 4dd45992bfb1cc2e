"""Passwords in sentences and answers. "The password is swordfish" gives one, and "the password is wrong" does not."""

import re

from compactkit.core.dialogue import wording
from compactkit.masking.values import (
    PASSWORD_WORD,
    PASSWORD_WORDS,
    QUOTES,
    SecretPattern,
    is_literal,
    is_name,
    is_unlike_a_word,
    mask_patterns,
    mask_spans,
)

_LABEL = re.compile(
    rf"(?:{PASSWORD_WORD}|(?<![a-z])(?:pwd?|p/w|mdp|clave)|[_-]pass|(?-i:\bPIN)(?! ?[:：])"
    # A "first pass" is no password.
    r"|(?:^|[,/(] ?|\b(?:db|admin|root|ssh|sudo|my|the|and|user\w{0,4}:? \S{1,40}) )(?-i:[Pp]ass)(?= ?[:=]| is )"
    r"|\bpin(?: code| number|(?= is \d)))(?![a-z])",
    re.IGNORECASE | re.MULTILINE,
)
_LABEL_CUES = ("pass", "pw", "p/w", "mdp", "clave", "pin ", "pin=", *PASSWORD_WORDS)
_LOOKED_AT = 160
"""Characters after the label in which its value may stand."""
_OWNER = (
    r"(?: (?:for|of|on|to|in|at|we|I|you|für|von|de[rs]?|del|du|d[oa]|di|della|para|pour|per|voor|van|för|от|для|к)"
    r"(?: [^\s,;:=]{0,39}[^\s,;:=.!?]){1,5}?| \([^()\n]{1,40}\)| here| there| now)??"
)
"""As in "the password for the staging database is"."""
_IS = (
    r"(?:is|was|will be|should be|must be|remains|(?:is |was |has been )?(?:set|changed|reset) to"
    r"|ist|lautet|es|est|c'est|é|è|är|er|je|jest|adalah|là|это|είναι|هي)"
)
_LINK = re.compile(
    rf"""["'*`]{{0,2}}{_OWNER}(?:(?: {_IS}|'s)(?: (?:now|just|still|always|simply|currently|the word))?:? """
    r"|[ \t]{0,9}(?:[=-]>|→|[是为為]?[:=：])[*]{0,2}\s{0,20}| [-–—] | ?[是为為は는은] ?)",
    re.IGNORECASE,
)
_NO_LINK = re.compile(r" to |,? \(?|")
_VALUE = re.compile(
    rf"[{QUOTES}](?P<quoted>(?:[^\n{QUOTES}]|\b'\b){{3,80}})[{QUOTES}]|[*]{{0,2}}(?P<bare>[^\s{QUOTES}，。、）\u3040-\u9fff\uac00-\ud7af]+)"
)
_PUNCTUATION = ".,;:!?)*"
_CLAUSE_END = re.compile(
    r"""[ \t]*(?:[\n.,;!)"'`(，。]|\Z)| (?:and|for|on|if|so|but|when|und|y|et|e|- ?)(?= )|です|입니다|[，。]"""
)
_PASSPHRASE = re.compile(r"[a-z]{3,20}(?: [a-z]{3,20}){2,7}(?=[ \t]*(?:[\n.,;]|\Z))")
_INTRODUCES_A_VALUE = re.compile(
    r"(?:\b(?:with|using|use|mit|con|avec|com|met)(?: the| dem| la| le| a)?"
    r"|\b(?:user(?:name)?|login|as):? \S+(?: and| /)?"
    r"|\b(?:set|change|changed|reset)(?: \w+){0,3}) $",
    re.IGNORECASE,
)
_MOST_BEFORE = 60
_LEAST_PLAIN = 4
_ORDINARY = frozenset(
    """about above absent access after again alone also always and anything are attempts auth authentication
    available bad because before being below blank box broken but can change changes check clear complexity
    confidential correct default dialog different does elsewhere empty enough entry error everywhere false field
    fields file fine first flow for form format forms from generator gone good grant has helper hash hashes have
    here hidden history how incorrect input inside instead invalid just kept known later length less link logic
    login long lost lowercase manager mandatory match mine minimum mismatch more must necessary never new next none not
    nothing now obsolete off okay old once one only optional our out over page plain plaintext policy present
    private prompt public random ready recovery reset resets right rules safe same screen secret secure see
    sensitive sent set short should shown simple source stale still store strength string strong support temporary
    text than that the their them then there this too true twice unique unknown unsafe unset update valid validator
    uppercase whatever vault very via visible weak what when where which will with without work works written wrong
    yet you your yours falsch richtig leer geheim sicher abgelaufen erforderlich nicht incorrecta correcta segura
    obligatoria faux vide requis obligatoire invalide errada incorreta correta fraca sbagliata errata fout onjuist
    leeg verplicht verlopen salah""".split()
)
"""Words that follow "the password" or "the password is" without being one."""
_ORDINARY_ENDINGS = tuple(
    "ed ing ly able ible less tion tions ment ity ive ness ous ical ada ado ida ido ata iert lich ig".split()
)
_MIXED = rf"[^\s{QUOTES},;]*[^\s{QUOTES},;.)]"
_WITH_A_DIGIT_OR_SYMBOL = rf"(?=\S{{0,60}}[\d@#$%^&+!*?]){_MIXED}"
_REST_OF_SENTENCE = r" (?:(?!, (?:and|but) )[^\n.?!;]|\.\w){1,120}?"
_CREDENTIAL_CUES = (*PASSWORD_WORDS, "pw", "api key", "access token", "api token", "my token")
_CREDENTIAL = rf"(?:{PASSWORD_WORD}|\b(?:pwd?|api key|(?:access|api|my) token)\b)"
_LOGIN_CUES = ("log", "sign", "cred", "account", "user/pass", "authenticate")
_LOGIN = r"\b(?:(?:log|sign)(?:ged|ed)?[ -]?(?:in|on)(?:to)?|cred(?:ential)?s|account|user/pass\w{0,4}|authenticate)\b"
PATTERNS = (
    # "Log in as admin / hunter2", "credentials: admin:hunter2" and "log in as admin with hunter2".
    SecretPattern(
        _LOGIN_CUES,
        rf"{_LOGIN}[^\n/]{{0,40}}?[ `](?!https?:)[\w.@+-]{{2,60}}(?: / |/|:)(?!\d{{2,5}}\b|[\w.-]{{0,60}}/)",
        _MIXED,
        is_unlike_a_word,
        lead=0,
    ),
    SecretPattern(
        _LOGIN_CUES,
        rf"{_LOGIN}[^\n]{{0,40}}? (?:as \S{{1,60}} (?:with|using)|(?:with|using) \S{{1,60}} and) ",
        _MIXED,
        is_unlike_a_word,
        lead=0,
    ),
    # "User bob pass hunter2", "the passwords are hunter2 and …" and "the wifi key is hunter2".
    SecretPattern(
        ["pass", "secret is ", "key is ", "unlock"],
        r"\buser(?:name)? \S{1,60} pass |\bpasswords(?: are|:) |\b(?:secret|(?:wi-?fi|wpa2?|licen[cs]e) key) is "
        r"|\bunlock\w{0,3}(?: \w{1,20}){0,3} with ",
        _MIXED,
        is_unlike_a_word,
    ),
    # "The password changed, it's now hunter2" and "the password that Ana chose yesterday is hunter2".
    SecretPattern(
        _CREDENTIAL_CUES,
        rf"{_CREDENTIAL}(?:[^\n]{{1,60}}? it(?:'s| is)|{_REST_OF_SENTENCE}(?: {_IS}|:))(?: now)? [{QUOTES}]?",
        _WITH_A_DIGIT_OR_SYMBOL,
        is_unlike_a_word,
        lead=0,
    ),
    # "Here's my password", with the value alone on the next line.
    SecretPattern(
        _CREDENTIAL_CUES,
        rf"{_CREDENTIAL}[^\n]{{0,80}}\n\s{{0,9}}(?:```\w{{0,9}}\s{{1,9}})?[{QUOTES}]?",
        rf"(?![\w.-]{{1,60}}[=:]){_MIXED}(?=[{QUOTES}]?[ \t\r]{{0,9}}(?:\n|\Z))",
        is_unlike_a_word,
        lead=0,
    ),
    # "The staging login is admin and hunter2".
    SecretPattern(
        ["login", "cred"],
        r"\b(?:login|cred(?:ential)?s)(?: for(?: \S{1,40}){1,4}?)?(?: is| are|:) [\w.@+-]{2,60}(?: and| with|,) ",
        _MIXED,
        is_unlike_a_word,
        lead=0,
    ),
    # "Use hunter2 as the password" and "hunter2 is the admin password".
    SecretPattern(
        PASSWORD_WORDS,
        r"(?<!\S)",
        rf"\S{{4,80}}+(?= (?:is|as|for) (?:the|my|our|your|its) (?:\w{{1,20}} ){{0,2}}{PASSWORD_WORD}(?! ?\w)"
        rf"| (?:as|als|como|comme) {PASSWORD_WORD})",
        lambda value: is_unlike_a_word(value) or (value[0] in QUOTES and value[-1] in QUOTES and not is_name(value)),
    ),
    SecretPattern(
        PASSWORD_WORDS,
        r"\buse ",
        rf"[a-z]{{4,40}}(?= as (?:the )?(?:\w{{1,20}} ){{0,2}}{PASSWORD_WORD}(?! ?\w))",
        lambda value: not _is_ordinary(value),
    ),
)

_CUES = ("pw", "pin", "token", "secret", "key", "credential", "login", *PASSWORD_WORDS)
"""Looking for these is far quicker than trying the pattern."""
_ASKED_CREDENTIAL = re.compile(
    rf"{PASSWORD_WORD}|(?<![a-z])(?:pwd?|(?-i:PIN)|token|secret|credentials?|login|(?<=[a-z][ _-])key)(?![a-z])",
    re.IGNORECASE,
)
_ASKS = re.compile(r"[?？]|[:：]\s*\Z|\b(?:need|provide|paste|send|give|enter|tell|share|type)\b", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+|\n")
_PASSWORD = re.compile(PASSWORD_WORD, re.IGNORECASE)
_QUESTION_LENGTH = 2_000
"""A question stands within this many characters of its message's end."""
_ANSWER_LENGTH = 300
"""An answer stands within this many characters of its message's start."""
_OPENING_WORDS = 8
"""Words such as "key" have other meanings, so after them only the opening of an answer counts."""
_WORD = re.compile(r"[^\s，。、\u3040-\u9fff\uac00-\ud7af]+")
_WITH_A_DIGIT = re.compile(r"(?=\D*\d)[A-Za-z][^\s/]{2,80}")
_LEAD_IN = re.compile(r"(?:(?:it['’]?s|it is|try|use|sure|yes|ok)[,:]? )*", re.IGNORECASE)
_AROUND_A_VALUE = f"{QUOTES}.,;:()* \t\r\n"


def mask(text: str) -> str:
    lower = text.lower()
    if any(cue in lower for cue in _LABEL_CUES):
        text = _mask_after_labels(text)
    return mask_patterns(text, PATTERNS)


def _mask_after_labels(text: str) -> str:
    spans: list[tuple[int, int]] = []
    for label in _LABEL.finditer(text):
        is_masked = spans and label.start() < spans[-1][1]
        if not is_masked and (span := _password_after(text, label)):
            spans.append(span)
    return mask_spans(text, spans)


def _password_after(text: str, label: re.Match[str]) -> tuple[int, int] | None:
    limit = label.end() + _LOOKED_AT
    if link := _LINK.match(text, label.end(), limit):
        # On the next line, a plain word is more likely the next key of a settings file.
        may_be_plain = "\n" not in link[0]
        if span := _value_at(text, link.end(), limit, may_be_plain):
            return span
        phrase = _PASSPHRASE.match(text, link.end(), limit)
        if phrase and may_be_plain and is_passphrase(phrase[0]):
            return phrase.span()
    gap = _NO_LINK.match(text, label.end(), limit)
    if not gap or (not gap[0] and label[0].isascii()):
        return None
    is_introduced = bool(_INTRODUCES_A_VALUE.search(text[max(0, label.start() - _MOST_BEFORE) : label.start()]))
    return _value_at(text, gap.end(), limit, may_be_plain=is_introduced and gap[0] in (" ", " to "))


def _value_at(text: str, start: int, limit: int, may_be_plain: bool) -> tuple[int, int] | None:
    found = _VALUE.match(text, start, limit)
    if not found:
        return None
    if quoted := found["quoted"]:
        is_secret = is_literal(quoted) and not is_name(quoted) and quoted.lower() not in _ORDINARY
        return found.span("quoted") if is_secret else None
    value = found["bare"].rstrip(_PUNCTUATION)
    span = (found.start("bare"), found.start("bare") + len(value))
    if is_unlike_a_word(value):
        return span
    ends_clause = _CLAUSE_END.match(text, span[1], limit)
    return span if may_be_plain and ends_clause and is_plain_password(value) else None


def is_plain_password(value: str) -> bool:
    """A password without digits is in ASCII nearly always, so a word in another script is taken as ordinary."""
    is_word = re.fullmatch(r"[A-Za-z][A-Za-z_.-]*", value)
    return (
        bool(is_word)
        and len(value) >= _LEAST_PLAIN
        and is_literal(value)
        and not is_name(value)
        and not _is_ordinary(value)
    )


def is_passphrase(phrase: str) -> bool:
    """As "correct horse battery staple" is: a sentence would have a small, ordinary word after its first."""
    if not _PASSPHRASE.fullmatch(phrase):
        return False
    first, *rest = phrase.split()
    return not first.endswith(_ORDINARY_ENDINGS) and not any(map(_is_ordinary, rest))


def _is_ordinary(value: str) -> bool:
    if value.lower().startswith(("per-", "non-")):
        return True
    last_part = value.lower().rpartition("-")[2]
    return last_part in _ORDINARY or last_part.endswith(_ORDINARY_ENDINGS)


def secrets_in(answer: str, question: str) -> list[str]:
    """The values in `answer` that are secret because of the message before it."""
    question = question[-_QUESTION_LENGTH:]
    if not (any(map(question.lower().__contains__, _CUES)) and _ASKED_CREDENTIAL.search(question)):
        return []
    words = [word.strip(_AROUND_A_VALUE) for word in _WORD.findall(answer[:_ANSWER_LENGTH])]
    requests = " ".join(sentence for sentence in _SENTENCE_END.split(question) if _ASKS.search(sentence))
    if _PASSWORD.search(requests):
        return list(filter(is_unlike_a_word, words)) or _whole_answer(answer, question)
    if _ASKED_CREDENTIAL.search(requests) or len(words) == 1:
        return list(filter(is_unlike_a_word, words[:_OPENING_WORDS]))
    return []


def _whole_answer(answer: str, question: str) -> list[str]:
    """What could be a word or a name counts only if it is the whole answer, and no choice that the question offers."""
    value = _LEAD_IN.sub("", answer.strip(), count=1).strip(_AROUND_A_VALUE + "!")
    if wording.is_bare(value) or value.lower() in question.lower():
        return []
    return [value] if _WITH_A_DIGIT.fullmatch(value) or is_plain_password(value) or is_passphrase(value) else []
