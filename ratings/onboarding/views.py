"""A rater's way in: one address that always shows their next step."""

import time
from typing import Any

from django.core import signing
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from ratings.models import Standing, TrainingAnswer
from ratings.onboarding import actions, forms, training
from ratings.onboarding.marking import asked_about, mark
from ratings.onboarding.steps import STEP_NAMES, Step, digest, steps_left, steps_of
from ratings.rater.reading import reading_from
from studies.access import requires
from studies.models import Member
from studies.protocol import InvalidAnswers
from studies.rubric_form import read_form

FORMS: dict[Step, type[forms.StepForm]] = {
    Step.INSTRUCTIONS: forms.InstructionsForm,
    Step.CONSENT: forms.ConsentForm,
    Step.INTERESTS: forms.InterestsForm,
    Step.PROFILE: forms.ProfileForm,
    Step.KEY: forms.KeyForm,
    Step.EXAMPLES: forms.ExamplesForm,
}


@requires("rater")
def onboarding(request: HttpRequest, viewer: Member) -> HttpResponse:
    standing = Standing.objects.filter(member=viewer).first() or Standing(member=viewer)
    if viewer.study.is_over or not (left := steps_left(viewer, standing)):
        return redirect("rate", viewer.study.slug)
    step = left[0]
    if step == Step.WITHDRAWN:
        return redirect("withdraw", viewer.study.slug)
    # A form from the back button or a second tab belongs to a step that is done.
    if request.method == "POST" and request.POST.get("step") != step:
        return redirect("onboarding", viewer.study.slug)
    context: dict[str, Any] = {"step": step, "steps": _trail(viewer, standing, step)}
    if step == Step.TRAINING:
        return _training(request, viewer, context)
    form = FORMS[step](viewer, request.POST or None)
    if form.is_valid():
        form.save()
        return redirect("onboarding", viewer.study.slug)
    context |= {"form": form, "shown": digest(viewer.study.protocol.onboarding.consent)}
    return render(request, f"onboarding/{step}.html", context | _guide(viewer))


@requires("rater")
def instructions(request: HttpRequest, viewer: Member) -> HttpResponse:
    return render(request, "onboarding/guide.html", _guide(viewer))


@requires("rater")
def feedback(request: HttpRequest, viewer: Member, attempt: int, pk: int) -> HttpResponse:
    own = TrainingAnswer.objects.filter(member=viewer, attempt=attempt).select_related("item")
    answer = get_object_or_404(own, item=pk)
    context = {"item": answer.item, "marks": training.marks_of(viewer, answer)}
    standing = Standing.objects.of(viewer)
    if standing.training == Standing.Training.PASSED and standing.attempt == attempt:
        context["passed_with"] = f"{standing.percent}%"
    return render(request, "onboarding/feedback.html", context)


@require_POST
@requires("rater")
def retrain(request: HttpRequest, viewer: Member) -> HttpResponse:
    training.retrain(viewer)
    return redirect("onboarding", viewer.study.slug)


@requires("rater")
def withdraw(request: HttpRequest, viewer: Member) -> HttpResponse:
    if request.method == "POST":
        if "rejoin" in request.POST:
            actions.rejoin(viewer, viewer)
            return redirect("onboarding", viewer.study.slug)
        actions.withdraw(viewer, viewer)
        return redirect("withdraw", viewer.study.slug)
    standing = Standing.objects.filter(member=viewer).first()
    return render(request, "onboarding/withdraw.html", {"standing": standing})


def _trail(member: Member, standing: Standing, current: Step) -> list[tuple[Any, bool, bool]]:
    steps = steps_of(member, standing).items()
    return [(STEP_NAMES[step], done, step == current) for step, done in steps]


def _guide(member: Member) -> dict[str, Any]:
    protocol = member.study.protocol
    dimensions = protocol.dimensions_for(member.group, pair=None)
    keys = {dimension.key for dimension in dimensions}
    examples = [
        (item, mark(protocol, item, {k: v for k, v in item.reference.items() if k in keys}))
        for item in training.items_for(member)
        if item.is_example
    ]
    return {"protocol": protocol, "dimensions": dimensions, "examples": examples}


def _training(request: HttpRequest, viewer: Member, context: dict[str, Any]) -> HttpResponse:
    # The last unanswered item may have been removed since their last answer.
    standing = training.finish_if_complete(viewer)
    if standing.training == Standing.Training.FAILED:
        return render(request, "onboarding/failed.html", context | _misses(viewer, standing))
    items = training.practice_for(viewer, standing.attempt)
    given = training.answers_of(viewer, standing.attempt)
    if not (left := [item for item in items if item.pk not in given]):
        return redirect("onboarding", viewer.study.slug)
    item, shown_at = left[0], time.time()
    dimensions = asked_about(viewer.study.protocol, item, viewer.group)
    if request.method == "POST":
        pk, attempt, shown_at = _read_ticket(request)
        if (pk, attempt) != (item.pk, standing.attempt):
            if attempt == standing.attempt and pk in given:  # A double tap.
                return redirect("training-feedback", viewer.study.slug, attempt, pk)
            return redirect("onboarding", viewer.study.slug)
        context["answers"], _ = read_form(dimensions, request.POST)
        try:
            training.answer(viewer, item, attempt, context["answers"], time.time() - shown_at)
        except InvalidAnswers as invalid:
            context["problems"] = invalid.problems
        else:
            return redirect("training-feedback", viewer.study.slug, attempt, pk)
    texts: list[Any] = [item.case, {}, "", item.response, [], item.versus or None, []]
    context |= {
        "reading": reading_from(viewer.study, texts),
        "criteria": item.checklist,
        "dimensions": dimensions,
        "number": len(items) - len(left) + 1,
        "total": len(items),
        "ticket": signing.dumps([item.pk, standing.attempt, shown_at], salt=__name__),
    }
    return render(request, "onboarding/practice.html", context)


def _read_ticket(request: HttpRequest) -> tuple[int, int, float]:
    try:
        pk, attempt, shown_at = signing.loads(request.POST.get("ticket", ""), salt=__name__)
    except signing.BadSignature:
        raise Http404 from None
    return pk, attempt, shown_at


def _misses(member: Member, standing: Standing) -> dict[str, Any]:
    asked = member.study.protocol.onboarding
    return {
        "percent": f"{standing.percent}%",
        "pass_mark": f"{asked.pass_mark}%",
        "tries_left": standing.tries_left(asked.training_attempts),
        "missed": training.misses(member, standing.attempt),
    }
