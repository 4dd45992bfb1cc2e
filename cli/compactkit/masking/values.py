"""Tells whether the value after a word such as "password" is a secret, or an ordinary word, a name or a placeholder."""

import re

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
