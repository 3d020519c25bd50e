"""Ties ratings made elsewhere to the study's responses and members."""

from dataclasses import replace
from itertools import count

from generation.judges.importing import add_judge_scores
from ratings import access
from ratings.adjudication.entries import Entry
from ratings.adjudication.foresight import Foresight
from ratings.importing.preferences import Preferred, record_guesses, record_preferences
from ratings.importing.summary import Summary
from studies import key
from studies.actions import freeze
from studies.audit import Actor
from studies.bulk import batches, span
from studies.cases.adding import CasesToAdd
from studies.errors import Refused
from studies.models import Member, Study
from studies.responses.actions import add_responses
from studies.tables.problems import Problems, listed, quoted
from studies.tables.rows import ANSWERED, Contents, RatingRow, ResponseRow
from studies.tables.table import identity
from studies.words import counted

Responses = dict[tuple[int, str, int], tuple[int, str]]


def refuse_unknown_cases(study: Study, saved: CasesToAdd) -> None:
    """An id with no text must be one of the study's, or a slip would make a case of its own."""
    bare = [case for case in saved.rows if case.code in saved.new and not case.has_text]
    if bare and study.cases.count() == len(saved.new):
        raise Refused("The study has no cases yet. Import them first, or add a “text” column.")
    problems = Problems()
    for case in bare:
        message = f"The study has no case {quoted(case.code)}, and the file has no text for it."
        problems.add(case.place.problem(message, ("case", case.code)))
    problems.raise_any()


class History:
    """A file's ratings, preferences and judges' scores. Making this needs no lock."""

    def __init__(self, study: Study, contents: Contents) -> None:
        self.rows = [*contents.ratings, *contents.preferences]
        self.judged = [row for row in self.rows if row.is_judge]
        self.rated = [row for row in self.rows if not row.is_judge]
        # Responses and raters may have no ids yet. Each goes by the index of its first row.
        responses: dict[tuple[str, str, int], int] = {}
        raters: dict[str, int] = {}
        entries = [
            _entry(
                row,
                responses.setdefault((row.case, row.system, row.repeat), index),
                raters.setdefault(row.rater, index),
            )
            for index, row in enumerate(self.rated)
            if not row.versus
        ]
        self.foresight = Foresight(study, entries)

    def save(
        self,
        study: Study,
        actor: Actor,
        case_ids: dict[str, int],
        is_textless: bool,
        summary: Summary,
    ) -> None:
        if is_textless:
            _add_textless(study, actor, [*self.rows, *_seconds(self.rows)], case_ids, summary)
        key.give_key(actor, "imported ratings")
        if self.judged:
            _add_judged(study, actor, self.judged, case_ids, summary)
        if self.rated:
            self._add_rated(study, actor, case_ids, summary)

    def _add_rated(
        self, study: Study, actor: Actor, case_ids: dict[str, int], summary: Summary
    ) -> None:
        responses = _response_ids(study, self.rated, case_ids)
        by_name = {name: each.pk for name, each in _members(study, self.rated, summary).items()}
        members = [by_name[row.rater] for row in self.rated]
        if study.is_draft:
            freeze(study, actor)
            summary.notes.append("Ratings freeze the protocol. Nobody is assigned or mailed.")
        rows = list(zip(self.rated, responses, members, strict=True))
        if pairs := [each for each in rows if each[0].versus]:
            seconds = _response_ids(study, _seconds(self.rated), case_ids)
            preferred = (
                Preferred(row, case_ids[row.case], left, right, member)
                for (row, left, member), right in zip(pairs, seconds, strict=True)
            )
            summary.counts["comparison"] = record_preferences(study, preferred)
        if guesses := [each for each in rows if each[0].guess is not None]:
            record_guesses(study, guesses)
        if len(pairs) < len(rows):
            summary.counts["rating"] = self.foresight.record(study, actor, responses, members)
        _note_seen(actor, self.rated, responses, case_ids)


def _add_judged(
    study: Study, actor: Actor, judged: list[RatingRow], case_ids: dict[str, int], summary: Summary
) -> None:
    scored = _response_ids(study, judged, case_ids)
    seconds = iter(_response_ids(study, _seconds(judged), case_ids))
    subjects = [
        (pk, next(seconds) if row.versus else None) for row, pk in zip(judged, scored, strict=True)
    ]
    summary.counts["judge score"] = add_judge_scores(study, actor, judged, subjects)
    summary.notes.append("Scores that models gave are kept apart, and are never ratings.")
    _note_seen(actor, judged, scored, case_ids)


def _seconds(rows: list[RatingRow]) -> list[RatingRow]:
    """Each preference, as if it were about the second response of its pair."""
    return [replace(row, system=row.versus) for row in rows if row.versus]


