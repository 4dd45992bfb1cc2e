"""Tells what a person typed from what a program, a skill or a command's template put in a message of theirs.

The log readers drop what a log marks as such. This goes by the text alone, for the rest.
"""

import re
from collections import defaultdict

from compactkit.core.brief.sentences import sentences
from compactkit.history.learn.sources import Utterance

_TAGGED = re.compile(r"^ {0,8}<([A-Za-z][\w-]{1,40})(?: [^<>\n]{0,200})?>.*?(?:</\1>|\Z)", re.MULTILINE | re.DOTALL)
_TEMPLATE = re.compile(
    r"\A\W{0,4}(?:"
    r"(?:please )?implement (?:the following plan|the plan as specified|this plan:)"
    r"|(?-i:(?<=\[)[A-Z]{4,20}(?: [A-Z]{2,20}){0,2}[:\]] (?=[^\n]{0,200}\b(?:user|this message)\b))"
    r"|this is an automat\w+ |\w+ mode is (?:still |now )?active|resume directly|you have not yet marked"
    r"|your (?:task|job|role) is|your response was cut off"
    r"|you are (?:an?|the|working|running|operating) (?!bit |little |lot |one |on |too )|output token limit"
    r"|generate a file named \S{1,40} that serves|the user (?:just|has|wants|asked|ran) "
    r"|(?:invoke|use|run|load) the \S{1,80} skill and follow|caveat:|system:|(?:note|important): the user"
    r"|(?:please )?continue (?:the conversation )?from where|this (?:session|conversation) (?:is being|was) "
    r"|a previous agent|another (?:language )?model|please analyze this codebase and create)"
    r"|\A---\n[\w-]{1,40}:|\A#{1,3} [^\n]{1,200}\n.*?^#{2,3} "  # front matter, or a whole document
    r"|^base directory for this skill|(?-i:^ARGUMENTS: |\$ARGUMENTS\b)|\{\{args\}\}",
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)
_ABOUT_THE_USER = re.compile(
    r"\b(?:ask|asking|tell|telling|inform|notify|confirm with|check with|wait for|respond to"
    r"|mention \w+(?: \w+)? to) the user\b"
    r"|\bthe user(?: has| explicitly| just){0,2} (?:ask|request|want|said|approv|reject|ran|sent|told|interrupt)"
    r"|\bthe user's (?:next |last |latest )?(?:message|request|instruction|question)"
    r"|before exiting plan mode|read the full transcript at|this plan can be broken down|\bsystem.reminder\b"
    r"|\b(?:mention|reveal|acknowledge|(?:respond|reply) to) (?:this (?:reminder|context|message)|these messages)\b",
    re.IGNORECASE,
)
"""A person says "ask me". Only a program says "ask the user"."""
_LEAST_SENTENCE = 20
_LEAST_TEMPLATE = 500
"""Nobody types this many characters again word for word, so a message that shares them with another was inserted."""


def typed(utterances: list[Utterance]) -> list[Utterance]:
    """Each message without the parts that a program wrote. One that is a template is left out."""
    origins: dict[str, set[str]] = defaultdict(set)
    for utterance in utterances:
        for sentence in _long_sentences(utterance.text):
            origins[sentence].add(utterance.origin)
    kept = []
    for utterance in utterances:
        text = _TAGGED.sub("", utterance.text).strip()
        if _TEMPLATE.search(text):
            continue
        shared = {sentence for sentence in _long_sentences(text) if len(origins[sentence]) > 1}
        if sum(map(len, shared)) >= _LEAST_TEMPLATE or any(map(speaks_of_the_user, shared)):
            # What is left is what the user added to the template.
            text = "\n".join(sentence for sentence in _long_sentences(text) if sentence not in shared)
        kept.append(utterance.part(text))
    return kept


def speaks_of_the_user(sentence: str) -> bool:
    return bool(_ABOUT_THE_USER.search(sentence))


def _long_sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in sentences(text) if len(sentence) >= _LEAST_SENTENCE]
