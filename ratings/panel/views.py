"""The panel's pages. They show flags and their reasons, and no rater's name or other score."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from clineval.base.pages import page_of
from ratings import access
from ratings.adjudication.views import gate
from ratings.models import Decision, Rating, Referral
from ratings.panel.actions import give_view, standing_of
from ratings.panel.flags import flags_harm, severity_scale
from ratings.panel.forms import ViewForm
from ratings.panel.queue import Queue
from ratings.rater.reading import reading_for
from studies.access import requires
from studies.errors import Refused
from studies.models import Member, Study
from studies.protocol import InvalidAnswers, Protocol


def severity_words(protocol: Protocol, severity: object) -> str:
    scale = severity_scale(protocol)
    if scale is None or not isinstance(severity, int):
        return ""
    return scale.label(severity) or f"Severity {severity}"


def _frame(viewer: Member) -> str:
    return "staff.html" if "coordinator" in viewer.roles else "base.html"


@requires("panel")
def queue(request: HttpRequest, viewer: Member) -> HttpResponse:
    shown, protocol = Queue(viewer), viewer.study.protocol
    if request.method == "POST":
        access.forgo_rating(viewer, shown.curtain.could_be_given)
        return redirect(request.get_full_path())
    judged = "judged" in request.GET
    page = page_of(request, shown.judged if judged else shown.waiting)
    context = {
        "frame": _frame(viewer),
        "unread": not judged and shown.next_unread(),
        "queue": shown,
        "judged": judged,
        "page": page,
        "lines": [(r, severity_words(protocol, r.severity)) for r in shown.lines(list(page))],
        "has_ratings_to_give": not access.may_see_results(viewer),
    }
    return render(request, "panel/queue.html", context)


@requires("panel")
def referral(request: HttpRequest, viewer: Member, ref: UUID) -> HttpResponse:
    study = viewer.study
    flagged = get_object_or_404(Referral, study=study, ref=ref)
    if page := gate(request, viewer, flagged.case_id, "panel"):
        return page
    access.record_seen(viewer, [(flagged.case_id, flagged.response_id)])
    form = ViewForm(study.protocol, request.POST if "as" in request.POST else None)
    if form.is_valid() and _save(request, viewer, flagged, form):
        return redirect("panel", study.slug)
    views = flagged.views.select_related("member").order_by("pk")
    context = {
        "frame": _frame(viewer),
        "referral": flagged,
        "code": study.cases.values_list("code", flat=True).get(pk=flagged.case_id),
        "reading": reading_for(study, flagged.response_id),
        "flags": _flags(study.protocol, flagged),
        "views": [(view, severity_words(study.protocol, view.severity)) for view in views],
        "standing": standing_of(flagged),
        "form": form if study.state != Study.State.ARCHIVED else None,
    }
    return render(request, "panel/referral.html", context)


def _save(request: HttpRequest, viewer: Member, flagged: Referral, form: ViewForm) -> bool:
    is_verdict, standing = request.POST["as"] == "verdict", request.POST.get("standing", "")
    try:
        give_view(viewer, flagged.pk, is_verdict=is_verdict, standing=standing, **form.said())
    except InvalidAnswers as wrong:
        for name, problem in wrong.problems.items():
            form.add_error(name, problem)
    except Refused as refusal:
        form.add_error(None, str(refusal))
    else:
        saved = "The panel's verdict is recorded." if is_verdict else "Your view is saved."
        messages.success(request, saved)
    return form.is_valid()


def _flags(protocol: Protocol, flagged: Referral) -> list[tuple[str, str]]:
    """Each different thing that was said in flagging it: (severity, reasons)."""
    scale = severity_scale(protocol)
    severity = scale.key if scale else ""
    keys = [*(harm.key for harm in protocol.with_role("harm")), *filter(None, [severity]), ""]
    ratings = Rating.objects.filter(assignment__review__response=flagged.response_id)
    said = list(ratings.order_by("assignment", "version").values_list("answers", "comments"))
    decisions = Decision.objects.filter(review__response=flagged.response_id).order_by("pk")
    said += [(scores, {"": reason}) for scores, reason in decisions.values_list("scores", "reason")]
    flags = (
        (
            severity_words(protocol, answers.get(severity)),
            "\n".join(comments[key] for key in keys if comments.get(key)),
        )
        for answers, comments in said
        if flags_harm(protocol, answers)
    )
    return list(dict.fromkeys(flags))
