"""Passwords on command lines and in SQL. A short flag counts only after a program that takes a password with it."""

import re

from compactkit.masking.places import SecretPattern, mask_patterns
from compactkit.masking.values import QUOTES, is_literal, is_name, is_unlike_a_word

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


def _is_argument(value: str) -> bool:
    """False for the prose in "never pass --password on the command line"."""
    return is_literal(value) and value.rstrip(".,;:)").lower() not in _PROSE_AFTER_FLAG


def _is_no_name(value: str) -> bool:
    return _is_argument(value) and not is_name(value) and not value.startswith("id=")


def _is_no_port(value: str) -> bool:
    return is_unlike_a_word(value) and not re.fullmatch(r"[\d.:]+(?:/[a-z]+)?", value)


def _after_flag(programs: str, flag: str, value: str) -> SecretPattern:
    names = programs.split()
    program = rf"\b(?:{'|'.join(names)})[\w.-]{{0,8}}(?= )"
    return SecretPattern(names, rf"{program}{_OTHER_ARGUMENTS}\s(?-i:{flag})", value, _is_argument)


PATTERNS = (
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
        _is_no_name,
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


def mask(text: str) -> str:
    return mask_patterns(text, PATTERNS)
