"""The list of systems, one system, and starting a run."""

from collections import Counter, defaultdict
from typing import Any

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from clineval.base.pages import number
from generation.knowledge.views import has_much_knowledge
from generation.models import Recipe, Run
from generation.record import describe
from generation.runs.actions import latest_run
from generation.runs.progress import progress_of
from generation.runs.views import StartPage
from generation.systems import generating
from generation.systems.actions import is_fixed, recipes_of
from generation.systems.answering import preview
from studies.access import requires
from studies.jobs.views import as_job, in_a_large_study
from studies.key import require_sight_of_systems, sees_key, sees_systems
from studies.models import Member, Response, Study


def recipe_or_404(viewer: Member, pk: int) -> Recipe:
    require_sight_of_systems(viewer.study, viewer)
    recipes = Recipe.objects.filter(study=viewer.study).exclude(system=None)
    return get_object_or_404(recipes.select_related("study", "system", "connection"), pk=pk)


@requires("coordinator")
def systems(request: HttpRequest, viewer: Member) -> HttpResponse:
    study = viewer.study
    has_key = sees_key(study, viewer)
    run = latest_run(study, Run.Kind.ANSWERS)
    rows = _rows(study, has_key)
    context = {
        "rows": rows,
        "has_key": has_key,
        "sees_systems": sees_systems(study, viewer),
        "progress": progress_of(run) if run else None,
        "can_generate": not study.is_over and any(row["callable"] for row in rows),
        # Only key holders have the counts, so for others there may always be more to do.
        "is_complete": has_key and not any(row["lacking"] for row in rows),
    }
    return render(request, "generation/systems.html", context)


def _rows(study: Study, has_key: bool) -> list[dict[str, Any]]:
    """Results count each letter's missing answers, so by name they are for key holders alone."""
    recipes = {recipe.system_id: recipe for recipe in recipes_of(study)}
    cases = study.cases.usable().count()
    outcomes: dict[int, Counter[str]] = defaultdict(Counter)
    if has_key:
        barred = study.cases.exclude(excluded_reason="", needs_review=False)
        # All, less those of barred cases: the first comes from an index, and the second is small.
        for sign, which in ((1, Q(system__study=study)), (-1, Q(case__in=barred))):
            groups = Response.objects.filter(which).values_list("system", "outcome")
            for system_id, outcome, count in groups.annotate(Count("pk")):
                outcomes[system_id][outcome.replace("_", " ")] += sign * count
    rows = []
    for system in study.systems.order_by("name"):
        recipe, counts = recipes.get(system.pk), outcomes[system.pk]
        wanted = cases * recipe.repeats if recipe else counts.total()
        rows.append(
            {
                "name": system.name,
                "recipe": recipe,
                "callable": recipe and recipe.source == Recipe.Source.API,
                "wanted": wanted,
                "lacking": recipe and counts.total() - counts["failed"] < wanted,
                "answered": counts.pop("answered", 0),
                "others": (+counts).most_common(),
            }
        )
    return rows


_START = StartPage(
    *("Generate responses", "system", "Generate", "response"),
    *(generating.callable_recipes, generating.plan_answers, generating.generate),
)


@requires("coordinator")
@as_job("Preparing the run", lambda r: in_a_large_study(r) or has_much_knowledge(r))
def start(request: HttpRequest, viewer: Member) -> HttpResponse:
    """What one system or host still lacks would point to its letter, so others get the total."""
    return _START.answer(request, viewer, in_full=sees_key(viewer.study, viewer))


@requires("coordinator")
@as_job("Finding the passages", has_much_knowledge)
def system(request: HttpRequest, viewer: Member, pk: int) -> HttpResponse:
    study, recipe = viewer.study, recipe_or_404(viewer, pk)
    has_key, code = sees_key(study, viewer), request.GET.get("case", "").strip()
    cases = study.cases.usable().order_by("pk")
    case = (cases.filter(code=code) if code else cases).first()
    details = describe(recipe)
    if not has_key:  # The number and length of its answers would point to its letter.
        details.pop("Tokens", None)
        del details["Responses to each case"]
    context = {
        "recipe": recipe,
        "details": details,
        "has_key": has_key,
        "fixed": is_fixed(recipe),
        "code": code,
        "codes": cases.values_list("code", flat=True)[:200],
        "case": case,
        "conversation": preview(recipe, case, with_passages=has_key) if case else [],
    }
    return render(request, "generation/system.html", context)


@requires("coordinator")
@require_POST
def try_one(request: HttpRequest, viewer: Member, pk: int) -> HttpResponse:
    case = get_object_or_404(viewer.study.cases.usable(), pk=number(request.POST, "case"))
    call = generating.try_prompt(recipe_or_404(viewer, pk), viewer, case)
    return redirect("call", viewer.study.slug, call.pk)
