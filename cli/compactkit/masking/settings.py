"""Secrets in URLs, HTTP headers, variables and settings files."""

import re

from compactkit.masking.places import SecretPattern, mask_patterns
from compactkit.masking.values import PASSWORD_WORD, PASSWORD_WORDS, is_literal, is_name, is_unlike_a_word

_NAME = (
    rf"(?:api[ _-]?key|secret(?:[_-]?(?:access[_-]?)?key)?|token|{PASSWORD_WORD}|[_.-](?:pass|pwd?)|accountkey"
    r"|credentials?|(?<!sort|ache|mary|eign|tion)[_-]key)"  # a sort, cache, primary, foreign or partition key is none
)
_NAME_CUES = ("key", "secret", "token", "pass", "pw", "credential", "auth", *PASSWORD_WORDS)
_NAME_LEAD = len("account")
"""The most that a name has before its cue, as in `accountkey`."""
_PASSWORD_VARIABLE = r"(?-i:PASS(?:WORD|WD|PHRASE)?|_PWD?|CLI_AUTH)(?<!BYPASS)(?<!COMPASS)"
_LOWER_CASE_NAME = re.compile(r"[a-z]+\d{0,2}(?:[_-][a-z]+\d{0,2})+|\d+-[a-z]+")
"""As in `user_profile`, `base64-encoded` and `256-bit`."""
_LEAST_PASSWORD = 3
_LEAST_KEY = 5
_LEAST_KEY_IN_PROSE = 7


def _is_assigned_password(value: str) -> bool:
    return len(value) >= _LEAST_PASSWORD and is_literal(value) and not re.match(r"[\w.]+[(\[]|os\.|process\.", value)


def _is_assigned_key(value: str) -> bool:
    return len(value) >= _LEAST_KEY and is_literal(value) and not re.match(r"\w+[.(\[]", value)


def _is_key(value: str) -> bool:
    """In prose "token" is an ordinary word, so the value must mix letters and digits, and be no name."""
    bare = value.rstrip(".:)")
    is_mixed = is_unlike_a_word(bare) and not bare.isdigit() and any(map(str.isdigit, bare))
    return is_mixed and len(bare) >= _LEAST_KEY_IN_PROSE and not _LOWER_CASE_NAME.fullmatch(bare)


def _is_credential(value: str) -> bool:
    """After "Bearer" or "Basic", which are ordinary words too."""
    return bool(re.search(r"[\d=]", value)) and not _LOWER_CASE_NAME.fullmatch(value)


def _is_no_name(value: str) -> bool:
    return is_literal(value) and not is_name(value)


PATTERNS = (
    # In URLs.
    SecretPattern(["://"], r"://[^\s/:@]{0,100}:(?!\d{1,5}[/?#])", r"[^\s/]{1,200}(?=@)|[^\s@]{1,200}(?=@[\w-])"),
    SecretPattern(["://"], r"://", r"\w{20,200}(?=@)"),
    SecretPattern(
        ["@tcp(", "@unix(", "@localhost"],
        r"(?<![\w:/.@-])(?!mailto)\w{1,60}:",
        r"[^\s:@/]{1,200}(?=@(?:tcp\(|unix\(|localhost\b))",
    ),
    SecretPattern(
        ["@"], r"(?<![\w:/.@-])(?!mailto|npm:|jsr:)\w{1,60}:", r"[^\s:@/]{1,200}(?=@[a-z][\w-]{0,60}\.)", _is_key
    ),
    SecretPattern(
        ["hooks.slack", "/webhooks/"], r"hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/", r"[\w/-]+"
    ),
    SecretPattern(
        ["sig=", "signature=", "key=", "auth="], r"[?&](?:sig|signature|x-amz-signature|key|auth)=", r"[\w%+/=-]{16,}"
    ),
    # In headers.
    SecretPattern(
        ["authorization"],
        r"""\bauthorization["']?: ?["']?(?:bearer|basic|token|bot|api-?key) """,
        r"[\w.~+/=-]{8,}",
        _is_no_name,
    ),
    SecretPattern(["bearer ", "basic "], r"\b(?:bearer|basic) {1,9}", r"[\w.~+/=-]{12,}", _is_credential),
    SecretPattern(
        ["x-", "private-token"],
        r"""\bx-[\w-]{0,30}(?:key|token|secret|password|auth): ?|\bprivate-token: ?""",
        r"[\w.~+/=-]{8,}",
        _is_no_name,
    ),
    SecretPattern(["cookie: "], r"\bcookie: ", r"""[\w.-]{1,60}=[^\n"']{8,}"""),
    # In variables and settings.
    SecretPattern(
        _NAME_CUES,
        rf"""(?:{_NAME}|"auth|"pass|\bpwd?|{_PASSWORD_VARIABLE})"""
        r"""\\?["']?[ \t]{0,40}(?:=>|:=|[:=])[ \t]{0,40}\\?["']""",
        r"""[^\n"']{4,}""",
        lead=_NAME_LEAD,
    ),
    SecretPattern(
        ["pass", "pw", "cli_auth"],
        rf"(?:{_PASSWORD_VARIABLE}|;pwd|\bpw| password)=",
        r"""[^\s"'`=\[][^\s"'`]*""",
        _is_assigned_password,
    ),
    SecretPattern(
        _NAME_CUES,
        rf"""(?:{_NAME}|[?&]pass|[?&]pwd)["']?=""",
        r"""[^\s"'`=\[][^\s"'`&]*""",
        _is_assigned_key,
        _NAME_LEAD,
    ),
    SecretPattern(
        ["pass", "_pw", "cli_auth", "_token ", "_secret ", "_key "],
        rf"\b(?:ENV|setx|setenv|set(?: -\w{{1,3}})?) \w{{0,40}}"
        rf"(?:{_PASSWORD_VARIABLE}|_(?:password|token|secret|access_key)) (?!to |in )",
        r"\S{6,}",
        _is_no_name,
    ),
    SecretPattern(["</"], rf"<\w{{0,20}}{_NAME}>", r"[^<\s]{4,200}(?=</)"),
    SecretPattern(
        ["key", "token", "secret"],
        r"(?:api[ _-]?key|token|secret)(?: is|:) ",
        r"(?-i:[a-z]{16,200})(?![\w.(-])",
        lead=_NAME_LEAD,
    ),
    # A key or a token in a sentence. prose.py looks for passwords there.
    SecretPattern(
        _NAME_CUES,
        rf"""(?:{_NAME}|\bkey|\bauthorization)["'*]{{0,2}}"""
        r"""(?:[ \t]{0,40}[:=：][*]{0,2}\s{0,20}|(?: for \w{1,30})? (?:is|ist|es|est|é|è) |[是は] ?| )[`"']?""",
        r"""(?=[^\s`"',;]{0,60}\d)[^\s`"',;]+""",
        _is_key,
        _NAME_LEAD,
    ),
)


def mask(text: str) -> str:
    return mask_patterns(text, PATTERNS)
