"""What a review waits for, from whom and until when, in words that give no score away."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from django.utils import timezone

from clineval.accounts import mail
from ratings.adjudication.dossier import Dossier
from ratings.adjudication.holds import held_back, serving
from ratings.adjudication.rule import THIRD_SLOT
from ratings.models import Assignment, DelphiRound, Review
from studies.models import Member, Study

_AT_REST = {
    Review.State.RESOLVED.value: ("Settled", ""),
    Review.State.UNFINISHED.value: ("Unfinished", "The study closed before it had its ratings."),
    Review.State.EXCLUDED.value: ("Excluded", "It is left out of the study. Its history is kept."),
}


@dataclass(frozen=True)
class Waiting:
    """`yours` means that nothing happens until a coordinator acts."""

    what: str
    why: str = ""
    who: str = ""
    until: datetime | None = None
    yours: bool = False
    # The number of a Delphi round whose voters are not yet known to have been told of it.
    untold: int = 0
    # Who might not look unless told, and what waits for them: a "rating", a "vote" or a "flag".
    asked: Sequence[Member] = ()
    task: str = ""

    @property
    def overdue(self) -> bool:
        return self.until is not None and self.until < timezone.now()


def names(members: Iterable[Member]) -> str:
    return ", ".join(sorted(map(str, members)))


def empty_slots(study: Study, dossier: Dossier) -> list[int]:
    """The seats that the rule needs filled and that nobody holds."""
    review, held = dossier.review, {seat.slot for seat in dossier.seats_in(0)}
    if review.state == Review.State.THIRD:
        return [] if THIRD_SLOT in held else [THIRD_SLOT]
    if review.state != Review.State.RATING:
        return []
    free = [slot for slot in range(1, review.needed + 1) if slot not in held]
    if study.protocol.adjudication.rule == "two_then_third":
        return free
    return free[: max(review.needed - len(held), 0)]


class Explainer:
    """Explains many reviews in a fixed number of queries."""

    def __init__(self, study: Study, dossiers: Sequence[Dossier]) -> None:
        self.study = study
        self.members = study.members.in_bulk()
        self.serving = serving(study)
        self.due: dict[int, list[Assignment]] = defaultdict(list)
        asked = Assignment.objects.waiting().filter(
            review__in=[d.review for d in dossiers], round=0
        )
        for assignment in asked.defer("draft"):
            self.due[assignment.review_id].append(assignment)
        rounds = []
        for dossier in dossiers:
            if held := dossier.open_round:
                held.review = dossier.review
                rounds.append(held)
        self.held_back = held_back(study, rounds)

    def explain(self, dossier: Dossier) -> Waiting:
        state = dossier.review.state
        if state == Review.State.RATING:
            return self._ratings(dossier, "First ratings")
        if state == Review.State.THIRD:
            return self._ratings(dossier, "A third rating")
        if state == Review.State.DELPHI and dossier.open_round:
            return self._delphi(dossier, dossier.open_round)
        if state == Review.State.DECISION:
            disputed = self._named(dossier.outcome(self.study.protocol).disputes)
            why = f"The rule cannot settle {disputed}. Hold a meeting and record what it decides."
            return Waiting("A decision", why, "A coordinator", yours=True)
        if dossier.review.recheck:
            why = "A rating changed after the decision, which stands until it is reviewed."
            return Waiting("Review of a decision", why, "A coordinator", yours=True)
        return Waiting(*_AT_REST.get(state, ("Delphi", "Its next round is about to open.")))

    def _ratings(self, dossier: Dossier, what: str) -> Waiting:
        due = self.due[dossier.review.pk]
        raters = [self.members[assignment.member_id] for assignment in due]
        who = names(raters)
        until = min((assignment.due_at for assignment in due if assignment.due_at), default=None)
        if not empty_slots(self.study, dossier):
            # A third rating often comes to someone who has finished their list.
            asked = raters if dossier.review.state == Review.State.THIRD else ()
            return Waiting(what, "", who, until, asked=asked, task="rating")
        seats = dossier.seats_in(0)
        if seats and all(self.members[seat.member].is_imported for seat in seats):
            why = "Its ratings were imported, and it lacks one. Import that, or choose a rater."
        else:
            why = "Nobody is eligible under the routing rules. Choose someone, or add a rater."
        return Waiting(what, why, who or "A coordinator", until, yours=True)

    def _delphi(self, dossier: Dossier, held: DelphiRound) -> Waiting:
        what = f"Delphi round {held.number} on {self._named(held.asks)}"
        voters = [self.members[pk] for pk in dossier.yet_to_vote(held)]
        who, until = names(voters), held.deadline
        gone = [member for member in voters if member.pk not in self.serving]
        if held.pk in self.held_back:
            why = "It shows scores, so it opens once the other responses to this case are rated."
            return Waiting(what, why, who)
        if len(gone) == len(voters):
            why = (
                f"{names(gone)} cannot vote here, having left the study or been imported. "
                "Close the round, or record a decision."
            )
            return Waiting(what, why, who, until, yours=True)
        asked = [member for member in voters if member not in gone]
        waiting = Waiting(what, "", who, until, asked=asked, task="vote")
        if held.told_at:
            return waiting
        if mail.is_set_up() and all(member.user_id for member in asked):
            why = "Their invitations have not all gone out yet. If mail fails, tell them yourself."
            return replace(waiting, why=why, untold=held.number)
        why = "They cannot be mailed. Tell them, and confirm that you have."
        return replace(waiting, why=why, yours=True, untold=held.number)

    def _named(self, keys: Iterable[str]) -> str:
        return ", ".join(d.name.lower() for d in self.study.protocol.scales if d.key in keys)
