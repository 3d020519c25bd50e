"""The coordinator's desk, and the page of one item on it."""

from contextlib import suppress
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from clineval.accounts import mail
from clineval.base.pages import page_of
from ratings import access
from ratings.adjudication import steering
from ratings.adjudication.casefile import Casefile
from ratings.adjudication.decisions import record_decision
from ratings.adjudication.desk import (
    OPEN_KINDS,
    OTHER_KINDS,
    Desk,
    titles_of,
    waiting_for_panel,
)
from ratings.adjudication.evidence import Need
from ratings.adjudication.forms import DecisionForm, SteeringForm
from ratings.adjudication.telling import letters
from ratings.adjudication.waiting import Explainer, empty_slots
from ratings.assigning.slots import candidates
from ratings.models import Referral, Review
from ratings.panel.referrals import panel_of
from ratings.rater.reading import reading_of
from studies.access import requires
from studies.errors import Refused
from studies.forms import refusal_on
from studies.models import Member, Study
from studies.words import counted


def _review(viewer: Member, ref: UUID) -> Review:
    review = get_object_or_404(Review, study=viewer.study, ref=ref)
    review.study = viewer.study
    return review


@requires("coordinator")
def desk(request: HttpRequest, viewer: Member) -> HttpResponse:
    kind = request.GET.get("kind", "")
    kind = kind if kind in OPEN_KINDS | OTHER_KINDS else ""
    shown = Desk(viewer, request.GET.get("q", "").strip()[:200])
    if request.method == "POST":
        access.forgo_rating(viewer, shown.curtain.could_be_given)
        return redirect(request.get_full_path())
    page = page_of(request, shown.keys(kind))
    lines = shown.lines(list(page))
    tabs = [("", "All unresolved", len(shown.open))]
    tabs += [
        (key, label, shown.counts[key]) for key, label in OPEN_KINDS.items() if shown.may_have(key)
    ]
    others = OTHER_KINDS.keys() - {"rating" if viewer.study.is_over else "unfinished"}
    tabs += [(key, label, 0) for key, label in OTHER_KINDS.items() if key in others]
    context = {
        "desk": shown,
        "kind": kind,
        "tabs": tabs,
        "at_rest": kind in ("resolved", "unfinished"),
        "page": page,
        "lines": lines,
        "untold": [line for line in lines if line.waiting.untold and line.waiting.yours],
        "letters": letters(viewer, (line.waiting for line in lines)),
        "has_ratings_to_give": not access.may_see_results(viewer),
    }
    return render(request, "adjudication/desk.html", context)


@require_POST
@requires("coordinator")
def told(request: HttpRequest, viewer: Member) -> HttpResponse:
    """Only the rounds that the coordinator had before them: others may have opened since."""
    started = 0
    for listed in request.POST.getlist("round"):
        ref, _, number = listed.partition(" ")
        with suppress(ValueError, Refused):  # It has ended, or been held back, in the meantime.
            steering.confirm_told(viewer, _review(viewer, UUID(ref)).pk, int(number[:4]))
            started += 1
    messages.success(request, f"The voters of {counted(started, 'round')} count as told.")
    return redirect("desk", viewer.study.slug)


def gate(request: HttpRequest, viewer: Member, case_id: int, back: str) -> HttpResponse | None:
    """The page to show in place of a case's scores, if the viewer must not simply see them."""
    to_rate = access.still_to_give(viewer).filter(review__case=case_id).exists()
    if not (to_rate or access.cases_they_could_be_given(viewer, [case_id])):
        return None
    if not to_rate and "forgo" in request.POST:
        access.forgo_rating(viewer, {case_id})
        return redirect(request.path)
    return render(request, "adjudication/gate.html", {"to_rate": to_rate, "back": back})


