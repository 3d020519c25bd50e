"""Count a study's progress by rater and by specialty. No score and no system leaves this module.

The result is plain JSON, with times as Unix seconds, so that it can be stored as a snapshot.
"""

from collections import Counter, defaultdict
from datetime import datetime
from typing import Any

from django.db.models import Count, F, Max, Min, Q, QuerySet, Sum, Window
from django.db.models.functions import RowNumber
from django.utils import timezone

from ratings.assigning.items import OVERDUE
from ratings.assigning.planner.routing import specialty_key
from ratings.models import Assignment, Rating, Review, TrainingAnswer
from ratings.progress import signs
from studies.models import Study

LATEST = 40  # The ratings of each rater that are looked at for haste and sameness.

_WAITING, _DONE = Q(state=Assignment.State.WAITING), Q(state=Assignment.State.DONE)


def tally(study: Study) -> dict[str, Any]:
    now = timezone.now()
    fast, same = _signs(study)
    raters = {}
    for row in lists_of(study):
        finish = signs.projected_finish(row["waiting"], row["recent"], row["first"] or now, now)
        member = row.pop("member")
        row |= {"finish": finish, "fast": member in fast, "same": member in same}
        raters[str(member)] = {
            name: value.timestamp() if isinstance(value, datetime) else value
            for name, value in row.items()
        }
    reviews = Review.objects.of(study)
    reviews = reviews.exclude(state=Review.State.EXCLUDED)
    return {
        "raters": raters,
        "seconds": {str(member): parts for member, parts in seconds_worked(study).items()},
        "states": dict(reviews.values_list("state").annotate(Count("pk"))),
        "specialties": _by_specialty(reviews),
    }


def lists_of(study: Study) -> list[dict[str, Any]]:
    """For each member who was ever given work, the state of their list."""
    now = timezone.now()
    given = Assignment.objects.filter(member__in=study.members.values("pk"), round=0)
    counts = given.values("member").annotate(
        done=Count("pk", filter=_DONE),
        waiting=Count("pk", filter=_WAITING),
        declined=Count("pk", filter=Q(state=Assignment.State.DECLINED)),
        overdue=Count("pk", filter=_WAITING & Q(due_at__lt=now)),
        lapsed=Count("pk", filter=Q(state=Assignment.State.RELEASED, reason=OVERDUE)),
        recent=Count("pk", filter=_DONE & Q(finished_at__gt=now - signs.PACE_WINDOW)),
        first=Min("finished_at", filter=_DONE),
        last=Max("finished_at", filter=_DONE),
        waiting_since=Min("created_at", filter=_WAITING),
        due=Min("due_at", filter=_WAITING),
    )
    return [dict(row) for row in counts]


def seconds_worked(study: Study) -> dict[int, tuple[float, float]]:
    """Each member's active time at (rating, training). Votes and late ratings count too."""
    members = study.members.values("pk")
    ended = set(Assignment.State) - {Assignment.State.WAITING}  # Named, for the index.
    ratings = Rating.objects.filter(
        assignment__member__in=members, assignment__state__in=ended, entered_by=None
    )
    rated = dict(ratings.values_list("assignment__member").annotate(Sum("seconds")))
    answers = TrainingAnswer.objects.filter(member__in=members)
    trained = dict(answers.values_list("member").annotate(Sum("seconds")))
    return {pk: (rated.get(pk) or 0.0, trained.get(pk) or 0.0) for pk in rated | trained}


def _signs(study: Study) -> tuple[set[int], set[int]]:
    firsts = Rating.objects.filter(
        assignment__member__in=study.members.values("pk"), assignment__round=0, version=1
    )
    if study.protocol.preferences and study.protocol.rates_singly:
        firsts = firsts.filter(assignment__review__versus=None)
    newest = Window(RowNumber(), partition_by=F("assignment__member"), order_by="-pk")
    latest = firsts.annotate(age=newest).filter(age__lte=LATEST)
    scales = study.protocol.scales
    seconds, patterns = defaultdict(list), defaultdict(list)
    for member, taken, answers in latest.values_list("assignment__member", "seconds", "answers"):
        patterns[member].append(tuple(answers.get(scale.key) for scale in scales))
        if taken:
            seconds[member].append(taken)
    always_asked = sum(not (scale.asked_when or scale.groups) for scale in scales)
    return signs.too_fast(seconds, always_asked), signs.always_the_same(
        patterns
    ) if scales else set()


def _by_specialty(reviews: QuerySet[Review]) -> list[dict[str, Any]]:
    """A case with two specialties counts under both."""
    names: dict[str, str] = {}
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for specialties, state, count in reviews.values_list("case__specialties", "state").annotate(
        Count("pk")
    ):
        for key, name in {specialty_key(name): name for name in specialties or [""]}.items():
            names[key] = min(name, names.get(key, name))
            counts[key][state] += count
    if not any(names):
        return []
    return [
        {
            "name": names[key] or "No specialty",
            "responses": states.total(),
            # Not "resolved": in a small specialty that would tell a rater whether others agreed.
            "rated": states.total() - states[Review.State.RATING] - states[Review.State.UNFINISHED],
        }
        for key, states in sorted(counts.items(), key=lambda pair: (not pair[0], pair[0]))
    ]
