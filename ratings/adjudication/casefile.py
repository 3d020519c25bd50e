"""One review's ratings, votes and history, as a particular member may see them."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from uuid import UUID

from django.utils.translation import gettext as _

from ratings.adjudication.dossier import load_dossier
from ratings.adjudication.evidence import Detail
from ratings.models import Assignment, DelphiRound, Rating, Review
from ratings.panel.flags import flags_harm
from ratings.rater.actions import criteria_for
from studies.models import Member
from studies.protocol import NA, Dimension
from studies.protocol.rubric import other_side
from studies.rubric_form import questions


@dataclass(frozen=True)
class Cell:
    who: str
    score: str = ""
    label: str = ""
    reason: str = ""
    harm: bool = False


@dataclass(frozen=True)
class Column:
    who: str
    note: str
    rating: Rating
    amend: UUID | None

    @property
    def comment(self) -> str:
        return str(self.rating.comments.get("", ""))


@dataclass(frozen=True)
class Event:
    at: datetime
    text: str
    detail: str = ""


def cell(dimension: Dimension, who: str, score: object, reason: str = "") -> Cell:
    if score is None:
        return Cell(who)
    if dimension.kind == "text":
        return Cell(who, reason="" if score == NA else str(score))
    harm = dimension.role == "harm" and dimension.is_critical(score)
    return Cell(who, *dimension.in_words(score), reason, harm)


class Casefile:
    """To anyone who rated the response, the other raters are only "Colleague 1" and so on."""

    def __init__(self, viewer: Member, review: Review) -> None:
        self.viewer, self.review, self.protocol = viewer, review, viewer.study.protocol
        self.dossier = load_dossier(review)
        self.outcome = self.dossier.outcome(self.protocol)
        # In the order of their random ids, which says nothing of who was first or third.
        found = review.assignments.select_related("member").prefetch_related("ratings")
        self.assignments = list(found.order_by("pk"))
        rated = [a for a in self.assignments if a.round == 0 and a.ratings.all()]
        self.anonymous = any(a.member_id == viewer.pk for a in rated)
        others = dict.fromkeys(a.member_id for a in rated if a.member_id != viewer.pk)
        self.aliases = {pk: _("Colleague %d") % n for n, pk in enumerate(others, 1)} | {
            viewer.pk: _("You")
        }

    def who(self, assignment: Assignment) -> str:
        if self.anonymous:
            return self.aliases.get(assignment.member_id, "Someone else")
        return str(assignment.member)

    @property
    def must_wait(self) -> bool:
        """Seen one at a time as they come in, ratings would give their raters away."""
        awaited = any(seat.answers is None for seat in self.dossier.seats_in(0))
        return self.anonymous and awaited and not self.dossier.closed

    def _standing(self, number: int) -> list[tuple[Assignment, Rating]]:
        """For each person who answered in a round, what counts, or else what they last sent."""
        given = [
            (assignment, max(ratings, key=lambda rating: (rating.counted, rating.version)))
            for assignment in self.assignments
            if assignment.round == number and (ratings := assignment.ratings.all())
        ]
        if self.anonymous:
            return sorted(given, key=lambda a: (a[0].member != self.viewer, self.who(a[0])))
        return sorted(given, key=lambda pair: (pair[0].slot, pair[1].created_at))

    @cached_property
    def columns(self) -> list[Column]:
        used = {rated.rater for rated in self.outcome.used}
        columns = []
        for assignment, rating in self._standing(0):
            counts = rating.counted and assignment.state == Assignment.State.DONE
            unused = bool(used) and str(assignment.member_id) not in used
            note = "not counted" if not counts else "kept, not needed" if unused else ""
            # The page for correcting a rating names its rater.
            may_amend = counts and (not self.anonymous or assignment.member == self.viewer)
            amend = assignment.pk if may_amend else None
            columns.append(Column(self.who(assignment), note, rating, amend))
        return columns

    def table(self) -> list[dict[str, object]]:
        rows: list[dict[str, object]] = []
        for dimension in self.protocol.dimensions_for(None, pair=bool(self.review.versus_id)):
            if dimension.kind == "checklist":
                rows += self._criteria(dimension)
                continue
            cells = [_said(dimension, column.who, column.rating) for column in self.columns]
            disputed = dimension.key in self.outcome.disputes
            row = {"dimension": dimension, "cells": cells, "disputed": disputed}
            rows.append(row | self._final(dimension))
        return rows

    def _criteria(self, checklist: Dimension) -> list[dict[str, object]]:
        """A row for each criterion, in the words that raters saw."""
        criteria = criteria_for(self.viewer.study, self.review)
        by_rater = [
            questions([checklist], c.rating.answers, {}, {}, criteria) for c in self.columns
        ]
        return [
            {
                "dimension": asked[0].dimension,
                "wording": asked[0].dimension.question,
                "cells": [
                    Cell("", "".join(choice.label for choice in each.choices if choice.chosen))
                    for each in asked
                ],
            }
            for asked in zip(*by_rater, strict=True)
        ]

    def _final(self, dimension: Dimension) -> dict[str, object]:
        final = self.outcome.settled.get(dimension.key)
        held = self.dossier.open_round
        if final is None or self.dossier.excluded or (held and dimension.key in held.asks):
            return {}
        how = "not asked" if final.detail == Detail.RULED_OUT else f"{final.how}, {final.detail}"
        return {"final": cell(dimension, "", final.score), "how": how.removesuffix(", ")}

    def votes(self, held: DelphiRound, dimension: Dimension) -> list[Cell]:
        """Hidden until the round is over. A missing vote would tell a colleague who is who."""
        if held.is_open or (self.anonymous and held.ending != DelphiRound.Ending.COMPLETE):
            return []
        return [
            _said(dimension, self.who(assignment), vote, "")
            for assignment, vote in self._standing(held.number)
            if vote.counted and dimension.key in vote.answers
        ]

    def rounds(self) -> list[dict[str, object]]:
        return [
            {
                "round": held,
                "dimensions": [
                    {"dimension": d, "void": d.key in held.void, "cells": self.votes(held, d)}
                    for d in self.protocol.scales
                    if d.key in held.about
                ],
            }
            for held in self.dossier.rounds
        ]

    def debate(self, dimension: Dimension, before: int) -> list[tuple[str, list[Cell]]]:
        """For a voter: the independent scores on a dimension, then each earlier round's votes."""
        parent = dimension.asked_when.dimension if dimension.asked_when else ""
        stages = [
            (
                _("Independent ratings"),
                [
                    _said(dimension, column.who, column.rating, parent, "")
                    for column in self.columns
                    if not column.note and dimension.key in column.rating.answers
                ],
            )
        ]
        for held in self.dossier.rounds:
            if held.number < before and dimension.key in held.asks:
                stages.append((_("Round %d") % held.number, self.votes(held, dimension)))
        return [(heading, cells) for heading, cells in stages if cells]

    def history(self) -> list[Event]:
        events = [e for assignment in self.assignments for e in self._assignment_events(assignment)]
        for held in self.dossier.rounds:
            events += self._round_events(held)
        for decision in self.review.decisions.select_related("recorded_by"):
            what = self._scores(decision.scores) or "the earlier decision is withdrawn"
            detail = f"Took part: {decision.participants}\nWhy: {decision.reason}"
            text = f"{decision.recorded_by} recorded a decision: {what}."
            events.append(Event(decision.created_at, text, detail))
        for resolution in self.review.resolutions.exclude(how=""):
            text = f"Settled by {resolution.how}."
            events.append(Event(resolution.created_at, text, self._scores(resolution.scores)))
        return sorted(events, key=lambda event: event.at)

    def _assignment_events(self, assignment: Assignment) -> list[Event]:
        # Beside the time, even an alias would say who someone is.
        known = not self.anonymous or assignment.member == self.viewer
        who, events = self.who(assignment) if known else "A colleague", []
        if assignment.round == 0 and assignment.state in ("declined", "released"):
            what = "declined it" if assignment.state == "declined" else "no longer had it"
            at = assignment.finished_at or assignment.created_at
            events.append(Event(at, f"{who} {what}.", assignment.reason))
        for rating in assignment.ratings.all():
            did = "corrected the rating" if rating.version > 1 else "rated it"
            did = f"voted in round {assignment.round}" if assignment.round else did
            did += ", through a coordinator" if rating.entered_by_id else ""
            did += "" if rating.counted else ", too late to count"
            shown = known and not assignment.round
            if shown and flags_harm(self.protocol, rating.answers):
                did += ", and flagged harm"
            scores = self._scores(rating.answers) if shown else ""
            detail = "\n".join(filter(None, [scores, rating.reason if known else ""]))
            events.append(Event(rating.created_at, f"{who} {did}.", detail))
        return events

    def _round_events(self, held: DelphiRound) -> list[Event]:
        name = f"Delphi round {held.number}"
        events = [Event(held.opened_at, f"{name} opened.")]
        events += [Event(datetime.fromisoformat(note["at"]), note["text"]) for note in held.notes]
        if held.ended_at:
            events.append(Event(held.ended_at, f"{name} ended. {held.get_ending_display()}."))
        return events

    def _scores(self, scores: dict[str, object]) -> str:
        return ", ".join(
            f"{d.name} {scores[d.key]}" for d in self.protocol.scales if d.key in scores
        )


def _said(dimension: Dimension, who: str, rating: Rating, *other_reasons: str) -> Cell:
    """With no reason on the dimension itself, the first of `other_reasons` that they gave."""
    reasons = (rating.comments.get(key) for key in (dimension.key, *other_reasons))
    answer = rating.answers.get(dimension.key)
    if rating.assignment.swapped:  # Every column speaks of the pair as the page shows it.
        answer = other_side(answer)
    return cell(dimension, who, answer, next(filter(None, reasons), ""))
