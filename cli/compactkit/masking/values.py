"""Tells a secret from an ordinary word, a name or a placeholder, and masks the secrets that a pattern finds."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

MASK = "[masked]"
QUOTES = "\"'`“”„«»「」‘’"
_PASSWORD_WORDS = """password, passwort, passwd, passphrase, pass phrase, passcode, kennwort, contraseña, contrasena,
senha, palavra-passe, mot de passe, wachtwoord, hasło, haslo, hasłem, heslo, lösenordet, lösenord,
passordet, passord, adgangskode, salasana, parola, şifresi, şifre, jelszó, kata sandi, mật khẩu,
пароль, паролем, пароля, κωδικός, 密码, 密碼, 密钥, 口令, パスワード, 비밀번호, 비번, 암호, كلمة المرور, كلمة السر,
סיסמה, पासवर्ड, รหัสผ่าน"""
PASSWORD_WORDS = tuple(word.strip() for word in _PASSWORD_WORDS.split(","))
PASSWORD_WORD = f"(?:{'|'.join(PASSWORD_WORDS)})"
WORD = re.compile(rf"[^\s{QUOTES},;:=/().!?*]+(?:[.!?*][^\s{QUOTES},;:=/().!?*]+)*")
_PLACEHOLDER = re.compile(
    r"[<{]|\[masked|\$[{(]|\$(?-i:[A-Z_][A-Z\d_]*|[a-z_]+|\d)\W?$|\$env:|%\w+%$|%s$|\.\.\.|…|[*x•]+$|.{0,20}x{8}|(?:your|my)[_-]\D*$"
    r"|(?:string|str|required|optional|undefined|none|null|nil|true|false|password|token)$",
    re.IGNORECASE,
)
_NAME_OR_PATH = re.compile(
    r"[.~]{0,2}/|\.\w|--?[a-z]|\w+://"  # a path, a flag or a URL
    r"|[\w.]+[(\[]"  # a call or an index
    r"|[\w./-]+\.(?:[a-z]{1,4}|local|example)(?::\d+)?$"  # a file
    r"|[A-Z]+(?:_[A-Z\d]+)+$"  # a variable
    r"|[a-z]+(?:\.[A-Za-z_]+)+$"  # an attribute
    r"|\d+\+?(?:-\d+)?-?(?:chars?|characters?|digits?|bits?|bytes?)$"  # a length
    r"|(?i:(?:1password|argon2|base\d\d|sha-?\d|md5|pbkdf2|aes-?\d|utf-?\d|oauth2|[2m]fa|e2e|auth0|v\d[\d.]*$|bcrypt))"
)
_LEAST_GENERATED = 5
_LEAST_DIGITS = 4


def tokens_in(text: str) -> set[str]:
    """Each run of characters that could be a password, exactly as written."""
    return set(WORD.findall(text))


def names_a_password(text: str) -> bool:
    return any(map(text.lower().__contains__, PASSWORD_WORDS))


def is_literal(value: str) -> bool:
    """Whether it is a value itself, and does not stand for one as `$PASSWORD` and `<password>` do."""
    bare = value.strip(QUOTES)
    return bool(bare) and not _PLACEHOLDER.match(bare)


def is_name(value: str) -> bool:
    """Whether it says where a secret is kept or what form it has."""
    return bool(_NAME_OR_PATH.match(value.strip(QUOTES)))


def is_unlike_a_word(value: str) -> bool:
    """Whether it is a number, or mixes letters with digits or symbols, as passwords do."""
    bare = value.strip(QUOTES)
    if bare.isdigit():
        return len(bare) >= _LEAST_DIGITS
    if len(bare) < _LEAST_GENERATED or not is_literal(bare) or is_name(bare):
        return False
    return bool(re.search(r"[^\W\d_]", bare) and re.search(r"[\d@#$%^&+]|[!*?]\w", bare))


@dataclass
class SecretPattern:
    """A value that may be a secret, and the text before it that says so."""

    cues: Iterable[str]
    """Lower-case text, of which every match holds one. Looking for these is far quicker than trying the pattern."""
    before: str
    """The pattern of what says that a secret follows. It stays as it is."""
    value: str
    is_secret: Callable[[str], bool] = is_literal
    lead: int | None = None
    """If set, a match begins at most this far before a cue, and a slow pattern is tried only there."""

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(f"(?P<before>{self.before})(?P<value>{self.value})", re.IGNORECASE)

    def matches(self, text: str, lower: str) -> Iterator[re.Match[str]]:
        if self.lead is None:
            yield from self.pattern.finditer(text)
            return
        start = 0
        for position in sorted(position for cue in self.cues for position in _positions(cue, lower)):
            start = max(start, position - self.lead)
            while start <= position:
                if found := self.pattern.match(text, start):
                    yield found
                start = found.end() if found else start + 1


def mask_patterns(text: str, patterns: Iterable[SecretPattern]) -> str:
    lower = _lower(text)
    for secret in patterns:
        if not any(map(lower.__contains__, secret.cues)):
            continue
        spans = [found.span("value") for found in secret.matches(text, lower) if secret.is_secret(found["value"])]
        if spans:
            text = mask_spans(text, spans)
            lower = _lower(text)
    return text


def mask_spans(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """The spans are in order, and do not overlap."""
    pieces = []
    copied = 0
    for start, end in spans:
        pieces += [text[copied:start], MASK]
        copied = end
    return "".join([*pieces, text[copied:]])


def _lower(text: str) -> str:
    return text.replace("İ", "i").lower()  # "İ".lower() is two characters, which would shift every position


def _positions(cue: str, text: str) -> Iterator[int]:
    position = text.find(cue)
    while position >= 0:
        yield position
        position = text.find(cue, position + 1)
