"""Adding systems and responses, and excluding or reformatting responses."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import ProtectedError, QuerySet, RestrictedError

from clineval.base.evidence import purging
from studies import audit, key
from studies.audit import Actor
from studies.bulk import insert, span
from studies.cases.actions import checked_reason
from studies.cases.wording import fingerprint, lock_draft, lock_open
from studies.errors import Refused
from studies.models import Response, Study, System
from studies.responses.masking import mask_all
from studies.tables import limits
from studies.tables.problems import Problems, quoted
from studies.tables.rows import ResponseRow
from studies.tables.table import identity

MOST_SYSTEMS = 200


@dataclass
class AddedResponses:
    new: int = 0
    #: Responses that had been recorded without text, and now have it.
    completed: int = 0
    known: int = 0
    masked: int = 0


def system_name(typed: str) -> str:
    name = " ".join(typed.split())
    if not 0 < len(name) <= limits.NAME_CHARACTERS:
        raise Refused(f"A system's name has 1 to {limits.NAME_CHARACTERS} characters.")
    return name


@transaction.atomic
def add_systems(study: Study, actor: Actor, names: Iterable[str]) -> dict[str, System]:
    """The system of each name, in any letter case; those that are new are added."""
    current = lock_open(study)
    systems = {identity(system.name): system for system in study.systems.all()}
    before, found = len(systems), {}
    for name in dict.fromkeys(names):
        if identity(name) not in systems:
            if len(systems) >= MOST_SYSTEMS:
                raise Refused(f"A study has at most {MOST_SYSTEMS} systems. Is the column right?")
            systems[identity(name)] = study.systems.create(name=system_name(name))
        found[name] = systems[identity(name)]
    if len(systems) > before:
        if not current.is_draft:
            key.assign_letters(study)
        audit.record(study, actor, "systems.added", systems=len(systems) - before)
    return found


def add_system(study: Study, actor: Actor, name: str) -> System:
    return add_systems(study, actor, [name])[name]


def system_names(study: Study) -> tuple[str, ...]:
    return tuple(study.systems.values_list("name", flat=True))


def add_responses(
    study: Study,
    actor: Actor,
    rows: Iterable[ResponseRow],
    case_ids: Mapping[str, int] | None = None,
    models: Iterable[str] = (),
) -> AddedResponses:
    return ResponsesToAdd(study, rows, models).save(actor, case_ids)


class ResponsesToAdd:
    """Making this masks the text, which is slow and needs no lock.

    `models` are names to mask beside the systems' own.
    """

    def __init__(
        self, study: Study, rows: Iterable[ResponseRow], models: Iterable[str] = ()
    ) -> None:
        self.study, self.rows, self.models = study, list(rows), set(models)
        self.systems = list(dict.fromkeys(row.system for row in self.rows))
        self.names: tuple[str, ...] | None = None
        # Of two spellings of one name the first stands, as in `add_systems`.
        spellings = [*system_names(study), *(" ".join(name.split()) for name in self.systems)]
        names = {identity(name): name for name in reversed(spellings)}.values()
        if len(names) <= MOST_SYSTEMS and all(len(n) <= limits.NAME_CHARACTERS for n in names):
            self._mask(names)

    def _mask(self, names: Iterable[str]) -> None:
        if (names := tuple(sorted(self.models.union(names)))) != self.names:
            self.names, self.shown = names, mask_all([row.text for row in self.rows], names)

    @transaction.atomic
    def save(self, actor: Actor, case_ids: Mapping[str, int] | None = None) -> AddedResponses:
        """Add the responses that are new, with their systems, and record the actor's key.

        A row names its case by code, or by its key in `case_ids`.
        """
        study, added = self.study, AddedResponses()
        systems = {name: each.pk for name, each in add_systems(study, actor, self.systems).items()}
        self._mask(system_names(study))  # Someone may have added a system meanwhile.
        case_ids = case_ids or dict(study.cases.values_list("code", "pk"))
        new = self._new(case_ids, systems, added)
        insert(Response, new)
        added.new, added.masked = len(new), sum(each["text"] != each["original"] for each in new)
        if self.rows:
            key.give_key(actor, "added responses")
        if added.new or added.completed:
            audit.record(study, actor, "responses.added", new=added.new, completed=added.completed)
        return added

    def _new(
        self, case_ids: Mapping[str, int], systems: dict[str, int], added: AddedResponses
    ) -> list[dict[str, Any]]:
        """Completes those that were recorded without text, and returns the rows to insert."""
        cases = [case_ids[row.case] for row in self.rows if row.case in case_ids]
        stored, problems, new = _stored(cases, systems.values()), Problems(), []
        for row, shown in zip(self.rows, self.shown, strict=True):
            if problem := _problem(row, case_ids):
                problems.add(row.place.problem(problem))
                continue
            place = (case_ids[row.case], systems[row.system], row.repeat)
            pk, original, outcome, mark = stored.get(place, (None, None, "", ""))
            if original is None:
                new.append(_values(self.study.pk, place, row, shown))
                stored[place] = (None, row.text, row.outcome, "")
            elif (original, outcome) == (row.text, row.outcome) or (
                mark and mark == fingerprint(row.text)
            ):
                added.known += 1
            elif pk and not original and row.text:
                Response.objects.filter(pk=pk).update(**_values(self.study.pk, place, row, shown))
                added.completed += 1
            else:
                problems.add(row.place.problem(_conflict(row)))
        problems.raise_any()
        return new


def _stored(cases: list[int], systems: Iterable[int]) -> dict[tuple[int, ...], tuple[Any, ...]]:
    rows = Response.objects.filter(case__pk__range=span(cases), system__in=list(systems))
    columns = ("case", "system", "repeat", "pk", "original", "outcome", "fingerprint")
    return {row[:3]: row[3:] for row in rows.values_list(*columns)}


def _problem(row: ResponseRow, case_ids: Mapping[str, int]) -> str:
    if row.case not in case_ids:
        return f"The study has no case {quoted(row.case)}."
    if row.outcome not in _OUTCOMES:
        return f"{quoted(row.outcome)} is not an outcome."
    return "The response's author is over 254 characters." if len(row.author) > 254 else ""


_OUTCOMES = frozenset(Response.Outcome.values)


def _conflict(row: ResponseRow) -> str:
    return (
        f"The study already has a different response from {quoted(row.system)} to this case. "
        "If these come from another system, give its name; if it was asked again, add a "
        "“repeat” column."
    )


def _values(study: int, place: tuple[int, ...], row: ResponseRow, shown: str) -> dict[str, Any]:
    return {
        "study_id": study,
        "case_id": place[0],
        "system_id": place[1],
        "repeat": place[2],
        "outcome": row.outcome,
        "original": row.text,
        "text": shown,
        "citations": row.citations,
        "author": row.author,
    }


def require_key(study: Study, actor: Actor) -> None:
    if not key.sees_key(study, actor):
        raise Refused("Only someone who holds the key can work on responses.")


@transaction.atomic
def exclude_responses(
    study: Study, actor: Actor, responses: QuerySet[Response], reason: str
) -> int:
    require_key(study, actor)
    reason, state = checked_reason(reason), lock_open(study).state
    number = responses.filter(study=study, excluded_reason="").update(excluded_reason=reason)
    if number:  # The reason may name the system, so it stays out of the audit trail.
        audit.record(study, actor, "responses.excluded", responses=number, state=state)
    return number


@transaction.atomic
def include_responses(study: Study, actor: Actor, responses: QuerySet[Response]) -> int:
    require_key(study, actor)
    state = lock_open(study).state
    number = responses.filter(study=study).exclude(excluded_reason="").update(excluded_reason="")
    if number:
        audit.record(study, actor, "responses.included", responses=number, state=state)
    return number


@transaction.atomic
def delete_responses(study: Study, actor: Actor, responses: QuerySet[Response]) -> int:
    """For a wrong import. The report will not count them."""
    require_key(study, actor)
    lock_draft(study, "Responses can be deleted")
    try:
        with purging():  # Of the scores that judges gave a draft.
            number = (
                responses.filter(study=study).only("pk").delete()[1].get(Response._meta.label, 0)
            )
    except (ProtectedError, RestrictedError) as error:
        raise Refused("Some of these responses are in use. Exclude them instead.") from error
    if number:
        audit.record(study, actor, "responses.deleted", responses=number)
    return number
