"""The rater's pages around the rating page: their ratings, declining and reporting a problem."""

from html import unescape
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import BooleanField, Exists, ExpressionWrapper, OuterRef, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.html import strip_tags
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_http_methods

from clineval.base.pages import page_of
from ratings.adjudication.actions import open_items
from ratings.assigning import actions as assigning
from ratings.models import Assignment, Rating
from ratings.rater import actions, payloads, problems, worklist
from ratings.rater.forms import DeclineForm, ProblemForm
from studies.access import requires
from studies.forms import refusal_on
from studies.models import Member
from studies.responses import markup

EXCERPT = 160


def frame(member: Member) -> dict[str, Any]:
    """What `rater/frame.html` needs."""
    due = worklist.next_due(member)
    return {
        "progress": worklist.progress(member),
        "due": due,
        "overdue": due and due < timezone.now(),
        "votes": open_items(member),
        "rater_key": payloads.rater_key(member),
        "now": actions.now_in_milliseconds(),
    }


def nothing_to_rate(request: HttpRequest, member: Member) -> HttpResponse:
    context = frame(member) | {"may_ask_for_more": assigning.may_ask_for_more(member)}
    return render(request, "rater/done.html", context)


@require_GET
@requires("rater")
def my_ratings(request: HttpRequest, member: Member) -> HttpResponse:
    ratings = Rating.objects.filter(assignment=OuterRef("pk"))
    begun = Q(state=Assignment.State.WAITING, draft__isnull=False)
    rows = (
        actions.assignments_of(member)
        .filter(begun | Exists(ratings))
        .annotate(
            corrected=Exists(ratings.filter(version__gt=1, counted=True)),
            uncounted=Exists(ratings.filter(counted=False)),
            changed=ExpressionWrapper(Q(draft__isnull=False), BooleanField()),
        )
        .order_by("-state", "-finished_at", "position")
        .values("pk", "state", "finished_at", "corrected", "uncounted", "changed")
    )
    page = page_of(request, rows)
    excerpts = _excerpts(member, [row["pk"] for row in page])
    listed = [row | excerpts.get(row["pk"], {}) for row in page]
    return render(request, "rater/ratings.html", frame(member) | {"page": page, "rows": listed})


def _excerpts(member: Member, pks: list[UUID]) -> dict[UUID, dict[str, str]]:
    excerpts = {}
    for item in worklist.find_all(member, pks):
        reading = item.read(member.study)
        excerpts[item.id] = {
            "case": " ".join(part.text for part in reading.case)[:EXCERPT],
            "response": unescape(strip_tags(markup.render(reading.responses[0].text[:EXCERPT]))),
        }
    return excerpts


@require_http_methods(["GET", "POST"])
@requires("rater")
def decline(request: HttpRequest, member: Member, pk: UUID) -> HttpResponse:
    assignment = get_object_or_404(actions.assignments_of(member), pk=pk)
    form = DeclineForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        reason = f"Outside their expertise. {form.cleaned_data['reason']}".strip()
        with refusal_on(form):
            assigning.decline(assignment, reason)
            messages.success(request, _("That response is off your list."))
            return redirect("rate", member.study.slug)
    return render(request, "rater/decline.html", frame(member) | {"form": form, "pk": pk})


@require_http_methods(["GET", "POST"])
@requires("rater")
def report_problem(request: HttpRequest, member: Member, pk: UUID) -> HttpResponse:
    assignment = get_object_or_404(actions.assignments_of(member), pk=pk)
    form = ProblemForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        problems.report_problem(assignment, **form.cleaned_data)
        messages.success(request, _("Thank you. The coordinators can now see your report."))
        if "put-off" not in request.POST:
            return redirect("rate-item", member.study.slug, pk)
        actions.put_off(member, pk)
        return redirect("rate", member.study.slug)
    context = {"form": form, "pk": pk, "waiting": assignment.state == Assignment.State.WAITING}
    return render(request, "rater/problem.html", frame(member) | context)
