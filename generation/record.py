"""How each system's responses were made, for the report's methods and appendix."""

from collections.abc import Iterator
from typing import Any

from django.db.models import F, Max, Min, Sum

from generation.judges.gates import describe_gate, gate_of
from generation.models import Exchange, Recipe
from generation.prompts import sent_turns
from generation.providers.settings import describe_settings
from generation.systems.actions import recipes_of
from studies.models import Study
from studies.words import listed

ACCESS: dict[str, str] = {
    Recipe.Source.PASTED: "A chat window, with answers pasted into ClinEval",
    Recipe.Source.WRITTEN: "Written by clinicians",
}


def describe_systems(study: Study) -> list[dict[str, Any]]:
    """For each system, by name: `name`, `generated`, and `details` and `prompts` as label: text."""
    recipes = {recipe.system_id: recipe for recipe in recipes_of(study)}
    return [
        {
            "name": system.name,
            "generated": system.pk in recipes and recipes[system.pk].source == Recipe.Source.API,
            "details": describe(recipes[system.pk])
            if system.pk in recipes
            else {"Access": "Responses were imported"},
            "prompts": _prompts(recipes[system.pk]) if system.pk in recipes else {},
        }
        for system in study.systems.order_by("name")
    ]


def describe(recipe: Recipe) -> dict[str, str]:
    turns = len(recipe.prompt.turns)
    rated = "all replies, joined" if recipe.prompt.response == "all" else "the last reply"
    stepped = "seed" in recipe.settings and recipe.repeats > 1
    details = {
        "Access": ACCESS.get(recipe.source, "API"),
        "Model requested" if recipe.connection else "Model": recipe.model,
        **as_called(recipe),
        "Prompt": recipe.prompt.name + (f"; {turns} turns; rated: {rated}" if turns > 1 else ""),
        "Responses to each case": f"{recipe.repeats}{', its seed rising by one' * stepped}",
        "Knowledge base": _knowledge(recipe),
        "Gatekeeper": describe_gate(gate) if (gate := gate_of(recipe)) else "",
    }
    if recipe.connection:
        details["Settings"] = describe_settings(recipe.settings)
    details["Authors' note"] = recipe.notes
    return {label: text for label, text in details.items() if text}


def as_called(recipe: Recipe) -> dict[str, str]:
    replies = Exchange.objects.filter(recipe=recipe).exclude(outcome="")
    replies = replies.exclude(call__in=recipe.calls.filter(part__startswith="trial"))
    groups: list[Any] = list(
        replies.values("model_version", "host", "library").annotate(
            first=Min("at"), last=Max("at"), sent=Sum("input_tokens"), got=Sum("output_tokens")
        )
    )
    if not groups:
        return {}

    def each(name: str) -> str:
        return ", ".join(sorted({group[name] for group in groups} - {""}))

    days = [min(g["first"] for g in groups).date(), max(g["last"] for g in groups).date()]
    sent, got = (sum(group[name] or 0 for group in groups) for name in ("sent", "got"))
    return {
        "Version reported": each("model_version"),
        "Host": each("host"),
        "Client library": each("library"),
        "Dates (UTC)": " to ".join(str(day) for day in sorted(set(days))),
        "Tokens": f"{sent:,} in, {got:,} out" if sent or got else "",
    }


def _knowledge(recipe: Recipe) -> str:
    if not recipe.knowledge:
        return ""
    names = list(recipe.knowledge.documents.order_by("name").values_list("name", flat=True))
    otherwise = "the model answered unaided" if recipe.answers_without_sources else "“no sources”"
    return (
        f"{recipe.knowledge.name} ({listed(names, 10)}). Up to {recipe.passages} passages for each "
        f"case, retrieved by BM25; where none was relevant, {otherwise}."
    )


def _prompts(recipe: Recipe) -> dict[str, str]:
    prompt = recipe.prompt
    turns = sent_turns(prompt, with_passages=bool(recipe.knowledge))
    texts = {"system message": prompt.system}
    texts |= {f"turn {n}" if turns[1:] else "prompt": text for n, text in enumerate(turns, 1)}
    return {label: text for label, text in texts.items() if text}


def exchange_rows(study: Study) -> Iterator[dict[str, Any]]:
    """Every request and reply, beside its system's name. Read in short batches."""
    rows = Exchange.objects.filter(recipe__study=study).exclude(recipe__system=None).order_by("pk")
    columns = [f.name for f in Exchange._meta.fields if not f.is_relation]
    named = {"system": F("recipe__system__name"), "case": F("call__case__code")}
    named |= {"repeat": F("call__repeat"), "part": F("call__part")}
    last = 0
    while batch := list(rows.filter(pk__gt=last).values(*columns, **named)[:200]):
        last = batch[-1]["id"]
        yield from batch
