"""The key: which system wrote which response, and who may know."""

import secrets
from itertools import count, islice, product
from string import ascii_uppercase

from django.db import transaction
from django.utils import timezone

from studies import audit
from studies.audit import Actor
from studies.errors import Refused
from studies.models import Member, Study, System


def sees_key(study: Study, actor: Actor) -> bool:
    if not isinstance(actor, Member):
        return actor == audit.COMMAND_LINE
    return "coordinator" in actor.roles and (actor.holds_key or study.unblinded_at is not None)


def sees_systems(study: Study, actor: Actor) -> bool:
    """Whether they may set systems up, and read their names.

    Once there are letters, a system that is added or changed shows under its letter at once.
    """
    return study.is_draft or sees_key(study, actor)


def require_sight_of_systems(study: Study, actor: Actor) -> None:
    if not sees_systems(study, actor):
        raise Refused(
            "After launch, only someone who holds the key can see or change systems. "
            "Ask a study admin who holds it."
        )


@transaction.atomic
def give_key(member: Actor, why: str, *, by: Actor | None = None) -> None:
    """Record that someone knows the key. Call it before showing a response beside its system."""
    if isinstance(member, Member) and not member.holds_key:
        member.key_since = timezone.now()
        member.save(update_fields=["key_since"])
        audit.record(member.study, by or member, "key.given", member, why=why)


def assign_letters(study: Study) -> None:
    """Give a letter to each system that has none.

    The shuffle uses no seed, so a repeat of a published study does not share its letters.
    """
    systems = list(study.systems.all())
    new = [system for system in systems if not system.letter]
    secrets.SystemRandom().shuffle(new)
    taken = {system.letter for system in systems}
    letters = ("".join(word) for n in count(1) for word in product(ascii_uppercase, repeat=n))
    free = islice((letter for letter in letters if letter not in taken), len(new))
    for system, letter in zip(new, free, strict=True):
        system.letter = letter
    System.objects.bulk_update(new, ["letter"])


def system_labels(study: Study, *, named: bool) -> dict[int, str]:
    """Each system's label by its id, in an order that tells no more than the labels do."""
    if named:
        return dict(study.systems.order_by("name").values_list("pk", "name"))
    letters = study.systems.exclude(letter="").values_list("pk", "letter")
    return {
        pk: f"System {letter}" for pk, letter in sorted(letters, key=lambda r: (len(r[1]), r[1]))
    }


@transaction.atomic
def unblind(study: Study, actor: Actor) -> None:
    """From now on the study's staff see systems by name. Raters never do."""
    current = Study.objects.lock(study.pk)
    if current.unblinded_at:
        raise Refused("This study is already unblinded.")
    current.refuse_if_archived()
    if study.is_draft:
        raise Refused("A draft has nothing to unblind. Launch it first.")
    study.unblinded_at = timezone.now()
    study.save(update_fields=["unblinded_at"])
    audit.record(study, actor, "study.unblinded", state=study.state)
