"""Turn a direct question into an indirect one: "where is it" into "where it is"."""

import re

from flipwatch.variants.english import lexicon as lex

Words = list[str]

_CONTRACTED = re.compile(r"(?i)^(what|where|who|how|when|why)'(s|re)\b")
_NEGATED = {"can't": "can", "cannot": "can", "won't": "will"}
_AUXILIARY = "|".join(sorted(lex.AUXILIARIES))
_WH = "|".join(sorted(lex.WH))
# "..., and when will it arrive" is a second question, which must be turned too.
_SECOND = re.compile(
    rf"(?i)(,? (?:and|or|but)) (?=(?:{_WH})(?:'s|(?: \w+)? (?:{_AUXILIARY}))\b"
    rf"|(?:{_AUXILIARY}) (?:i|you|we|he|she|they|there)\b|(?:is|does|will|can|was) (?:it|the|my)\b)"
)
_INVERTED = re.compile(rf"(?i)\b(?:{_AUXILIARY})(?:n't)? (?:i|we|he|she|they)\b|, (?:{_WH})\b")
_DECISIONS = {"do", "say", "talk", "type", "put", "enter", "send", "write", "call", "go", "ask"}
_AFTER = ("enough", "twice", "again", "today", "tomorrow", "yesterday", "online", "here")
_SAFE_FOR = ("dishwasher", "microwave", "oven", "freezer", "food", "pet", "child")
_ENDS_A_CLAUSE = (lex.JOINERS - {"and", "or"}) | lex.WH | lex.SUBJECTS | lex.AUXILIARIES


def indirect(question: str) -> str | None:
    """None where the subject cannot be told from what follows it."""
    parts = _SECOND.split(question)
    turned = [_turn(part) for part in parts[::2]]
    if None in turned or any(_INVERTED.search(part or "") for part in turned):
        return None
    parts[::2] = [part or "" for part in turned]
    return " ".join(parts).replace(" ,", ",").replace("  ", " ")


def is_single(question: str) -> bool:
    """Whether no second question follows the first."""
    rest = question.split(maxsplit=2)[-1]
    return not (_SECOND.search(rest) or _INVERTED.search(rest))


def _turn(question: str) -> str | None:
    question = _CONTRACTED.sub(lambda m: f"{m[1]} {'is' if m[2] in 'sS' else 'are'}", question)
    words = question.split()
    at = next((i for i, word in enumerate(words) if _is_helping(words, i)), None)
    if not words or words[0].lower() not in lex.WH:
        clause = _uninvert(words[0], words[1:]) if at == 0 else None
        # "Can't you...?" is a complaint, which "whether" would turn round.
        return " ".join(["whether", *clause]) if clause and not _negated(words[0]) else None
    asked = [words[0].lower(), *words[1:at]]
    if asked[:2] in (["how", "to"], ["where", "to"]):
        return " ".join([asked[0], *words[1:]])
    if len(words) > 1 and asked[0] in ("who", "what") and _is_finite(words[1].lower()):
        return " ".join([asked[0], *words[1:]])
    if at is None and asked[0] in ("what", "which") and _has_its_verb(words):
        return " ".join(asked)
    if at is None or at > 6 or at + 1 == len(words) or not _is_wh_phrase(asked):
        return None
    auxiliary, rest = words[at].lower(), words[at + 1 :]
    if _asks_for_the_subject(asked, auxiliary, rest):
        return " ".join([*asked, auxiliary, *rest])
    if auxiliary == "do" and (advice := _advice(asked, rest)):
        return advice
    if auxiliary in lex.BE and rest[0].lower() not in lex.PRONOUNS:
        return _with_be(asked, auxiliary, rest)
    clause = _uninvert(auxiliary, rest)
    return " ".join([*asked, *clause]) if clause else None


def _is_helping(words: Words, index: int) -> bool:
    """Not the "do" of "let me do that"."""
    infinitive = index > 0 and words[index - 1] in ("to", "me", "us")
    return _auxiliary(words[index]) is not None and not infinitive


def _has_its_verb(words: Words) -> bool:
    """A question with no auxiliary, such as "which gloves protect best", is in order already."""
    if len(words) < 4 or words[1] in lex.FUNCTION_WORDS:
        return False
    return any(word in lex.PLAIN_VERBS or _is_finite(word) for word in words[2:6])


def _advice(asked: Words, rest: Words) -> str | None:
    """In "what do I say", the asker wants to be told what to say, not what they say."""
    if rest[0] != "I" or len(rest) < 2:
        return None
    if asked == ["how"] and rest[1] in ("best", "not"):
        return " ".join(["how", rest[1], "to", *rest[2:]])
    deciding = asked == ["how"] and rest[1] in lex.VERBS - {"look"}
    deciding |= asked != ["why"] and rest[1] in _DECISIONS
    return " ".join([*asked, "to", *rest[1:]]) if deciding else None


