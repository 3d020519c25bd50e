"""Launch and close a study."""

from django.db import transaction
from django.utils import timezone

from clineval.base.doorbell import ring
from ratings.lifecycle.checklist import blockers
from ratings.lifecycle.reconciling import LEASE, reconcile, reconcile_study, route, wind_up
from ratings.models import Routing
from studies import audit
from studies.actions import freeze, move
from studies.audit import Actor
from studies.errors import Refused
from studies.models import Study

__all__ = ["check_close", "check_launch", "close", "is_launched", "launch", "reconcile"]


def is_launched(study: Study) -> bool:
    """A study that importing ratings has frozen is running, but has not been launched."""
    return Routing.objects.filter(study=study, launched=True).exists()


def check_launch(study: Study) -> None:
    if study.is_over or is_launched(study):
        raise Refused(f"This study is {study.state} already.")
    if missing := blockers(study):
        raise Refused(" ".join(["It cannot be launched yet.", *(c.text for c in missing)]))


def check_close(study: Study) -> None:
    if study.is_draft:
        raise Refused("This study is a draft. Launch it, or import ratings, before closing it.")
    if study.is_over:
        raise Refused("This study is closed already.")


def launch(study: Study, actor: Actor, *, wait: bool = True) -> None:
    """Freeze the protocol and give out the responses; without `wait`, a worker does the latter.

    If this process dies in between, the next `reconcile` gives out the rest.
    """
    with transaction.atomic():
        study.refresh_from_db(from_queryset=Study.objects.select_for_update(no_key=True))
        check_launch(study)
        if study.is_draft:
            freeze(study, actor)
        fields = {"launched": True, "leased_until": timezone.now() + wait * LEASE}
        Routing.objects.update_or_create(study=study, defaults=fields)
        audit.record(study, actor, "study.launched")
        if not wait:
            ring(reconcile_study, study.pk)
    if wait:
        route(study, actor)


def close(study: Study, actor: Actor, *, wait: bool = True) -> None:
    """No rating counts after this. `closing.what_is_open` says beforehand what it will do."""
    with transaction.atomic():
        check_close(Study.objects.lock(study.pk))
        move(study, Study.State.CLOSED)
        # Until `wind_up` marks this row as swept, beat comes back to the study.
        Routing.objects.update_or_create(study=study, defaults={"swept_at": None})
        audit.record(study, actor, "study.closed")
        if not wait:
            ring(reconcile_study, study.pk)
    if wait:
        wind_up(study)
