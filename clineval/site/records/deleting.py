"""Deleting a study for good: it is shut at once, and a task then removes its rows."""

from collections.abc import Iterator
from typing import Any
from uuid import uuid4

from celery import shared_task
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from analysis.models import KeptResults
from clineval.accounts.models import Mail, User
from clineval.base import store
from clineval.base.doorbell import ring
from clineval.base.evidence import purging
from clineval.site.records.archiving import cancel_runs
from clineval.site.records.erasing import forget_if_unused
from generation.models import Call, Connection, Document, Exchange
from ratings.models import Referral, Review, Routing, Sight
from studies import audit
from studies.audit import Actor
from studies.bulk import batches
from studies.errors import Refused
from studies.models import AuditEvent, Job, Member, Study, Token, Upload

ROWS_AT_ONCE = 500


@transaction.atomic
def delete_study(study: Study, actor: Actor) -> None:
    """All that remains is a row in the site's audit trail, with the study's short name."""
    study = Study.objects.lock(study.pk)
    if study.deleted_at:
        return
    if study.is_running:
        raise Refused("Raters may be at work in this study. Close it first.")
    by = actor.user if isinstance(actor, Member) else actor
    assert by
    sizes = {"cases": study.cases.count(), "responses": study.responses.count()}
    audit.record(None, by, "study.deleted", study, slug=study.slug, **sizes)

    accounts = list(User.objects.filter(pk__in=study.members.values("user")))
    study.members.update(user=None, name="", removed_at=timezone.now())
    for account in accounts:
        if account != by:
            forget_if_unused(account, study)
    cancel_runs(study)
    # Whatever would give a worker more to do.
    for waiting in (Upload, Job):
        waiting._default_manager.filter(member__study=study).delete()
    Mail.objects.filter(study=study.pk).delete()
    for model in (Token, Routing, KeptResults, Connection.studies.through):
        model._default_manager.filter(study=study).only("pk").delete()
    Study.objects.filter(pk=study.pk).update(
        deleted_at=timezone.now(), state=Study.State.ARCHIVED, slug=uuid4().hex, title="(deleted)"
    )
    ring(purge_studies)


@shared_task
def purge_studies() -> None:
    for study in Study.objects.exclude(deleted_at=None):
        _purge(study)


def _purge(study: Study) -> None:
    """In short transactions, so that raters of other studies never wait. It can stop anywhere."""
    for rows in _bulk_of(study):
        for batch in batches(list(rows.values_list("pk", flat=True)), ROWS_AT_ONCE):
            with purging():
                # Of two workers, one waits here, and then finds this batch gone.
                if not Study.objects.select_for_update().filter(pk=study.pk).values_list("pk"):
                    return
                rows.model._default_manager.filter(pk__in=batch).only("pk").delete()
    with purging():
        Mail.objects.filter(study=study.pk).delete()
        Study.objects.filter(pk=study.pk).delete()
    store.scrub()


def _bulk_of(study: Study) -> Iterator[QuerySet[Any]]:
    """The long tables, each before those that it points to. The rest goes with the study's row."""
    yield AuditEvent.objects.filter(study=study)
    yield Exchange.objects.filter(recipe__study=study)
    yield Call.objects.filter(recipe__study=study)
    yield Document.objects.filter(knowledge__study=study)
    yield Sight.objects.filter(member__study=study)
    yield Referral.objects.filter(study=study)
    yield Review.objects.filter(study=study)
    yield study.responses.all()
    yield study.cases.all()
