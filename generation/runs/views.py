from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from generation.models import Run
from generation.runs import actions
from generation.runs.planning import Plan
from studies.access import requires
from studies.errors import Refused
from studies.jobs.work import report_progress
from studies.models import Member, Study


def budget_in(request: HttpRequest) -> int | None:
    try:
        return forms.IntegerField(required=False).clean(request.POST.get("budget"))
    except forms.ValidationError:
        raise Refused("The budget is a whole number of tokens.") from None


@dataclass(frozen=True)
class StartPage:
    """States what a run would send, and starts it.

    The choices are in the address, so that what is sent is what the page has stated.
    """

    title: str
    noun: str  # What is chosen among. Its plural names the route that lists them.
    verb: str
    unit: str
    choices: Callable[[Study], Sequence[Any]]
    plan: Callable[[Study, Sequence[Any], bool], Plan]
    start: Callable[[Study, Member, Plan, int | None], Run]

    def answer(self, request: HttpRequest, viewer: Member, *, in_full: bool) -> HttpResponse:
        study = viewer.study
        back = reverse(f"{self.noun}s", args=[study.slug])
        context = {"page": self, "back": back, "in_full": in_full}
        picked = request.GET.getlist(self.noun) if in_full else []
        try:
            choices = self.choices(study)
            chosen = [each for each in choices if str(each.pk) in picked] or choices
            report_progress("Working out what would be sent.")
            plan = self.plan(study, chosen, "failures" in request.GET)
        except Refused as refusal:
            return render(request, "generation/start.html", context | {"problem": refusal})
        if request.method != "POST":
            context |= {"plan": plan, "choices": choices, "chosen": chosen}
            return render(request, "generation/start.html", context)
        if plan.calls:
            if request.POST.get("hosts") != plan.host_list:
                raise Refused(
                    "The hosts have changed since you opened this page. Check them again."
                )
            self.start(study, viewer, plan, budget_in(request))
        return redirect(back)


@requires("coordinator")
@require_POST
def steer(request: HttpRequest, viewer: Member, pk: int) -> HttpResponse:
    run = get_object_or_404(Run, study=viewer.study, pk=pk)
    actions.steer_run(run, viewer, request.POST.get("do", ""), budget_in(request))
    back = request.POST.get("back", "")
    if back.startswith("/") and url_has_allowed_host_and_scheme(back, None):
        return redirect(back)
    return redirect("systems", viewer.study.slug)
