"""Run the rule on reviews, and store what it found. Running it again changes nothing."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID

from django.utils import timezone

from ratings.adjudication.dossier import Dossier, load_dossiers
from ratings.adjudication.evidence import Need, Outcome
from ratings.adjudication.rule import THIRD_SLOT, scores_on
from ratings.assigning import slots
from ratings.assigning.items import NOT_NEEDED
from ratings.assigning.roster import Roster
from ratings.models import Assignment, DelphiRound, Resolution, Review
from ratings.panel import referrals
from ratings.panel.flags import flags_harm
from studies.bulk import batches
from studies.models import Study
from studies.protocol import Protocol

BATCH = 2_000

_STATES = {
    Need.RATINGS: Review.State.RATING,
    Need.THIRD: Review.State.THIRD,
    Need.DELPHI: Review.State.DELPHI,
    Need.DECISION: Review.State.DECISION,
    Need.NOTHING: Review.State.RESOLVED,
}


def advance_many(study: Study, reviews: Sequence[Review], *, quietly: bool = False) -> None:
    """The caller holds the reviews' locks. `quietly`, for imports, assigns and mails nobody."""
    for batch in batches(reviews, BATCH):
        dossiers = load_dossiers(batch)
        changes = Changes(study.protocol, _last_resolutions(dossiers), quietly)
        for dossier in dossiers:
            dossier.review.study = study
            changes.consider(dossier)
        changes.save(study)
        referrals.refer(study, changes.flagged, quietly=quietly)


def _last_resolutions(dossiers: list[Dossier]) -> dict[int, Resolution]:
    before = [dossier.review.pk for dossier in dossiers if dossier.review.resolution_number]
    if not before:
        return {}
    return {
        r.review_id: r for r in Resolution.objects.filter(review__in=before).order_by("version")
    }


def _standing(review: Review) -> tuple[tuple[str, object], ...]:
    names = ("state", "state_since", "resolution_number", "discussed", "recheck")
    return tuple((name, getattr(review, name)) for name in names)


