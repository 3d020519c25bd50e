"""Adding cases in bulk, and knowing the ones that a study already has."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from django.db import transaction

from studies import audit
from studies.audit import Actor
from studies.bulk import batches, insert
from studies.cases import wording
from studies.cases.topics import topic_of
from studies.errors import Refused
from studies.models import Case, Preparation, Study
from studies.protocol.criteria import tidy_criteria
from studies.tables import limits
from studies.tables.problems import Problems, quoted
from studies.tables.rows import CaseRow
from studies.tables.table import identity

_DETAILS = ("reference", "criteria", "specialties", "author")


@dataclass
class AddedCases:
    #: The id of every case that was given, new or not, under the code that it was given with.
    ids: dict[str, int] = field(default_factory=dict)
    new: int = 0
    #: Cases already there that gained details they lacked, and that differ in details they have.
    completed: int = 0
    differing: int = 0
    #: New cases that hold likely identifiers, and that repeat another's wording.
    flagged: int = 0
    repeats: int = 0


def add_cases(
    study: Study, actor: Actor, rows: Iterable[CaseRow], *, numbered: bool = False
) -> AddedCases:
    return CasesToAdd(study, rows, numbered=numbered).save(actor)


class CasesToAdd:
    """New cases are added. One that is known keeps what it has, and gains what it lacks.

    With `numbered`, the rows' codes mean nothing outside their file: cases are known by their
    wording, and new ones take the study's next numbers.

    Making this does all the reading and needs no lock, so that `save` has only to write.
    """

    def __init__(self, study: Study, rows: Iterable[CaseRow], *, numbered: bool = False) -> None:
        self.study, self.rows, self.numbered = study, list(rows), numbered
        self._work_out()

    def _work_out(self) -> None:
        self.basis = _basis(self.study)  # First, so that no later change goes unnoticed.
        self.listed = wording.listed_in(self.study)
        self.added = AddedCases()
        #: The fields of each new case under its code in the file, and the rows of known ones.
        self.new: dict[str, dict[str, Any]] = {}
        self.known: dict[int, CaseRow] = {}
        _check(self.study, self.rows)
        self._sort_rows()
        new = list(self.new.values())
        for index in wording.with_findings(new, self.listed):
            new[index]["needs_review"] = True
            self.added.flagged += 1
        self.lacking = self._compare_known()

    def _sort_rows(self) -> None:
        problems = Problems()
        shelf = _Shelf(self.study, worded=any(row.has_text for row in self.rows))
        for row in self.rows:
            mark = _fingerprint(row.text, row.sections)
            pk = shelf.by_wording(mark) if self.numbered else shelf.by_code(row, mark, problems)
            if pk is not None:
                self.known[pk], self.added.ids[row.code] = row, pk
                continue
            values = self.new[row.code] = _values(self.study, row)
            values["code"] = next(shelf.numbers) if self.numbered else row.code
            values["fingerprint"], values["needs_review"] = mark, False
            self.added.repeats += bool(mark) and mark in shelf.marks
            shelf.marks.add(mark)
        problems.raise_any()
        self.last = shelf.last

    def _compare_known(self) -> list[int]:
        """Counts the cases that differ from their rows, and returns those that lack something."""
        telling = [
            pk
            for pk, row in self.known.items()
            if row.has_text or row.metadata or any(getattr(row, name) for name in _DETAILS)
        ]
        lacking = []
        for case in _stored(telling):
            row = self.known[case.pk]
            pairs = [(getattr(case, name), getattr(row, name)) for name in _DETAILS]
            pairs += [(case.metadata.get(name), value) for name, value in row.metadata.items()]
            self.added.differing += any(old and new and old != new for old, new in pairs)
            if _lacks_text(case, row) or any(new and not old for old, new in pairs):
                lacking.append(case.pk)
        return lacking

    @transaction.atomic
    def save(self, actor: Actor) -> AddedCases:
        study = self.study = wording.lock_open(self.study)
        if _basis(study) != self.basis:
            self._work_out()
        insert(Case, list(self.new.values()))
        ids = dict(study.cases.filter(pk__gt=self.last).values_list("code", "pk"))
        for case in _stored(self.lacking):
            _fill(case, study, self.known[case.pk])
            wording.recheck(case, self.listed)
            case.save()
        counts = {"new": len(self.new), "completed": len(self.lacking)}
        if self.new or self.lacking:
            wording.note_change(study)
            audit.record(study, actor, "cases.added", **counts)
        new_ids = {code: ids[values["code"]] for code, values in self.new.items()}
        return replace(self.added, ids=self.added.ids | new_ids, **counts)


def _basis(study: Study) -> object:
    """Changes with anything that decides what becomes of a row."""
    found = Preparation.objects.filter(study=study).values_list("revision", "listed").first()
    return study.protocol_hash, found


def _stored(ids: list[int]) -> Iterator[Case]:
    for batch in batches(ids):
        yield from Case.objects.filter(pk__in=batch)


def _fingerprint(text: str, sections: dict[str, str]) -> str:
    return wording.fingerprint(wording.whole_text(text, sections)) if text or sections else ""


def _check(study: Study, rows: list[CaseRow]) -> None:
    sections = {section.key for section in study.protocol.case_sections}
    shown = {section.key for section in study.protocol.case_sections if not section.withheld}
    codes, problems = set(), Problems()
    for row in rows:
        code = identity(row.code)
        if not 0 < len(row.code.strip()) <= limits.NAME_CHARACTERS:
            message = f"A case id has 1 to {limits.NAME_CHARACTERS} characters."
        elif code in codes:
            message = f"Case {quoted(row.code)} is given twice."
        elif row.sections and (unknown := set(row.sections) - sections):
            message = f"The protocol has no section {quoted(min(unknown))}."
        elif row.sections and not (row.text or shown & set(row.sections)):
            message = f"All the text of case {quoted(row.code)} is withheld from models and raters."
        elif len(row.author) > 254:
            message = f"The author of case {quoted(row.code)} is over 254 characters."
        else:
            codes.add(code)
            try:
                row.criteria = row.criteria and tidy_criteria(row.criteria)
                continue
            except Refused as refusal:
                message = f"Case {quoted(row.code)}: {refusal}"
        problems.add(row.place.problem(message))
    problems.raise_any()


class _Shelf:
    """The study's cases, by code and by wording: as first added, and as it reads now."""

    def __init__(self, study: Study, *, worded: bool) -> None:
        self.codes: dict[str, tuple[int, set[str]]] = {}
        self.wordings: dict[str, list[int]] = defaultdict(list)
        self.taken: set[int] = set()
        self.last = 0
        columns = ("fingerprint", "text", "sections", "withheld") if worded else ()
        for self.last, code, *words in study.cases.order_by("pk").values_list(
            "pk", "code", *columns
        ):
            marks = _marks(*words) if worded else set()
            self.codes[identity(code)] = self.last, marks
            for mark in marks:
                self.wordings[mark].append(self.last)
        self.marks = set(self.wordings)
        numbers = (int(code) for code in self.codes if code.isdecimal() and len(code) < 10)
        self.numbers = map(str, count(max(numbers, default=0) + 1))

    def by_wording(self, mark: str) -> int | None:
        """A wording that the file has twice is two cases, so each is matched once."""
        pk = next((pk for pk in self.wordings.get(mark, ()) if pk not in self.taken), None)
        if pk is not None:
            self.taken.add(pk)
        return pk

    def by_code(self, row: CaseRow, mark: str, problems: Problems) -> int | None:
        pk, marks = self.codes.get(identity(row.code), (None, set()))
        if mark and marks and mark not in marks:
            problems.add(
                row.place.problem(
                    f"The study already has a case {quoted(row.code)}, with other text. "
                    "Give this one another id, or edit that case."
                )
            )
        return pk


