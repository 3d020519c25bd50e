"""A study's rules and raters, in the planner's terms."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property

from django.db.models import Count, Exists, F, OuterRef, Q
from django.utils import timezone

from ratings.assigning.planner.routing import Profession, Rater, Rules, specialty_keys
from ratings.assigning.planner.seating import Pairing
from ratings.models import Assignment, Review, Standing
from studies.models import Case, Member, Study
from studies.protocol import Protocol

# A rater whose profession was left empty is taken for a physician.
PROFESSIONS = {
    "": Profession.PHYSICIAN,
    Member.Profession.PHYSICIAN: Profession.PHYSICIAN,
    Member.Profession.PHARMACIST: Profession.PHARMACIST,
}


def rules_of(protocol: Protocol) -> Rules:
    design = protocol.design
    return Rules(
        raters_per_response=design.raters_per_response,
        together=design.order == "by_case",
        retest_share=design.retest_share,
        by_specialty=design.routing == "specialty",
        pharmacists=design.pharmacists,
        groups=frozenset(group.casefold() for d in protocol.dimensions for group in d.groups),
    )


def due_date(protocol: Protocol) -> datetime | None:
    days = protocol.design.due_days
    return timezone.now() + timedelta(days=days) if days else None


def count_by_member(raters: Iterable[int], *states: str) -> dict[int, int]:
    held = Assignment.objects.filter(member__in=list(raters), state__in=states, round=0)
    return dict(held.values_list("member").annotate(Count("member")))


def loads(raters: Iterable[int]) -> dict[int, int]:
    return count_by_member(raters, Assignment.State.WAITING, Assignment.State.DONE)


def with_loads(raters: Collection[Rater]) -> list[Rater]:
    held = loads(rater.id for rater in raters)
    return [replace(rater, load=held.get(rater.id, 0)) for rater in raters]


def pairings(raters: Iterable[Rater]) -> list[Pairing]:
    """Whom each of these raters has shared cases with, and how many."""
    live, other = (Assignment.State.WAITING, Assignment.State.DONE), "review__assignments__"
    shared = Assignment.objects.filter(
        Q((f"{other}state__in", live), (f"{other}round", 0)),
        member__in={rater.id for rater in raters},
        state__in=live,
        round=0,
        review__purpose=Review.Purpose.STUDY,
    )
    rows = shared.values_list("member", f"{other}member")
    return list(rows.annotate(Count("review__case", distinct=True)))


class Roster:
    """Read in one query. Its raters carry no load: `with_loads` counts it for those who matter."""

    def __init__(self, study: Study) -> None:
        self.study, self.rules = study, rules_of(study.protocol)
        standing = Standing.objects.filter(member=OuterRef("pk"))
        tries = study.protocol.onboarding.training_attempts + F("extra_attempts")
        failed = Q(training=Standing.Training.FAILED, attempt__gte=tries)
        self.rows = list(
            study.members.order_by("pk")
            .annotate(
                withdrawn=Exists(standing.exclude(withdrawn_at=None)),
                lapsed=Exists(standing.filter(Q(lapsed_at__isnull=False) | failed)),
            )
            .values_list(
                *("pk", "code", "name", "user__email", "is_rater", "is_imported", "removed_at"),
                *("withdrawn", "lapsed", "profession", "specialties", "generalist_for"),
                *("group", "cap"),
                named=True,
            )
        )
        design = study.protocol.design
        generalists = {
            Case.AgeGroup.ADULT.value: specialty_keys(design.adult_generalists),
            Case.AgeGroup.CHILD.value: specialty_keys(design.child_generalists),
        }
        self.everyone: dict[int, Rater] = {}
        for row in self.rows:
            specialties = specialty_keys(row.specialties)
            ages = row.generalist_for or [a for a, by in generalists.items() if by & specialties]
            profession = PROFESSIONS.get(row.profession, Profession.OTHER)
            self.everyone[row.pk] = Rater(
                row.pk, profession, specialties, frozenset(ages), row.group.casefold(), row.cap
            )
        self.raters = [
            self.everyone[row.pk]
            for row in self.rows
            if row.is_rater and not (row.is_imported or row.removed_at or row.withdrawn)
        ]

    def keeping_up(self) -> list[Rater]:
        """The raters to whom work that has lost its rater should go."""
        behind = {row.pk for row in self.rows if row.lapsed}
        if self.study.protocol.design.due_days:
            late = Assignment.objects.waiting().filter(
                member=OuterRef("pk"), round=0, due_at__lt=timezone.now()
            )
            behind.update(self.study.members.filter(Exists(late)).values_list("pk", flat=True))
        return [rater for rater in self.raters if rater.id not in behind]

    def named(self, author: str) -> frozenset[int]:
        """The members whom an author's column may mean: by e-mail address, code or name."""
        return (
            frozenset(self._by_name.get(author.strip().casefold(), ())) if author else frozenset()
        )

    @cached_property
    def asked_nothing(self) -> dict[bool, set[int]]:
        """Whose group has no question about one response (False), or about a pair (True)."""
        protocol = self.study.protocol
        return {
            pair: {r.id for r in self.raters if not protocol.dimensions_for(r.group, pair=pair)}
            for pair in (False, True)
            if protocol.preferences
        } or {False: set()}

    @cached_property
    def _by_name(self) -> dict[str, set[int]]:
        members = defaultdict(set)
        for row in self.rows:
            for name in filter(None, (row.code, row.name, row.user__email)):
                members[name.strip().casefold()].add(row.pk)
        return members
