"""What a judge was sent and what it replied. Replies hold scores, so they open as results do."""

import json

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from analysis.results.access import shows_scores
from clineval.base.pages import page_of
from generation.judges.parts import parts_of
from generation.judges.views import judge_or_404
from generation.models import Call, Exchange
from studies.models import Member


@shows_scores("coordinator")
def judge_calls(request: HttpRequest, viewer: Member, pk: int) -> HttpResponse:
    judge = judge_or_404(viewer, pk)
    states = [Call.State.FAILED, *[Call.State.DONE] * ("failed" not in request.GET)]
    calls = Call.objects.filter(recipe=judge.recipe_id, state__in=states).order_by("pk")
    page = page_of(request, calls.values("pk", "case__code", "repeat", "part", "error"), size=10)
    rows = {row["pk"]: row | {"exchanges": []} for row in page}
    parts = parts_of(viewer.study.protocol)
    for row in rows.values():
        row["asked"] = parts.get(row["part"].rpartition(" ")[2])
    for exchange in Exchange.objects.filter(call__in=rows).order_by("pk"):
        rows[exchange.call_id]["exchanges"].append(exchange)
        rows[exchange.call_id]["sent"] = json.dumps(exchange.sent, indent=2, ensure_ascii=False)
    context = {"judge": judge, "page": page, "calls": rows.values()}
    return render(request, "judges/calls.html", context)
