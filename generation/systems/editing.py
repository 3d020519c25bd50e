"""The pages on which a system is added, changed and removed."""

from collections.abc import Callable

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from clineval.base.pages import number
from generation.models import Connection, Recipe
from generation.prompts import PLAIN
from generation.systems import actions
from generation.systems.fields import known_fields
from generation.systems.forms import SystemForm
from generation.systems.views import recipe_or_404
from studies.access import requires
from studies.forms import refusal_on
from studies.jobs.views import as_job
from studies.key import require_sight_of_systems
from studies.models import Member


@requires("coordinator")
def add(request: HttpRequest, viewer: Member) -> HttpResponse:
    study = viewer.study
    require_sight_of_systems(study, viewer)
    if copied := number(request.GET, "copy"):
        start = recipe_or_404(viewer, copied)
    else:
        connected = Connection.objects.open_to(study).exists()
        start = Recipe(
            source=Recipe.Source.API if connected else Recipe.Source.PASTED,
            prompt_document=actions.prompt_named(study).model_dump(),
        )
    form = SystemForm(request.POST or None, viewer, start, f"{start.name} (copy)" if copied else "")

    def save(name: str) -> Recipe:
        return actions.add_system(study, viewer, name, form.fill(Recipe()))

    return _page(request, viewer, form, save, "Add a system")


@requires("coordinator")
def change(request: HttpRequest, viewer: Member, pk: int) -> HttpResponse:
    recipe = recipe_or_404(viewer, pk)
    form = SystemForm(request.POST or None, viewer, recipe, recipe.name)

    def save(name: str) -> Recipe:
        actions.change_system(form.fill(recipe), viewer, name)
        return recipe

    return _page(request, viewer, form, save, f"Change {recipe.name}")


def _page(
    request: HttpRequest,
    viewer: Member,
    form: SystemForm,
    save: Callable[[str], Recipe],
    title: str,
) -> HttpResponse:
    study = viewer.study
    if form.is_valid():
        with refusal_on(form):
            return redirect("system", study.slug, save(form.cleaned_data["name"]).pk)
    context = {
        "form": form,
        "title": title,
        "prompts": [prompt.model_dump() for prompt in study.protocol.prompts or [PLAIN]],
        "placeholders": [f"{{{{{name}}}}}" for name in known_fields(study, study.cases.all()[:50])],
    }
    return render(request, "generation/system_form.html", context)


@requires("coordinator")
@require_POST
def repeats(request: HttpRequest, viewer: Member, pk: int) -> HttpResponse:
    actions.raise_repeats(recipe_or_404(viewer, pk), viewer, number(request.POST, "repeats"))
    return redirect("systems", viewer.study.slug)


@requires("coordinator")
@as_job("Removing the system")
@require_POST
def remove(request: HttpRequest, viewer: Member, pk: int) -> HttpResponse:
    actions.remove_system(recipe_or_404(viewer, pk), viewer)
    messages.success(request, "The system is removed.")
    return redirect("systems", viewer.study.slug)