def _marks(first: str, text: str, sections: dict[str, str], withheld: dict[str, str]) -> set[str]:
    return {first, _fingerprint(text, sections | withheld)} - {""}


def _values(study: Study, row: CaseRow) -> dict[str, Any]:
    shown, withheld = row.sections, {}
    if row.sections:
        hidden = {section.key for section in study.protocol.case_sections if section.withheld}
        shown = {key: text for key, text in row.sections.items() if key not in hidden}
        withheld = {key: text for key, text in row.sections.items() if key in hidden}
    medication, age_group = topic_of(row.metadata) if row.metadata else (False, "")
    return {
        "study_id": study.pk,
        "text": row.text,
        "sections": shown,
        "withheld": withheld,
        "reference": row.reference,
        "criteria": row.criteria,
        "author": row.author,
        "metadata": row.metadata,
        "specialties": row.specialties,
        "medication": medication,
        "age_group": age_group,
    }


def _lacks_text(case: Case, row: CaseRow) -> bool:
    return row.has_text and not (case.text or case.sections or case.withheld)


def _fill(case: Case, study: Study, row: CaseRow) -> None:
    values = _values(study, row)
    for name in (*_DETAILS, "medication", "age_group"):
        setattr(case, name, getattr(case, name) or values[name])
    case.metadata = values["metadata"] | case.metadata
    if _lacks_text(case, row):
        case.text, case.sections, case.withheld = (values[name] for name in wording.FIELDS[:3])
        case.fingerprint = _fingerprint(case.text, case.sections | case.withheld)
