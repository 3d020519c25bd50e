"""Exactly what was sent and what came back. It shows responses beside systems, so needs the key."""

import json
from collections.abc import Iterator

from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, render

from clineval.base.pages import attachment, page_of
from generation.models import Call
from generation.prompts import response_text
from generation.record import exchange_rows
from generation.systems.views import recipe_or_404
from studies import audit
from studies.access import requires
from studies.key import sees_key
from studies.models import Member


def _require_key(viewer: Member) -> None:
    if not sees_key(viewer.study, viewer):
        raise Http404


@requires("coordinator")
def calls(request: HttpRequest, viewer: Member, pk: int) -> HttpResponse:
    _require_key(viewer)
    recipe = recipe_or_404(viewer, pk)
    found = recipe.calls.filter(part="").exclude(state=Call.State.CANCELLED)
    if "unanswered" in request.GET:
        found = found.exclude(outcome="answered")
    rows = found.order_by("case", "repeat").values(
        "pk", "case__code", "repeat", "state", "outcome", "error"
    )
    return render(
        request, "generation/calls.html", {"recipe": recipe, "page": page_of(request, rows)}
    )


@requires("coordinator")
def call(request: HttpRequest, viewer: Member, pk: int) -> HttpResponse:
    _require_key(viewer)
    mine = Call.objects.filter(recipe__study=viewer.study).exclude(recipe__system=None)
    found = get_object_or_404(mine.select_related("recipe__system", "case", "run"), pk=pk)
    waiting = found.state in Call.OPEN and found.run and found.run.state == "running"
    if not waiting:
        audit.record(viewer.study, viewer, "call.viewed")
    context = {
        "call": found,
        "waiting": waiting,
        "text": response_text(found.recipe.prompt, found.memory.get("replies", [])),
        "exchanges": [
            (each, json.dumps(each.sent, indent=2, ensure_ascii=False))
            for each in found.exchanges.filter(recipe=found.recipe).order_by("pk")
        ],
    }
    return render(request, "generation/call.html", context)


@requires("admin")
def download(request: HttpRequest, viewer: Member) -> StreamingHttpResponse:
    _require_key(viewer)
    audit.record(viewer.study, viewer, "calls.downloaded")

    def lines() -> Iterator[str]:
        for row in exchange_rows(viewer.study):
            yield json.dumps(row, ensure_ascii=False, default=str) + "\n"

    headers = attachment(f"{viewer.study.slug}-calls.jsonl")
    return StreamingHttpResponse(lines(), content_type="application/jsonl", headers=headers)
