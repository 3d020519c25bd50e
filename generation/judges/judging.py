"""Planning and starting the runs that get judges' scores."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import permutations, starmap
from random import Random
from typing import NamedTuple

from django.db.models import QuerySet
from django.db.models.functions import Length

from generation.judges import prompt
from generation.judges.actions import judges_of
from generation.judges.parts import parts_of
from generation.judges.scoring import Scorer, call_part
from generation.models import Call, Judge, JudgeScore, Run
from generation.prompts import count_tokens
from generation.providers.base import Message
from generation.runs.actions import start_run
from generation.runs.planning import Plan, Planned, cases_in_order, reply_tokens, shuffled
from generation.systems.fields import whole_text
from studies.audit import Actor
from studies.errors import Refused
from studies.models import Response, Study


class _Subject(NamedTuple):
    """A response or a pair, with the tokens of its text and of its case's criteria."""

    response: int
    versus: int | None
    case: int
    size: int
    criteria: int


def judgeable(study: Study) -> QuerySet[Response]:
    """Ratings can be imported without the text that they are about."""
    responses = study.responses.ratable().exclude(pk__in=study.responses.filter(text=""))
    return responses.exclude(case__criteria="") if study.protocol.checklist else responses


def ordered_pairs(study: Study) -> list[tuple[int, int]]:
    """Every two responses to a case, both ways round: models favour one side or the other."""
    together = defaultdict(list)
    if study.protocol.preferences:
        for pk, *place in judgeable(study).values_list("pk", "case", "repeat"):
            together[*place].append(pk)
    return [pair for responses in together.values() for pair in permutations(responses, 2)]


def calls_in_a_run(study: Study) -> int:
    counts = {False: judgeable(study).count(), True: len(ordered_pairs(study))}
    return sum(counts[part.is_pair] for part in parts_of(study.protocol).values())


def callable_judges(study: Study, names: Sequence[str] = ()) -> list[Judge]:
    judges = [judge for judge in judges_of(study) if judge.recipe]
    if not judges:
        raise Refused("This study has no judge that is called through a connection. Add one.")
    for name in set(names) - {judge.name for judge in judges}:
        known = ", ".join(judge.name for judge in judges)
        raise Refused(f"No judge called “{name}” has a connection. These do: {known}.")
    return [judge for judge in judges if not names or judge.name in names]


def plan_scores(study: Study, judges: Sequence[Judge], failures_only: bool = False) -> Plan:
    """A call for each part of the rubric that a judge has yet to score, in each of its runs.

    First runs come first, in a random order of cases, so a run cut short has scored a fair sample.
    """
    rows = list(judgeable(study).values_list("pk", "case", Length("text")))
    if not rows:
        raise Refused("This study has no response to judge. Import or generate some.")
    # Staff see calls' numbers, and responses are stored system by system.
    Random().shuffle(rows)
    cases = cases_in_order(study)
    tokens = {c.pk: (count_tokens(whole_text(study, c)), count_tokens(c.criteria)) for c in cases}
    own = {pk: (case, length // 4) for pk, case, length in rows if case in tokens}
    pairs = [(a, b) for a, b in ordered_pairs(study) if a in own and b in own]
    Random().shuffle(pairs)

    def subject(response: int, versus: int | None = None) -> _Subject:
        case, size = own[response]
        size += tokens[case][0] + (own[versus][1] if versus else 0)
        return _Subject(response, versus, case, size, tokens[case][1])

    plan, subjects = Plan(), [*map(subject, own), *starmap(subject, pairs)]
    for judge in judges:
        _plan_judge(plan, judge, subjects, failures_only)
    plan.sort(cases)
    return plan


def _plan_judge(plan: Plan, judge: Judge, subjects: list[_Subject], failures_only: bool) -> None:
    assert judge.recipe
    recipe, reply = judge.recipe, reply_tokens(judge.recipe)
    scored = set(
        JudgeScore.objects.filter(judge=judge).values_list("response", "versus", "run", "part")
    )
    failed = set(recipe.calls.filter(state=Call.State.FAILED).values_list("part", "repeat"))
    for key, part in parts_of(judge.study.protocol).items():
        own = count_tokens(prompt.instructions(part, judge.strategy))
        ticked = bool(part.protocol.checklist)
        calls = [
            Planned(
                recipe,
                case,
                own + size + ticked * more + reply,
                run,
                call_part(pk, key, versus),
                pk,
            )
            for run in range(1, recipe.repeats + 1)
            for pk, versus, case, size, more in subjects
            if bool(versus) == part.is_pair and (pk, versus, run, key) not in scored
            if not failures_only or (call_part(pk, key, versus), run) in failed
        ]
        if calls:
            plan.calls += calls
            plan.count(recipe, len(calls), sum(call.estimate - reply for call in calls))


def start_judging(study: Study, actor: Actor, plan: Plan, budget: int | None = None) -> Run:
    return start_run(study, actor, Run.Kind.JUDGING, plan.calls, budget)


def preview(judge: Judge, code: str = "") -> tuple[str, list[list[Message]]]:
    """A case's code, and each call about one of its responses. The choice tells of no system."""
    study, scorer = judge.study, Scorer(judge)
    responses = judgeable(study).select_related("case")
    first = (responses.filter(case__code=code) if code else responses).order_by("case").first()
    if first is None and code:
        raise Refused(f"No case called “{code}” has a response to judge.")
    texts = {"case": "(the case)", "response": "(the response)"}
    both = {"case": "(the case)", "response-1": "(one response)", "response-2": "(another)"}
    if first:
        own = sorted(responses.filter(case=first.case), key=lambda r: shuffled(study, r.text))
        texts = scorer.texts(first.case, own[0])
        both = scorer.texts(first.case, own[0], own[1]) if own[1:] else both
    calls = [
        scorer.request(part, both if part.is_pair else texts, {}).messages
        for part in scorer.parts.values()
    ]
    return first.case.code if first else "", calls
