"""A page's figures: worked out on the spot for an ordinary study, by a worker for a large one."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from celery import shared_task
from django.db.models import Q
from django.utils import timezone

from clineval.base.doorbell import ring
from ratings.lifecycle.checklist import preview
from ratings.models import Snapshot
from ratings.progress.tally import tally
from studies.models import Study

Figures = dict[str, Any]

SOURCES: dict[str, Callable[[Study], Figures]] = {"plan": preview, "progress": tally}
LARGE = 4000  # Ratings.
FRESH = timedelta(minutes=1)


def is_large(study: Study) -> bool:
    raters = (
        study.protocol.design.raters_per_response or study.members.filter(is_rater=True).count()
    )
    return study.responses.count() * raters > LARGE


def figures(study: Study, name: str) -> tuple[Figures | None, datetime | None]:
    """The figures, and when they were taken if not just now. None until a worker has been."""
    if not is_large(study):
        return SOURCES[name](study), None
    snapshot, _ = Snapshot.objects.get_or_create(study=study, name=name)
    now = timezone.now()
    if snapshot.asked_at is None or snapshot.asked_at < now - FRESH:
        unasked = Q(asked_at=None) | Q(asked_at=snapshot.asked_at)
        if Snapshot.objects.filter(unasked, pk=snapshot.pk).update(asked_at=now):
            ring(take_snapshot, snapshot.pk)
    return snapshot.figures, snapshot.taken_at


def if_fresh(study: Study, name: str) -> Figures | None:
    taken = Snapshot.objects.filter(study=study, name=name, taken_at__gt=timezone.now() - FRESH)
    return taken.values_list("figures", flat=True).first()


@shared_task
def take_snapshot(pk: int) -> None:
    if snapshot := Snapshot.objects.select_related("study").filter(pk=pk).first():
        now = timezone.now()
        found = SOURCES[snapshot.name](snapshot.study)
        Snapshot.objects.filter(pk=pk).update(figures=found, taken_at=now)
