"""What a coordinator does to move an item on: tell, remind, reassign, extend, close a round."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from clineval.accounts import mail
from ratings import access
from ratings.adjudication import clock
from ratings.adjudication.dossier import load_dossier
from ratings.adjudication.holds import held_back, serving
from ratings.adjudication.waiting import empty_slots
from ratings.assigning.actions import release
from ratings.assigning.slots import fill_slot
from ratings.models import DelphiRound, Review
from ratings.panel.actions import remind_panel
from ratings.progress import reminders
from studies import audit
from studies.errors import Refused
from studies.models import Member
from studies.words import counted

MOST_DAYS = 90


def _lock(coordinator: Member, review_id: int) -> Review:
    review = Review.objects.filter(study=coordinator.study_id).lock(review_id)
    access.require_nothing_to_give(coordinator, review.case_id)
    return review


def _round(review: Review, number: int) -> DelphiRound:
    """By number, so that a page left open cannot act on a later round than it shows."""
    held = review.rounds.filter(number=number, ending="").first()
    if held is None:
        raise Refused("That round has ended in the meantime.")
    return held


def _require_not_held(held: DelphiRound) -> None:
    if held_back(held.review.study, [held]):
        raise Refused("This round opens once the other responses to its case are rated.")


@transaction.atomic
def confirm_told(coordinator: Member, review_id: int, number: int) -> None:
    held = _round(_lock(coordinator, review_id), number)
    if not held.told_at:
        _require_not_held(held)
        clock.mark_told(held, "A coordinator confirmed telling the voters.")
        audit.record(coordinator.study, coordinator, "delphi.told", held)


@transaction.atomic
def remind(coordinator: Member, review_id: int) -> int:
    """Remind whoever the item waits for. Returns how many were mailed."""
    if not mail.is_set_up():
        raise Refused("No mail server is set up, so remind them yourself.")
    review, study = _lock(coordinator, review_id), coordinator.study
    raters = review.assignments.waiting().filter(round=0).values_list("member", flat=True)
    mailed = remind_panel(study, review.response_id)
    if (held := review.rounds.filter(ending="").first()) and not held_back(study, [held]):
        mailed += clock.remind_voters(held)
    if mailed:
        audit.record(study, coordinator, "reminder.sent", review, raters=mailed)
    return mailed + (reminders.remind(study, coordinator, set(raters))[0] if raters else 0)


@transaction.atomic
def extend(coordinator: Member, review_id: int, days: int) -> None:
    """Move the deadline of the open round, or the due dates of the ratings still to come."""
    if not 1 <= days <= MOST_DAYS:
        raise Refused(f"Extend by 1 to {MOST_DAYS} days.")
    review, now, more = _lock(coordinator, review_id), timezone.now(), timedelta(days=days)
    due = list(review.assignments.waiting().filter(round=0, due_at__isnull=False))
    if (held := review.rounds.filter(ending="").first()) and held.deadline:
        held.deadline, held.reminded_at = max(held.deadline, now) + more, None
        held.note(f"A coordinator extended the deadline by {counted(days, 'day')}.")
        held.save()
    elif not due:
        raise Refused("There is no running deadline to extend. Reload the page.")
    for assignment in due:
        assignment.due_at = max(assignment.due_at or now, now) + more
        assignment.save(update_fields=["due_at"])
    audit.record(coordinator.study, coordinator, "deadline.extended", review, days=days)


@transaction.atomic
def close_round(coordinator: Member, review_id: int, number: int) -> None:
    """End the Delphi now, as its deadline would."""
    review = _lock(coordinator, review_id)
    held = _round(review, number)
    voters = load_dossier(review).yet_to_vote(held) & serving(coordinator.study)
    if held.deadline is None and voters:
        raise Refused("The voters have not been told of this round. Tell them before closing it.")
    held.note("A coordinator closed the round.")
    clock.end_round(held, DelphiRound.Ending.CLOSED)
    audit.record(coordinator.study, coordinator, "delphi.closed", held)


@transaction.atomic
def reassign(coordinator: Member, review_id: int, slot: int, to: Member | None) -> Member:
    """Give a rating that is still to come to `to`, or to whoever the routing rules choose."""
    review, study = _lock(coordinator, review_id), coordinator.study
    if to == coordinator:
        raise Refused(
            "You know where this response stands, so you cannot rate it blind. Choose another."
        )
    if current := review.assignments.waiting().filter(round=0, slot=slot).first():
        given = release(current, coordinator, "A coordinator reassigned it.", to)
    elif slot in empty_slots(study, load_dossier(review)):
        given = fill_slot(review, slot, to)
        audit.record(study, coordinator, "assignment.chosen", review)
    else:
        raise Refused("That rating has been given in the meantime, or is no longer needed.")
    if given is None:
        raise Refused("The routing rules find nobody else, so nothing was changed. Choose someone.")
    return given.member
