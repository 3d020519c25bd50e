"""Move waiting work between raters: when it is overdue, and to those who join or ask for more."""

from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from ratings.assigning.flagged import FLAGGED
from ratings.assigning.handout import begun_among, next_seed, short_of_raters
from ratings.assigning.items import OVERDUE, PASSED_ON, READ_AT_ONCE, items_by_id
from ratings.assigning.planner.plan import Plan, make_plan
from ratings.assigning.planner.routing import Item, Rater, Router, item_id
from ratings.assigning.roster import Roster, count_by_member, pairings, with_loads
from ratings.assigning.slots import fill_slot
from ratings.assigning.writing import Offer, offers_from, take_back, write_offers
from ratings.models import Assignment, Review, Standing
from studies import audit
from studies.bulk import batches
from studies.errors import Refused
from studies.models import Member, Study

# So that the one rater who finished on time is not buried under everyone else's lists.
MOST_WAITING = 50
# Work is not pulled from under someone who is rating right now.
AT_WORK = timedelta(hours=1)
MORE = 10  # Responses to a request, rounded up to whole cases.
KEPT = 3  # The front of a list, which the rater's page has loaded, stays with its whole cases.
LOOKED_AT = 100  # How much further from the end of a list to look for what suits.


class Held(NamedTuple):
    """A waiting assignment."""

    pk: UUID
    member: int
    item: int


def overdue(study: Study) -> QuerySet[Assignment]:
    late = Assignment.objects.waiting().filter(round=0, due_at__lt=timezone.now())
    return late.filter(member__in=study.members.values("pk"))


def reassign_overdue(roster: Roster) -> None:
    """Overdue work stays where it is until a rater who is keeping up can take it."""
    study = roster.study
    if not study.protocol.design.reassign_overdue:
        return
    lately = Assignment.objects.filter(
        member=OuterRef("pk"), state=Assignment.State.DONE, finished_at__gt=timezone.now() - AT_WORK
    )
    at_work = list(study.members.filter(Exists(lately)).values_list("pk", flat=True))
    late = overdue(study).exclude(member__in=at_work).order_by("position")
    # These have a number of raters of their own, also in a study where everyone rates.
    for row in _rows(late, FLAGGED):
        with suppress(Refused):  # The taker has seen its scores, or filled their cap, meanwhile.
            _move_flagged(roster, row)
    held = _rows(late) if roster.rules.raters_per_response else []
    begun = begun_among(row.item for row in held)
    for batch in batches(sorted(held, key=lambda row: row.item not in begun), READ_AT_ONCE):
        for urgent in (True, False):
            rows = [row for row in batch if (row.item in begun) == urgent]
            while rows and (takers := _takers(roster)):
                # A response with two overdue raters changes one at a time.
                turn = {row.item: row for row in rows}
                rows = [row for row in rows if turn[row.item] is not row]
                _note_lapses(study, _move(roster, takers, list(turn.values()), OVERDUE))


@transaction.atomic
def _move_flagged(roster: Roster, row: Held) -> None:
    Study.objects.lock(roster.study.pk)
    seat = Assignment.objects.get(pk=row.pk)
    review = Review.objects.lock(seat.review_id)
    if not Assignment.objects.waiting().filter(pk=row.pk).exists():
        return
    plan = _plan(roster, _takers(roster), _without_holder(roster, [row], FLAGGED))
    for taker in plan.teams.get(row.item, ()):
        take_back([row.pk], Assignment.State.RELEASED, OVERDUE)
        fill_slot(review, seat.slot, Member.objects.get(pk=taker))
        _note_lapses(roster.study, [row])


