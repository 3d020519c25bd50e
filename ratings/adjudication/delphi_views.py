"""A rater's Delphi votes."""

from collections.abc import Mapping
from uuid import UUID, uuid4, uuid5

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from ratings import access
from ratings.adjudication.actions import open_items
from ratings.adjudication.casefile import Casefile
from ratings.adjudication.holds import held_back
from ratings.adjudication.voting import ballot_dimensions, cast_vote, may_vote
from ratings.models import Assignment, DelphiRound
from ratings.rater.reading import reading_for
from studies.access import requires
from studies.models import Member
from studies.protocol import Answers, InvalidAnswers
from studies.rubric_form import read_form


@requires("rater")
def votes(request: HttpRequest, viewer: Member) -> HttpResponse:
    context = {"items": open_items(viewer), "to_rate": not access.may_see_results(viewer)}
    return render(request, "adjudication/votes.html", context)


@requires("rater")
def vote(request: HttpRequest, viewer: Member, ballot_id: UUID) -> HttpResponse:
    ballots = Assignment.objects.filter(member=viewer, round__gt=0).select_related("review")
    ballot = get_object_or_404(ballots, pk=ballot_id)
    held = ballot.review.rounds.get(number=ballot.round)
    to_rate = access.still_to_give(viewer).filter(review__case=ballot.review.case_id)
    if to_rate.exists() or (held.is_open and held_back(viewer.study, [held])):
        messages.info(request, _("That vote opens once the rating of its case is finished."))
    elif request.method == "POST":
        return _submit(request, viewer, ballot, held)
    elif may_vote(viewer, ballot, held):
        last = ballot.ratings.filter(counted=True).order_by("version").last()
        scores, reasons = (last.answers, last.comments) if last else ({}, {})
        return _ballot_page(request, viewer, ballot, held, scores, reasons, problems={})
    else:
        messages.info(request, _("That round is over."))
    return redirect("delphi", viewer.study.slug)


def _submit(
    request: HttpRequest, viewer: Member, ballot: Assignment, held: DelphiRound
) -> HttpResponse:
    scales = [d for d in viewer.study.protocol.scales if d.key in held.about]
    asked = [d.model_copy(update={"comment": "required", "asked_when": None}) for d in scales]
    scores, reasons = read_form(asked, request.POST)
    # The same form with the same answers is the same vote, however often it is sent.
    submission = uuid5(ballot.pk, ascii([request.POST.get("submission"), scores, reasons]))
    try:
        saved = cast_vote(viewer, ballot.pk, submission, scores, reasons)
    except InvalidAnswers as wrong:
        return _ballot_page(request, viewer, ballot, held, scores, reasons, wrong.problems)
    if saved.counted and ballot.review.rounds.filter(number__gt=held.number).exists():
        messages.success(
            request, _("Your vote is counted. Not all is agreed, so a new round follows.")
        )
    elif saved.counted:
        messages.success(request, _("Your vote is counted."))
    else:
        late = _("That round ended before your vote arrived. Your vote is kept, but not counted.")
        messages.warning(request, late)
    return redirect("delphi", viewer.study.slug)


def _ballot_page(
    request: HttpRequest,
    viewer: Member,
    ballot: Assignment,
    held: DelphiRound,
    scores: Answers,
    reasons: Mapping[str, str],
    problems: Mapping[str, str],
) -> HttpResponse:
    review, protocol = ballot.review, viewer.study.protocol
    access.record_seen(viewer, [(review.case_id, review.response_id)])
    casefile, dimensions = Casefile(viewer, review), ballot_dimensions(protocol, held, viewer.pk)
    context = {
        "number": held.number,
        "deadline": held.deadline,
        "unanimous": protocol.adjudication.consensus == "unanimous",
        "reading": reading_for(viewer.study, review.response_id),
        "debates": [(d, casefile.debate(d, before=held.number)) for d in dimensions],
        "dimensions": dimensions,
        "answers": scores,
        "comments": reasons,
        "problems": problems,
        "has_voted": ballot.state == Assignment.State.DONE,
        "submission": uuid4(),
    }
    return render(request, "adjudication/vote.html", context, status=422 if problems else 200)