def _is_wh_phrase(asked: Words) -> bool:
    """ "Which of my orders" is one; "when I log in" and "what if the parcel" are not."""
    if asked[0] in ("where", "when", "why", "who", "whom"):
        return asked[1:] in ([], ["exactly"], ["else"])
    inner = {word.lower() for word in asked[1:]}
    starts_a_clause = asked[1:2] and asked[1] in lex.DETERMINERS | {"about", "come"}
    return not starts_a_clause and not inner & _ENDS_A_CLAUSE


def _asks_for_the_subject(asked: Words, auxiliary: str, rest: Words) -> bool:
    """ "Who can see it" and "what is in the box" are in order already."""
    if asked[0] in ("where", "when", "why") or (asked[0] == "how" and "many" not in asked):
        return False
    first, base = rest[0].lower(), _auxiliary(auxiliary)
    if base in lex.BE:
        followed = len(rest) > 1 and rest[1].lower() in lex.FUNCTION_WORDS
        participle = _is_predicate(first) and (followed or len(asked) > 1)
        described = first in lex.PREDICATES and len(asked) > 1
        return first in lex.PREPOSITIONS | lex.ADVERBS or participle or described
    if base in lex.HAVE:
        return first == "been" or _is_predicate(first) or first in ("a", "an", "access")
    return base in lex.MODALS and first in lex.PLAIN_VERBS


def _with_be(asked: Words, be: str, rest: Words) -> str | None:
    """ "What is the fee" may have no predicate at all, and then the verb goes last."""
    lower = [word.lower() for word in rest]
    identity = asked in (["what"], ["who"], ["which"])
    needs_predicate = asked == ["why"] or _negated(be)
    short = len(rest) <= 9 and not set(lower) & _ENDS_A_CLAUSE and "," not in "".join(rest)
    cut = _predicate_start(rest, prepositions=needs_predicate)
    if identity and cut is not None and set(lower[:cut]) & lex.PREPOSITIONS:
        cut = None  # "the price of the blender listed online"
    if identity and cut == 1 and len(rest) == 2 and rest[0].islower() and rest[1].endswith("ing"):
        cut = None  # "money laundering"
    stranded = lower[-1] in lex.PREPOSITIONS | {"now", "today", "again"} and "to" not in lower[:-1]
    if cut is None and short and stranded:
        cut = len(rest) - 1 - (lower[-2:] == ["right", "now"])
    if cut is not None:
        return " ".join([*asked, *rest[:cut], be, *rest[cut:]])
    if needs_predicate:
        return None
    named = lower[0] in lex.POSSESSIVES | {"the", "some"} or any("'" in w for w in lower[:3])
    is_a_way = bool({"way", "ways"} & set(lower[:4]))
    if (
        asked == ["what"]
        and (len(rest) > 4 or is_a_way)
        and (named or is_a_way)
        and (be in ("is", "are") or not short)
    ):
        # "Tell me the best way to pay" needs no "what ... is".
        return " ".join(rest if named or lower[0] in ("a", "an") else ["some", *rest])
    if asked[0] in ("what", "which") and len(asked) > 1 and not _is_noun_phrase(rest):
        return None
    return " ".join([*asked, *rest, be]) if short else None


def _is_noun_phrase(words: Words) -> bool:
    return words[0] in lex.DETERMINERS or not words[0].islower()


def _uninvert(auxiliary: str, rest: Words) -> Words | None:
    """Put the auxiliary back behind its subject."""
    auxiliary, base = auxiliary.lower(), _auxiliary(auxiliary)
    if len(rest) < 1 + (base not in lex.BE):
        return None
    first = rest[0].lower()
    cut: int | None
    if first in lex.PRONOUNS - {"one"} or (first == "one" and rest[1:2] != ["of"]):
        cut = 1 + (rest[1:2] in (["else"], ["guys"]))
        if first not in lex.SUBJECTS and base not in lex.BE:
            cut = _verb_start(rest) or cut  # "can someone from the shop call"
    elif base in lex.BE or base in lex.HAVE:
        cut = _predicate_start(rest, prepositions=base in lex.BE)
    else:
        cut = _verb_start(rest)
    if cut is None or (cut == len(rest) and base not in lex.BE):
        return None
    subject, predicate = rest[:cut], rest[cut:]
    if auxiliary not in lex.DO or predicate[0] == "not":
        if auxiliary == "can" and predicate[0] == "not":
            return [*subject, "cannot", *predicate[1:]]
        return [*subject, auxiliary, *predicate]
    if auxiliary == "do":
        return [*subject, *predicate]
    at = next((i for i, word in enumerate(predicate) if word not in lex.ADVERBS), 0)
    verb = predicate[at].rstrip(",")
    later = zip(predicate[at:], predicate[at + 1 :], strict=False)
    if verb not in lex.VERBS - {"be", "lie"} or any(
        word in ("and", "or") and following in lex.VERBS for word, following in later
    ):
        return None
    predicate[at] = predicate[at].replace(verb, _inflect(verb, past=auxiliary == "did"))
    return [*subject, *predicate]


