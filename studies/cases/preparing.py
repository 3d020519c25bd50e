"""The pages for identifiers, duplicates, the glossary and sampling."""

from itertools import islice

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from clineval.base.doorbell import ring
from clineval.base.pages import page_of
from studies.access import requires
from studies.cases import clearing, expanding, forms, mix, repeats, showing, wording
from studies.cases.views import ids_in
from studies.forms import refusal_on
from studies.models import Member
from studies.words import counted

CASES_ON_A_PAGE = 20
MOST_STRATA_SHOWN = 60


def _sent(request: HttpRequest, button: str) -> QueryDict | None:
    return request.POST if button in request.POST else None


@requires("coordinator")
def identifiers(request: HttpRequest, viewer: Member) -> HttpResponse:
    study = viewer.study
    waiting = study.cases.filter(needs_review=True)
    listed = wording.listed_in(study)
    form = forms.ListedForm(_sent(request, "list"), initial={"names": "\n".join(listed)})
    if form.is_valid():
        number = clearing.set_listed(study, viewer, form.cleaned_data["names"].split("\n"))
        messages.success(request, f"The list is saved. To review: {counted(number, 'case')}.")
        return redirect(request.path)
    if "remove_all" in request.POST:
        number = clearing.remove_all(study, viewer, waiting)
        messages.success(request, f"Removed what was highlighted in {counted(number, 'case')}.")
        return redirect(request.path)
    page = page_of(request, waiting.order_by("excluded_reason", "pk"), CASES_ON_A_PAGE)
    cases = [showing.marked(case, viewer, listed) for case in page]
    return render(request, "cases/identifiers.html", {"form": form, "page": page, "cases": cases})


@require_POST
@requires("coordinator")
def review(request: HttpRequest, viewer: Member, pk: int) -> HttpResponse:
    case = get_object_or_404(viewer.study.cases, pk=pk)
    found = [text.replace("\r\n", "\n") for text in request.POST.getlist("finding")]
    remove = {text for n, text in enumerate(found) if request.POST.get(f"fate-{n}") == "remove"}
    keep = {text for n, text in enumerate(found) if request.POST.get(f"fate-{n}") == "keep"}
    clearing.review_case(case, viewer, remove, keep)
    messages.success(request, f"Case {case.code}: {len(remove)} removed, {len(keep)} dismissed.")
    if "on_case" in request.POST:
        return redirect("case", viewer.study.slug, pk)
    return redirect("identifiers", viewer.study.slug)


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
def glossary(request: HttpRequest, viewer: Member) -> HttpResponse:
    study = viewer.study
    entries = expanding.glossary_of(study)
    form = forms.GlossaryForm.of(entries, _sent(request, "save"))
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
    targets = forms.TargetsForm(_sent(request, "set"), initial={"targets": lines})
    form = forms.SampleForm(study, _sent(request, "draw"))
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
