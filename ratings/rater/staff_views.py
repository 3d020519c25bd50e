"""What raters hand to the coordinators: reported problems, and corrections they may not make."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_http_methods

from clineval.base.pages import page_of
from generation.masks.actions import names_to_mask
from generation.masks.mentions import Masker, masker, masker_for
from ratings import access
from ratings.adjudication.views import gate
from ratings.models import Assignment, ProblemReport, Review
from ratings.rater import actions, payloads
from ratings.rater.forms import CorrectionForm
from ratings.rater.problems import mark_handled, problems_of
from ratings.rater.reading import reading_of
from studies.access import requires
from studies.errors import Refused
from studies.key import sees_key
from studies.models import Member
from studies.protocol import InvalidAnswers
from studies.rubric_form import read_form


def _reports(viewer: Member) -> QuerySet[ProblemReport]:
    reports = problems_of(viewer.study).select_related("assignment__member")
    return reports.annotate(case_code=F("assignment__review__case__code"))


def _ask_before_looking(
    request: HttpRequest, viewer: Member, review: Review
) -> HttpResponse | None:
    """Seeing another rater's view rules a coordinator out of rating the case."""
    if not (page := gate(request, viewer, review.case_id, back="problems")):
        access.record_seen(viewer, [(review.case_id, review.response_id)])
    return page


@require_GET
@requires("coordinator")
def problems(request: HttpRequest, viewer: Member) -> HttpResponse:
    reports = _reports(viewer).order_by(F("handled_at").desc(nulls_first=True), "created_at")
    theirs = access.still_to_give(viewer).values("review__case")
    shown = reports.exclude(assignment__review__case__in=theirs)
    page = page_of(request, shown)
    context = {"page": page, "hidden": reports.count() - page.paginator.count}
    return render(request, "rater/problems.html", context)


@require_http_methods(["GET", "POST"])
@requires("coordinator")
def problem(request: HttpRequest, viewer: Member, pk: int) -> HttpResponse:
    report = get_object_or_404(_reports(viewer), pk=pk)
    review = report.assignment.review
    if question := _ask_before_looking(request, viewer, review):
        return question
    if request.method == "POST":
        mark_handled(report, viewer)
        return redirect("problems", viewer.study.slug)
    context = {
        "report": report,
        "review": review,
        "reading": reading_of(viewer.study, review, swapped=report.assignment.swapped),
        "responses": report.assignment.responses_shown,
        "sees_key": sees_key(viewer.study, viewer),
    }
    return render(request, "rater/problem_report.html", context)


def _masked(mask: Masker, said: Mapping[str, Any]) -> dict[str, Any]:
    return {key: mask(each) if isinstance(each, str) else each for key, each in said.items()}


def _shown(viewer: Member, said: Mapping[str, Any]) -> dict[str, Any]:
    return _masked(masker_for(viewer), said)


def _kept(viewer: Member, saved: Mapping[str, Any], sent: Mapping[str, Any]) -> dict[str, Any]:
    """The rater's words where they were left alone. New ones are masked: the rater sees them."""
    new, shown = _masked(masker(names_to_mask(viewer.study)), sent), _shown(viewer, saved)
    return new | {key: saved[key] for key in sent.keys() & shown if sent[key] == shown[key]}


@require_http_methods(["GET", "POST"])
@requires("coordinator")
def amend_rating(request: HttpRequest, viewer: Member, pk: UUID) -> HttpResponse:
    study = viewer.study
    rated = Assignment.objects.filter(review__study=study, round=0, state=Assignment.State.DONE)
    assignment = get_object_or_404(rated.select_related("member", "review"), pk=pk)
    if question := _ask_before_looking(request, viewer, assignment.review):
        return question
    pair = assignment.review.versus_id is not None
    dimensions = study.protocol.dimensions_for(assignment.member.group, pair=pair)
    saved = payloads.standing(study, list(assignment.ratings.order_by("version")))
    form = CorrectionForm(request.POST or None, initial={"version": saved.version})
    answers, comments, faults = _shown(viewer, saved.answers), _shown(viewer, saved.comments), {}
    if form.is_bound:
        answers, comments = read_form(dimensions, request.POST)
    if form.is_valid():
        said = _kept(viewer, saved.answers, answers), _kept(viewer, saved.comments, comments)
        try:
            actions.correct_for_rater(viewer, assignment, *said, **form.cleaned_data)
        except InvalidAnswers as invalid:
            faults = invalid.problems
        except Refused as refusal:
            form.add_error(None, str(refusal))
        else:
            messages.success(request, "The correction is saved beside the earlier rating.")
            return redirect("desk-item", study.slug, assignment.review.ref)
    context = {
        "assignment": assignment,
        "reading": reading_of(study, assignment.review, swapped=assignment.swapped),
        "criteria": actions.criteria_for(study, assignment.review),
        "form": form,
        "dimensions": dimensions,
        "answers": answers,
        "comments": comments,
        "problems": faults,
    }
    return render(request, "rater/amend.html", context)
