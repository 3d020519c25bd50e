"""Reviewing likely identifiers: removing them, dismissing them, and the study's own list."""

from collections.abc import Collection, Iterable

from django.db import transaction
from django.db.models import QuerySet

from studies import audit
from studies.audit import Actor
from studies.bulk import batches
from studies.cases import wording
from studies.cases.identifiers import Finding, scrub, without
from studies.errors import Refused
from studies.models import Case, Preparation, Response, Study

MOST_LISTED = 2_000


def findings_of(case: Case, listed: tuple[str, ...]) -> list[tuple[wording.Part, list[Finding]]]:
    parts = wording.in_reading_order(case, case.study.protocol)
    return [(part, wording.findings_in(part, listed, case.dismissed)) for part in parts]


@transaction.atomic
def review_case(case: Case, actor: Actor, remove: Collection[str], keep: Collection[str]) -> None:
    """Settle findings by their text, wherever in the case it stands."""
    listed = wording.listed_in(wording.lock_open(case.study))
    case.refresh_from_db()
    removed, kept = _settle(case, listed, remove, keep)
    _scrub_responses({case.pk: removed})
    wording.note_change(case.study)
    audit.record(case.study, actor, "case.reviewed", case, removed=len(removed), dismissed=kept)


@transaction.atomic
def remove_all(study: Study, actor: Actor, cases: QuerySet[Case]) -> int:
    listed = wording.listed_in(wording.lock_open(study))
    ids = list(cases.filter(study=study, needs_review=True).values_list("pk", flat=True))
    for batch in batches(ids):
        found = study.cases.filter(pk__in=batch)
        _scrub_responses({case.pk: _settle(case, listed, None, ())[0] for case in found})
    wording.note_change(study)
    audit.record(study, actor, "cases.cleared", cases=len(ids))
    return len(ids)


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


def _scrub_responses(removed: dict[int, list[Finding]]) -> None:
    """Responses imported with a case may repeat what was removed from it."""
    for response in Response.objects.filter(case__in=[pk for pk in removed if removed[pk]]):
        findings = removed[response.case_id]
        original, text = scrub(response.original, findings), scrub(response.text, findings)
        if (original, text) != (response.original, response.text):
            response.fingerprint = response.fingerprint or wording.fingerprint(response.original)
            response.original, response.text = original, text
            response.save(update_fields=["original", "text", "fingerprint"])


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
