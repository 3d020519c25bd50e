"""Adding, changing and removing systems."""

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from clineval.base.evidence import purging
from generation.models import Call, Connection, Recipe, Run
from generation.models.runs import OPEN_STATES
from generation.prompts import PLAIN, check_prompt
from generation.providers.settings import checked_settings
from generation.providers.template import Template
from generation.systems.fields import check_fields, withheld_fields
from studies import audit
from studies.audit import Actor
from studies.cases.wording import lock_open
from studies.errors import Refused
from studies.key import require_sight_of_systems, sees_key
from studies.models import Response, Study
from studies.protocol.design import Prompt
from studies.responses.actions import add_systems, system_name
from studies.tables.table import identity

MAX_REPEATS = 20
MAX_PASSAGES = 20


def recipes_of(study: Study) -> list[Recipe]:
    recipes = Recipe.objects.filter(study=study).exclude(system=None).order_by("system__name")
    return list(recipes.select_related("study", "system", "connection", "knowledge"))


def prompt_named(study: Study, name: str | None = None) -> Prompt:
    """One of the protocol's prompts; by default its first."""
    prompts = study.protocol.prompts or [PLAIN]
    for prompt in prompts:
        if name is None or prompt.name.casefold() == name.casefold():
            return prompt
    known = ", ".join(prompt.name for prompt in prompts)
    raise Refused(f"The protocol has no prompt called “{name}”. It has: {known}.")


def is_fixed(recipe: Recipe) -> bool:
    """Whether it has responses or is getting them. Failures alone leave it free to be mended."""
    responses = Response.objects.filter(system=recipe.system_id).exclude(outcome="failed")
    return responses.exists() or is_busy(recipe)


def is_busy(recipe: Recipe) -> bool:
    queued = Q(state__in=Call.OPEN, run__state=Run.State.RUNNING)
    in_flight = Q(state=Call.State.LEASED, connection__leased_until__gt=timezone.now())
    return recipe.calls.filter(queued | in_flight).exists()


@transaction.atomic
def add_system(study: Study, actor: Actor, name: str, recipe: Recipe) -> Recipe:
    """`recipe` is unsaved, and needs neither its study nor its system."""
    study = recipe.study = lock_open(study)
    require_sight_of_systems(study, actor)
    if recipe.repeats != 1:
        _require_key_for_repeats(study, actor)
    _check(recipe)
    name = _free_name(study, name)
    recipe.system = add_systems(study, actor, [name])[name]
    recipe.save()
    return recipe


@transaction.atomic
def change_system(recipe: Recipe, actor: Actor, name: str) -> None:
    """Saves the changes made to `recipe`."""
    study = lock_open(recipe.study)
    assert recipe.system
    if is_fixed(recipe):
        raise Refused(
            "This system has responses, or is getting them, so it cannot be changed. "
            "Copy it to compare a variant."
        )
    _check(recipe)
    if name.strip() != recipe.system.name:
        recipe.system.name = _free_name(study, name, recipe.system.pk)
        recipe.system.save(update_fields=["name"])
    Response.objects.filter(system=recipe.system).delete()
    drop_calls(recipe)
    recipe.save()
    audit.record(study, actor, "system.changed")


@transaction.atomic
def raise_repeats(recipe: Recipe, actor: Actor, repeats: int) -> None:
    """The one change that leaves a system's responses as they are."""
    study = lock_open(recipe.study)
    _require_key_for_repeats(study, actor)
    if not recipe.repeats < repeats <= MAX_REPEATS:
        raise Refused(f"Repeats can be raised from {recipe.repeats} to at most {MAX_REPEATS}.")
    recipe.repeats = repeats
    recipe.save(update_fields=["repeats"])
    audit.record(study, actor, "system.repeats_raised", repeats=repeats)


@transaction.atomic
def remove_system(recipe: Recipe, actor: Actor) -> None:
    study = lock_open(recipe.study)
    assert recipe.system
    if is_busy(recipe):
        raise Refused("This system is being called. Pause the run, and let its calls finish.")
    if not study.is_draft and is_fixed(recipe):
        raise Refused("The study is launched, so a system with responses stays in it.")
    responses = Response.objects.filter(system=recipe.system).count()
    drop_calls(recipe)
    with purging():  # A draft's responses may have been judged.
        recipe.system.delete()
    audit.record(study, actor, "system.removed", responses=responses)


def drop_calls(recipe: Recipe) -> None:
    runs = Run.objects.filter(study=recipe.study_id, state__in=OPEN_STATES)
    locked = list(runs.select_for_update(no_key=True).order_by("pk"))
    recipe.calls.all().delete()
    for run in locked:
        run.finish_if_done()


def _require_key_for_repeats(study: Study, actor: Actor) -> None:
    if not sees_key(study, actor):
        raise Refused(
            "Only someone who holds the key can set repeats: a system with more responses than "
            "the others shows under its letter. Ask a study admin who holds it."
        )


def _free_name(study: Study, name: str, own: int | None = None) -> str:
    name = system_name(name)
    if identity(name) in {identity(each.name) for each in study.systems.all() if each.pk != own}:
        raise Refused(f"This study already has a system called “{name}”.")
    return name


def _check(recipe: Recipe) -> None:
    study = recipe.study
    if not 1 <= recipe.repeats <= MAX_REPEATS or not 1 <= recipe.passages <= MAX_PASSAGES:
        raise Refused(f"Repeats run from 1 to {MAX_REPEATS}, and passages to {MAX_PASSAGES}.")
    if recipe.source == Recipe.Source.API:
        check_model(recipe)
    elif recipe.connection or recipe.settings or recipe.knowledge:
        raise Refused("Only a model behind a connection takes settings or a knowledge base.")
    check_prompt(recipe.prompt, withheld_fields(study), has_knowledge=bool(recipe.knowledge))
    check_fields(study, recipe.prompt, study.cases.usable())
    if recipe.connection and recipe.connection.provider == "http":
        Template(**recipe.connection.options).check_carries(recipe.prompt, recipe.settings)


def check_model(recipe: Recipe) -> None:
    """Checks the connection, model and settings of any recipe, and tidies the settings."""
    connection = recipe.connection
    if connection is None:
        raise Refused("Choose the connection through which the model is called.")
    if connection not in Connection.objects.open_to(recipe.study):
        raise Refused(f"This study may not use “{connection}”. A site admin can allow it.")
    recipe.model = recipe.model.strip()
    if len(recipe.model) > 200 or (not recipe.model and connection.provider != "http"):
        raise Refused("Name the model as its provider spells it, in up to 200 characters.")
    recipe.settings = checked_settings(connection.provider, recipe.settings)
