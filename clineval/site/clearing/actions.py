"""What is removed from a case also goes from the calls made about it, and from kept pages."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import QuerySet

from analysis.models import KeptResults
from generation.models import Attempt, Call, Exchange
from studies.audit import Actor
from studies.bulk import batches
from studies.cases import clearing
from studies.jobs.work import forget_pages, in_steps
from studies.models import Case, Study

AT_ONCE = 200


@transaction.atomic
def review_case(case: Case, actor: Actor, remove: Collection[str], keep: Collection[str]) -> None:
    _scrub(case.study, clearing.review_case(case, actor, remove, keep))


def remove_all(study: Study, actor: Actor, cases: QuerySet[Case]) -> int:
    """A case that this does not reach stays held for review."""
    number = 0
    for batch in in_steps(cases.values_list("pk", flat=True), "case", AT_ONCE):
        with transaction.atomic():
            removed = clearing.remove_all(study, actor, cases.filter(pk__in=batch))
            _scrub(study, removed)
        number += len(removed)
    return number


def _scrub(study: Study, removed: clearing.Removed) -> None:
    forget_pages(study)
    KeptResults.objects.filter(study=study).only("pk").delete()
    for cases in batches(pk for pk in removed if removed[pk]):
        for call in Call.objects.filter(case__in=cases):
            clearing.scrub_row(call, ("memory", "error"), removed[call.case_id])
        for exchange in Exchange.objects.filter(call__case__in=cases).select_related("call"):
            fields = ("sent", "text", "reasoning", "error")
            clearing.scrub_row(exchange, fields, removed[exchange.call.case_id])
        for attempt in Attempt.objects.filter(response__case__in=cases).select_related("response"):
            clearing.scrub_row(attempt, ("text", "reasons"), removed[attempt.response.case_id])
