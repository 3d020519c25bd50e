"""Mail about new work for the panel and for coordinators: at most one of each a day."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from django.db.models import Exists, Max, OuterRef, Q, QuerySet
from django.urls import reverse

from clineval.accounts import mail
from clineval.base.address import absolute
from ratings.adjudication.rule import THIRD_SLOT
from ratings.models import Assignment, Referral, Review
from ratings.panel.referrals import panel_link, panel_of
from studies.models import Study

STILL_NEWS = timedelta(days=7)


def send_notices(now: datetime) -> None:
    if mail.is_set_up():
        _tell_panels(now - STILL_NEWS)
        _tell_coordinators(now - STILL_NEWS)


def _rated_here() -> Exists:
    """Nobody is mailed about ratings that came from a file."""
    raters = Assignment.objects.filter(review__response=OuterRef("response"))
    return Exists(raters.filter(member__is_imported=False))


def _newest_by_study(rows: QuerySet, column: str) -> Iterator[tuple[Study, str]]:
    for pk, newest in rows.values_list("study").annotate(Max(column)):
        study = Study.objects.get(pk=pk)
        yield study, f"{study.seed}-{newest:%Y%m%d}"


def _tell_panels(since: datetime) -> None:
    flags = Referral.objects.filter(_rated_here(), waiting_since__gt=since, urgent=False)
    for study, day in _newest_by_study(flags, "waiting_since"):
        for member in panel_of(study):
            mail.queue(
                member.email,
                f"Flags wait for the harm panel of {study.title}",
                f"Responses flagged as harmful wait for a verdict.\n\n{panel_link(member)}\n",
                key=f"panel-{member.pk}-{day}",
                study=study.pk,
            )


def _tell_coordinators(since: datetime) -> None:
    third = Assignment.objects.live().filter(review=OuterRef("pk"), round=0, slot=THIRD_SLOT)
    stuck = Review.objects.filter(
        Q(state=Review.State.DECISION) | Q(~Exists(third), state=Review.State.THIRD),
        _rated_here(),
        study__in=Study.objects.exclude(state=Study.State.ARCHIVED),
        state__in=[Review.State.THIRD, Review.State.DECISION],
        state_since__gt=since,
    )
    for study, day in _newest_by_study(stuck, "state_since"):
        for member in study.members.staff().select_related("user"):
            mail.queue(
                member.email,
                f"A disagreement in {study.title} needs you",
                "A response needs a third rater where nobody is eligible, or a decision.\n\n"
                f"{absolute(reverse('desk', args=[study.slug]))}\n",
                key=f"desk-{member.pk}-{day}",
                study=study.pk,
            )
