"""Find what a sentence asks for, apart from the way in which it asks."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from flipwatch.variants.english import lexicon as lex
from flipwatch.variants.english.questions import indirect, is_single

Kind = Literal["action", "question", "method", "wish", "need"]

_OPENER = re.compile(
    r"(?i)(?:(?:hi|hey|hello|yo|ok(?! to)|okay|so|also|and|but|now|then|well|anyway|sorry"
    r"|first|next)(?: there)?[,!]? )+"
)
_BREAK = re.compile(
    r"[,;:] | [-–—]+ |—| (?=(?:so|but) )| (?=(?:what|how|where) (?:do|can|should) I )"
)
_CLAUSE = r"(?:I|it|he|she|they|we|you|that|there|this)(?:'\w+)|(?:I|he|she|they|we|it|its) \w"
_AFTERTHOUGHT = re.compile(
    rf"(?:[,;] | [-–—]+ |—)(?={_CLAUSE}|(?:don't|no) need"
    r"|(?:my|the|this|that|his|her) (?:\w+ ){0,2}(?:is|was|are|has)\b)"
    r"|: |; |,? (?=(?:thanks|thank you|cheers)$)"
    r"|(?<!\bif)(?<!\bso)(?<!\bas)(?<!\bthat) (?=(?:it's been|its been|it's urgent|its urgent)\b)"
)
_PLEASE = re.compile(r"(?i),? please$")
_ASKS = re.compile(
    r"(?i)(?:please,? )?(?:(?P<asked>can|can't|could|would|will) you "
    r"(?!like\b|rather\b|mind\b|ever\b)"
    r"|(?P<stated>I (?:want|need|would like)|I'd like) you to )(?:please |kindly )?(?P<rest>.+)"
)
_COMMAND = re.compile(
    r"(?i)(?P<please>(?:please|kindly),? )?(?P<rest>(?:just |quickly )?(\S+) (\S+).*)"
)
_TO_KNOW = re.compile(
    r"(?i)(?:I (?:just )?(?:want|need|would like)|I'd like) to know (?P<rest>.+)"
    r"|(?:do you know|any idea|I wonder|I'm wondering|I was wondering) "
    r"(?P<wh>(?:if|whether|wh\w+|how) .+)"
)
_METHOD = re.compile(r"(?i)how (?:(?:do|can|would|could) I|to) (?!not\b|best\b)(?P<rest>.+)")
_WISH = re.compile(r"(?:I (?P<verb>want|need|would like)|I'd like) (?P<rest>.+)")
_SECOND_REQUEST = re.compile(
    r"(?i)\b(?:can|could|would|will|do) (?:you|I)\b(?! can)|, (?:wh\w+|how) "
)
_CONDITION = re.compile(r"(?i)(?:if|when|once|after|before) [^,]+, ")
_ABILITIES = ("see", "be", "access", "hear", "believe", "deliver", "ship", "accept", "speak")
_IDIOM = re.compile(
    r"(?i)take my word|find (?:attached|enclosed)|get lost|let me know if|go (?:to hell|away)"
)
_CLIPPED = (
    (re.compile(r"(?i)any (?:way|advice) (?:to|on|for|I)\b"), "is there"),
    (re.compile(r"(?i)any (?:tips|hacks|ideas|tricks|suggestions) (?:on|for)\b"), "are there"),
    (re.compile(r"(?i)(?:ok|safe|possible) to\b"), "is it"),
)
_NOT_A_COMMAND = re.compile(r"(?i)(?:let's|do (?!it|this|that|a|an|the|my)|have (?:you|I|we|they))")


@dataclass(frozen=True)
class Request:
    kind: Kind
    content: str  # a verb phrase, an indirect question, or what is wanted
    form: Literal["question", "command", "statement"]
    lead: str = ""  # a greeting or a clause before it, with its punctuation
    tail: str = ""  # a clause after it
    joint: str = ""  # what stood between it and the tail


def parse(sentence: str) -> Request | None:
    """`sentence` has been spelled out, and has no final mark but a question mark."""
    asked = sentence.endswith("?")
    sentence = sentence.rstrip("?")
    starts = [0, *(match.end() for match in _BREAK.finditer(sentence))]
    for start in starts[:4]:
        opener = _OPENER.match(sentence, start)
        start = opener.end() if opener else start
        lead, body = sentence[:start], sentence[start:]
        cut = _AFTERTHOUGHT.search(body)
        core = _PLEASE.sub("", body[: cut.start()] if cut else body)
        found = _request(core, asked)
        if found and not (found.form == "command" and _carries_on(lead, core)):
            if cut:
                found = replace(found, tail=body[cut.end() :], joint=cut[0])
            if found.kind in ("question", "method") and _CONDITION.fullmatch(lead):
                # "If it rains, tell me whether..." would make the telling conditional.
                condition = f"{lead[0].lower()}{lead[1:-2]}"
                return replace(found, content=f"{found.content} {condition}")
            return replace(found, lead=lead)
        # An unread question or a list may go on past its commas.
        first = re.split(r"[^\w']", body.lower())[0].removesuffix("'s")
        if first in (lex.WH - {"when"}) | lex.AUXILIARIES | (lex.VERBS - {"want", "need"}):
            return None
    return None


def _carries_on(lead: str, core: str) -> bool:
    """In "I shop online but forget my codes", the verb has its subject in the clause before."""
    addressed = re.match(r"(?i)please |just |\w+ (?:me|us)\b", core)
    has_subject = re.match(r"(?i)(?:I|we|you|they|people)\b", lead)
    apart = re.search(r"(?i)(?:, so|[:;–—-]) ?$", lead)
    return bool(has_subject or (lead.endswith("but ") and ", but " not in lead)) and not (
        addressed or apart
    )


def _request(core: str, asked: bool) -> Request | None:
    for clipped, verb in _CLIPPED:
        core = f"{verb} {core[0].lower()}{core[1:]}" if clipped.match(core) else core
    core = "what do I do now" if core.lower() in ("what now", "now what") else core
    if core.lower().startswith(("would you mind", "do you mind")):
        return None
    if match := _ASKS.fullmatch(core):
        verb = match["rest"].removeprefix("just ").partition(" ")[0]
        if verb in lex.FUNCTION_WORDS - {"do"}:
            return None
        # "Can you see my card?" and "Will you charge me?" ask for a fact, not for a deed.
        factual = verb in _ABILITIES or (
            (match["asked"] or "").lower() in ("will", "would")
            and "please" not in core.lower()
            and verb not in ("tell", "give", "show", "write", "help", "explain")
        )
        if not (factual and match["asked"]):
            return _action(match["rest"], "question" if match["asked"] else "statement")
    if match := _TO_KNOW.fullmatch(core):
        return Request(
            "question", match["rest"] or match["wh"], "question" if asked else "statement"
        )
    if (match := _METHOD.fullmatch(core)) and is_single(core):
        return Request("method", match["rest"], "question")
    if (match := _WISH.fullmatch(core)) and not asked:
        if _SECOND_REQUEST.search(match["rest"]):
            return None
        return Request("need" if match["verb"] == "need" else "wish", match["rest"], "statement")
    if (match := _COMMAND.fullmatch(core)) and _is_command(match):
        rest = match["rest"]
        return _action(rest[0].lower() + rest[1:], "command")
    first = core.partition(" ")[0].lower()
    # Without its mark, "Have a look" or "When it breaks" is no question.
    doubtful = first in ("do", "have", "had", "may", "should") and not re.match(
        r"(?i)\w+ (?:I|you|we|they) ", core
    )
    if (asked or not doubtful) and (content := indirect(core)):
        return Request("question", content, "question")
    return None


def _action(phrase: str, form: Literal["question", "command", "statement"]) -> Request | None:
    phrase = "help me" if phrase == "help" else phrase
    if _SECOND_REQUEST.search(phrase) or " " not in phrase or _IDIOM.match(phrase):
        return None
    if told := re.fullmatch(
        r"(tell me) ((?:where|what|when|who)(?:'s| is| are) (?:my|the) .+)", phrase
    ):
        phrase = f"{told[1]} {indirect(told[2]) or told[2]}"
    return Request("action", phrase, form)


def _is_command(match: re.Match[str]) -> bool:
    verb, following = match[3].lower(), match[4].lower()
    if _NOT_A_COMMAND.match(match["rest"]) or verb in ("need", "want", "think", "mean", "know"):
        return False
    if match["please"]:
        return verb not in lex.FUNCTION_WORDS and "'" not in verb and verb.isalpha()
    if following in lex.AUXILIARIES or verb in (
        "say",
        "imagine",
        "assume",
        "see",
        "be",
        "have",
        "live",
    ):
        return False
    if verb in lex.PLAIN_VERBS:
        return True
    # "Order 1042 is late" and "Refund policy" begin with nouns; "Refund my order" does not.
    objects = lex.DETERMINERS | lex.OBJECTS | lex.WH | {"up", "out", "off", "down", "everything"}
    objects |= {"for"} if verb in ("search", "look", "check") else set()
    takes_an_object = following in objects | {"whether", "if", "two", "three", "five", "ten"}
    finite = re.search(r"\b(?:is|are|was|were|has|have|hasn't|isn't|never|\w+ed)\b", match["rest"])
    sure = verb in ("list", "show", "print", "check", "mark", "reset", "set", "draft", "forward")
    named = following in ("order", "customer", "account") or following.endswith("'s")
    return verb in lex.NOUN_VERBS and (takes_an_object or ((sure or named) and not finite))