def _entry(row: RatingRow, response: int, member: int) -> Entry:
    return Entry(
        response_id=response,
        member_id=member,
        stage=row.stage,
        slot=row.slot,
        round=row.round,
        answers=row.answers,
        reason=_reason(row),
        comments={key: text for key, text in row.reasons.items() if key},
        place=row.place.start,
    )


def _note_seen(
    actor: Actor, ratings: list[RatingRow], response_ids: list[int], case_ids: dict[str, int]
) -> None:
    if isinstance(actor, Member) and actor.is_rater:
        seen = {(case_ids[row.case], pk) for row, pk in zip(ratings, response_ids, strict=True)}
        for batch in batches(seen):
            access.record_seen(actor, batch)


def _reason(row: RatingRow) -> str:
    """A decision or verdict has one reason, whichever column or row gave it."""
    if row.stage in ("decision", "panel"):
        return " ".join(dict.fromkeys(row.reasons.values()))
    return row.reasons.get("", "")


def _responses(study: Study, case_ids: dict[str, int]) -> Responses:
    systems = {pk: identity(name) for pk, name in study.systems.values_list("pk", "name")}
    near = study.responses.filter(case__pk__range=span(case_ids.values()))
    rows = near.values_list("case", "system", "repeat", "pk", "outcome")
    return {(case, systems[system], n): (pk, outcome) for case, system, n, pk, outcome in rows}


def _add_textless(
    study: Study, actor: Actor, ratings: list[RatingRow], case_ids: dict[str, int], summary: Summary
) -> None:
    known = _responses(study, case_ids)
    lacking = [
        ResponseRow(case, system, repeat=repeat)
        for case, system, repeat in dict.fromkeys((r.case, r.system, r.repeat) for r in ratings)
        if (case_ids[case], identity(system), repeat) not in known
    ]
    if lacking:
        add_responses(study, actor, lacking, case_ids)
        new, before = summary.counts.get("response", (0, 0))
        summary.counts["response"] = (new + len(lacking), before)
        summary.notes.append(f"Recorded without their text: {counted(len(lacking), 'response')}.")


def _response_ids(study: Study, ratings: list[RatingRow], case_ids: dict[str, int]) -> list[int]:
    known, problems, ids = _responses(study, case_ids), Problems(), []
    names = sorted(study.systems.values_list("name", flat=True))
    systems = {name: identity(name) for name in {row.system for row in ratings}}
    unknown = {name for name, spelt in systems.items() if spelt not in map(identity, names)}
    for row in ratings:
        pk, outcome = known.get((case_ids[row.case], systems[row.system], row.repeat), (0, ""))
        ids.append(pk)
        if outcome == ANSWERED:
            continue
        response = f"response from {quoted(row.system)} to case {quoted(row.case)}"
        if row.system in unknown:
            message = f"The study has no system {quoted(row.system)}. It has {listed(names)}."
            problems.add(row.place.problem(message, ("system", row.system)))
        elif pk:
            problems.add(row.place.problem(f"The {response} is recorded as “{outcome}”."))
        else:
            problems.add(row.place.problem(f"The study has no {response}."))
    problems.raise_any()
    return ids


def _members(study: Study, ratings: list[RatingRow], summary: Summary) -> dict[str, Member]:
    """Each rater is the member with that code, address or name, or a new one with no account."""
    team = list(study.members.select_related("user"))
    named: dict[str, list[Member]] = {}
    for member in team:
        named.setdefault(identity(member.name), []).append(member)
    known = {name: alike[0] for name, alike in named.items() if len(alike) == 1}
    known |= {identity(label): member for member in team for label in (member.email, member.code)}
    taken = {member.code for member in team} | {row.rater for row in ratings}
    codes = (code for number in count(1) if (code := f"imported-{number}") not in taken)
    groups = {identity(group): group for group in study.protocol.design.rater_groups}
    members: dict[str, Member] = {}
    for row in ratings:
        if row.rater not in members:
            members[row.rater] = known.get(identity(row.rater)) or _new(study, row, named)
            if "@" in row.rater and members[row.rater].pk is None:
                # Codes appear in reports and exports, where an address has no place.
                members[row.rater].code, members[row.rater].name = next(codes), row.rater
        member = members[row.rater]
        if member.pk is None:
            member.group = member.group or groups.get(
                identity(row.rater_group), row.rater_group[:200]
            )
            member.is_panel |= row.stage == "panel"
            member.is_rater |= row.stage in ("independent", "delphi")
    new = Member.objects.bulk_create(member for member in members.values() if member.pk is None)
    summary.counts["rater"] = (len(new), len(members) - len(new))
    return members


def _new(study: Study, row: RatingRow, named: dict[str, list[Member]]) -> Member:
    if identity(row.rater) in named:
        raise Refused(
            f"{row.place.start}: Several members are called {quoted(row.rater)}. "
            "Give this rater's code or e-mail address."
        )
    return Member(study=study, code=row.rater, is_imported=True)
