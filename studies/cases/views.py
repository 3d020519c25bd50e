"""Browsing, editing and excluding cases."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from clineval.base.pages import page_of
from studies.access import requires
from studies.cases import actions, showing, wording
from studies.cases.forms import CaseFilter, CaseForm
from studies.cases.repeats import duplicates_of
from studies.errors import Refused
from studies.forms import refusal_on
from studies.jobs.views import as_job, in_a_large_study
from studies.jobs.work import in_steps
from studies.key import sees_key
from studies.models import Member
from studies.words import counted

CHANGED_AT_ONCE = 900


def ids_in(values: list[str]) -> list[int]:
    return [int(value) for value in values if value.isdecimal() and len(value) < 19]


def changes_many(request: HttpRequest) -> bool:
    return "everything" in request.POST and in_a_large_study(request)


def change_chosen(
    request: HttpRequest,
    viewer: Member,
    rows: QuerySet[Any],
    noun: str,
    **verbs: Callable[..., int],
) -> HttpResponse:
    """Exclude, include or delete the ticked rows, or all of `rows`, and return to the page."""
    verb = request.POST.get("do", "")
    if "everything" not in request.POST:
        rows = rows.filter(pk__in=ids_in(request.POST.getlist("chosen")))
    if verb not in verbs or not rows.exists():
        raise Refused(f"Tick at least one {noun} first.")
    reason = [request.POST.get("reason", "")] if verb == "exclude" else []
    number = sum(
        verbs[verb](viewer.study, viewer, rows.model.objects.filter(pk__in=batch), *reason)
        for batch in in_steps(rows.values_list("pk", flat=True), noun, CHANGED_AT_ONCE)
    )
    messages.success(request, f"{counted(number, noun)} {verb}d.")
    return redirect(request.get_full_path())


_VERBS: dict[str, Callable[..., int]] = {
    "exclude": actions.exclude_cases,
    "include": actions.include_cases,
    "delete": actions.delete_cases,
}


def exclusions(rows: QuerySet[Any]) -> list[tuple[str, int]]:
    counts = rows.exclude(excluded_reason="").values_list("excluded_reason").annotate(n=Count("pk"))
    return list(counts.order_by("-n", "excluded_reason"))


@requires("coordinator")
@as_job("Changing the cases", changes_many)
def case_list(request: HttpRequest, viewer: Member) -> HttpResponse:
    study = viewer.study
    filters = CaseFilter(study, request.GET)
    if request.method == "POST":
        return change_chosen(request, viewer, filters.cases(), "case", **_VERBS)
    page = page_of(request, filters.cases().defer("withheld", "author").order_by("pk"))
    counts = study.cases.aggregate(
        all=Count("pk"), **{name: Count("pk", filter=q) for name, q in filters.STATUSES.items()}
    )
    duplicates = duplicates_of(study) if counts["all"] else []
    repeats = {each.case for each in duplicates or ()}
    context = {
        "filters": filters,
        "page": page,
        "noun": "case",
        "rows": [vars(case) | {"pk": case.pk, "opening": showing.opening(case)} for case in page],
        "repeated": repeats,
        "counts": counts,
        "repeats": None if duplicates is None else len(repeats),
        "exclusions": exclusions(study.cases.all()) if counts["excluded"] else [],
        "has_responses": study.responses.exists(),
    }
    return render(request, "cases/list.html", context)


@requires("coordinator")
def case_page(request: HttpRequest, viewer: Member, pk: int) -> HttpResponse:
    study = viewer.study
    case = get_object_or_404(study.cases, pk=pk)
    if request.method == "POST":
        verbs = {verb: _VERBS[verb] for verb in ("exclude", "include")}
        return change_chosen(request, viewer, study.cases.filter(pk=pk), "case", **verbs)
    others = study.cases.values_list("pk", flat=True)
    context = {
        "case": case,
        "marked": showing.marked(case, viewer, wording.listed_in(study)),
        "author": "" if showing.hides_private(viewer) else case.author,
        "responses": case.responses.count() if sees_key(study, viewer) else 0,
        "previous": others.filter(pk__lt=pk).order_by("-pk").first(),
        "next": others.filter(pk__gt=pk).order_by("pk").first(),
    }
    return render(request, "cases/case.html", context)


@requires("coordinator")
def case_form(request: HttpRequest, viewer: Member, pk: int | None = None) -> HttpResponse:
    study = viewer.study
    case = get_object_or_404(study.cases, pk=pk) if pk is not None else None
    data = request.POST if request.method == "POST" else None
    form = CaseForm(study, case, data, hide_private=showing.hides_private(viewer))
    if form.is_valid():
        with refusal_on(form):
            if case:
                actions.edit_case(case, viewer, form.values())
            else:
                case = actions.create_case(study, viewer, form.values())
            messages.success(request, f"Case {case.code} is saved.")
            return redirect("case", study.slug, case.pk)
    context = {
        "form": form,
        "case": case,
        "is_answered": case is not None and case.responses.exists(),
        "is_fixed": pk is not None and not actions.rewordable(study).filter(pk=pk).exists(),
    }
    return render(request, "cases/form.html", context)
