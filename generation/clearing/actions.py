"""What is removed from a case also goes from the records of the calls that were made about it."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import QuerySet

from generation.models import Call, Exchange
from studies.audit import Actor
from studies.bulk import batches
from studies.cases import clearing
from studies.models import Case, Study


@transaction.atomic
def review_case(case: Case, actor: Actor, remove: Collection[str], keep: Collection[str]) -> None:
    _scrub_calls(clearing.review_case(case, actor, remove, keep))


@transaction.atomic
def remove_all(study: Study, actor: Actor, cases: QuerySet[Case]) -> int:
    removed = clearing.remove_all(study, actor, cases)
    _scrub_calls(removed)
    return len(removed)


def _scrub_calls(removed: clearing.Removed) -> None:
    for cases in batches(pk for pk in removed if removed[pk]):
        for call in Call.objects.filter(case__in=cases):
            clearing.scrub_row(call, ("memory", "error"), removed[call.case_id])
        for exchange in Exchange.objects.filter(call__case__in=cases).select_related("call"):
            fields = ("sent", "text", "reasoning", "error")
            clearing.scrub_row(exchange, fields, removed[exchange.call.case_id])
