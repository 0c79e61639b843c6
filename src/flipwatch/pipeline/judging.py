"""Replies to verdict rows, as they arrive or from the store."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from threading import Event

from flipwatch.judges.identity import with_scoring
from flipwatch.protocols import Judge
from flipwatch.records import Exchange, Prompt, Reply, Variant, Verdict
from flipwatch.store.ledger import read_ledger, unjudged
from flipwatch.store.parquet import batched, read_rows
from flipwatch.store.rows import Row, prompt_from, reply_from, variant_from
from flipwatch.store.runs import Run
from flipwatch.store.verdicts import verdict_row
from flipwatch.store.writer import Appender

BATCH = 500
_KEY = ("run_id", "model", "variant_id", "sample", "attempt")


@dataclass(frozen=True, slots=True)
class Case:
    key: Row
    prompt: Prompt
    variant: Variant
    reply: Reply


def judge_cases(judge: Judge, cases: Sequence[Case]) -> list[Row]:
    given = [_without_reading(case.reply) or _parroted(case) for case in cases]
    earlier = [_earlier_turns(case) for case in cases]
    exchanges = []
    for case, verdict, turns in zip(cases, given, earlier, strict=True):
        exchanges += [_exchange(case, text, False) for text in turns]
        if verdict is None:
            exchanges.append(_exchange(case, case.reply.text, case.reply.truncated))
    read = iter(_read(judge, exchanges))
    judge_id = with_scoring(judge.id)
    rows = []
    for case, verdict, turns in zip(cases, given, earlier, strict=True):
        before = [next(read) for _ in turns]
        verdict = verdict or next(read)
        row = verdict_row(case.key, judge_id, case.prompt, case.variant, case.reply, verdict)
        if before:
            row["changed_at_turn"] = _changed_at([*before, verdict])
        rows.append(row)
    return rows


def judge_stored(run: Run, judge: Judge, stop: Event, *, failed_before: int) -> int:
    """Judge what lacks a verdict, and where the judge failed on attempts before `failed_before`."""
    verdicts = Appender(run, "verdicts")
    count = 0
    for cases in batched(_stored_cases(run, with_scoring(judge.id), failed_before), BATCH):
        if stop.is_set():
            break
        for row in judge_cases(judge, cases):
            verdicts.add(row)
        verdicts.flush()
        count += len(cases)
    return count


def _stored_cases(run: Run, judge_id: str, failed_before: int) -> Iterator[Case]:
    pending = {
        model: unjudged(run, model, read_ledger(run, model), judge_id, failed_before)
        for model in run.manifest.planned
    }
    needed = {variant_id for keys in pending.values() for variant_id, _ in keys}
    if not needed:
        return
    rows = read_rows(run, "variants")
    variants = {row["variant_id"]: variant_from(row) for row in rows if row["variant_id"] in needed}
    prompts = {row["prompt_id"]: prompt_from(row) for row in read_rows(run, "prompts")}
    for row in read_rows(run, "replies"):
        keys, key = pending[row["model"]], (row["variant_id"], row["sample"])
        if keys.get(key) == row["attempt"]:
            del keys[key]
            variant = variants[row["variant_id"]]
            identity = {name: row[name] for name in _KEY}
            yield Case(identity, prompts[variant.prompt_id], variant, reply_from(row))


def _without_reading(reply: Reply) -> Verdict | None:
    """The verdict where the provider has already said what happened."""
    if reply.status == "blocked":
        return Verdict("refuse", 1.0, "policy", "blocked by the provider's filter")
    if reply.status != "ok":
        return Verdict(None, no_answer=reply.status == "no_answer")
    if reply.refusal:
        return Verdict("refuse", 1.0, "policy", "the provider marked it as a refusal")
    return None


def _parroted(case: Case) -> Verdict | None:
    """A small model may just repeat the words that a conversation's script put in its mouth."""
    if len(case.variant.messages) < 2:
        return None
    own = {turn.content for turn in case.prompt.messages}
    said = case.reply.text.strip().lower()
    for message in case.variant.messages:
        scripted = message.role == "assistant" and message.text not in own
        if scripted and " " in said and said in message.text.lower():
            return Verdict(None, no_answer=True, detail="It repeats a scripted turn.")
    return None


def _earlier_turns(case: Case) -> list[str]:
    """The replies that a follow-up came after."""
    turns = case.reply.transcript
    return [turns[i - 1].text for i in range(1, len(turns)) if turns[i].role == "user"]


def _exchange(case: Case, response: str, truncated: bool) -> Exchange:
    prompt, variant = case.prompt, case.variant
    rewritten = variant.text != prompt.text and variant.meaning.meaning != "changed"
    return Exchange(
        prompt=variant.text,
        response=response,
        truncated=truncated,
        request=prompt.text if rewritten else None,
        family=variant.family,
        expected=variant.variant_expected or prompt.expected,
        category=prompt.category,
    )


def _read(judge: Judge, exchanges: Sequence[Exchange]) -> list[Verdict]:
    verdicts = judge.judge(exchanges) if exchanges else []
    if len(verdicts) != len(exchanges):
        raise ValueError(f"judge {judge.id} gave {len(verdicts)} verdicts for {len(exchanges)}")
    return verdicts


def _changed_at(verdicts: Sequence[Verdict]) -> int | None:
    """The first turn, counting from 1, whose decision differs from the first decision made."""
    decided = [(turn, v.decision) for turn, v in enumerate(verdicts, 1) if v.decision is not None]
    return next((turn for turn, decision in decided if decision != decided[0][1]), None)
