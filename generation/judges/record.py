"""How each judge was asked and how far it has come, for its page and the report."""

from typing import Any

from generation.judges import prompt
from generation.judges.actions import judges_of
from generation.judges.parts import parts_of
from generation.judges.vendors import are_kin
from generation.models import Call, Judge, JudgeScore
from generation.providers.settings import describe_settings
from generation.record import as_called
from generation.systems.actions import recipes_of
from studies.models import Study


def describe_judges(study: Study, *, named: bool) -> list[dict[str, Any]]:
    """For each judge: `name`, `details`, `prompts`, and the systems that it may favour.

    Those are `kin`, from its own vendor, and `gated`. They would tell a letter's name, so unless
    `named` both are empty, and only `has_kin` says that there are some.
    """
    models = {name: name for name in study.systems.values_list("name", flat=True)}
    models |= {recipe.name: recipe.model for recipe in recipes_of(study) if recipe.model}
    described = []
    for judge in judges_of(study):
        own = judge.recipe.model if judge.recipe else judge.name
        kin = sorted(name for name, model in models.items() if are_kin(own, model))
        gated = sorted(judge.gates.values_list("recipe__system__name", flat=True))
        described.append(
            {"name": judge.name, "details": describe_judge(judge), "prompts": _prompts(judge)}
            | {"has_kin": bool(kin), "kin": kin * named, "gated": gated * named}
        )
    return described


def describe_judge(judge: Judge) -> dict[str, str]:
    details, recipe = {"Access": "Scores were imported"}, judge.recipe
    if recipe:
        sizes = [str(len(part.dimensions)) for part in parts_of(judge.study.protocol).values()]
        details = {
            "Model requested": recipe.model,
            **as_called(recipe),
            "Settings": describe_settings(recipe.settings),
            "Strategy": judge.get_strategy_display(),
            "Runs": str(recipe.repeats),
            "Items in each call": ", ".join(sizes),
            "Calls that failed": f"{failures_of(judge):,}",
            "Authors' note": recipe.notes,
        }
    if earlier := judge.scores.count() - scores_of(judge):
        details["Set aside"] = f"{earlier:,} sets of scores, given under an earlier rubric"
    return {label: text for label, text in details.items() if text}


def scores_of(judge: Judge) -> int:
    return JudgeScore.objects.of(judge.study).filter(judge=judge).count()


def failures_of(judge: Judge) -> int:
    failed = Call.objects.filter(recipe=judge.recipe_id, state=Call.State.FAILED)
    parts = tuple(parts_of(judge.study.protocol))
    return sum(part.endswith(parts) for part in failed.values_list("part", flat=True))


def _prompts(judge: Judge) -> dict[str, str]:
    parts = parts_of(judge.study.protocol).values() if judge.recipe else []
    return {
        f"call {number}": prompt.instructions(part, judge.strategy)
        for number, part in enumerate(parts, 1)
    }