def find_more(roster: Roster, member: Member) -> int:
    """Give a rater what lacks a rater, or else the far end of the longest list that suits them."""
    [rater] = with_loads([roster.everyone[member.pk]])
    router = Router(roster.rules, roster.raters)
    suited = [item for item in short_of_raters(roster) if _suits(router, rater, item)]
    if given := _write(roster, [rater], _whole_cases(suited, MORE), {}, ""):
        return len(given)
    waiting = count_by_member((other.id for other in roster.raters), Assignment.State.WAITING)
    keeping_up = {other.id for other in roster.keeping_up()}
    for donor in sorted(waiting, key=lambda pk: (pk in keeping_up, -waiting[pk], pk)):
        behind = donor not in keeping_up
        most = MORE if behind else min(MORE, waiting[donor] // 2)
        if taken := _take(roster, rater.id, donor, most, behind):
            return taken
    return 0


def share_with(roster: Roster, newcomers: Collection[int]) -> None:
    """Give raters who join a running study their share, from the lists that are over theirs."""
    if not (newcomers and roster.rules.raters_per_response):
        return
    waiting = Counter(count_by_member((r.id for r in roster.raters), Assignment.State.WAITING))
    share, moved = waiting.total() // len(roster.raters), 0
    for newcomer in sorted(newcomers):
        for donor, count in waiting.most_common():
            if (most := min(count - share, share - waiting[newcomer])) <= 0:
                break
            taken = _take(roster, newcomer, donor, most, behind=False)
            waiting.update({donor: -taken, newcomer: taken})
            moved += taken
    if moved:
        audit.record(roster.study, audit.SCHEDULER, "plan.shared", assignments=moved)


def _take(roster: Roster, taker: int, donor: int, most: int, behind: bool) -> int:
    router, rater = Router(roster.rules, roster.raters), roster.everyone[taker]
    rows = {row.item: row for row in _spare(donor, behind, most)}
    items = [
        item
        for item in _without_holder(roster, rows.values())
        # A specialist's work goes to a generalist only when the specialist is behind.
        if _suits(router, rater, item, as_well_as=None if behind else donor)
    ]
    if not items:
        return 0
    begun, order = begun_among(rows), {response: n for n, response in enumerate(rows)}
    items.sort(key=lambda item: (item.id not in begun, order[item.id]))
    return len(_write(roster, with_loads([rater]), _whole_cases(items, most), rows, PASSED_ON))


def _rows(assignments: QuerySet[Assignment], purpose: str = Review.Purpose.STUDY) -> list[Held]:
    wanted = assignments.filter(review__purpose=purpose)
    rows = wanted.values_list("pk", "member", "review__response", "review__versus")
    return [Held(pk, member, item_id(*parts)) for pk, member, *parts in rows]


def _takers(roster: Roster) -> list[Rater]:
    raters = with_loads(roster.keeping_up())
    waiting = count_by_member((rater.id for rater in raters), Assignment.State.WAITING)
    takers = []
    for rater in raters:
        most = rater.load + MOST_WAITING - waiting.get(rater.id, 0)
        cap = most if rater.cap is None else min(rater.cap, most)
        if cap > rater.load:
            takers.append(replace(rater, cap=cap))
    return takers


def _spare(donor: int, behind: bool, most: int) -> list[Held]:
    """The unopened work at the end of a list, last first."""
    own = Assignment.objects.waiting().filter(member=donor, round=0)
    if not behind:
        front = own.order_by("position").values_list("review__case", flat=True)[:KEPT]
        own = own.exclude(review__case__in=list(front))
    last = own.filter(draft__isnull=True).order_by("-position").values_list("pk", flat=True)
    return _rows(own.filter(pk__in=list(last[: most + LOOKED_AT])).order_by("-position"))


def _suits(router: Router, rater: Rater, item: Item, as_well_as: int | None = None) -> bool:
    pool = router.pool(item.topic, item.holders)
    suited = pool.first if as_well_as in pool.first else pool.everyone
    held = any(holder.id == rater.id for holder in item.holders)
    return rater.id in suited and rater.id not in item.barred and not held


def _whole_cases(items: list[Item], most: int) -> list[Item]:
    cases: dict[int, list[Item]] = {}
    for item in items:
        cases.setdefault(item.case, []).append(item)
    chosen: list[Item] = []
    for case in cases.values():
        if len(chosen) < most:
            chosen += case
    return chosen


def _without_holder(
    roster: Roster, rows: Iterable[Held], purpose: str = Review.Purpose.STUDY
) -> list[Item]:
    leaving = {row.item: row.member for row in rows}
    items = []
    for item in items_by_id(roster, leaving, purpose):
        staying = tuple(rater for rater in item.holders if rater.id != leaving[item.id])
        barred = item.barred | {leaving[item.id]}
        items.append(replace(item, holders=staying, barred=barred, seats=len(staying) + 1))
    return items


def _move(roster: Roster, takers: list[Rater], rows: list[Held], reason: str) -> list[Held]:
    by_response = {row.item: row for row in rows}
    written = _write(roster, takers, _without_holder(roster, rows), by_response, reason)
    return [by_response[offer.item.id] for offer in written]


def _plan(roster: Roster, takers: list[Rater], items: list[Item]) -> Plan:
    met = pairings(rater for item in items for rater in item.holders) if takers[1:] else []
    rules = replace(roster.rules, retest_share=0.0)
    return make_plan(rules, takers, items, next_seed(roster.study), met)


def _write(
    roster: Roster, takers: list[Rater], items: list[Item], rows: dict[int, Held], reason: str
) -> list[Offer]:
    if not items:
        return []
    plan = _plan(roster, takers, items)
    offers = offers_from(plan, items, begun_among(item.id for item in items))
    for offer in offers:
        if row := rows.get(offer.item.id):
            offer.replaces, offer.reason = row.pk, reason
    return write_offers(roster, offers)


def _note_lapses(study: Study, moved: list[Held]) -> None:
    if not moved:
        return
    for member in {row.member for row in moved}:
        Standing.objects.update_or_create(member_id=member, defaults={"lapsed_at": timezone.now()})
    audit.record(study, audit.SCHEDULER, "plan.overdue_moved", assignments=len(moved))