@requires("coordinator")
def item(request: HttpRequest, viewer: Member, ref: UUID) -> HttpResponse:
    review = _review(viewer, ref)
    if page := gate(request, viewer, review.case_id, "desk"):
        return page
    casefile = Casefile(viewer, review)
    if not casefile.must_wait:
        access.record_seen(viewer, [(review.case_id, review.response_id)])
    deciding = "reason" in request.POST and _may_decide(casefile)
    form = DecisionForm(casefile, request.POST if deciding else None)
    if form.is_valid() and _decide(viewer, review, form):
        messages.success(request, "The decision is recorded.")
        return redirect(request.path)
    if request.method == "POST" and "reason" in request.POST and not deciding:
        messages.error(request, "No decision can be recorded on this response now.")
    context = _item_context(casefile) | {"form": form if _may_decide(casefile) else None}
    return render(request, "adjudication/item.html", context)


def _may_decide(casefile: Casefile) -> bool:
    return (
        casefile.protocol.adjudication.rule != "none"
        and casefile.review.is_adjudicated
        and casefile.outcome.need != Need.RATINGS
        and casefile.viewer.study.state != Study.State.ARCHIVED
        and not (casefile.dossier.excluded or casefile.must_wait)
    )


def _decide(viewer: Member, review: Review, form: DecisionForm) -> bool:
    said = {name: form.cleaned_data[name] for name in ("participants", "reason", "follows")}
    with refusal_on(form):
        record_decision(viewer, review.pk, form.scores(), **said)
    return form.is_valid()


def _item_context(casefile: Casefile) -> dict[str, object]:
    viewer, review, dossier = casefile.viewer, casefile.review, casefile.dossier
    study = viewer.study
    explainer = Explainer(study, [dossier])
    awaited = {seat.slot: seat.member for seat in dossier.seats_in(0) if seat.answers is None}
    seats = [
        {
            "slot": slot,
            "holder": explainer.members[awaited[slot]] if slot in awaited else None,
            "candidates": [member for member in candidates(review, slot) if member != viewer],
        }
        for slot in sorted([*awaited, *empty_slots(study, dossier)])
        if study.is_running
    ]
    referral = Referral.objects.filter(response=review.response_id).first()
    shows_panel = referral is not None and not review.versus_id and not casefile.must_wait
    return {
        "casefile": casefile,
        "review": review,
        "title": ", ".join(filter(None, titles_of(viewer, [review.pk])[review.pk])),
        "reading": reading_of(study, review),
        "waiting": explainer.explain(dossier),
        "round": dossier.open_round,
        "seats": seats,
        "has_mail": mail.is_set_up(),
        "referral": referral if shows_panel else None,
        "panel_wait": referral
        and referral.waiting_since
        and waiting_for_panel(referral, panel_of(study)),
    }


@require_POST
@requires("coordinator")
def steer(request: HttpRequest, viewer: Member, ref: UUID) -> HttpResponse:
    review, form = _review(viewer, ref), SteeringForm(request.POST)
    if not form.is_valid():
        raise Refused(" ".join(str(error) for errors in form.errors.values() for error in errors))
    given = {name: value or 0 for name, value in form.cleaned_data.items()}
    messages.success(request, _carry_out(viewer, review.pk, request.POST.get("do", ""), given))
    return redirect("desk-item", viewer.study.slug, ref)


def _carry_out(viewer: Member, review_id: int, action: str, given: dict[str, int]) -> str:
    match action:
        case "told":
            steering.confirm_told(viewer, review_id, given["round"])
            return "The voters count as told, and the deadline is running."
        case "remind":
            if not (mailed := steering.remind(viewer, review_id)):
                raise Refused("Nobody was mailed: they had a reminder today, or have no address.")
            return f"{counted(mailed, 'reminder')} sent."
        case "extend":
            steering.extend(viewer, review_id, given["days"])
            return "The deadline is extended."
        case "close":
            steering.close_round(viewer, review_id, given["round"])
            return "The round is closed."
        case "reassign":
            members = viewer.study.members.all()
            to = get_object_or_404(members, pk=given["member"]) if given["member"] else None
            return f"{steering.reassign(viewer, review_id, given['slot'], to)} has it now."
    raise Refused("Choose one of the actions on the item's page.")
