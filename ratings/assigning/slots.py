"""Fill one seat of one review. The caller holds the review's lock."""

from dataclasses import replace
from random import Random

from ratings.assigning import places
from ratings.assigning.items import items_by_id
from ratings.assigning.planner.plan import make_plan
from ratings.assigning.planner.routing import Item, Rater, Router, item_id
from ratings.assigning.roster import Roster, due_date, loads, pairings, with_loads
from ratings.models import Assignment, Review
from studies import audit
from studies.errors import Refused
from studies.models import Member

# This runs while a rater waits for their next response, so in a large team only this many
# candidates have their work counted.
MOST_COUNTED = 12


def fill_slot(
    review: Review, slot: int, member: Member | None = None, *, roster: Roster | None = None
) -> Assignment | None:
    """Give the seat to `member`, or to whoever the routing rules choose; None if nobody can."""
    seats = {seat.slot: seat for seat in review.assignments.live().filter(round=0)}
    if (held := seats.get(slot)) and member in (None, held.member):
        return held
    if held:
        raise Refused("Someone else has this already. Take it back from them first.")
    if not review.study.is_running:
        return None
    roster = roster or Roster(review.study)
    item = _item(roster, review)
    if member and not (item and member.pk in _may_be_chosen(roster, item)):
        raise Refused(
            f"{member} cannot rate this response: they have had it before, wrote it, have seen "
            "its scores, are at their cap or are not a rater."
        )
    chosen = member.pk if member else item and _choose(roster, item, review, slot)
    if not chosen:
        return None
    first, last = places.ends_of_lists([chosen])[chosen]
    begun = any(seat.state == Assignment.State.DONE for seat in seats.values())
    return review.assignments.create(
        member_id=chosen,
        slot=slot,
        swapped=review.swaps(slot),
        position=places.early(first) if begun else places.late(last),
        due_at=due_date(review.study.protocol),
    )


def candidates(review: Review, slot: int) -> list[Member]:
    """Whom a coordinator may choose, best suited first. They may look beyond the specialty."""
    roster = Roster(review.study)
    if not (item := _item(roster, review)):
        return []
    leaving = review.assignments.live().filter(round=0, slot=slot).values_list("member", flat=True)
    staying = [rater for rater in item.holders if rater.id not in leaving]
    pool = Router(roster.rules, roster.raters).pool(item.topic, staying)
    members = Member.objects.filter(pk__in=_may_be_chosen(roster, item))
    return sorted(
        members, key=lambda m: (m.pk not in pool.first, m.pk not in pool.fallback, str(m))
    )


def _item(roster: Roster, review: Review) -> Item | None:
    for item in items_by_id(
        roster, [item_id(review.response_id, review.versus_id)], review.purpose
    ):
        return replace(item, seats=len(item.holders) + 1)
    return None


def _may_be_chosen(roster: Roster, item: Item) -> set[int]:
    allowed = [r for r in roster.raters if r.id not in item.barred and r not in item.holders]
    held = loads(rater.id for rater in allowed if rater.cap is not None)
    return {r.id for r in allowed if r.cap is None or held.get(r.id, 0) < r.cap}


def _choose(roster: Roster, item: Item, review: Review, slot: int) -> int | None:
    rules = replace(roster.rules, retest_share=0.0)
    seed = f"{roster.study.plan_seed} {item.id} {slot}"
    # A third rater is nobody's partner, and is chosen while a rater waits.
    met = pairings(item.holders) if slot <= review.needed else []
    for raters in _circles(roster, item, Random(seed)):
        while team := make_plan(rules, with_loads(raters), [item], seed, met).teams[item.id]:
            if _has_room(roster.everyone[team[0]], review):
                return team[0]
            raters = [rater for rater in raters if rater.id != team[0]]
    return None


def _circles(roster: Roster, item: Item, random: Random) -> list[list[Rater]]:
    """Whom to ask, in widening circles: those who keep up come before those who do not."""
    keeping_up = roster.keeping_up()
    pool = Router(roster.rules, keeping_up).pool(item.topic, item.holders)
    best = sorted(pool.first - item.barred - {rater.id for rater in item.holders})
    few = [roster.everyone[pk] for pk in random.sample(best, min(len(best), MOST_COUNTED))]
    return [few, keeping_up, roster.raters]


def _has_room(rater: Rater, review: Review) -> bool:
    """Count again under the member's lock, or two reviews could both take their last place."""
    if rater.cap is None:
        return True
    # Waiting for this lock while holding a review's could deadlock with a plan being written.
    row = Member.objects.select_for_update(no_key=True, skip_locked=True).filter(pk=rater.id)
    if not row.values_list("pk"):
        # The row also makes the next `reconcile` look at every empty seat.
        audit.record(review.study, audit.SCHEDULER, "rater.busy", review)
        return False
    return loads([rater.id]).get(rater.id, 0) < rater.cap
