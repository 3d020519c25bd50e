"""Preferences and guesses that were made elsewhere."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from typing import NamedTuple
from uuid import uuid4

from django.db import connection
from django.utils import timezone

from ratings.adjudication.advancing import advance_many
from ratings.adjudication.history import raise_needed
from ratings.assigning.writing import lock_reviews, take_back
from ratings.guessing.actions import candidates
from ratings.models import Assignment, Guess, Rating, Review
from studies.bulk import batches, insert
from studies.models import Study
from studies.protocol import Answers
from studies.protocol.rubric import other_side
from studies.tables.problems import BadFile
from studies.tables.rows import RatingRow
from studies.tables.table import identity

Pair = frozenset[int]


class Preferred(NamedTuple):
    """A row of a file, with the ids of what it names."""

    row: RatingRow
    case: int
    left: int
    right: int
    member: int

    def answers_with(self, left: int) -> Answers:
        """Its answers, had this response been the one on the left."""
        same = left == self.left
        return {key: said if same else other_side(said) for key, said in self.row.answers.items()}


def record_preferences(study: Study, given: Iterable[Preferred]) -> tuple[int, int]:
    """How many are new, and how many were stored already. One that contradicts is refused."""
    by_pair: dict[Pair, dict[int, Preferred]] = defaultdict(dict)
    for each in given:
        first = by_pair[frozenset((each.left, each.right))].setdefault(each.member, each)
        if first is not each:
            _merge(first, each)
    added = sum(_record(study, dict(batch)) for batch in batches(by_pair.items(), 500))
    return added, sum(map(len, by_pair.values())) - added


def _merge(first: Preferred, turned: Preferred) -> None:
    """Rows that name a pair in the other order belong to the same comparison."""
    answers = turned.answers_with(first.left)
    if any(first.row.answers.get(key, said) != said for key, said in answers.items()):
        message = f"This rater gives this pair another winner in {first.row.place}."
        raise BadFile(turned.row.place.problem(message))
    first.row.answers = first.row.answers | answers
    first.row.reasons |= turned.row.reasons


def _record(study: Study, by_pair: dict[Pair, dict[int, Preferred]]) -> int:
    reviews = _reviews(study, by_pair)
    seats = defaultdict(list)
    for seat in Assignment.objects.live().filter(review__in=reviews):
        seats[seat.review_id].append(seat)
    current = Rating.objects.current().filter(assignment__review__in=reviews)
    stored = dict(current.values_list("assignment", "answers"))
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    assignments, ratings, displaced, sizes = [], [], [], {}
    for review in reviews:
        held = {seat.member_id: seat for seat in seats[review.pk]}
        taken = {seat.slot for seat in held.values()}
        slots = (slot for slot in count(1) if slot not in taken)
        size = len(held.keys() | by_pair[_pair(review)].keys())
        if study.protocol.design.raters_per_response is None and size > review.needed:
            review.needed = sizes[review.pk] = size
        for member, each in by_pair[_pair(review)].items():
            if (own := held.get(member)) and own.pk in stored:
                own.review = review
                if stored[own.pk] != each.answers_with(own.responses_shown[0]):
                    message = "This rater already has a different preference on this pair."
                    raise BadFile(each.row.place.problem(message))
                continue
            displaced += [own.pk] if own else []
            pk, slot = uuid4().hex, own.slot if own else next(slots)
            assignments.append(
                {"id": pk, "review_id": review.pk, "member_id": member, "slot": slot}
                | {"swapped": each.left != review.response_id, "state": "done", "finished_at": now}
            )
            ratings.append(
                {"assignment_id": pk, "submission": pk, "is_imported": True}
                | {"answers": each.row.answers, "comments": each.row.reasons}
                | {"protocol_number": study.protocol_number}
            )
    take_back(displaced, Assignment.State.RELEASED, "An imported rating took its place.")
    raise_needed(sizes)
    insert(Assignment, assignments)
    insert(Rating, ratings)
    advance_many(study, reviews, quietly=True)
    return len(ratings)


def _pair(review: Review) -> Pair:
    return frozenset(filter(None, (review.response_id, review.versus_id)))


def _reviews(study: Study, by_pair: dict[Pair, dict[int, Preferred]]) -> list[Review]:
    near = Review.objects.filter(response__in=frozenset().union(*by_pair), purpose="study")
    rows = near.values_list("pk", "response", "versus")
    found = lock_reviews(pk for pk, *pair in rows if frozenset(pair) in by_pair)
    there, new = set(map(_pair, found)), []
    for pair, given in by_pair.items():
        if pair not in there:
            _, case, left, right, _ = next(iter(given.values()))
            needed = study.protocol.design.raters_per_response or len(given)
            new.append(
                Review(study=study, case_id=case, response_id=left, versus_id=right, needed=needed)
            )
    return found + Review.objects.bulk_create(new)


def record_guesses(study: Study, given: Iterable[tuple[RatingRow, int, int]]) -> None:
    """Each row comes with its response's id and its rater's. A rater's first guess stands."""
    systems = {identity(system.name): system for system in candidates(study)}
    guesses = []
    for row, response, member in given:
        system = systems.get(identity(row.guess or ""))
        if row.guess and not system:
            raise BadFile(row.unknown_guess(each.name for each in systems.values()))
        guesses.append(
            Guess(member_id=member, response_id=response, system=system, options=len(systems))
        )
    Guess.objects.bulk_create(guesses, ignore_conflicts=True, batch_size=500)
