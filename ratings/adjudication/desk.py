"""The coordinator's list of all that is unresolved, oldest first."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Q, QuerySet, Value

from ratings import access
from ratings.adjudication.dossier import load_dossiers
from ratings.adjudication.waiting import Explainer, Waiting, names
from ratings.models import Referral, Review
from ratings.panel.referrals import panel_of
from studies.models import Member, Study

DISPUTED = (Review.State.THIRD, Review.State.DELPHI, Review.State.DECISION)
OPEN_KINDS = {"third": "Third review", "delphi": "Delphi", "decision": "Decision", "panel": "Panel"}
# These run to every response of the study, so each is a list of its own.
OTHER_KINDS = {"rating": "First ratings", "unfinished": "Unfinished", "resolved": "Settled"}


class Key(NamedTuple):
    """A line of the list, before it is worth explaining. `pk` is a referral's for the panel."""

    since: datetime
    ref: UUID
    kind: str
    pk: int
    case: int


@dataclass(frozen=True)
class Line:
    ref: UUID
    case: str
    system: str
    since: datetime
    waiting: Waiting
    tone: str


def _matching(rows: QuerySet, search: str) -> QuerySet:
    return rows.filter(case__code__icontains=search) if search else rows


def _open(study: Study) -> tuple[QuerySet[Review], QuerySet[Review], QuerySet[Referral]]:
    """Disputes, decisions to review and flags. Asked for apart, each is found by an index."""
    reviews = Review.objects.filter(study=study)
    return (
        reviews.filter(state__in=DISPUTED),
        reviews.filter(recheck=True).exclude(state__in=DISPUTED),
        Referral.objects.waiting().filter(study=study),
    )


def open_keys(study: Study, search: str = "") -> list[Key]:
    disputed, stale, flagged = (_matching(rows, search) for rows in _open(study))
    found = (
        disputed.values_list("state_since", "ref", "state", "pk", "case"),
        stale.values_list("state_since", "ref", Value("decision"), "pk", "case"),
        flagged.values_list("waiting_since", "ref", Value("panel"), "pk", "case"),
    )
    return sorted(Key(*row) for rows in found for row in rows)


def count_open(viewer: Member) -> int:
    """Nothing for someone who still rates: a count that rose would tell them that they differed."""
    if not access.may_see_results(viewer):
        return 0
    return sum(rows.count() for rows in _open(viewer.study))


class Desk:
    """What this coordinator may see of it."""

    def __init__(self, viewer: Member, search: str = "") -> None:
        self.viewer, self.study, self.search = viewer, viewer.study, search
        keys = open_keys(self.study, search)
        self.curtain = access.curtain(viewer, {key.case for key in keys})
        self.open = [key for key in keys if not self.curtain.covers(key.case)]
        self.counts = Counter(key.kind for key in self.open)

    def keys(self, kind: str) -> Any:
        """Something to page through, and to give to `lines` a page at a time."""
        if kind not in OTHER_KINDS:
            return [key for key in self.open if kind in ("", key.kind)]
        reviews = Review.objects.of(self.study).filter(state=kind)
        shown = _matching(reviews, self.search).order_by("state_since", "ref")
        if not access.may_see_results(self.viewer):
            shown = shown.exclude(case__in=access.still_to_give(self.viewer).values("review__case"))
        shown = shown if kind == "rating" else shown.reverse()
        return shown.values_list("state_since", "ref", "state", "pk", "case")

    def may_have(self, kind: str) -> bool:
        """Whether the protocol can lead to this kind of open item."""
        rule = self.study.protocol.adjudication
        settles = rule.rule != "none"
        possible = {
            "third": rule.rule == "two_then_third",
            "delphi": settles and rule.ties == "delphi",
            "decision": settles,
            "panel": rule.harm_panel,
        }
        return possible[kind] or bool(self.counts[kind])

    def urgent_flags(self) -> int:
        flagged = {key.pk for key in self.open if key.kind == "panel"}
        urgent = Referral.objects.waiting().filter(study=self.study, urgent=True)
        return len(flagged & set(urgent.values_list("pk", flat=True)))

    def lines(self, page: Sequence[tuple]) -> list[Line]:
        keys = [Key(*key) for key in page]
        flags = Referral.objects.in_bulk([key.pk for key in keys if key.kind == "panel"])
        # That a response was flagged is someone's score on it.
        access.record_seen(self.viewer, [(f.case_id, f.response_id) for f in flags.values()])
        wanted = Q(pk__in=[key.pk for key in keys if key.kind != "panel"])
        wanted |= Q(response__in=[flag.response_id for flag in flags.values()])
        reviews = Review.objects.filter(wanted).in_bulk()
        titles = titles_of(self.viewer, list(reviews))
        # A flag links to the response's own review, which sorts last, before any retest's.
        by_response = {
            r.response_id: r for r in sorted(reviews.values(), key=lambda r: r.is_adjudicated)
        }
        dossiers = {d.review.pk: d for d in load_dossiers(list(reviews.values()))}
        explainer, panel = Explainer(self.study, list(dossiers.values())), panel_of(self.study)
        lines = []
        for key in keys:
            if key.kind == "panel":
                review = by_response[flags[key.pk].response_id]
                waiting, tone = waiting_for_panel(flags[key.pk], panel), "harm"
            else:
                review = reviews[key.pk]
                waiting = explainer.explain(dossiers[key.pk])
                tone = "waiting" if waiting.yours or waiting.overdue else ""
            lines.append(Line(review.ref, *titles[review.pk], key.since, waiting, tone))
        return lines


def titles_of(viewer: Member, review_ids: list[int]) -> dict[int, tuple[str, str]]:
    """(case, system). Whoever still rates sees no letter, or they would learn each one's style."""
    rates = viewer.is_rater and not viewer.study.is_over
    reviews = Review.objects.filter(pk__in=review_ids)
    letters = ("response__system__letter", "versus__system__letter")
    return {
        pk: (case, " and ".join(f"System {letter}" for letter in own if letter and not rates))
        for pk, case, *own in reviews.values_list("pk", "case__code", *letters)
    }


def waiting_for_panel(referral: Referral, panel: list[Member]) -> Waiting:
    what = "The panel's verdict" + (", urgently" if referral.urgent else "")
    if not panel:
        why = "The study has no harm panel. Give someone the panel role on the Team page."
        return Waiting(what, why, "A coordinator", yours=True)
    why = "A new flag came after the last verdict." if referral.verdict_id else ""
    return Waiting(what, why, names(panel), asked=panel, task="flag")
