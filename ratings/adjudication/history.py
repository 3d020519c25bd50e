"""Ratings, votes, decisions and verdicts that were made elsewhere, put through the same rule."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple
from uuid import UUID, uuid4

from django.db import connection, transaction
from django.utils import timezone

from ratings.adjudication.advancing import BATCH, advance_many
from ratings.adjudication.decisions import check_decision
from ratings.adjudication.dossier import Dossier, Seat, load_dossiers
from ratings.adjudication.entries import STAGES, Entry
from ratings.adjudication.rule import THIRD_SLOT
from ratings.adjudication.voting import check_scores
from ratings.assigning.writing import fewest_needed
from ratings.models import Assignment, Decision, DelphiRound, Rating, Review
from ratings.panel.history import record_verdicts
from studies.audit import Actor
from studies.bulk import batches, insert
from studies.errors import Refused
from studies.models import Study
from studies.protocol import NA, Answers, check_answers
from studies.protocol.criteria import read_criteria

__all__ = ["Entry", "Recorded", "Rows", "raise_needed", "raters_needed", "record_history"]

MAX_SLOT = MAX_ROUND = 1_000


class Recorded(NamedTuple):
    added: int
    skipped: int


@transaction.atomic
def record_history(study: Study, actor: Actor, entries: Iterable[Entry]) -> Recorded:
    """All or nothing. What is already stored is skipped; what contradicts it is refused.

    Nobody is assigned or mailed. The caller, who knows the file, writes the audit row.
    """
    by_response: dict[int, list[Entry]] = defaultdict(list)
    for entry in entries:
        with entry.blamed():
            if entry.stage not in STAGES:
                raise Refused(f"The stage is one of {', '.join(STAGES)}, not “{entry.stage[:40]}”.")
        by_response[entry.response_id].append(entry)
    added = sum(
        _record_batch(study, {response: by_response[response] for response in batch})
        for batch in batches(sorted(by_response), BATCH)
    )
    return Recorded(added, sum(map(len, by_response.values())) - added)


def _record_batch(study: Study, entries: dict[int, list[Entry]]) -> int:
    reviews = _locked_reviews(study, entries)
    rows = Rows(study)
    if study.protocol.checklist:
        cases = study.cases.filter(pk__in={review.case_id for review in reviews})
        rows.criteria = {pk: len(read_criteria(t)) for pk, t in cases.values_list("pk", "criteria")}
    for dossier in load_dossiers(reviews):
        rows.add(dossier, entries[dossier.review.response_id])
    rows.save()
    changed = {*rows.discussed, *(seat["review_id"] for seat in rows.assignments)}
    # A review that is new has to be looked at even if all that it has is a verdict.
    changed |= {review.pk for review in reviews if review.state == Review.State.RATING}
    advance_many(study, [review for review in reviews if review.pk in changed], quietly=True)
    verdicts = [entry for said in entries.values() for entry in said if entry.stage == "panel"]
    return len(rows.ratings) + len(rows.decisions) + record_verdicts(study, verdicts)


def _locked_reviews(study: Study, entries: dict[int, list[Entry]]) -> list[Review]:
    reviews = Review.objects.filter(
        study=study, response__in=entries, purpose=Review.Purpose.STUDY, versus=None
    )
    found = list(reviews.select_for_update(no_key=True).order_by("pk"))
    lacking = entries.keys() - {review.response_id for review in found}
    new = [
        Review(study=study, case_id=case, response_id=pk, needed=raters_needed(study, entries[pk]))
        for pk, case in study.responses.filter(pk__in=lacking).values_list("pk", "case")
    ]
    return found + Review.objects.bulk_create(new)


def raters_needed(study: Study, entries: list[Entry]) -> int:
    """Where everyone rates everything, "everyone" is those who did."""
    raters = {entry.member_id for entry in entries if entry.stage == "independent"}
    return study.protocol.design.raters_per_response or max(len(raters), fewest_needed(study))


@dataclass
class Rows:
    """New rows, which are also added to the dossiers so that each entry meets those before it."""

    study: Study
    assignments: list[dict[str, Any]] = field(default_factory=list)
    ratings: list[dict[str, Any]] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)
    rounds: list[DelphiRound] = field(default_factory=list)
    displaced: list[UUID] = field(default_factory=list)
    discussed: list[int] = field(default_factory=list)
    sizes: dict[int, int] = field(default_factory=dict)  # Of the reviews that gained raters.
    criteria: dict[int, int] = field(default_factory=dict)  # How many each case has.

    def __post_init__(self) -> None:
        self.now = connection.ops.adapt_datetimefield_value(timezone.now())

    def add(self, dossier: Dossier, entries: list[Entry]) -> None:
        steps = {"independent": self._rating, "delphi": self._vote, "decision": self._decision}
        # Named slots first, so that a row without one cannot take them.
        entries = sorted(entries, key=lambda e: (STAGES.index(e.stage), e.round or 0, not e.slot))
        for entry in entries:
            with entry.blamed():
                if step := steps.get(entry.stage):
                    step(dossier, entry)

    def _rating(self, dossier: Dossier, entry: Entry) -> None:
        protocol, criteria = self.study.protocol, self.criteria.get(dossier.review.case_id)
        if criteria == 0 and protocol.checklist and protocol.checklist.key in entry.answers:
            raise Refused("This case has no checklist. Import its “criteria” first.")
        answers = check_answers(protocol, entry.answers, partial=True, criteria=criteria)
        if not answers:
            raise Refused("This rating has no answers.")
        seats = dossier.seats_in(0)
        taken = {seat.slot for seat in seats if seat.answers is not None}
        # Where everyone rates everything, slots mean nothing and no rating stands in for another.
        everyone = protocol.design.raters_per_response is None
        if _is_stored(dossier, entry, 0, answers, None if everyone else entry.slot):
            return
        kept = {s.slot for s in seats if everyone and s.member != entry.member_id} - taken
        promised = next((seat.slot for seat in seats if seat.member == entry.member_id), None)
        free = (number for number in count(1) if number not in taken and number not in kept)
        slot = (entry.slot not in kept and entry.slot) or promised or next(free)
        if not 1 <= slot <= MAX_SLOT:
            raise Refused(f"A slot is a number from 1 to {MAX_SLOT:,}.")
        if slot in taken:
            raise Refused(f"Slot {slot} of this response already holds another rater's rating.")
        if slot > THIRD_SLOT and self.study.protocol.adjudication.rule == "two_then_third":
            raise Refused("Under “two, then a third” a response has at most three ratings.")
        self._seat(dossier, entry, 0, slot, answers)
        if everyone and (size := len(dossier.seats_in(0))) > dossier.review.needed:
            dossier.review.needed = self.sizes[dossier.review.pk] = size

    def _vote(self, dossier: Dossier, entry: Entry) -> None:
        protocol, number = self.study.protocol, entry.round or 1
        if protocol.adjudication.rule == "none" or protocol.adjudication.ties != "delphi":
            raise Refused("This is a Delphi vote, but the protocol has no Delphi.")
        if not 1 <= number <= MAX_ROUND:
            raise Refused(f"A round is a number from 1 to {MAX_ROUND:,}.")
        own = next((r for r in dossier.ratings if r.rater == str(entry.member_id)), None)
        if own is None:
            raise Refused("Only someone who rated this response independently can vote on it.")
        answers = check_scores(protocol, self._without_fillers(entry.answers))
        if not answers:
            raise Refused("This vote has no score.")
        if not _is_stored(dossier, entry, number, answers):
            held = self._round(dossier, number)
            held.about = dossier.scores_on(list(answers)) | held.about
            self._seat(dossier, entry, number, own.slot, answers)

    def _without_fillers(self, answers: Answers) -> Answers:
        """Files put N/A in the columns of dimensions that were not asked."""
        fillers = {d.key for d in self.study.protocol.scales if not d.allow_na}
        return {key: said for key, said in answers.items() if said != NA or key not in fillers}

    def _round(self, dossier: Dossier, number: int) -> DelphiRound:
        held = next((held for held in dossier.rounds if held.number == number), None)
        if held is None:
            if any(other.number > number for other in dossier.rounds):
                raise Refused(f"Round {number} comes before a round that is already stored.")
            if earlier := dossier.open_round:
                complete = not dossier.yet_to_vote(earlier)
                earlier.end(DelphiRound.Ending.COMPLETE if complete else DelphiRound.Ending.CLOSED)
                self.rounds.append(earlier)
            held = DelphiRound(review=dossier.review, number=number, about={})
            dossier.rounds.append(held)
            self._discuss(dossier.review)
        elif not held.is_open:
            raise Refused(f"Round {number} on this response is over, so it takes no more votes.")
        self.rounds.append(held)
        return held

    def _decision(self, dossier: Dossier, entry: Entry) -> None:
        scores = self._without_fillers(entry.answers)
        if dossier.decision:
            if dossier.decision.scores != scores:
                raise Refused("This response has another decision. Change it from the desk.")
            return
        decision = check_decision(self.study.protocol, dossier, scores)
        decision.participants, decision.reason = "Not recorded in the imported file", entry.reason
        decision.recorded_by_id = entry.member_id
        dossier.decision = decision
        self.decisions.append(decision)
        self._discuss(dossier.review)

    def _discuss(self, review: Review) -> None:
        review.discussed = True
        self.discussed.append(review.pk)

    def _seat(self, dossier: Dossier, entry: Entry, number: int, slot: int, said: Answers) -> None:
        for seat in dossier.seats_in(number):
            if seat.slot == slot or seat.member == entry.member_id:  # Asked for, and now given.
                self.displaced.append(dossier.seats.pop(seat.id).id)
        seat = Seat(uuid4(), entry.member_id, number, slot, said)
        dossier.seats[seat.id] = seat
        dossier.ever_said.append(said)
        self.assignments.append(
            {
                "id": seat.id.hex,
                "review_id": dossier.review.pk,
                "member_id": seat.member,
                "round": number,
                "slot": slot,
                "state": Assignment.State.DONE.value,
                "finished_at": self.now,
            }
        )
        self.ratings.append(
            {
                "assignment_id": seat.id.hex,
                "submission": seat.id.hex,
                "answers": said,
                "comments": {**entry.comments, **({"": entry.reason} if entry.reason else {})},
                "protocol_number": self.study.protocol_number,
                "is_imported": True,
            }
        )

    def save(self) -> None:
        Assignment.objects.filter(pk__in=self.displaced).update(
            state=Assignment.State.RELEASED, reason="An imported rating took its place.", draft=None
        )
        Review.objects.filter(pk__in=self.discussed).update(discussed=True)
        raise_needed(self.sizes)
        insert(Assignment, self.assignments)
        insert(Rating, self.ratings)
        Decision.objects.bulk_create(self.decisions)
        rounds = {id(held): held for held in self.rounds}.values()
        stored = [held for held in rounds if held.pk]
        DelphiRound.objects.bulk_update(stored, ["about", "ending", "ended_at"], batch_size=200)
        DelphiRound.objects.bulk_create(held for held in rounds if not held.pk)


def raise_needed(sizes: dict[int, int]) -> None:
    """Make each of these reviews wait for so many ratings."""
    for size in set(sizes.values()):
        Review.objects.filter(pk__in=[pk for pk in sizes if sizes[pk] == size]).update(needed=size)


def _is_stored(
    dossier: Dossier, entry: Entry, number: int, answers: Answers, slot: int | None = None
) -> bool:
    for seat in dossier.seats_in(number):
        if seat.member == entry.member_id and seat.answers is not None:
            if seat.answers != answers or slot not in (None, seat.slot):
                what = f"vote in round {number}" if number else "rating"
                raise Refused(f"This rater already has a different {what} on this response.")
            return True
    return False
