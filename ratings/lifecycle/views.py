from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from ratings.lifecycle import actions
from ratings.lifecycle.checklist import checklist
from ratings.lifecycle.closing import what_is_open
from ratings.progress import snapshots
from studies.access import requires
from studies.errors import Refused
from studies.models import Member


@requires("coordinator")
def launch(request: HttpRequest, viewer: Member) -> HttpResponse:
    study = viewer.study
    if study.is_over or actions.is_launched(study):
        return redirect("progress", study.slug)
    if request.method == "POST":
        if request.POST.get("protocol", study.protocol_hash) != study.protocol_hash:
            raise Refused("Someone has changed the protocol. Check it, then launch.")
        actions.launch(study, viewer, wait=not snapshots.is_large(study))
        messages.success(
            request, "The study is launched. Raters start from their links, under Team."
        )
        return redirect("progress", study.slug)
    checks = checklist(study)
    ready = not any(check.state == "missing" for check in checks)
    plan, taken_at = snapshots.figures(study, "plan") if ready else (None, None)
    context = {"checks": checks, "ready": ready, "plan": plan, "taken_at": taken_at}
    return render(request, "lifecycle/launch.html", context)


@requires("coordinator")
def close(request: HttpRequest, viewer: Member) -> HttpResponse:
    study = viewer.study
    if not study.is_running:
        return redirect("progress", study.slug)
    if request.method == "POST":
        actions.close(study, viewer, wait=not snapshots.is_large(study))
        messages.success(request, "The study is closed.")
        return redirect("progress", study.slug)
    return render(request, "lifecycle/close.html", {"open": what_is_open(study)})
