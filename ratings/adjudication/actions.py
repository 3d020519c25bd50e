"""What the rest of the application asks of adjudication."""

from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Subquery
from django.urls import reverse
from django.utils import timezone

from ratings import access
from ratings.adjudication.advancing import advance_many
from ratings.adjudication.holds import held_back, serving
from ratings.adjudication.rule import THIRD_SLOT
from ratings.adjudication.voting import ballot_dimensions
from ratings.assigning.writing import lock_reviews
from ratings.models import Assignment, DelphiRound, Review
from studies.bulk import batches
from studies.models import Member, Study

# Few enough that a rater who needs one of the locks hardly notices.
LOCKED_AT_ONCE = 100


def advance(review: Review) -> None:
    """Run the rule after any change to a review. The caller holds its lock."""
    advance_many(review.study, [review])


def advance_study(study: Study, *, everything: bool = False) -> None:
    """Catch up with exclusions, new raters and closing; with `everything`, with an amendment."""
    reviews = Review.objects.filter(study=study)
    if study.is_over:
        # This waits for ratings that are being saved, so the search below misses none.
        reviews.filter(state__in=access.STILL_RATED).update(
            state=Review.State.UNFINISHED, state_since=timezone.now()
        )
    if everything:
        pks = set(reviews.values_list("pk", flat=True))
    else:
        pks = {pk for found in _behind(study, reviews) for pk in found.values_list("pk", flat=True)}
    for batch in batches(sorted(pks), LOCKED_AT_ONCE):
        with transaction.atomic():
            advance_many(study, lock_reviews(batch))


def _behind(study: Study, reviews: QuerySet[Review]) -> list[QuerySet[Review]]:
    """The reviews whose state may no longer be what the rule would say."""
    seats = Assignment.objects.live().filter(review=OuterRef("pk"), round=0)
    done = seats.filter(state=Assignment.State.DONE).values("review").annotate(n=Count("pk"))
    included = Q(response__excluded_reason="", case__excluded_reason="")
    if study.protocol.preferences:
        included &= Q(versus=None) | Q(versus__excluded_reason="")
    found = [
        reviews.exclude(included).exclude(state=Review.State.EXCLUDED),
        reviews.filter(included, state=Review.State.EXCLUDED),
        reviews.filter(
            ~Exists(seats.filter(slot=THIRD_SLOT)),
            Exists(seats.filter(member__is_imported=False)),
            state=Review.State.THIRD,
        ),
        reviews.alias(done=Subquery(done.values("n"))).filter(
            state=Review.State.RATING if study.is_running else Review.State.UNFINISHED,
            done__gte=F("needed"),
        ),
    ]
    return [*found, reviews.filter(state=Review.State.DELPHI)] if study.is_over else found


def may_correct(assignment: Assignment) -> bool:
    """A rater may correct a rating until they have seen another's score, or the study closes."""
    return (
        assignment.round == 0
        and assignment.state == Assignment.State.DONE
        and Review.objects.filter(
            pk=assignment.review_id, study__state=Study.State.RUNNING
        ).exists()
        and not access.has_seen_scores(assignment.member_id, assignment.review_id)
    )


@dataclass(frozen=True)
class Item:
    title: str
    url: str
    deadline: datetime | None
    opening: str  # The start of the case, by which a voter tells one vote from another.


def open_items(member: Member) -> list[Item]:
    """The Delphi votes that wait for this rater, the most pressing first."""
    waiting = Assignment.objects.waiting().filter(member=member, round__gt=0)
    ballots = dict(waiting.values_list("review", "pk"))
    if not ballots or member.pk not in serving(member.study):
        return []
    rounds = list(
        DelphiRound.objects.filter(review__in=ballots, ending="")
        .select_related("review__case")
        .order_by(F("deadline").asc(nulls_last=True), "opened_at", "review__ref")
    )
    held, hidden = held_back(member.study, rounds), access.hidden_cases(member)
    return [
        Item(
            ", ".join(d.name for d in ballot_dimensions(member.study.protocol, round_, member.pk)),
            reverse("delphi-vote", args=[member.study.slug, ballots[round_.review_id]]),
            round_.deadline,
            round_.review.case.text[:200],
        )
        for round_ in rounds
        if round_.pk not in held and round_.review.case_id not in hidden
    ]
