"""The training set, and a rater's attempts at it."""

import json
from collections import Counter
from random import Random

from django.db import transaction

from ratings.models import Standing, TrainingAnswer, TrainingItem
from ratings.onboarding.marking import Mark, check, mark, percent_matching
from studies import audit
from studies.audit import Actor
from studies.cases.identifiers import find_identifiers
from studies.cases.wording import listed_in
from studies.errors import Refused
from studies.models import Member, Study
from studies.protocol import Answers, InvalidAnswers, Protocol
from studies.words import listed

MOST_ITEMS = 100
LONGEST_TEXT = 50_000
# Longer than this on one response, and the rater was doing something else.
LONGEST_SECONDS = 15 * 60


class MayIdentify(Refused):
    def __init__(self, item: TrainingItem, found: list[str]) -> None:
        super().__init__(
            f"In the item that starts “{item.case[:40]}”, this may identify someone: "
            f"{listed(found, 10)}. Take it out, or tick the box to say that it identifies nobody."
        )


def items_of(study: Study) -> list[TrainingItem]:
    return list(TrainingItem.objects.filter(study=study, is_removed=False))


def unfit_items(study: Study) -> list[TrainingItem]:
    """Those whose reference scores no longer fit the rubric."""
    return [item for item in items_of(study) if not fits(study.protocol, item)]


def fits(protocol: Protocol, item: TrainingItem) -> bool:
    try:
        return bool(check(protocol, item, item.reference))
    except InvalidAnswers:
        return False


def items_for(member: Member) -> list[TrainingItem]:
    """Those with a reference for something that this rater's group is asked."""
    protocol = member.study.protocol
    asked = {dimension.key for dimension in protocol.dimensions_for(member.group, pair=None)}
    return [i for i in items_of(member.study) if fits(protocol, i) and asked & i.reference.keys()]


def practice_for(member: Member, attempt: int) -> list[TrainingItem]:
    """In an order of its own for each attempt, so that retraining is not done from memory."""
    items = [item for item in items_for(member) if not item.is_example]
    return sorted(items, key=lambda item: Random(f"{member.pk} {attempt} {item.pk}").random())


def answers_of(member: Member, attempt: int) -> dict[int, TrainingAnswer]:
    answers = TrainingAnswer.objects.filter(member=member, attempt=attempt).select_related("item")
    return {answer.item_id: answer for answer in answers.order_by("pk")}


def marks_of(member: Member, answer: TrainingAnswer) -> list[Mark]:
    return mark(member.study.protocol, answer.item, answer.answers)


def misses(member: Member, attempt: int) -> list[tuple[TrainingItem, list[Mark]]]:
    """The items on which some mark of theirs differs from the reference."""
    marked = ((one.item, marks_of(member, one)) for one in answers_of(member, attempt).values())
    return [(item, marks) for item, marks in marked if not all(m.matches for m in marks)]


def first_tries(study: Study, items: list[TrainingItem]) -> dict[int, list[Mark]]:
    """Every rater's marks on each item. One that most get wrong may have a doubtful reference."""
    by_pk = {item.pk: item for item in items}
    rows = TrainingAnswer.objects.filter(item__in=items, attempt=1).values_list("item", "answers")
    marks: dict[int, list[Mark]] = {pk: [] for pk in by_pk}
    for (pk, answers), raters in Counter((pk, json.dumps(each)) for pk, each in rows).items():
        marks[pk] += mark(study.protocol, by_pk[pk], json.loads(answers)) * raters
    return marks


@transaction.atomic
def save_item(item: TrainingItem, actor: Actor, *, dismissed: bool = False) -> TrainingItem:
    """An item that someone has answered is replaced, not changed, so their marks stand.

    Like a case, it reaches no rater until what looks like an identifier is removed or `dismissed`.
    """
    study = Study.objects.lock(item.study_id)
    if study.is_over:
        raise Refused("This study is closed, so its training can no longer change.")
    if item.pk is None and len(items_of(study)) >= MOST_ITEMS:
        raise Refused(f"A study has up to {MOST_ITEMS} training items. Remove one first.")
    item.reference = check(study.protocol, item, item.reference)
    if not item.reference:
        raise Refused("Give at least one reference score.")
    if (found := _identifiers(study, item)) and not dismissed:
        raise MayIdentify(item, found)
    if item.pk and TrainingAnswer.objects.filter(item=item).exists():
        TrainingItem.objects.filter(pk=item.pk).update(is_removed=True)
        item.pk, item._state.adding = None, True
    item.save()
    audit.record(study, actor, "training.saved", item, dismissed=len(found))
    return item


