"""Secrets on command lines, and in SQL, URLs, HTTP headers, variables and settings files."""

import re

from compactkit.masking.values import (
    PASSWORD_WORD,
    PASSWORD_WORDS,
    QUOTES,
    SecretPattern,
    is_literal,
    is_name,
    is_unlike_a_word,
    mask_patterns,
)

_ARGUMENT = r"""(?:"[^"\n]{1,200}"|'[^'\n]{1,200}'|[^\s"'`-][^\s"'`]*)"""
_REST_OF_ARGUMENT = r"""[^\s"'`]+"""
_NEXT_COMMAND = r" (?:and|then|or|but|mkdir|ssh|cp|find|grep) "
_OTHER_ARGUMENTS = rf"(?:(?!{_NEXT_COMMAND})[^\n|;&`]|\\\n){{0,200}}?"
_USER = r"""["']?[\w.@\\/-]{1,60}"""
_PASSWORD_FLAGS = {
    "redis-cli redis-benchmark valkey-cli keydb-cli": "-a +",
    "mysql mariadb 7z unrar": "-p(?!\\d+:\\d)",
    "mongo cqlsh cypher-shell couchbase-cli": "-p ?(?![\\d.]+:\\d)",
    "sqlcmd osql bcp ipmitool mosquitto_ zip unzip": "-P ?",
    "ldap add-generic-password add-internet-password": "-w +",
    "openssl": "-k +",
    "ssh-keygen": "-[NP] +",
    "plink putty pscp": "-pw +",
    "useradd usermod": "-p +",
    "snmp": "-[AX] +",
    "xfreerdp wfreerdp cmdkey schtasks": "/(?:p:|pass:|[rR][pP] )",
}
"""The flag that the password follows, by how the programs' names begin."""
_USER_AND_PASSWORD_FLAGS = {
    "curl etcdctl": f"(?:-[a-zA-Z]{{0,4}}[uU] ?|--(?:proxy-)?user[ =]){_USER}:",
    "http xh": f"(?:-a|--auth)[ =]{_USER}:",
    "smbclient rpcclient": f"-U ?{_USER}%",
    "lftp": f"-u {_USER},",
}
_SECRET_FLAG = r"(?:pass(?:word|wd|phrase)?|pwd?|(?:store|key|require)pass|token|secret|api-?key|(?:secret|access)-key)"
_PROSE_AFTER_FLAG = frozenset(
    """a an and are argument as at but by can flag flags for from if in instead is it on only option or parameter so
    switch that the then to was when which will with without""".split()
)
_READS_PASSWORD = r"(?:sudo -\w{0,3}S|--password-stdin|--with-token|chpasswd|passwd\b|kinit\b)"
_PIPED = rf"(?=[^\n|]{{1,200}}\|[^\n|]{{0,100}}?{_READS_PASSWORD})"
_WINDOWS_OPTIONS = r"(?:/\S{1,100} ){0,4}"
_BEFORE_A_BARE_PASSWORD = (
    r"(?<![/.-])\b(?:smb)?passwd (?:-\w ){0,2}[\w.-]{1,60} ",
    rf"\bnet use (?:[a-z*]:? )?\\\\\S{{1,200}} {_WINDOWS_OPTIONS}",
    rf"\bnet user \S{{1,60}} {_WINDOWS_OPTIONS}",
    r"\bsmbclient //\S{1,200} (?:-U ?\S{1,60} )?",
    r"\bvault login ",
)
"""Commands that take a password with no flag. Prose may follow them too, so the value must look like one."""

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


def _is_argument(value: str) -> bool:
    """False for the prose in "never pass --password on the command line"."""
    return is_literal(value) and value.rstrip(".,;:)").lower() not in _PROSE_AFTER_FLAG


def _is_argument_and_no_name(value: str) -> bool:
    return _is_argument(value) and not is_name(value) and not value.startswith("id=")


def _is_no_port(value: str) -> bool:
    return is_unlike_a_word(value) and not re.fullmatch(r"[\d.:]+(?:/[a-z]+)?", value)


