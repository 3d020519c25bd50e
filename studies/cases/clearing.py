"""Reviewing likely identifiers: removing them, dismissing them, and the study's own list."""

from collections.abc import Collection, Iterable
from typing import Any

from django.db import transaction
from django.db.models import Model, QuerySet

from studies import audit
from studies.audit import Actor
from studies.bulk import batches
from studies.cases import wording
from studies.cases.identifiers import Finding, scrub, without
from studies.errors import Refused
from studies.models import Case, Preparation, Response, Study

MOST_LISTED = 2_000
#: Under each case's id, what was taken out of it.
Removed = dict[int, list[Finding]]


def findings_of(case: Case, listed: tuple[str, ...]) -> list[tuple[wording.Part, list[Finding]]]:
    parts = wording.in_reading_order(case, case.study.protocol)
    return [(part, wording.findings_in(part, listed, case.dismissed)) for part in parts]


@transaction.atomic
def review_case(
    case: Case, actor: Actor, remove: Collection[str], keep: Collection[str]
) -> Removed:
    """Settle findings by their text, wherever in the case it stands."""
    listed = wording.listed_in(wording.lock_open(case.study))
    case.refresh_from_db()
    removed, kept = _settle(case, listed, remove, keep)
    _scrub_responses({case.pk: removed})
    wording.note_change(case.study)
    audit.record(case.study, actor, "case.reviewed", case, removed=len(removed), dismissed=kept)
    return {case.pk: removed}


@transaction.atomic
def remove_all(study: Study, actor: Actor, cases: QuerySet[Case]) -> Removed:
    listed = wording.listed_in(wording.lock_open(study))
    ids = list(cases.filter(study=study, needs_review=True).values_list("pk", flat=True))
    removed: Removed = {}
    for batch in batches(ids):
        for case in study.cases.filter(pk__in=batch):
            removed[case.pk] = _settle(case, listed, None, ())[0]
    _scrub_responses(removed)
    wording.note_change(study)
    audit.record(study, actor, "cases.cleared", cases=len(ids))
    return removed


def _settle(
    case: Case, listed: tuple[str, ...], remove: Collection[str] | None, keep: Collection[str]
) -> tuple[list[Finding], int]:
    """Remove the findings named (with None, all) and dismiss others. Returns those removed."""
    found = findings_of(case, listed)
    everything = {each.text: each for _, findings in found for each in findings}
    removed = [each for text, each in everything.items() if remove is None or text in remove]
    kept = [text for text, each in everything.items() if text in keep and each not in removed]
    gone = {each.text for each in removed}
    for part, findings in found:
        # A name that was found after "Mrs" also goes where it stands alone.
        cleared = without(part.text, (each for each in findings if each.text in gone))
        wording.rewrite(case, part, scrub(cleared, removed))
    case.dismissed = case.dismissed + kept
    wording.recheck(case, listed)
    case.save(update_fields=[*wording.FIELDS, "dismissed", "needs_review"])
    return removed, len(kept)


def _scrub_responses(removed: Removed) -> None:
    """Responses to a case may repeat what was removed from it."""
    for cases in batches(pk for pk in removed if removed[pk]):
        for response in Response.objects.filter(case__in=cases):
            before = response.original
            scrub_row(response, ("original", "text", "citations"), removed[response.case_id])
            if response.original != before and not response.fingerprint:
                response.fingerprint = wording.fingerprint(before)
                response.save(update_fields=["fingerprint"])


def scrub_row(row: Model, fields: Iterable[str], findings: list[Finding]) -> None:
    """Take the findings out of these fields of text or JSON, and save those that change."""
    changed = []
    for name in fields:
        if (cleared := _scrubbed(getattr(row, name), findings)) != getattr(row, name):
            setattr(row, name, cleared)
            changed.append(name)
    row.save(update_fields=changed)


def _scrubbed(value: Any, findings: list[Finding]) -> Any:
    if isinstance(value, dict):
        return {key: _scrubbed(each, findings) for key, each in value.items()}
    if isinstance(value, list):
        return [_scrubbed(each, findings) for each in value]
    return scrub(value, findings) if isinstance(value, str) else value


@transaction.atomic
def set_listed(study: Study, actor: Actor, names: Iterable[str]) -> int:
    """Replace the study's list of names and institutions. Returns how many cases now wait."""
    wording.lock_open(study)
    listed = tuple(dict.fromkeys(filter(None, (" ".join(name.split()) for name in names))))
    if len(listed) > MOST_LISTED or any(not 2 <= len(name) <= 200 for name in listed):
        raise Refused(f"List up to {MOST_LISTED:,} names, each of 2 to 200 characters.")
    Preparation.objects.update_or_create(study=study, defaults={"listed": list(listed)})
    rows = study.cases.values("pk", "needs_review", "dismissed", *wording.FIELDS)
    flipped: dict[bool, list[int]] = {True: [], False: []}
    for cases in batches(rows.iterator()):
        found = wording.with_findings(cases, listed)
        for index, case in enumerate(cases):
            if (index in found) != case["needs_review"]:
                flipped[index in found].append(case["pk"])
    for needs_review, ids in flipped.items():
        for batch in batches(ids):
            Case.objects.filter(pk__in=batch).update(needs_review=needs_review)
    held, freed = len(flipped[True]), len(flipped[False])
    audit.record(study, actor, "names.listed", names=len(listed), held=held, freed=freed)
    return study.cases.held().count()
