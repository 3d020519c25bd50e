"""Change the protocol of a study that has been launched."""

from datetime import timedelta

from django.db.models import F

from ratings.adjudication.actions import advance_many
from ratings.assigning.roster import due_date
from ratings.assigning.writing import lock_reviews
from ratings.models import Assignment, Rating, Review
from ratings.panel.flags import flags_harm
from studies import audit
from studies.actions import record_version
from studies.audit import Actor
from studies.bulk import batches
from studies.editor.actions import editing, put_in_force
from studies.errors import Refused
from studies.models import ProtocolVersion, Study
from studies.protocol import Protocol
from studies.protocol.amendable import Judged, SoFar, judge_amendment

MAX_REASON = 2_000


def judge(study: Study, protocol: Protocol) -> list[Judged]:
    ratings = Rating.objects.filter(assignment__member__study=study)
    keys = [dimension.key for dimension in study.protocol.dimensions] if ratings.exists() else []
    so_far = SoFar(
        answered={key for key in keys if ratings.filter(answers__has_key=key).exists()},
        assigned=Review.objects.filter(study=study).exists(),
        unblinded=study.unblinded_at is not None,
    )
    return judge_amendment(study.protocol, protocol, so_far)


def amend(
    study: Study,
    actor: Actor,
    protocol: Protocol,
    reason: str,
    *,
    same_meaning: bool = False,
    over: str = "",
) -> ProtocolVersion:
    """Put a new version in force.

    With `same_meaning` the actor vouches that new wording leaves the scores already given as they
    were meant. `over` is the hash of the proposal that they reviewed.
    """
    if not (reason := reason.strip()) or len(reason) > MAX_REASON or "\x00" in reason:
        raise Refused(f"Give the reason for the amendment, in up to {MAX_REASON:,} characters.")
    with editing(study) as proposed:
        if study.is_draft:
            raise Refused("A draft needs no amendment. Edit its protocol.")
        if over and over != proposed.hash():
            raise Refused("Someone else has changed the amendment since you looked. Look again.")
        old = study.protocol
        changes = judge(study, protocol)
        _check(changes, same_meaning)
        put_in_force(study, protocol)
        version = record_version(study, reason)
        reworded = sum(judged.rewording for judged in changes)
        audit.record(
            study, actor, "protocol.amended", version, hash=version.hash, reworded=reworded
        )
        if protocol.adjudication.harm_panel and not old.adjudication.harm_panel:
            _refer_earlier_flags(study)
        if protocol.design.due_days != old.design.due_days:
            _move_deadlines(study, old.design.due_days)
    return version


def _refer_earlier_flags(study: Study) -> None:
    ratings = Rating.objects.filter(assignment__member__study=study)
    flagged = {
        review
        for review, answers in ratings.values_list("assignment__review", "answers").iterator()
        if flags_harm(study.protocol, answers)
    }
    for batch in batches(sorted(flagged)):
        advance_many(study, lock_reviews(batch))


def _move_deadlines(study: Study, old_days: int | None) -> None:
    """Work that is already given out follows the new deadline, and keeps any extension."""
    days = study.protocol.design.due_days
    waiting = Assignment.objects.waiting().filter(member__in=study.members.values("pk"), round=0)
    if days and old_days:
        waiting.update(due_at=F("due_at") + timedelta(days=days - old_days))
    else:
        waiting.update(due_at=due_date(study.protocol))


def _check(changes: list[Judged], same_meaning: bool) -> None:
    if not changes:
        raise Refused("Nothing has changed, so there is nothing to amend.")
    if refused := [f"{' > '.join(j.change.where)}: {j.refusal}" for j in changes if j.refusal]:
        raise Refused("\n".join(["This amendment cannot be made.", *refused]))
    if not same_meaning and any(judged.rewording for judged in changes):
        raise Refused(
            "This changes what raters read after some have scored. Confirm that the scores "
            "already given still mean the same."
        )
