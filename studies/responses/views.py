"""Responses beside their systems, for those who hold the key."""

from collections.abc import Callable

from django.db.models.functions import Left
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from clineval.base.pages import page_of
from studies import key
from studies.access import requires
from studies.cases.views import change_chosen, changes_many
from studies.jobs.views import as_job
from studies.models import Member, Response
from studies.responses import actions
from studies.responses.forms import ResponseFilter

VERBS: dict[str, Callable[..., int]] = {
    "exclude": actions.exclude_responses,
    "include": actions.include_responses,
}


def may_look(viewer: Member) -> bool:
    """After unblinding any coordinator may, and from then on holds the key."""
    if sees := key.sees_key(viewer.study, viewer):
        key.give_key(viewer, "browsed responses")
    return sees


@requires("coordinator")
@as_job("Changing the responses", changes_many)
def response_list(request: HttpRequest, viewer: Member) -> HttpResponse:
    study = viewer.study
    if not study.responses.exists() or not may_look(viewer):
        return render(request, "responses/closed.html", {"count": study.responses.count()})
    filters = ResponseFilter(study, request.GET)
    if request.method == "POST":
        verbs = VERBS | {"delete": actions.delete_responses}
        return change_chosen(request, viewer, filters.responses(), "response", **verbs)
    # Ids first: sorting whole rows of long text is what would make a late page slow.
    ids = filters.responses().order_by("pk").values_list("pk", flat=True)
    # A search reads every text, so it is done once and not again for the count.
    page = page_of(request, list(ids) if request.GET.get("q") else ids)
    rows = study.responses.filter(pk__in=list(page)).order_by("pk")
    shown = rows.values(
        *("pk", "repeat", "outcome", "excluded_reason", "reformatted", "system__name"),
        *("case__code", "case__excluded_reason"),
        start=Left("text", 200),
    )
    labelled = [row | {"outcome_label": Response.Outcome(row["outcome"]).label} for row in shown]
    context = {"filters": filters, "page": page, "rows": labelled, "noun": "response"}
    return render(request, "responses/list.html", context)
