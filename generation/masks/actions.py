"""Changing what raters read of a response: lifting a mask, putting it back, or reformatting."""

from dataclasses import dataclass

from django.db import transaction
from django.db.models import F

from generation.models import Recipe
from studies import audit, key
from studies.audit import Actor
from studies.cases.wording import lock_draft
from studies.errors import Refused
from studies.models import Response, Study
from studies.responses.actions import require_key, system_names
from studies.responses.masking import Mask, apply_masks, find_masks, mask, masks_in_force
from studies.tables.table import tidy

CONTEXT = 70


def names_to_mask(study: Study) -> list[str]:
    return [*system_names(study), *model_names(study)]


def model_names(study: Study) -> list[str]:
    recipes = Recipe.objects.filter(study=study).exclude(system=None).exclude(model="")
    return list(recipes.values_list("model", flat=True))


def responses_to_review(study: Study) -> list[int]:
    """The ids of those that differ from their original, or did until a mask was lifted."""
    subjects = study.events.filter(action="mask.lifted").values_list("subject", flat=True)
    changed = study.responses.exclude(text=F("original")).values_list("pk", flat=True)
    return sorted({*changed, *(int(subject.split()[1]) for subject in subjects)})


@dataclass(frozen=True)
class Finding:
    mask: Mask
    before: str
    after: str
    hidden: bool | None  # None once the text has been reformatted, when it cannot be told.


def findings(response: Response, names: list[str]) -> list[Finding]:
    text, masks = response.original, find_masks(response.original, names)
    in_force = masks_in_force(text, response.text, masks)
    return [
        Finding(
            each,
            text[max(0, each.start - CONTEXT) : each.start],
            text[each.end : each.end + CONTEXT],
            None if in_force is None else each in in_force,
        )
        for each in masks
    ]


@transaction.atomic
def set_mask(response: Response, actor: Actor, start: int, hidden: bool) -> None:
    study = Study.objects.lock(response.study_id)
    if study.is_over or not key.sees_key(study, actor):
        raise Refused("Only a key holder can change a mask, and only until the study is closed.")
    response.refresh_from_db()
    masks = find_masks(response.original, names_to_mask(study))
    in_force = masks_in_force(response.original, response.text, masks)
    if in_force is None or start not in [each.start for each in masks]:
        raise Refused("This response has been reformatted. Change its text on its own page.")
    kept = [each for each in masks if (hidden if each.start == start else each in in_force)]
    response.text = apply_masks(response.original, kept)
    response.save(update_fields=["text"])
    audit.record(study, actor, "mask.restored" if hidden else "mask.lifted", response)


@transaction.atomic
def reformat(response: Response, actor: Actor, text: str, *, keep_names: bool = False) -> None:
    """Change what raters will read. The original stays; giving it as `text` undoes the edit."""
    study, text = response.study, tidy(text)
    require_key(study, actor)
    lock_draft(study, "A response can be reformatted")
    if not text or not response.original:
        raise Refused("A response cannot be emptied, or written where there was none.")
    names = names_to_mask(study)
    shown = text if keep_names else mask(text, names)
    if shown != response.text:
        response.text, response.reformatted = shown, shown != mask(response.original, names)
        response.save(update_fields=["text", "reformatted"])
        action = "response.reformatted" if response.reformatted else "response.restored"
        audit.record(study, actor, action, response)
