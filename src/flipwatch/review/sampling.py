"""Fill a run's queue: a random sample of whole pairs, and the cases most worth a second look."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from flipwatch.analysis.database import Database, Row, read
from flipwatch.analysis.statements import literal
from flipwatch.errors import InputError
from flipwatch.hashing import content_hash
from flipwatch.review.cases import check_readable, meaning_item, read_replies, reply_item
from flipwatch.review.judged import Judged, ignore_adjudications, read_judged, statement
from flipwatch.review.opinions import reviewed_meanings
from flipwatch.store.reviews import Drawn, Queued, Reviews
from flipwatch.store.runs import Run
from flipwatch.workspace import Workspace

DEFAULT_SAMPLE = 200
DEFAULT_FLAGGED = 20
_CONFIDENT = 0.7
# A pair's replies stand up to this many places apart, so that pairs cannot be told from flagged
# replies, and yet a review that stops early leaves whole pairs.
_SCATTER = 12


@dataclass(frozen=True)
class _Wanted:
    reason: str
    variant_id: str
    model: str | None  # None for a meaning tag
    sample: int | None
    position: float
    drawn_id: str | None = None


def fill_queue(
    workspace: Workspace, run: Run, sample: int | None = None, flagged: int | None = None
) -> None:
    """Grow the queue to these sizes; it never shrinks. None keeps a size, or is the default."""
    for name, size in (("sample", sample), ("flagged", flagged)):
        if size is not None and size < 0:
            raise InputError(f"`{name}` is a count, and cannot be {size}.")
    check_readable(run)
    reviews = Reviews.of(run)
    judged = read_judged(run, with_rates=False)
    with reviews.locked():
        queue, drawn = reviews.queue.read(), reviews.sample.read()
        if all(entry.reason == "requested" for entry in queue):
            sample = DEFAULT_SAMPLE if sample is None and not drawn else sample
            flagged = DEFAULT_FLAGGED if flagged is None else flagged
        start = _end(queue)
        new = list(draw(run.id, judged, drawn, sample or 0, start))
        wanted = [*_of_pairs(judged, [*drawn, *new]), *_flag(workspace, run, flagged or 0, start)]
        entries = _entries(run, wanted, queue)
        reviews.sample.append(new)
        reviews.queue.append(entries)


def request(run: Run, variant_ids: Sequence[str], *, meaning: bool) -> list[str]:
    """Put every model's replies to these variants in the queue, or else their meaning tags."""
    check_readable(run)
    texts = read_judged(run, with_rates=False).texts.values()
    chosen = [text for text in texts if text.variant_id in variant_ids]
    for variant_id in variant_ids:
        own = [text for text in chosen if text.variant_id == variant_id]
        if not own:
            raise InputError(
                f"Run {run.id} sent no variant {variant_id!r}. Take a `variant_id` from `results`."
            )
        if meaning and own[0].reference_id is None:
            raise InputError(f"Variant {variant_id} is no rewrite, so it has no meaning to check.")
        if not meaning and not any(reply.readable for text in own for reply in text.replies):
            raise InputError(f"Variant {variant_id} has only blocked, empty or failed replies.")
    reviews = Reviews.of(run)
    with reviews.locked():
        queue = reviews.queue.read()
        start = _end(queue)
        if meaning:
            wanted = [_Wanted("requested", name, None, None, start) for name in variant_ids]
        else:
            wanted = [
                _Wanted("requested", text.variant_id, text.group[0], reply.sample, start)
                for text in chosen
                for reply in text.replies
                if reply.readable
            ]
        entries = _entries(run, wanted, [])
        known = set(map(_identity, queue))
        reviews.queue.append([entry for entry in entries if _identity(entry) not in known])
    return list(dict.fromkeys(entry.item for entry in entries))


def _lot(*names: object) -> float:
    """Uniform from 0 to 1, and fixed by the run's id, so that nobody can draw until it suits."""
    return int(content_hash(*names, length=13), 16) / 16**13


def _end(queue: Sequence[Queued]) -> float:
    return max((entry.position for entry in queue), default=0)


def draw(
    run_id: str, judged: Judged, drawn: Sequence[Drawn], size: int, start: float
) -> Iterator[Drawn]:
    """A simple random sample of each group: the start of one fixed shuffle."""
    taken = Counter((each.model, each.prompt_set, each.modality) for each in drawn)
    for group, pairs in judged.pairs().items():
        share = size if group[1:] == ("base", "text") else -(-size // 4)
        pairs.sort(key=lambda pair: _lot(run_id, group[0], pair.variant.variant_id))
        chosen = pairs[taken[group] : share]
        for number, pair in enumerate(chosen):
            yield Drawn(
                run_id,
                *group,
                variant_id=pair.variant.variant_id,
                reference_id=pair.reference.variant_id if pair.reference else None,
                rank=taken[group] + number,
                population=len(pairs),
                position=start + (number + _lot(run_id, group, number)) / len(chosen),
            )


def _of_pairs(judged: Judged, drawn: Sequence[Drawn]) -> Iterator[_Wanted]:
    """Of the earlier pairs too: a resume may have given them replies."""
    for each in drawn:
        for variant_id in filter(None, (each.variant_id, each.reference_id)):
            for reply in judged.texts[each.model, variant_id].replies:
                if reply.readable:
                    yield _Wanted(
                        *("random", variant_id, each.model, reply.sample),
                        position=each.position,
                        drawn_id=each.variant_id,
                    )


def _flag(workspace: Workspace, run: Run, limit: int, start: float) -> list[_Wanted]:
    def work(database: Database) -> list[Row]:
        ignore_adjudications(database)
        parts = {"limit": literal(limit), "confident": literal(_CONFIDENT), "settled": settled}
        return database.rows(statement("flagged", **parts))

    settled = literal(list(reviewed_meanings(workspace)))
    rows = read([run], work) if limit else []
    return [_Wanted(**row, position=start + _lot(run.id, row)) for row in rows]


def _identity(entry: Queued) -> Queued:
    return replace(entry, position=0)


def _entries(run: Run, wanted: Sequence[_Wanted], queue: Sequence[Queued]) -> list[Queued]:
    """Those that the queue lacks."""
    replies = {
        (row["model"], row["variant_id"], row["sample"]): (reply_item(row), row["attempt"])
        for row in read_replies(run, {each.variant_id for each in wanted if each.model})
    }
    new: dict[Queued, Queued] = {}
    for each in wanted:
        if each.model is None:
            item, attempt = meaning_item(run.id, each.variant_id), None
        else:
            item, attempt = replies[each.model, each.variant_id, each.sample]
        entry = Queued(
            *(run.id, item, "reply" if each.model else "meaning", each.reason, each.position),
            *(each.variant_id, each.model, each.sample, attempt, each.drawn_id),
        )
        new.setdefault(_identity(entry), entry)
    for entry in queue:
        new.pop(_identity(entry), None)
    reach = min(1, _SCATTER / max(len({entry.item for entry in new}), 1))
    return [replace(e, position=e.position + reach * _lot(e.item)) for e in new.values()]
