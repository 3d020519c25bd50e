from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from clineval.base.pages import number, page_of
from generation.masks import actions
from generation.masks.forms import ReformatForm
from studies import audit
from studies.access import requires
from studies.cases.showing import opening
from studies.cases.views import change_chosen
from studies.key import sees_key
from studies.models import Member
from studies.responses.views import VERBS, may_look


@requires("coordinator")
def masks(request: HttpRequest, viewer: Member) -> HttpResponse:
    study = viewer.study
    if not sees_key(study, viewer):
        return render(request, "generation/masks.html")
    if request.method == "POST":
        response = get_object_or_404(study.responses, pk=number(request.POST, "response"))
        actions.set_mask(response, viewer, number(request.POST, "start"), "hide" in request.POST)
        return redirect(f"{request.get_full_path()}#response-{response.pk}")
    page = page_of(request, actions.responses_to_review(study))
    responses = study.responses.filter(pk__in=page).select_related("case", "system").order_by("pk")
    names = actions.names_to_mask(study)
    rows = [(each, found) for each in responses if (found := actions.findings(each, names))]
    if rows:
        audit.record(study, viewer, "masks.viewed")
    return render(request, "generation/masks.html", {"page": page, "rows": rows, "has_key": True})


@requires("coordinator")
def response_page(request: HttpRequest, viewer: Member, pk: int) -> HttpResponse:
    study = viewer.study
    if not may_look(viewer):
        raise Http404
    response = get_object_or_404(study.responses.select_related("case", "system"), pk=pk)
    if "do" in request.POST:
        return change_chosen(request, viewer, study.responses.filter(pk=pk), "response", **VERBS)
    if "restore" in request.POST:
        actions.reformat(response, viewer, response.original)
        messages.success(request, "The edit is undone.")
        return redirect(request.path)
    form = ReformatForm(request.POST or None, initial={"text": response.text})
    if form.is_valid():
        actions.reformat(response, viewer, **form.cleaned_data)
        messages.success(request, "Saved. The original is kept.")
        return redirect(request.path)
    others = study.responses.values_list("pk", flat=True)
    context = {
        "response": response,
        "question": opening(response.case),
        "form": form,
        "previous": others.filter(pk__lt=pk).order_by("-pk").first(),
        "next": others.filter(pk__gt=pk).order_by("pk").first(),
    }
    return render(request, "responses/response.html", context)
