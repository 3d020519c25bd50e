"""Setting judges up and running them. No score is shown here, since coordinators may rate."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from clineval.base.pages import number
from generation.judges import actions, gates, judging
from generation.judges.forms import GateForm, JudgeForm
from generation.judges.record import describe_judge, failures_of, scores_of
from generation.models import Judge, Run
from generation.runs.actions import latest_run
from generation.runs.locking import may_run
from generation.runs.progress import progress_of
from generation.runs.views import StartPage
from studies.access import requires
from studies.errors import Refused
from studies.forms import refusal_on
from studies.jobs.views import as_job, in_a_large_study
from studies.key import sees_systems
from studies.models import Member


def judge_or_404(viewer: Member, pk: int) -> Judge:
    judges = Judge.objects.filter(study=viewer.study).select_related("study", "recipe__connection")
    return get_object_or_404(judges, pk=pk)


@requires("coordinator")
def judges(request: HttpRequest, viewer: Member) -> HttpResponse:
    study = viewer.study
    run = latest_run(study, Run.Kind.JUDGING)
    found = actions.judges_of(study)
    calls = judging.calls_in_a_run(study) if found else 0
    rows = [
        {"judge": each, "scored": scores_of(each), "failed": failures_of(each)}
        | {"wanted": calls * each.recipe.repeats if each.recipe else 0}
        for each in found
    ]
    context = {
        "rows": rows,
        "progress": progress_of(run) if run else None,
        "is_open": may_run(Run.Kind.JUDGING, study.state),
        "has_work": any(row["scored"] < row["wanted"] for row in rows),  # type: ignore[operator]
        "has_scores": any(row["scored"] for row in rows),
    }
    return render(request, "judges/judges.html", context)


_START = StartPage(
    *("Score the responses", "judge", "Make", "call"),
    *(judging.callable_judges, judging.plan_scores, judging.start_judging),
)


@requires("coordinator")
@as_job("Preparing the run", in_a_large_study)
def start(request: HttpRequest, viewer: Member) -> HttpResponse:
    return _START.answer(request, viewer, in_full=True)


@requires("coordinator")
def judge(request: HttpRequest, viewer: Member, pk: int) -> HttpResponse:
    study, found = viewer.study, judge_or_404(viewer, pk)
    form = GateForm(request.POST or None, study)
    if sees_systems(study, viewer) and form.is_valid():
        with refusal_on(form):
            recipe = gates.add_gated_system(found, viewer, *form.chosen())
            return redirect("system", study.slug, recipe.pk)
    context = {"judge": found, "details": describe_judge(found)}
    context["form"] = form if sees_systems(study, viewer) else None
    context |= {"begun": actions.has_begun(found), "is_open": may_run("judging", study.state)}
    if found.recipe:
        context["code"] = code = request.GET.get("case", "").strip().replace("\x00", "")
        try:
            context["code"], context["calls"] = judging.preview(found, code)
        except Refused as refusal:
            context["problem"] = refusal
    return render(request, "judges/judge.html", context)


@requires("coordinator")
def edit(request: HttpRequest, viewer: Member, pk: int = 0) -> HttpResponse:
    study, copied = viewer.study, number(request.GET, "copy")
    source = judge_or_404(viewer, pk or copied) if pk or copied else Judge()
    if source.pk and not source.recipe:
        raise Http404
    name = source.name if pk else f"{source.name} (copy)" * bool(copied)
    form = JudgeForm(request.POST or None, study, source, name)
    if form.is_valid():
        with refusal_on(form):
            saved = actions.save_judge(study, viewer, *form.fill(source if pk else Judge()))
            return redirect("judge", study.slug, saved.pk)
    title = f"Change {name}" if pk else "Add a judge"
    return render(request, "judges/form.html", {"form": form, "title": title})


@requires("coordinator")
@as_job("Removing the judge")
@require_POST
def remove(request: HttpRequest, viewer: Member, pk: int) -> HttpResponse:
    actions.remove_judge(judge_or_404(viewer, pk), viewer)
    messages.success(request, "The judge is removed.")
    return redirect("judges", viewer.study.slug)
