"""The worklist of a system that has no API, and saving what is pasted into it."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from itertools import product

from django.db import transaction
from django.utils import timezone

from clineval.base.evidence import purging
from generation.models import Call, Exchange, Recipe
from generation.prompts import conversation
from generation.providers.base import split_reasoning
from generation.runs.planning import shuffled
from generation.systems.answering import Answering
from generation.systems.fields import case_fields, whole_text
from studies import audit, key
from studies.audit import Actor
from studies.cases.wording import lock_open
from studies.errors import Refused
from studies.models import Case, Response

MAX_CHARACTERS = 200_000
# Shorter answers, such as "Yes.", can honestly be the same twice.
SHORTEST_COPY = 40


class Doubtful(Refused):
    """Nearly always a slip in copying, but the user may insist."""


@dataclass(frozen=True)
class Paste:
    replies: list[str]  # One for each turn that is rated.
    outcome: str = Response.Outcome.ANSWERED
    version: str = ""
    day: date | None = None
    author: str = ""


def worklist(recipe: Recipe) -> list[tuple[int, int]]:
    """The cases and repeats still to do, in the study's seeded random order."""
    study = recipe.study
    cases = study.cases.usable().values_list("pk", "code")
    order = [pk for pk, _ in sorted(cases, key=lambda case: shuffled(study, case[1]))]
    # By way of the cases, an index answers without reading any text.
    given = Response.objects.filter(case__in=study.cases.values("pk"), system=recipe.system_id)
    done = set(given.values_list("case", "repeat"))
    everything = ((pk, repeat) for repeat in range(1, recipe.repeats + 1) for pk in order)
    return [item for item in everything if item not in done]


def prompts_to_copy(recipe: Recipe, case: Case) -> list[str]:
    """A chat window has no place for a system message, so it leads the first turn."""
    replies = [""] * (len(recipe.prompt.turns) - 1)
    messages = conversation(recipe.prompt, case_fields(recipe.study, case), replies)
    turns = [each["content"] for each in messages if each["role"] == "user"]
    if messages[0]["role"] == "system":
        turns[0] = f"{messages[0]['content']}\n\n{turns[0]}"
    return turns


def answer_text(pasted: str) -> str:
    return split_reasoning(pasted.replace("\r\n", "\n"))[0]


@transaction.atomic
def save_paste(
    recipe: Recipe, actor: Actor, case: Case, repeat: int, paste: Paste, insist: bool = False
) -> Response:
    study = lock_open(recipe.study)
    replies = [answer_text(reply) for reply in paste.replies]
    call = Call(recipe=recipe, case=case, repeat=repeat, state=Call.State.DONE)
    call.outcome, call.memory = paste.outcome, {"replies": replies}
    response = Answering(recipe).response(call)
    response.author = paste.author
    earlier = Response.objects.filter(case=case, system=recipe.system_id, repeat=repeat).first()
    if earlier and (earlier.original, earlier.outcome) == (response.original, response.outcome):
        return earlier  # A double click.
    if earlier:
        raise Refused(f"Case {case.code} already has its answer. Someone may have just added it.")
    prompts = prompts_to_copy(recipe, case)
    _check(recipe, paste, repeat)
    if paste.outcome == Response.Outcome.ANSWERED:
        _check_not_the_prompt(replies, [*prompts, whole_text(study, case)])
        if not insist:
            _check_not_the_whole_chat(replies, prompts)
            _check_not_a_copy(response, replies)
    key.give_key(actor, "pasted a response")
    response.save()
    recipe.calls.filter(case=case, repeat=repeat).delete()  # Of a response since deleted.
    call.save()
    Exchange.objects.create(
        call=call,
        recipe=recipe,
        sent={"messages": [{"role": "user", "content": prompt} for prompt in prompts]},
        at=datetime.combine(paste.day, time(12), UTC) if paste.day else timezone.now(),
        outcome=paste.outcome,
        model_version=paste.version,
        text="\n\n".join(paste.replies),
    )
    audit.record(study, actor, "response.pasted")
    return response


def _check(recipe: Recipe, paste: Paste, repeat: int) -> None:
    if recipe.source == Recipe.Source.API or not 1 <= repeat <= recipe.repeats:
        raise Refused("This is not on the system's worklist.")
    if recipe.source == Recipe.Source.PASTED and not paste.version:
        raise Refused("Give the model's version, as the chat window shows it.")
    if paste.day and paste.day > timezone.now().date() + timedelta(days=1):
        raise Refused("The date is in the future.")
    if sum(map(len, paste.replies)) > MAX_CHARACTERS:
        raise Refused(f"An answer has up to {MAX_CHARACTERS:,} characters.")


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def _check_not_the_prompt(replies: list[str], prompts: list[str]) -> None:
    for reply in replies:
        if not reply:
            raise Refused("An answer is missing. Paste it, or choose what happened instead.")
        if _words(reply) in map(_words, prompts):
            raise Refused("That is the prompt, not the answer. Copy the answer and paste again.")


def _check_not_the_whole_chat(replies: list[str], prompts: list[str]) -> None:
    for reply, prompt in product(map(_words, replies), map(_words, prompts)):
        if reply.removeprefix("you said ").startswith(f"{prompt} "):
            raise Doubtful("That begins with the prompt. Paste the answer alone.")


def _check_not_a_copy(response: Response, replies: list[str]) -> None:
    if len(set(replies)) < len(replies):
        raise Doubtful("Two turns have the same answer. Copy each turn's own.")
    same = Response.objects.filter(study=response.study_id, original=response.original)
    code = same.values_list("case__code", flat=True).first()
    if code and len(response.original) >= SHORTEST_COPY:
        raise Doubtful(f"This answer is already saved for case {code}. Copy the new one.")


@transaction.atomic
def undo_paste(recipe: Recipe, actor: Actor, case: Case, repeat: int) -> None:
    study = lock_open(recipe.study)
    if not study.is_draft or recipe.source == Recipe.Source.API:
        raise Refused("Raters may have seen this answer. Exclude it on the Responses page instead.")
    with purging():  # Of any scores that judges gave it.
        Response.objects.filter(case=case, system=recipe.system_id, repeat=repeat).delete()
    recipe.calls.filter(case=case, repeat=repeat).delete()
    audit.record(study, actor, "response.paste_undone")
