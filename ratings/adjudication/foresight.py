"""Runs the rule on imported ratings before their transaction, which then has only to insert.

It assumes that nothing else has been said about a response. Where that turns out to be false, and
wherever more follows than a state and final scores, the response goes through `record_history`.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from django.db.models import QuerySet

from ratings.adjudication.advancing import Changes
from ratings.adjudication.dossier import Dossier
from ratings.adjudication.entries import Entry
from ratings.adjudication.history import Recorded, Rows, raters_needed, record_history
from ratings.models import Assignment, Rating, Resolution, Review
from studies.audit import Actor
from studies.bulk import as_json, insert, span
from studies.errors import Refused
from studies.models import Response, Study

Row = dict[str, Any]


class Foreseen(NamedTuple):
    """The rows for one response, but for their ids."""

    review: Row
    assignments: list[Row]
    ratings: list[Row]
    resolutions: list[Row]


class Foresight:
    """The entries' ids are stand-ins: indexes into the lists that `record` is given."""

    def __init__(self, study: Study, entries: list[Entry]) -> None:
        self.protocol_hash = study.protocol_hash
        self.raters = {entry.member_id for entry in entries}
        self.entries: dict[int, list[Entry]] = defaultdict(list)
        for entry in entries:
            self.entries[entry.response_id].append(entry)
        # A checklist's answers are checked against their case.
        possible = {} if study.protocol.checklist else self.entries
        self.foreseen = {
            index: rows for index, said in possible.items() if (rows := _foresee(study, said))
        }

    def record(
        self, study: Study, actor: Actor, responses: Sequence[int], members: Sequence[int]
    ) -> Recorded:
        """The caller holds the study's lock."""
        # A file may call one member by code and by address.
        is_one_each = len({members[index] for index in self.raters}) == len(self.raters)
        holds = is_one_each and study.protocol_hash == self.protocol_hash
        foreseen = {responses[index]: rows for index, rows in self.foreseen.items() if holds}
        cases = _untouched(study, foreseen)
        added = _insert(study, {pk: foreseen[pk] for pk in sorted(cases)}, cases, members)
        others = (
            replace(entry, response_id=responses[index], member_id=members[entry.member_id])
            for index, said in self.entries.items()
            if responses[index] not in cases
            for entry in said
        )
        rest = record_history(study, actor, others)
        return Recorded(added + rest.added, rest.skipped)


def _foresee(study: Study, entries: list[Entry]) -> Foreseen | None:
    if any(entry.stage != "independent" for entry in entries):
        return None
    review = Review(pk=0, needed=raters_needed(study, entries))
    dossier, rows, changes = Dossier(review), Rows(study), Changes(study.protocol, {}, quietly=True)
    try:
        rows.add(dossier, entries)
    except Refused:
        return None
    changes.consider(dossier)
    if changes.flagged or changes.new_rounds or len(rows.ratings) < len(entries):
        return None
    for rating in rows.ratings:
        rating |= {name: as_json(rating[name]) for name in ("answers", "comments")}
    resolutions = [
        {"version": each.version, "how": each.how, "raters": each.raters}
        | {"scores": as_json(each.scores), "ways": as_json(each.ways)}
        for each in changes.resolutions
    ]
    standing = {"state": str(review.state), "resolution_number": review.resolution_number}
    identity = {"study_id": study.pk, "ref": review.ref.hex, "needed": review.needed}
    return Foreseen(identity | standing, rows.assignments, rows.ratings, resolutions)


def _reviews(study: Study, responses: dict[int, Any]) -> QuerySet[Review]:
    reviews = Review.objects.filter(purpose=Review.Purpose.STUDY, versus=None)
    return reviews.filter(study=study, response__pk__range=span(responses))


def _untouched(study: Study, responses: dict[int, Any]) -> dict[int, int]:
    """The case of each of these responses that has no review and is not excluded."""
    wanted = responses.keys() - set(_reviews(study, responses).values_list("response", flat=True))
    included = study.responses.filter(
        pk__range=span(wanted),
        outcome=Response.Outcome.ANSWERED,
        excluded_reason="",
        case__excluded_reason="",
    )
    return {pk: case for pk, case in included.values_list("pk", "case") if pk in wanted}


def _insert(
    study: Study, foreseen: dict[int, Foreseen], cases: dict[int, int], members: Sequence[int]
) -> int:
    reviews = [
        rows.review | {"response_id": pk, "case_id": cases[pk]} for pk, rows in foreseen.items()
    ]
    insert(Review, reviews)
    ids = dict(_reviews(study, foreseen).values_list("response", "pk"))
    assignments, ratings, resolutions = [], [], []
    number = {"protocol_number": study.protocol_number}
    for pk, rows in foreseen.items():
        for seat in rows.assignments:
            assignments.append(
                seat | {"review_id": ids[pk], "member_id": members[seat["member_id"]]}
            )
        ratings += [rating | number for rating in rows.ratings]
        resolutions += [resolution | {"review_id": ids[pk]} for resolution in rows.resolutions]
    insert(Assignment, assignments)
    insert(Rating, ratings)
    insert(Resolution, resolutions)
    return len(ratings)