def _identifiers(study: Study, item: TrainingItem) -> list[str]:
    names, texts = listed_in(study), (*_texts(item), item.criteria, item.explanation)
    return list(dict.fromkeys(f.text for text in texts for f in find_identifiers(text, names)))


@transaction.atomic
def remove_item(item: TrainingItem, actor: Actor) -> None:
    TrainingItem.objects.filter(pk=item.pk).update(is_removed=True)
    audit.record(item.study, actor, "training.removed", item)


@transaction.atomic
def add_items(
    study: Study, actor: Actor, items: list[TrainingItem], *, dismissed: bool = False
) -> int:
    """Returns how many were new: one with the same case and responses is there already."""
    Study.objects.lock(study.pk)
    there = {_texts(item) for item in items_of(study)}
    new = {_texts(item): item for item in items if _texts(item) not in there}
    for item in new.values():
        item.study = study
        save_item(item, actor, dismissed=dismissed)
    return len(new)


def _texts(item: TrainingItem) -> tuple[str, str, str]:
    return item.case, item.response, item.versus


def copy_training(source: Study, target: Study) -> None:
    items = items_of(source)
    for item in items:
        item.pk, item.study = None, target
    TrainingItem.objects.bulk_create(items)


@transaction.atomic
def answer(
    member: Member, item: TrainingItem, attempt: int, answers: Answers, seconds: float = 0
) -> None:
    """The first answer to an item in an attempt stands: the reference is shown right after it."""
    standing = Standing.objects.lock(member)
    if standing.training != Standing.Training.OPEN or standing.attempt != attempt:
        return
    fields = {
        "answers": check(member.study.protocol, item, answers, member.group),
        "seconds": min(max(seconds, 0), LONGEST_SECONDS),
    }
    TrainingAnswer.objects.get_or_create(member=member, attempt=attempt, item=item, defaults=fields)
    finish_if_complete(member)


@transaction.atomic
def finish_if_complete(member: Member) -> Standing:
    standing = Standing.objects.lock(member)
    if standing.training != Standing.Training.OPEN:
        return standing
    items, given = practice_for(member, standing.attempt), answers_of(member, standing.attempt)
    if not items or any(item.pk not in given for item in items):
        return standing
    standing.percent = percent_matching(
        m for item in items for m in marks_of(member, given[item.pk])
    )
    passed = standing.percent >= (member.study.protocol.onboarding.pass_mark or 0)
    standing.training = Standing.Training.PASSED if passed else Standing.Training.FAILED
    standing.save(update_fields=["percent", "training"])
    detail = {"attempt": standing.attempt, "percent": standing.percent}
    audit.record(member.study, member, f"onboarding.training_{standing.training}", member, **detail)
    return standing


@transaction.atomic
def retrain(member: Member) -> None:
    standing = Standing.objects.lock(member)
    if standing.training != Standing.Training.FAILED:
        return
    if not standing.tries_left(member.study.protocol.onboarding.training_attempts):
        raise Refused("You have used all your tries. The study's coordinator decides what follows.")
    standing.training, standing.attempt = Standing.Training.OPEN, standing.attempt + 1
    standing.save(update_fields=["training", "attempt"])
    audit.record(member.study, member, "onboarding.retraining", member, attempt=standing.attempt)


@transaction.atomic
def allow_another_try(member: Member, actor: Actor) -> None:
    """After failing, or to retrain someone who is already rating."""
    standing = Standing.objects.lock(member)
    if not practice_for(member, standing.attempt):
        raise Refused("This study has no training set. Add one under Team > Training.")
    if standing.training == Standing.Training.OPEN:
        return
    standing.training, standing.cleared_for = Standing.Training.OPEN, ""
    standing.attempt += bool(answers_of(member, standing.attempt))
    allowed = member.study.protocol.onboarding.training_attempts
    standing.extra_attempts = max(standing.extra_attempts, standing.attempt - allowed)
    standing.save()
    audit.record(member.study, actor, "onboarding.retraining", member, attempt=standing.attempt)
