"""Planning and starting the runs that get responses."""

from collections.abc import Iterable, Sequence
from uuid import uuid4

from django.db import transaction
from django.db.models import Exists, OuterRef

from generation.judges.gates import gate_of
from generation.judges.gating import plan_gate
from generation.knowledge.retrieval import quote
from generation.models import Call, Recipe, Run
from generation.prompts import check_prompt, conversation, count_tokens
from generation.runs.actions import start_run
from generation.runs.locking import lock_for
from generation.runs.planning import Plan, Planned, cases_in_order, reply_tokens
from generation.systems.actions import recipes_of
from generation.systems.answering import Answering
from generation.systems.fields import check_fields, whole_text, withheld_fields
from studies import key
from studies.audit import Actor
from studies.errors import Refused
from studies.models import Case, Response, Study

# How many cases are searched to foresee what a knowledge base will add.
SAMPLE = 50


def callable_recipes(study: Study, names: Sequence[str] = ()) -> list[Recipe]:
    recipes = [recipe for recipe in recipes_of(study) if recipe.source == Recipe.Source.API]
    if not recipes:
        raise Refused("This study has no system that is called through a connection. Add one.")
    for name in set(names) - {recipe.name for recipe in recipes}:
        known = ", ".join(recipe.name for recipe in recipes)
        raise Refused(f"No system called “{name}” has a connection. These do: {known}.")
    return [recipe for recipe in recipes if not names or recipe.name in names]


def plan_answers(study: Study, recipes: Sequence[Recipe], failures_only: bool = False) -> Plan:
    """A call for every response that is missing or has failed.

    The systems take each case together, so that a run cut short still compares like with like.
    """
    cases = cases_in_order(study)
    texts = {case.pk: count_tokens(whole_text(study, case)) for case in cases}
    if not texts:
        raise Refused("This study has no case that can be sent. Import cases, or review them.")
    plan = Plan()
    for recipe in recipes:
        check_prompt(recipe.prompt, withheld_fields(study), has_knowledge=bool(recipe.knowledge))
        check_fields(study, recipe.prompt, study.cases.usable())
        responses = Response.objects.filter(system=recipe.system_id)
        outcomes = {row[:2]: row[2] for row in responses.values_list("case", "repeat", "outcome")}
        wanted = ("failed",) if failures_only else ("failed", None)
        missing = [
            (case, repeat)
            for repeat in range(1, recipe.repeats + 1)
            for case in cases
            if outcomes.get((case.pk, repeat)) in wanted
        ]
        gate = gate_of(recipe)
        called = (recipe, gate and gate.judge.recipe)
        plan.all_hosts |= {each.connection.host for each in called if each and each.connection}
        if missing:
            _plan_system(plan, recipe, missing, texts)
            if gate:
                plan_gate(plan, gate, recipe, [texts[case.pk] for case, _ in missing])
    plan.sort(cases)
    if held := study.cases.held().count():
        plan.notes.append(f"Cases not sent until their likely identifiers are reviewed: {held:,}.")
    return plan


def _plan_system(
    plan: Plan, recipe: Recipe, missing: list[tuple[Case, int]], texts: dict[int, int]
) -> None:
    prompt, reply = recipe.prompt, reply_tokens(recipe)
    turns = len(prompt.turns)
    # Each turn sends the whole conversation so far.
    own_words = [
        count_tokens("".join(each["content"] for each in conversation(prompt, {}, [""] * turn)))
        for turn in range(turns)
    ]
    passages = _passage_tokens(plan, recipe, [case for case, _ in missing])
    first = own_words[0] + passages + reply
    plan.calls += [Planned(recipe, case.pk, first + texts[case.pk], n) for case, n in missing]
    besides = sum(own_words) + turns * passages + reply * turns * (turns - 1) // 2
    tokens_in = sum(turns * texts[case.pk] + besides for case, _ in missing)
    plan.count(recipe, turns * len(missing), tokens_in)


def _passage_tokens(plan: Plan, recipe: Recipe, cases: list[Case]) -> int:
    if not recipe.knowledge:
        return 0
    work, sample = Answering(recipe), cases[:: -(-len(cases) // SAMPLE)]
    found = [work.passages_for(whole_text(recipe.study, case)) for case in sample]
    if bare := found.count([]):
        fate = "are asked without any" if recipe.answers_without_sources else "end as “no sources”"
        plan.notes.append(
            f"“{recipe.knowledge}” has no passage for {bare} of {len(sample)} cases searched. "
            f"For {recipe.name}, such cases {fate}."
        )
    return sum(count_tokens(quote(each)) for each in found) // max(1, len(sample) - bare)


def generate(study: Study, actor: Actor, plan: Plan, budget: int | None = None) -> Run:
    _forget_deleted(study, {call.recipe for call in plan.calls})
    return start_run(study, actor, Run.Kind.ANSWERS, plan.calls, budget)


@transaction.atomic
def _forget_deleted(study: Study, recipes: Iterable[Recipe]) -> None:
    """A response that has been deleted is made anew; any other finished call is never repeated."""
    lock_for(study, Run.Kind.ANSWERS)
    for recipe in recipes:
        kept = Response.objects.filter(
            system=recipe.system_id, case=OuterRef("case"), repeat=OuterRef("repeat")
        ).exclude(outcome=Response.Outcome.FAILED)
        recipe.calls.filter(~Exists(kept), state=Call.State.DONE, part="").delete()


@transaction.atomic
def try_prompt(recipe: Recipe, actor: Actor, case: Case) -> Call:
    """Runs the conversation for one case, and makes no response."""
    if recipe.source != Recipe.Source.API:
        raise Refused("Only a system with a connection can be tried here.")
    key.give_key(actor, "tried a prompt")
    call = Planned(recipe, case.pk, part=f"trial {uuid4()}")
    start_run(recipe.study, actor, Run.Kind.TRIAL, [call])
    return recipe.calls.get(case=case, part=call.part)
