"""The pages for duplicates, the glossary and sampling."""

from itertools import islice

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render

from clineval.base.doorbell import ring
from clineval.base.pages import page_of
from studies.access import requires
from studies.cases import expanding, forms, mix, repeats, showing
from studies.cases.views import ids_in
from studies.forms import refusal_on
from studies.jobs.views import as_job, in_a_large_study
from studies.models import Member
from studies.words import counted

CASES_ON_A_PAGE = 20
MOST_STRATA_SHOWN = 60


def sent_by(request: HttpRequest, button: str) -> QueryDict | None:
    return request.POST if button in request.POST else None


@requires("coordinator")
def duplicates(request: HttpRequest, viewer: Member) -> HttpResponse:
    study = viewer.study
    found = repeats.duplicates_of(study)
    exact = [each.case for each in found or () if each.similarity == 1]
    if request.method == "POST":
        exclude, keep = (ids_in(request.POST.getlist(name)) for name in ("exclude", "keep"))
        repeats.settle(study, viewer, exact if "exact" in request.POST else exclude, keep)
        return redirect(request.get_full_path())
    if found is None:
        ring(repeats.search_for_duplicates)
    page = page_of(request, sorted(found or (), key=lambda each: -each.similarity), CASES_ON_A_PAGE)
    cases = study.cases.in_bulk([pk for each in page for pk in each[:2]])
    pairs = [
        (each, showing.compared(cases[each.of], cases[each.case]))
        for each in page
        if each.of in cases and each.case in cases
    ]
    context = {"searching": found is None, "page": page, "pairs": pairs, "exact": len(exact)}
    return render(request, "cases/duplicates.html", context)


@requires("coordinator")
@as_job("Applying the glossary", lambda r: r.POST.get("accept") == "all" and in_a_large_study(r))
def glossary(request: HttpRequest, viewer: Member) -> HttpResponse:
    study = viewer.study
    entries = expanding.glossary_of(study)
    form = forms.GlossaryForm.of(entries, sent_by(request, "save"))
    if form.is_valid():
        expanding.set_glossary(study, viewer, form.entries())
        return redirect(request.path)
    if "accept" in request.POST:
        chosen = None if request.POST["accept"] == "all" else _ticked(request.POST)
        made = expanding.accept(study, viewer, chosen)
        messages.success(request, f"{counted(made, 'change')} made.")
        return redirect(request.path)
    found = list(islice(expanding.proposals(study), CASES_ON_A_PAGE + 1))
    proposals = [
        (each, [(showing.change_in(part.text, change), change) for part, change in each.changes])
        for each in found[:CASES_ON_A_PAGE]
    ]
    context = {"form": form, "entries": entries, "proposals": proposals}
    return render(
        request, "cases/glossary.html", context | {"has_more": len(found) > len(proposals)}
    )


def _ticked(sent: QueryDict) -> dict[tuple[int, str], list[int]]:
    return {
        (pk, sent.get(f"stamp-{pk}", "")): ids_in(sent.getlist(f"change-{pk}"))
        for pk in ids_in(sent.getlist("case"))
    }


@requires("coordinator")
def sample(request: HttpRequest, viewer: Member) -> HttpResponse:
    study = viewer.study
    choices = forms.by_choices(study)
    by = request.GET.get("by", "")
    if by not in dict(choices):
        has_specialties = study.cases.exclude(specialties=[]).exists()
        by = choices[0 if has_specialties or len(choices) == 1 else 1][0]
    lines = "\n".join(f"{name} = {share:g}" for name, share in mix.targets_of(study, by).items())
    targets = forms.TargetsForm(sent_by(request, "set"), initial={"targets": lines})
    form = forms.SampleForm(study, sent_by(request, "draw"))
    if targets.is_valid():
        mix.set_targets(study, viewer, by, targets.cleaned_data["targets"])
        return redirect(request.get_full_path())
    if "undo" in request.POST:
        mix.undo_sample(study, viewer)
        return redirect(request.get_full_path())
    if form.is_valid():
        with refusal_on(form):
            mix.draw_sample(study, viewer, **form.cleaned_data)
            return redirect(request.get_full_path())
    shares = mix.case_mix(study, by)
    context = {
        "by": by,
        "choices": choices,
        "shares": shares[:MOST_STRATA_SHOWN],
        "more_shares": max(len(shares) - MOST_STRATA_SHOWN, 0),
        "has_targets": bool(lines),
        "targets": targets,
        "form": form,
        "sample": study.samples.filter(undone=False).order_by("pk").last(),
    }
    return render(request, "cases/sample.html", context)
