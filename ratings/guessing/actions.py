"""Who is asked to guess what, and saving a guess.

The list of systems would set a rater looking for each one's style, so nobody is shown it while
they have anything left to rate.
"""

from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils.translation import gettext as _

from ratings.access import still_to_give
from ratings.models import Assignment, Guess, Review
from studies import audit
from studies.errors import Refused
from studies.models import Member, Response, Study, System

# Nobody could take in a longer list, and guesses among more would say little.
MOST_SYSTEMS = 100


def candidates(study: Study) -> list[System]:
    """The same for every response, and by name, so that the list says nothing about any."""
    answered = Exists(Response.objects.ratable().filter(system=OuterRef("pk")))
    return sorted(study.systems.filter(answered), key=lambda system: system.name.casefold())


def still_to_guess(member: Member) -> dict[UUID, int]:
    """The responses to ask about now, each under the assignment in which they rated it."""
    study = member.study
    share = study.protocol.design.guess_share
    # Staff see letters, which names could give away. A rating link hides only their role.
    knows = member.holds_key or member.is_staff
    if knows or not (share and study.is_running):
        return {}
    if still_to_give(member).exists() or not 2 <= len(candidates(study)) <= MOST_SYSTEMS:
        return {}
    done = Assignment.objects.filter(
        member=member, round=0, state=Assignment.State.DONE, review__purpose=Review.Purpose.STUDY
    )
    # An assignment's id is a random number, so this is a random share, in a random order.
    drawn = done.filter(pk__lte=UUID(int=min(int(share * 2**128), 2**128 - 1))).order_by("pk")
    if study.protocol.rates_singly:
        drawn = drawn.filter(review__versus=None)
    rows = drawn.values_list("pk", "swapped", "review__response", "review__versus")
    first_shown = {(versus if swapped else response): pk for pk, swapped, response, versus in rows}
    guessed = Guess.objects.filter(member=member).values("response")
    left = Response.objects.ratable().filter(pk__in=first_shown).exclude(pk__in=guessed)
    return dict(sorted((first_shown[pk], pk) for pk in left.values_list("pk", flat=True)))


@transaction.atomic
def record_guess(member: Member, assignment_id: UUID, name: str | None) -> None:
    """`name` is None if they cannot tell. The first guess stands, so a repeat changes nothing."""
    if (response := still_to_guess(member).get(assignment_id)) is None:
        return
    systems = {system.name: system for system in candidates(member.study)}
    if name is not None and name not in systems:
        raise Refused(_("The list of sources has changed. Choose again."))
    fields = {"system": systems.get(name or ""), "options": len(systems)}
    guess, is_new = Guess.objects.get_or_create(
        member=member, response_id=response, defaults=fields
    )
    if is_new:
        audit.record(member.study, member, "guess.made", guess)