@dataclass
class Changes:
    """What to write for a batch, so that an import costs a few queries and not a few per row."""

    protocol: Protocol
    last_resolutions: dict[int, Resolution]
    quietly: bool
    reviews: dict[tuple, list[int]] = field(default_factory=lambda: defaultdict(list))
    resolutions: list[Resolution] = field(default_factory=list)
    changed_rounds: list[DelphiRound] = field(default_factory=list)
    new_rounds: list[DelphiRound] = field(default_factory=list)
    ballots: list[Assignment] = field(default_factory=list)
    released: list[UUID] = field(default_factory=list)
    lacking_third: list[Dossier] = field(default_factory=list)
    flagged: list[Review] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.now = timezone.now()

    def consider(self, dossier: Dossier) -> None:
        review, before = dossier.review, _standing(dossier.review)
        outcome = dossier.outcome(self.protocol)
        state = _state(dossier, outcome)
        if state != review.state:
            review.state, review.state_since = state, self.now
        self._third(dossier)
        self._delphi(dossier, outcome)
        if state == Review.State.RESOLVED:
            self._resolve(review, outcome)
        review.recheck = _decision_is_stale(dossier)
        if (after := _standing(review)) != before:
            self.reviews[after].append(review.pk)
        said = [*dossier.ever_said, *([dossier.decision.scores] if dossier.decision else [])]
        if any(flags_harm(self.protocol, answers) for answers in said):
            self.flagged.append(review)

    def _third(self, dossier: Dossier) -> None:
        if self.protocol.adjudication.rule != "two_then_third":
            return
        thirds = [seat for seat in dossier.seats_in(0) if seat.slot == THIRD_SLOT]
        if dossier.review.state != Review.State.THIRD:
            self.released += [seat.id for seat in thirds if seat.answers is None]
        elif not thirds and not self.quietly:
            self.lacking_third.append(dossier)

    def _delphi(self, dossier: Dossier, outcome: Outcome) -> None:
        current = dossier.open_round
        for held in dossier.rounds:
            if _bring_up_to_date(dossier, held, outcome):
                self.changed_rounds.append(held)
        current_number = current.number if current and current.is_open else None
        voters = current.voters if current else set()
        self.released += [
            seat.id
            for seat in dossier.seats.values()
            if seat.round and seat.answers is None
            if seat.round != current_number or seat.member not in voters
        ]
        if dossier.review.state == Review.State.DELPHI and not dossier.open_round:
            self._open_round(dossier, outcome, after=current)

    def _open_round(self, dossier: Dossier, outcome: Outcome, after: DelphiRound | None) -> None:
        review, about = dossier.review, outcome.next_vote
        number = max((held.number for held in dossier.rounds), default=0) + 1
        held = DelphiRound(review=review, number=number, about=about)
        # The days are for all of a Delphi's rounds together; a new question gets its own.
        if after and about.keys() <= after.asks.keys():
            held.deadline = after.deadline
        review.discussed = True
        self.new_rounds.append(held)
        self.ballots += [
            Assignment(review=review, member_id=seat.member, round=number, slot=seat.slot)
            for seat in dossier.seats_in(0)
            if seat.member in held.voters
        ]

    def _resolve(self, review: Review, outcome: Outcome) -> None:
        found = {
            "how": outcome.how or "",
            "scores": {key: final.score for key, final in outcome.settled.items()},
            "ways": {key: [final.how, final.detail] for key, final in outcome.settled.items()},
            "raters": len(outcome.used),
        }
        last = self.last_resolutions.get(review.pk)
        if {name: getattr(last, name) for name in found} != found if last else outcome.how:
            review.resolution_number += 1
            self.resolutions.append(
                Resolution(review=review, version=review.resolution_number, **found)
            )

    def save(self, study: Study) -> None:
        for standing, pks in self.reviews.items():
            Review.objects.filter(pk__in=pks).update(**dict(standing))
        Resolution.objects.bulk_create(self.resolutions)
        if self.released:
            Assignment.objects.filter(pk__in=self.released).update(
                state=Assignment.State.RELEASED, reason=NOT_NEEDED, draft=None, finished_at=self.now
            )
        DelphiRound.objects.bulk_update(self.changed_rounds, ["void", "ending", "ended_at"], 200)
        DelphiRound.objects.bulk_create(self.new_rounds)
        if self.ballots or self.lacking_third:
            self._ask(study)

    def _ask(self, study: Study) -> None:
        """People who are known only from a file are asked nothing, and bring in no third."""
        roster = Roster(study)
        here = {row.pk for row in roster.rows if not row.is_imported}
        Assignment.objects.bulk_create(b for b in self.ballots if b.member_id in here)
        for dossier in self.lacking_third:
            if any(seat.member in here for seat in dossier.seats_in(0)):
                slots.fill_slot(dossier.review, THIRD_SLOT, roster=roster)


def _state(dossier: Dossier, outcome: Outcome) -> Review.State:
    if dossier.excluded:
        return Review.State.EXCLUDED
    if dossier.closed and outcome.need in (Need.RATINGS, Need.THIRD):
        return Review.State.UNFINISHED
    return _STATES[outcome.need]


def _bring_up_to_date(dossier: Dossier, held: DelphiRound, outcome: Outcome) -> bool:
    """Void the votes that a change has overtaken, and end the round if it awaits no more."""
    before = (len(held.void), held.ending)
    held.void += [key for key, were in held.asks.items() if were != scores_on(key, outcome.used)]
    if held.is_open:
        votes = dossier.votes_in(held)
        lacking = [
            key
            for key, scores in held.asks.items()
            if any(key not in votes.get(rater, {}) for rater in scores)
        ]
        disputes = {} if dossier.excluded else outcome.disputes
        wanted = [key for key in lacking if key in disputes and disputes[key].voting]
        if lacking and dossier.closed:
            held.end(DelphiRound.Ending.CLOSED)
        else:
            held.void += [key for key in lacking if key not in wanted]
            if not wanted:
                held.end(DelphiRound.Ending.COMPLETE if held.asks else DelphiRound.Ending.VOID)
    return (len(held.void), held.ending) != before


def _decision_is_stale(dossier: Dossier) -> bool:
    """A decision stands after a correction, but someone should look at it again."""
    decision = dossier.decision
    if decision is None or dossier.excluded:
        return False
    return bool(decision.about != dossier.scores_on(list(decision.scores)))
