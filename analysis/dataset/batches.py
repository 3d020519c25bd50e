"""A study read a few cases at a time, so that memory stays flat and no rater waits on a long read.

Rows are ordered by case code and system label, never by id: ids follow the order in which systems
were added, and would give them away.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from operator import itemgetter
from typing import Any, NamedTuple

from django.db.models import Func, QuerySet, TextField
from django.db.models.functions import Cast

from generation.masks.actions import names_to_mask
from generation.masks.mentions import masker
from ratings.models import Rating, Resolution, Review
from studies import key
from studies.models import Case, Response, Study
from studies.protocol.criteria import Criterion, read_criteria

RESPONSES_AT_ONCE = 1_000
# Fetched together, once for a batch, whichever of them its tables ask for.
_OF_A_RATING = (
    *("pk", "answers", "comments", "version", "is_imported", "assignment__member"),
    *("created_at", "seconds", "protocol_number"),
)
_OF_A_RESOLUTION = ("how", "raters", "scores", "ways")
_JSON = {"answers", "comments", "scores", "ways"}

Name = tuple[str, str, int]  # A response: its case, system and repeat.


class Given(NamedTuple):
    """One rating, with the response and the rater that it belongs to."""

    response: Name
    slot: int
    rater: str
    group: str
    values: tuple[Any, ...]

    @property
    def start(self) -> tuple[Any, ...]:
        """The columns with which every table of ratings starts."""
        return (*self.response, self.rater, self.group, self.slot)


class Reader:
    def __init__(self, study: Study, *, named: bool) -> None:
        self.study, self.named, self.protocol = study, named, study.protocol
        self.labels = key.system_labels(study, named=named)
        # Most sets of scores occur many times. Whoever is given one must not change it.
        self.parse = lru_cache(4096)(json.loads)

    @cached_property
    def members(self) -> dict[int, tuple[str, str]]:
        rows = self.study.members.values_list("pk", "code", "group")
        return {pk: (code, group) for pk, code, group in rows}

    @cached_property
    def blind(self) -> Callable[[str], str]:
        """For what people typed, such as why a response was excluded: it may name a system."""
        return str if self.named else masker(names_to_mask(self.study))

    @cached_property
    def _ordered_cases(self) -> list[tuple[str, int]]:
        return sorted(self.study.cases.values_list("code", "pk"))

    def keep_to(self, after: str, cases: int) -> str | None:
        """Read only so many of the cases after this code. Gives the last, if any are left over."""
        later = [case for case in self._ordered_cases if case[0] > after]
        self._ordered_cases = later[:cases]
        return later[cases - 1][0] if len(later) > cases else None

    def batches(self) -> Iterator["Batch"]:
        size = min(max(RESPONSES_AT_ONCE // max(len(self.labels), 1), 1), 500)
        for start in range(0, len(self._ordered_cases), size):
            yield Batch(self, {pk: code for code, pk in self._ordered_cases[start : start + size]})


@dataclass
class Batch:
    reader: Reader
    cases: dict[int, str]
    _counted: dict[str, list[Given]] = field(default_factory=dict)

    def _rows(self, found: QuerySet[Any], fields: Sequence[str]) -> Iterator[tuple[Any, ...]]:
        texts = (Cast(name, TextField()) if name in _JSON else name for name in fields)
        columns = zip(fields, zip(*found.values_list(*texts), strict=True), strict=False)
        parse = self.reader.parse
        return zip(*(map(parse, c) if name in _JSON else c for name, c in columns), strict=True)

    def responses(self, *fields: str | Func) -> list[tuple[Any, ...]]:
        """Each response's name, id and these fields. A system with no label yet is left out."""
        labels = self.reader.labels
        found = Response.objects.filter(case__in=list(self.cases))
        rows = found.values_list("case", "system", "repeat", "pk", *fields)
        return sorted(
            ((self.cases[case], labels[system], repeat), *rest)
            for case, system, repeat, *rest in rows
            if system in labels
        )

    @cached_property
    def names(self) -> dict[int, Name]:
        return {pk: name for name, pk, *_ in self._exclusions}

    @cached_property
    def _exclusions(self) -> list[tuple[Any, ...]]:
        return self.responses("excluded_reason", "case__excluded_reason")

    @cached_property
    def excluded(self) -> set[Name]:
        return {name for name, _, own, case in self._exclusions if own or case}

    def resolutions(self, *fields: str) -> list[tuple[Any, ...]]:
        """The name of each finished response, with these fields of its resolution."""
        pick = _picker(_OF_A_RESOLUTION, fields)
        return [(name, *pick(values)) for name, values in self._resolutions]

    @cached_property
    def _resolutions(self) -> list[tuple[Name, tuple[Any, ...]]]:
        if self.reader.protocol.adjudication.rule == "none":
            return []
        found = Resolution.objects.current().filter(
            review__case__in=list(self.cases), review__versus=None
        )
        rows = self._rows(found, ("review__response", *_OF_A_RESOLUTION))
        named = [(self.names[row[0]], row[1:]) for row in rows if row[0] in self.names]
        return sorted((row for row in named if row[0] not in self.excluded), key=itemgetter(0))

    def given(self, ratings: QuerySet[Rating], *fields: str) -> list[Given]:
        found = ratings.filter(
            assignment__review__case__in=list(self.cases), assignment__review__versus=None
        )
        place = ("assignment__review__response", "assignment__slot", "assignment__member_id")
        names, members = self.names, self.reader.members
        given = [
            Given(names[row[0]], row[1], *members[row[2]], row[3:])
            for row in self._rows(found.order_by("pk"), (*place, *fields))
            if row[0] in names and row[2] in members
        ]
        return sorted(given, key=itemgetter(0, 1, 2))

    @cached_property
    def criteria(self) -> dict[str, list[Criterion]]:
        """Under each case's code."""
        cases = Case.objects.filter(pk__in=list(self.cases)).values_list("code", "criteria")
        return {code: read_criteria(text) for code, text in cases}

    def compared(self, *fields: str) -> list[tuple[Given, str]]:
        """The ratings of pairs that count, each under its left response, with the other system."""
        if not self.reader.protocol.preferences:
            return []
        found = Rating.objects.current().filter(
            assignment__review__case__in=list(self.cases), assignment__review__versus__isnull=False
        )
        place = ("slot", "member", "swapped", "review__response", "review__versus")
        pairs = []
        for row in found.values_list(*(f"assignment__{name}" for name in place), *fields):
            slot, member, swapped = row[:3]
            left, right = (self.names.get(pk) for pk in row[3:5][:: -1 if swapped else 1])
            if (
                left
                and right
                and member in self.reader.members
                and not self.excluded & {left, right}
            ):
                pairs.append((Given(left, slot, *self.reader.members[member], row[5:]), right[1]))
        return sorted(pairs, key=lambda pair: (pair[0].response, pair[1], pair[0].rater))

    def counted(self, *fields: str, purpose: str = Review.Purpose.STUDY) -> list[Given]:
        """The independent ratings that the analysis goes by."""
        if purpose not in self._counted:
            self._counted[purpose] = self._count(purpose)
        pick = _picker(_OF_A_RATING, fields)
        return [Given(*each[:4], pick(each.values)) for each in self._counted[purpose]]

    def _count(self, purpose: str) -> list[Given]:
        ratings = Rating.objects.current().filter(
            assignment__round=0, assignment__review__purpose=purpose
        )
        given = self.given(ratings, *_OF_A_RATING)
        without_third = set()
        if self.reader.protocol.adjudication.rule == "two_then_third":
            without_third = {name for name, raters in self.resolutions("raters") if raters < 3}
        return [
            each
            for each in given
            if each.response not in self.excluded
            and not (each.slot > 2 and each.response in without_third)
        ]


def _picker(fetched: Sequence[str], wanted: Sequence[str]) -> Callable[[Any], tuple[Any, ...]]:
    places = [fetched.index(name) for name in wanted]
    return itemgetter(*places) if len(places) > 1 else itemgetter(slice(places[0], places[0] + 1))
