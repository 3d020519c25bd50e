"""Give out every response that is short of raters: at launch, and as cases and raters join."""

from collections.abc import Container, Iterable
from dataclasses import replace
from random import Random
from uuid import uuid4

from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet

from generation.models import Run
from generation.runs.actions import open_run
from ratings.assigning.gaps import GapRow, sum_up
from ratings.assigning.items import READ_AT_ONCE, WRITTEN_AT_ONCE, items_by_id
from ratings.assigning.planner.pairing import Answer, choose_pairs
from ratings.assigning.planner.plan import make_plan
from ratings.assigning.planner.routing import Gap, Item, Rater, item_id, parts_of
from ratings.assigning.roster import Roster, pairings, with_loads
from ratings.assigning.sampling import draw_sample, for_clinicians
from ratings.assigning.writing import fewest_needed, offers_from, write_offers
from ratings.models import Assignment, Review, Routing
from studies import audit
from studies.audit import Actor
from studies.bulk import batches, insert
from studies.models import Response, Study


def hand_out(roster: Roster, actor: Actor) -> list[GapRow]:
    """Returns what is still short afterwards."""
    draw_sample(roster.study, actor)
    _open_reviews(roster.study)
    items = short_of_raters(roster)
    if roster.rules.raters_per_response and len(willing := roster.keeping_up()) < len(
        roster.raters
    ):
        _give(roster, willing, items, actor)
        items = short_of_raters(roster)
    return sum_up(roster.rules, items, _give(roster, roster.raters, items, actor))


def short_of_raters(roster: Roster) -> list[Item]:
    """The responses that may need another rater."""
    study = roster.study
    seated = Q(assignments__round=0, assignments__state__in=["waiting", "done"])
    states = [Review.State.RATING]
    if roster.rules.raters_per_response:
        wanted: F | int = F("needed")
    else:
        # A late rater rates everything, except what has been settled between the others.
        states += [Review.State.RESOLVED] * (study.protocol.adjudication.rule == "none")
        seated &= Q(assignments__member__in=[rater.id for rater in roster.raters])
        wanted = max(1, len(roster.raters))
    reviews = Review.objects.of(study).filter(state__in=states).values("pk")
    short = reviews.annotate(raters=Count("assignments", filter=seated)).filter(raters__lt=wanted)
    rows = short.values_list("response", "versus", "needed")
    needed = {item_id(response, versus): count for response, versus, count in rows}
    # A review keeps the number of raters that it began with, whatever is amended later.
    usual = roster.rules.raters_per_response
    return [
        item if usual in (None, needed[item.id]) else replace(item, seats=needed[item.id])
        for item in items_by_id(roster, needed)
    ]


def begun_among(items: Iterable[int]) -> set[int]:
    done = Assignment.objects.filter(state=Assignment.State.DONE, review__purpose="study")
    return {
        item_id(*parts)
        for batch in batches({parts_of(item)[0] for item in items}, READ_AT_ONCE)
        for parts in done.filter(review__response__in=batch).values_list(
            "review__response", "review__versus"
        )
    }


def _plans_written(study: Study) -> int:
    return Routing.objects.filter(study=study).values_list("plans", flat=True).first() or 0


def next_seed(study: Study) -> str:
    return f"{study.plan_seed} {_plans_written(study)}"


def unopened(study: Study, among: QuerySet[Response], but: Container[int] = ()) -> dict[int, int]:
    """The responses and pairs that have no review yet, each with its case. `but` skips cases."""
    protocol, ratable = study.protocol, among.order_by("pk")
    new: dict[int, int] = {}
    if protocol.rates_singly:
        reviewed = Review.objects.filter(response=OuterRef("pk"), purpose="study", versus=None)
        ready = ratable.exclude(case__criteria="") if protocol.checklist else ratable
        new.update(ready.filter(~Exists(reviewed)).values_list("pk", "case"))
    most = protocol.design.pairs_per_case
    # Chosen among the first responses to arrive, a few pairs would favour the quickest systems.
    if protocol.preferences and not (most and open_run(study, Run.Kind.ANSWERS)):
        answers = map(Answer._make, ratable.values_list("pk", "case", "system", "repeat"))
        made = Review.objects.of(study).exclude(versus=None).values_list("response", "versus")
        pairs = choose_pairs((a for a in answers if a.case not in but), made, most, study.plan_seed)
        new |= {item_id(first.id, second.id): first.case for first, second in pairs}
    return {item: case for item, case in new.items() if case not in but}


def _open_reviews(study: Study) -> None:
    rows = [
        (*parts_of(item), case) for item, case in unopened(study, for_clinicians(study)).items()
    ]
    # Staff see reviews' numbers, and responses are stored system by system.
    Random().shuffle(rows)
    needed = study.protocol.design.raters_per_response or fewest_needed(study)
    shared = {"study_id": study.pk, "needed": needed}
    for batch in batches(rows, WRITTEN_AT_ONCE):
        with transaction.atomic():
            if not Study.objects.lock(study.pk).is_running:
                return
            responses = {pk for row in batch for pk in row[:2] if pk}
            there = Review.objects.filter(response__in=responses, purpose=Review.Purpose.STUDY)
            opened = set(map(frozenset, there.values_list("response", "versus")))
            insert(
                Review,
                [
                    {"response_id": pk, "versus_id": versus, "case_id": case, "ref": uuid4().hex}
                    | shared
                    for pk, versus, case in batch
                    if frozenset((pk, versus)) not in opened
                ],
            )


def _give(roster: Roster, raters: list[Rater], items: list[Item], actor: Actor) -> dict[int, Gap]:
    if not items:
        return {}
    study = roster.study
    chooses_partners = (roster.rules.raters_per_response or 1) > 1
    met = pairings(roster.everyone.values()) if chooses_partners and _plans_written(study) else []
    plan = make_plan(roster.rules, with_loads(raters), items, next_seed(study), met)
    begun = begun_among(item.id for item in items if item.holders and plan.teams[item.id])
    if written := write_offers(roster, offers_from(plan, items, begun)):
        made = sum(len(offer.positions) + len(offer.retests) for offer in written)
        Routing.objects.filter(study=study).update(plans=F("plans") + 1)
        audit.record(study, actor, "plan.written", assignments=made, short=len(plan.gaps))
    return plan.gaps