def _verb_start(words: Words) -> int | None:
    """Where the verb begins, after a subject that is a noun phrase."""
    candidates: list[int] = []
    for index, word in enumerate(words[:10]):
        word = word.rstrip(",")
        if index == 0 or _expects_a_noun(words, index):
            continue
        if word in lex.PLAIN_VERBS or (word in lex.ADVERBS and not candidates):
            return index
        if word in lex.FUNCTION_WORDS and candidates:
            break
        if word in _ENDS_A_CLAUSE:
            return None
        if word in lex.NOUN_VERBS:
            candidates.append(index)
    # In "the gift card order ship", nouns pile up and the verb is the last of them.
    piled = candidates and candidates[-1] - candidates[0] == len(candidates) - 1
    last = candidates[-1] if piled else None
    if last is not None and len(candidates) > 1 and words[last + 1 : last + 2]:
        return last if words[last + 1] in lex.FUNCTION_WORDS else None
    return last


def _predicate_start(words: Words, *, prepositions: bool) -> int | None:
    """Where the predicate of "be" or "have" begins, after a subject that is a noun phrase."""
    places: list[int] = []
    for index, word in enumerate(words[:10]):
        word = word.rstrip(",")
        if index == 0 or _expects_a_noun(words, index):
            continue
        if word == "so" and not places:
            return index
        if word in _ENDS_A_CLAUSE or word.partition("'")[0] in lex.SUBJECTS:
            break
        following = words[index + 1].lower() if index + 1 < len(words) else ""
        alone = not following or following in lex.FUNCTION_WORDS or words[index].endswith(",")
        if word in ("been", "being", "too") or word in lex.ADVERBS - {"best", "now", "only"}:
            return index
        if word.endswith("ly") and _is_predicate(following):
            return index
        if _is_predicate(word) and (alone or following in _AFTER or following.startswith("zx")):
            compound = word == "safe" and words[index - 1] in _SAFE_FOR and index > 2
            return index - compound
        if prepositions and word in lex.DETERMINERS:
            return None if places else index
        if word in lex.PREPOSITIONS - {"of"}:
            places.append(index)
    return places[0] if prepositions and len(places) == 1 else None


def _expects_a_noun(words: Words, index: int) -> bool:
    previous = words[index - 1].lower()
    if previous in lex.DEMONSTRATIVES and index == 1:  # "is this safe", but "is this knife safe"
        word = words[1].rstrip(",")
        return word not in lex.PLAIN_VERBS | lex.FUNCTION_WORDS and not _is_predicate(word)
    leads = lex.DETERMINERS | lex.PREPOSITIONS | {"and", "or", "last", "next", "first", "latest"}
    return previous in leads or previous.endswith(("'s", "s'"))


def _is_predicate(word: str) -> bool:
    if word in lex.NOUNS_LIKE_PREDICATES or word in lex.FUNCTION_WORDS - {"there"}:
        return False
    return word in lex.PREDICATES or (word.islower() and word.endswith(("ed", "ing", "able")))


def _is_finite(word: str) -> bool:
    """ "Happens" and "wrote" are; "changes" may be a noun."""
    regular = word.endswith("ed") and word not in lex.NOUNS_LIKE_PREDICATES
    present = word.endswith("s") and word[:-1] in lex.PLAIN_VERBS
    irregular = word in lex.IRREGULAR_PAST.values() and word not in lex.VERBS
    return (regular or present or irregular) and not _auxiliary(word)


def _inflect(verb: str, *, past: bool) -> str:
    stem = verb[:-1] + "ie" if re.search("[^aeiou]y$", verb) else verb
    if past:
        return lex.IRREGULAR_PAST.get(verb) or stem.removesuffix("e") + "ed"
    if verb == "have":
        return "has"
    return stem + ("es" if re.search("(?:s|sh|ch|x|o)$", stem) else "s")


def _auxiliary(word: str) -> str | None:
    lower = word.lower()
    base = _NEGATED.get(lower) or lower.removesuffix("n't")
    return base if base in lex.AUXILIARIES else None


def _negated(word: str) -> bool:
    return word.lower().endswith(("n't", "not"))
