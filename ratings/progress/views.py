import csv
from collections.abc import Callable

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from clineval.accounts import mail
from clineval.base.pages import attachment, number, page_of
from ratings.assigning.actions import extend
from ratings.assigning.roster import count_by_member
from ratings.models import Assignment, Review, Routing
from ratings.onboarding import actions as onboarding
from ratings.onboarding import training
from ratings.onboarding.steps import STEP_NAMES, steps_of
from ratings.progress import board, reminders, snapshots
from ratings.progress.tally import seconds_worked
from ratings.rater.problems import open_problems
from studies import audit
from studies.access import requires
from studies.links import link_to_copy
from studies.models import Member
from studies.tables.formulas import guarded
from studies.words import counted

# What a coordinator can do for one rater, with what the page then says.
DEEDS: dict[str, tuple[Callable[[Member, Member], None], str]] = {
    "extend": (extend, "{} has another week."),
    "withdraw": (onboarding.withdraw, "{} is withdrawn. Their waiting work goes to others."),
    "rejoin": (onboarding.rejoin, "{} can be given work again."),
    "retrain": (training.allow_another_try, "{} does the training again before rating."),
    "waive": (onboarding.waive_training, "{} may rate without passing the training."),
}


@requires("coordinator")
def progress(request: HttpRequest, viewer: Member) -> HttpResponse:
    study = viewer.study
    if study.is_draft:
        return redirect("launch", study.slug)
    tally, taken_at = snapshots.figures(study, "progress")
    context = {"routing": Routing.objects.filter(study=study).first(), "taken_at": taken_at}
    if tally is None:
        return render(request, "progress/progress.html", context)
    rows = board.rater_rows(study, tally)
    return render(
        request,
        "progress/progress.html",
        {
            **context,
            "page": page_of(request, rows),
            "totals": board.totals(rows),
            "responses": sum(tally["states"].values()),
            "finished": tally["states"].get(Review.State.RESOLVED, 0),
            "specialties": tally["specialties"],
            "problems": open_problems(study).count(),
            "mail": mail.is_set_up(),
        },
    )


@requires("coordinator")
def rater(request: HttpRequest, viewer: Member, pk: int) -> HttpResponse:
    study = viewer.study
    member = get_object_or_404(study.members, pk=pk)
    if request.method == "POST":
        if (deed := request.POST.get("deed", "")) not in DEEDS or not member.is_rater:
            raise Http404
        act, outcome = DEEDS[deed]
        act(member, viewer)
        messages.success(request, outcome.format(member))
        return redirect("rater-progress", study.slug, pk)
    tally = snapshots.figures(study, "progress")[0] or {"raters": {}, "seconds": {}}
    row = next((r for r in board.rater_rows(study, tally) if r.member == member), None)
    if row is None:
        raise Http404
    steps = steps_of(member, row.standing)
    context = {
        "row": row,
        "steps": [(STEP_NAMES[step], done) for step, done in steps.items()],
        "has_training": "training" in steps,
        "mail": mail.is_set_up(),
        "reminder": row.waiting
        and reminders.reminder_text(member, row.waiting, row.due, link_to_copy(member, viewer)),
    }
    return render(request, "progress/rater.html", context)


@require_POST
@requires("coordinator")
def remind(request: HttpRequest, viewer: Member) -> HttpResponse:
    only = [number(request.POST, "rater")] if request.POST.get("rater") else None
    sent, skipped = reminders.remind(viewer.study, viewer, only)
    text = f"Sent {counted(sent, 'reminder')}."
    if skipped:
        text += f" {skipped} had one in the last day, or cannot be mailed."
    (messages.success if sent else messages.info)(request, text)
    return redirect("progress", viewer.study.slug)


@requires("coordinator")
def hours(request: HttpRequest, viewer: Member) -> HttpResponse:
    study = viewer.study
    tally = snapshots.if_fresh(study, "progress")  # As its page has just shown them.
    worked = {int(pk): n for pk, n in tally["seconds"].items()} if tally else seconds_worked(study)
    done = count_by_member(worked, Assignment.State.DONE)
    response = HttpResponse(
        "\ufeff", "text/csv; charset=utf-8", headers=attachment(f"{study.slug}-hours.csv")
    )
    writer = csv.writer(response)
    writer.writerow(
        ["rater", "name", "email", "ratings", "rating_hours", "training_hours", "hours"]
    )
    members = study.members.filter(pk__in=worked, is_imported=False).select_related("user")
    for member in members.order_by("pk"):
        parts = (*worked[member.pk], sum(worked[member.pk]))
        who = map(guarded, (member.code, member.name, member.email))
        writer.writerow([*who, done.get(member.pk, 0), *(f"{part / 3600:.2f}" for part in parts)])
    audit.record(study, viewer, "hours.downloaded")
    return response
