from itertools import pairwise

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from ratings.lifecycle import amending
from studies.access import requires
from studies.editor import actions
from studies.editor.views import show
from studies.forms import refusal_on
from studies.jobs.views import as_job, in_a_large_study
from studies.models import Member
from studies.protocol import parse_protocol
from studies.protocol.changes import differences, undone


class AmendmentForm(forms.Form):
    reason = forms.CharField(
        label="Why is the protocol changing?",
        help_text="The report lists the amendment with this reason.",
        max_length=amending.MAX_REASON,
        widget=forms.Textarea({"rows": 3}),
    )
    same_meaning = forms.BooleanField(
        label="The rewording only clarifies. The scores already given still mean the same."
    )


@requires("coordinator")
@as_job("Amending the protocol", lambda r: "reason" in r.POST and in_a_large_study(r))
def amend(request: HttpRequest, viewer: Member) -> HttpResponse:
    study, over = viewer.study, request.POST.get("over", "?")
    if not (proposed := actions.proposed(study)):
        return redirect("versions", study.slug)
    if "discard" in request.POST:
        actions.save_protocol(study, viewer, study.protocol, over=over)
        messages.success(request, "The proposed changes are discarded.")
        return redirect("protocol", study.slug)
    changes = amending.judge(study, proposed)
    numbered = {str(number): judged.change for number, judged in enumerate(changes)}
    if change := numbered.get(request.POST.get("undo", "")):
        document = undone(study.protocol.document(), proposed.document(), change.place)
        actions.save_protocol(study, viewer, actions.sound(document), over=over)
        return redirect("amend", study.slug)
    form = AmendmentForm(request.POST or None)
    if not any(judged.rewording for judged in changes):
        del form.fields["same_meaning"]
    if form.is_valid():
        with refusal_on(form):
            version = amending.amend(study, viewer, proposed, over=over, **form.cleaned_data)
            messages.success(request, f"Version {version.number} is in force.")
            return redirect("versions", study.slug)
    refused = sum(bool(judged.refusal) for judged in changes)
    context = {"form": form, "changes": changes, "refused": refused, "over": proposed.hash()}
    return render(request, "editor/amend.html", context)


@requires("coordinator")
def versions(request: HttpRequest, viewer: Member) -> HttpResponse:
    rows = list(viewer.study.versions.order_by("number"))
    protocols = [parse_protocol(row.document) for row in rows]
    changes = [[], *(differences(old, new) for old, new in pairwise(protocols))]
    history = list(zip(rows, changes, strict=False))[::-1]
    return show(request, viewer.study, "versions", history=history)
