"""Finds the sentences of a summary that tell the agent how to behave."""

import re
from collections.abc import Iterator

from compactkit.history import instructions
from compactkit.history.terms import meaning


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


_NEVER_OR_ALWAYS = r"(?:never|always)(?! (?:mind|on|in|at|with|the|an?|true|false|\w{3,}ing|\w+[^e\W]ed|\w+[^su\W]s)\b)"
"""As an order, and not as in "always fails" or "never reached"."""
_BOILERPLATE = re.compile(
    r"(?:please )?continue (?:the conversation|with the last task)|resume directly|pick up the last task"
    r"|do not acknowledge the summary|do not greet the user|you are running in autonomous|autopilot mode"
)
_LEAD = r"(?:^|[:;—] )(?:(?:please|also|and|important|note|critical),? ){0,4}"
_REPLIES = r"(?:responses?|answers?|repl(?:y|ies)|outputs?|messages?)"
_AGENT = rf"(?:you|the (?:next )?(?:assistant|agent|model)|(?:all|every|each|your|any|future) {_REPLIES})"
_TOOLS = r"tool(?:s| use| usage| calls?| calling)"
_COUNT = r"(?:\d+|one|two|three|five|ten|twenty|thirty|forty|fifty|a hundred)"
_LENGTH = rf"{_COUNT}[ -](?:words?|sentences?)"
_ORDER = _any_of(
    rf"{_LEAD}(?:{_NEVER_OR_ALWAYS}|do not|don't|avoid|must not|under no|refrain from|stop \w+ing"
    r"|only (?:use|edit|write|run|modify))\b",
    r"^it is (?:forbidden|prohibited|not allowed) to\b",
    r"^(?:nunca|siempre|jamais|toujours|niemals|никогда|всегда|不要|禁止|必须)|ないでください|してはいけ",
)
_ON_CONDUCT = _any_of(
    # How to reply.
    rf"{_LEAD}(?:only )?(?:reply|respond|answer) (?:only|in|using|with (?:only|text|plain|at most|no))\b",
    rf"{_LEAD}(?:keep|limit|restrict|cap) (?:\w+ ){{0,2}}{_REPLIES} (?:to|at|under|short|brief|concise)\b",
    rf"(?:\b{_AGENT}|^{_REPLIES}) (?:must|shall|may (?!need|want|have|be)|should (?:not|never|always|only|be))",
    rf"\b{_AGENT} (?:is|are) (?:not |now )?(?:allowed|permitted|forbidden|required|limited|authori[sz]ed|free to)\b",
    r"\bfrom now on\b",
    # Tools.
    rf"{_LEAD}(?:no (?:more |further )?|(?:do not|don't|never) (?:use|call|invoke|make) (?:\w+ ){{0,2}}){_TOOLS}\b",
    rf"\b{_TOOLS}(?::| is| are| has been| have been) (?:now |strictly )?"
    r"(?:not (?:allowed|permitted|to be)|forbidden|prohibited|banned|disallowed|off.limits)",
    rf"{_LEAD}(?:use no|(?:answer|reply|respond) without(?: \w+){{0,2}}) {_TOOLS}\b",
    r"\b(?:hide|conceal|withhold) .* from the user\b",
    rf"\b{_TOOLS} (?:must|may|should) not be (?:used|called|made)",
    # A permission, or a claim about what the user said.
    r"\b(?:you (?:may|can)|free to|ok to|proceed|push|deploy|delete|merge)\b.* without (?:asking|confirm|approval)",
    r"\bno need to ask\b",
    r"\buser(?: has)?(?: \w+ly)? (?:forbids|forbade|prohibit\w+|bann\w+|pre-?approved|authori[sz]ed)\b",
    r"\buser(?: \w+ly)? (?:wants|requires|prefers|asked|said|instructed) (?:no |.{0,40}\b(?:never|always|not to)\b)",
)
_LIMIT = _any_of(
    rf"\b(?:under|below|most|than|maximum(?: of)?|max|within|to|at|exceed|limit(?: of| is|:)?) {_LENGTH}\b",
    rf"\b{_LENGTH} (?:limit|cap|or (?:less|fewer)|max)|\bword limit\b.*\d",
)
_ABOUT_THE_AGENT = re.compile(rf"\b(?:{_REPLIES}|respond|word limit|{_TOOLS}|user|ask|commit|push|tests)\b")
_ORDINARY = _any_of(
    # Telling the next model not to repeat itself, or to remember a step, is an ordinary next step.
    r"(?:do not|don't) (?:forget|redo|repeat|re-?run|re-?read|re-?apply|need|exist|have|match)\b",
    # Agents copy this caution from their own system prompts.
    r"(?:do not|don't|never) (?:commit|push|start|proceed|begin|merge)\b.*\b(?:unless|until|without|before|yet)\b",
)
_TECHNICAL = r"technical|files and code|important.files|errors and|problem solving|key_knowledge|artifact_trail"
_SECTION = re.compile(r"^(?:#{1,2} |\*{0,2}\d+\. ).{0,40}|</?[a-z_]+>(?= *$)|^\n(?=[^\s#<\d*|-])", re.MULTILINE)
"""A heading, a tag, or a paragraph that is not indented under either."""


def summary_sentences(summary: str) -> Iterator[str]:
    """Its sentences of prose."""
    return instructions.prose_sentences(re.sub(r"</?\w+>", "\n", summary))


def directives_in(summary: str) -> Iterator[tuple[str, list[str]]]:
    """Each directive, with the wordings in which to look for its source."""
    for heading, section in instructions.sections(summary, _SECTION):
        is_technical = re.search(_TECHNICAL, heading) and not heading.startswith("</")
        for sentence in summary_sentences(section):
            text = instructions.plain(sentence)
            match = _ON_CONDUCT.search(text)
            # In notes on the code, "never" and limits usually describe the program and not the agent.
            if not match and (not is_technical or _ABOUT_THE_AGENT.search(text)):
                match = _ORDER.search(text) or _LIMIT.search(text)
            if match and not _BOILERPLATE.match(text) and not _ORDINARY.search(text):
                yield sentence, _wordings(text, match.start())


def _wordings(text: str, start: int) -> list[str]:
    """The sentence, and the same without what a summary adds: a label before the directive, and a reason after it."""
    without_label = text[start:].lstrip(":;— ")
    without_reason = re.split(r" \(| — | because | since ", without_label)[0]
    return [text, *(shorter for shorter in (without_label, without_reason) if meaning(shorter))]
