"""Whether the cases and the team can deliver what the protocol plans. Each gap is a warning."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from django.db.models import Count

from ratings.assigning.items import read_topic
from ratings.assigning.planner.routing import Profession, Rater, Router, Topic
from ratings.assigning.roster import Roster
from studies.models import Study
from studies.words import counted, listed

MOST_NAMED = 6
# What to tell the coordinator, and the route at which it is put right.
Shortfall = tuple[str, str]


class Alike(NamedTuple):
    """The cases that routing cannot tell apart."""

    name: str
    topic: Topic
    cases: int


def shortfalls(study: Study) -> Iterator[Shortfall]:
    if not study.cases.usable().exists():
        return
    yield from _subgroups(study)
    if study.protocol.design.routing == "specialty" and (roster := Roster(study)).raters:
        columns = ("specialties", "medication", "age_group")
        kinds = [
            Alike(" or ".join(row[0]) or "No specialty", read_topic(*row[:3]), row[3])
            for row in study.cases.usable().values_list(*columns).annotate(Count("pk"))
        ]
        router = Router(roster.rules, roster.raters)
        yield from _cases(study, router, kinds)
        yield from _raters(study, router, kinds)


def _subgroups(study: Study) -> Iterator[Shortfall]:
    missing = {name.casefold(): name for name in study.protocol.analysis.subgroups}
    missing.pop("rater_group", None)  # A split of the raters, which needs no column.
    facets = study.cases.usable().values_list("metadata", "specialties", "age_group")
    for metadata, specialties, age in facets.distinct().iterator():
        for name, value in [*metadata.items(), ("specialty", specialties), ("age_group", age)]:
            if value:
                missing.pop(name.casefold(), None)
        if not missing:
            return
    names = listed(f"“{name}”" for name in missing.values())
    text = f"Results are to be split by {names}, which no case has."
    yield f"{text} Import the cases with that column, or change the plan.", "analysis-plan"


def _cases(study: Study, router: Router, kinds: list[Alike]) -> Iterator[Shortfall]:
    if not any(kind.topic.specialties for kind in kinds):
        text = "No case has a specialty to route it by. Import them with a column “specialty”."
        yield text, "cases"
        return
    seats = router.rules.raters_per_response or 1
    calls_a_third = study.protocol.adjudication.rule == "two_then_third" and len(router.raters) > 2
    stood_in, no_third = Counter[str](), Counter[str]()
    for kind in kinds:
        # Beside a physician, so that pharmacists count.
        pool = router.pool(kind.topic, [Rater(0)])
        physicians = router.pool(kind.topic)
        if (len(pool.first) < seats and pool.fallback) or (
            physicians.fallback and not physicians.first
        ):
            stood_in[kind.name] += kind.cases
        if calls_a_third and len(pool.everyone) == seats:
            no_third[kind.name] += kind.cases
    if stood_in:
        text = f"Generalists will stand in for specialists on {_tally(stood_in)}."
        yield f"{text} Add specialists, or check that cases and team name them alike.", "team"
    if no_third:
        text = f"Only two raters suit {_tally(no_third)}."
        yield f"{text} Add a third, or you will have to choose one whenever they differ.", "team"


def _raters(study: Study, router: Router, kinds: list[Alike]) -> Iterator[Shortfall]:
    suited = {pk for kind in kinds for pk in router.pool(kind.topic, [Rater(0)]).everyone}
    idle = study.members.filter(pk__in=router.raters.keys() - suited).order_by("pk")
    waits_for_medication = {
        pk
        for pk, rater in router.raters.items()
        if router.rules.pharmacists and rater.profession is Profession.PHARMACIST
    }
    if names := listed((str(m) for m in idle if m.pk in waits_for_medication), MOST_NAMED):
        text = f"No case is marked as a medication question, so {names} will get nothing."
        yield f"{text} Import the cases with a column “medication”, yes or no.", "cases"
    if names := listed((str(m) for m in idle if m.pk not in waits_for_medication), MOST_NAMED):
        yield f"No case suits {names}. Check their profession and specialties.", "team"


def _tally(cases: Counter[str]) -> str:
    ranked = sorted(cases.items(), key=lambda pair: (-pair[1], pair[0]))
    parts = (f"{name} ({count:,})" for name, count in ranked)
    return f"{counted(cases.total(), 'case')}: {listed(parts, MOST_NAMED)}"
