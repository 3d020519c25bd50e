"""A study's first page: where it stands on the path, and the next thing to do."""

from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from clineval.site.navigation import STAGES
from ratings.lifecycle.actions import is_launched
from ratings.models import Referral, Review, Standing
from ratings.rater.problems import open_problems
from studies.access import requires
from studies.models import Member, Study
from studies.words import counted


@dataclass
class Step:
    name: str
    summary: str
    route: str
    # What the button says when this is the next thing to do. Empty when nothing waits here.
    action: str = ""
    done: bool = True

    @property
    def page(self) -> str:
        return STAGES[self.name][0][1]


@requires(*Member.ROLES)
def overview(request: HttpRequest, viewer: Member) -> HttpResponse:
    study = viewer.study
    if "coordinator" not in viewer.roles:
        return redirect("rate" if "rater" in viewer.roles else "panel", study.slug)
    steps = [*_preparing(study), *_rating(study)]
    steps.append(_reporting(study, viewer, resolved=steps[-1].done))
    # Once people rate, one who never came must not hide what the study is waiting for.
    waiting = sorted((step for step in steps if step.action), key=lambda step: step.route == "team")
    next_step = next(iter(waiting), None)
    return render(request, "site/overview.html", {"steps": steps, "next": next_step})


def _preparing(study: Study) -> list[Step]:
    rubric = counted(len(study.protocol.dimensions), "dimension")
    frozen = f"frozen as version {study.protocol_number}" if study.protocol_number else "editable"
    steps = [Step("Protocol", f"{rubric}, {frozen}.", "protocol")]
    for name, route, count, noun, action, where in [
        ("Cases", "cases", study.cases.count(), "case", "Import cases", "import"),
        ("Responses", "responses", study.responses.count(), "response", "Add responses", "systems"),
        (
            "Team",
            "team",
            study.members.active().filter(is_rater=True).count(),
            "rater",
            "Invite raters",
            "add-members",
        ),
    ]:
        if count or study.is_over:
            steps.append(Step(name, f"{counted(count, noun)}.", route))
        else:
            steps.append(Step(name, f"No {noun}s yet.", where, action, done=False))
    if study.is_running and (unopened := _not_yet_in(study)):
        people = counted(unopened, "person has", "people have")
        summary = f"{steps[3].summary} {people} not opened their link."
        steps[3] = Step("Team", summary, "team", "Send the links", done=False)
    held = study.cases.held().count()
    if held and not study.is_over:
        summary = f"{counted(held, 'case')} may hold identifiers, and must be reviewed."
        steps[1] = Step("Cases", summary, "cases", "Review the cases", done=False)
    return steps


def _not_yet_in(study: Study) -> int:
    """Raters and panel members who have been neither mailed nor seen."""
    members = study.members.active().filter(Q(is_rater=True) | Q(is_panel=True), is_imported=False)
    unseen = members.filter(invited_at=None, link_opened_at=None, user__last_login=None)
    return unseen.exclude(Exists(Standing.objects.filter(member=OuterRef("pk")))).count()


def _rating(study: Study) -> list[Step]:
    if study.is_draft:
        launch = "Launching freezes the protocol and gives out the responses."
        return [
            Step("Rating", launch, "launch", "Check and launch", done=False),
            Step("Resolve", "Disagreements and harm flags come here.", "desk", done=False),
        ]
    reviews = Review.objects.of(study)
    states = dict(reviews.exclude(state="excluded").values_list("state").annotate(Count("pk")))
    total, finished = sum(states.values()), states.get(Review.State.RESOLVED, 0)
    summary = f"{finished:,} of {counted(total, study.protocol.unit)} finished."
    if study.is_over:
        rating = Step("Rating", summary, "progress")
    elif problems := open_problems(study).count():
        summary += f" Raters report {counted(problems, 'problem')}."
        rating = Step("Rating", summary, "problems", "Read the problems", done=False)
    elif finished == total or not is_launched(study):
        rating = Step("Rating", summary, "close", "Close the study")
    else:
        rating = Step("Rating", summary, "progress", done=False)
    return [rating, _resolving(study, states)]


def _resolving(study: Study, states: dict[str, int]) -> Step:
    flags = Referral.objects.waiting().filter(study=study).count()
    waits = {
        "for a third rater": states.get(Review.State.THIRD),
        "in Delphi": states.get(Review.State.DELPHI),
        "for a decision": states.get(Review.State.DECISION),
        "for the harm panel": flags,
    }
    if listed := ", ".join(f"{count:,} {what}" for what, count in waits.items() if count):
        return Step("Resolve", f"Waiting: {listed}.", "desk", "Open the desk", done=False)
    return Step("Resolve", "Nothing is waiting.", "desk", done=study.is_over)


def _reporting(study: Study, viewer: Member, *, resolved: bool) -> Step:
    blind = "Systems are named." if study.unblinded_at else "Systems are shown as letters."
    if viewer.holds_key and not study.unblinded_at:
        blind = "You hold the key, and see systems by name. Staff without it see letters."
    if not study.is_over:
        summary = "Results appear as ratings arrive." if study.is_draft else "Results are interim."
        return Step("Report", f"{summary} {blind}", "results", done=False)
    summary = f"Results are final{'' if resolved else ', but for what waits at the desk'}. {blind}"
    if viewer.is_admin and not study.unblinded_at:
        return Step("Report", summary, "unblind", "Unblind", done=False)
    return Step("Report", summary, "results", "Read the results")