def _after_flag(programs: str, flag: str, value: str) -> SecretPattern:
    names = programs.split()
    program = rf"\b(?:{'|'.join(names)})[\w.-]{{0,8}}(?= )"
    return SecretPattern(names, rf"{program}{_OTHER_ARGUMENTS}\s(?-i:{flag})", value, _is_argument)


COMMAND_PATTERNS = (
    *(_after_flag(programs, flag, _ARGUMENT) for programs, flag in _PASSWORD_FLAGS.items()),
    *(_after_flag(programs, flag, _REST_OF_ARGUMENT) for programs, flag in _USER_AND_PASSWORD_FLAGS.items()),
    # As in `docker login`, `helm registry login` and `az login`.
    SecretPattern(
        [" login "],
        r" login(?: -[\w-]{1,30}(?:[ =][^\s-]\S{0,99})?| [\w-]{1,60}[.:]\S{1,99}){0,6} (?-i:-p) ?",
        _ARGUMENT,
        _is_argument,
    ),
    # Only as the first option, since a later -p is the port of the command that sshpass runs.
    SecretPattern(["sshpass"], r"\bsshpass (?:-v )?(?-i:-p) ?", _ARGUMENT, _is_argument),
    SecretPattern(
        ["pass", "-pw", "token ", "secret ", "key "],
        rf"(?<![\w-])--?(?:[a-z]{{1,20}}[-.]){{0,3}}(?<!no-)(?<!ask-){_SECRET_FLAG} +",
        _ARGUMENT,
        _is_argument_and_no_name,
    ),
    SecretPattern([" -u"], r" -u ?[\w.@-]{1,60} -p ?", _ARGUMENT, _is_no_port),
    SecretPattern(["pass:"], r" -pass(?:in|out|word)? pass:", _REST_OF_ARGUMENT),
    SecretPattern(
        ["requirepass", "masterauth", "securestring"],
        r"\b(?:requirepass|masterauth|ConvertTo-SecureString(?: -String)?) +",
        _ARGUMENT,
        _is_argument,
    ),
    SecretPattern(["htpasswd"], r"\bhtpasswd -\w{0,4}b\w{0,4} (?:\S{0,100}[./]\S{1,100} )?\S{1,60} ", _ARGUMENT),
    SecretPattern(["rabbitmqctl"], r"\brabbitmqctl (?:add_user|change_password) \S{1,60} ", _ARGUMENT),
    SecretPattern(["sqlplus", "expdp", "impdp"], r"\b(?:sqlplus|expdp|impdp) (?:-\w )?\w{1,60}/", r"[^\s@]+"),
    SecretPattern(["echo ", "printf "], r"\b(?:echo|printf) (?:-n )?", _PIPED + _ARGUMENT),
    SecretPattern(["<<<"], rf"{_READS_PASSWORD}[^\n|<]{{0,100}}<<< ?", _ARGUMENT),
    SecretPattern(
        ["passwd ", "net use", "smbclient ", "vault login "],
        "|".join(_BEFORE_A_BARE_PASSWORD),
        _ARGUMENT,
        lambda value: is_unlike_a_word(value) or (value[0] in QUOTES and is_literal(value)),
    ),
    SecretPattern(["auth"], r"""auth ?[=(] ?\(?["'][^"'\n]{1,60}["'], ?""", r""""[^"\n]{1,200}"|'[^'\n]{1,200}'"""),
    SecretPattern(["identified "], r"\bidentified (?:with \w{1,40} )?by ", r"""'[^'\n]{1,200}'|"[^"\n]{1,200}\""""),
    SecretPattern(["auth "], r"(?-i:\bAUTH) (?:[a-z]{1,30} )?", _ARGUMENT, is_unlike_a_word),
    SecretPattern(["machine "], r"\bmachine \S{1,100}\s{1,9}login \S{1,100}\s{1,9}password ", _ARGUMENT),
)


def mask_commands(text: str) -> str:
    return mask_patterns(text, COMMAND_PATTERNS)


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


SETTING_PATTERNS = (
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


def mask_settings(text: str) -> str:
    return mask_patterns(text, SETTING_PATTERNS)
