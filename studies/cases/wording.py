"""A case's text as its parts, wherever in the row each is kept, and the identifiers in them."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import F

from studies.cases.identifiers import Finding, find_identifiers, sieve_for
from studies.errors import Refused
from studies.models import Case, Preparation, Study
from studies.protocol import Protocol

#: The fields that hold a case's words.
FIELDS = ("text", "sections", "withheld", "reference", "criteria", "metadata")
_HEADINGS = {"text": "Case", "reference": "Reference answer", "criteria": "Checklist"}


class Part(NamedTuple):
    field: str
    #: Within a field that holds several: the section's key, or the metadata column.
    key: str
    text: str

    @property
    def label(self) -> str:
        """A column's heading is read with it: a number under "MRN" counts, under "qid" not."""
        return self.key.replace("_", " ") + ": " if self.field == "metadata" else ""

    def heading(self, protocol: Protocol) -> str:
        if self.field in ("sections", "withheld"):
            return next((s.name for s in protocol.case_sections if s.key == self.key), self.key)
        return self.key or _HEADINGS[self.field]


def parts_of(values: Mapping[str, Any]) -> Iterator[Part]:
    """`values` is a row of field values, or `vars(case)`."""
    for field in FIELDS:
        if not (value := values.get(field)):
            continue
        if isinstance(value, str):
            yield Part(field, "", value)
        else:
            yield from (Part(field, key, str(value[key])) for key in sorted(value) if value[key])


def in_reading_order(case: Case, protocol: Protocol) -> list[Part]:
    order = {section.key: index for index, section in enumerate(protocol.case_sections)}
    return sorted(
        parts_of(vars(case)), key=lambda part: (FIELDS.index(part.field), order.get(part.key, 0))
    )


def rewrite(case: Case, part: Part, text: str) -> None:
    if part.key:
        getattr(case, part.field)[part.key] = text
    else:
        setattr(case, part.field, text)


def whole_text(text: str, sections: Mapping[str, str]) -> str:
    if not sections:
        return text
    return "\n\n".join(filter(None, [text, *(sections[key] for key in sorted(sections))]))


def findings_in(part: Part, listed: tuple[str, ...], dismissed: list[str]) -> list[Finding]:
    if part.field != "metadata":
        found = find_identifiers(part.text, listed)
    else:
        label = part.label
        found = [
            each._replace(start=each.start - len(label), end=each.end - len(label))
            for each in find_identifiers(label + part.text, listed)
            if each.kind != "number" and each.start >= len(label)
        ]
    return [each for each in found if each.text not in dismissed]


def has_findings(values: Mapping[str, Any], listed: tuple[str, ...]) -> bool:
    dismissed = values.get("dismissed", [])
    return any(findings_in(part, listed, dismissed) for part in parts_of(values))


def with_findings(cases: Sequence[Mapping[str, Any]], listed: tuple[str, ...]) -> set[int]:
    """The index of each that `has_findings`, at several times the speed."""
    texts = ["\0".join([part.label + part.text for part in parts_of(each)]) for each in cases]
    return {index for index in sieve_for(listed).among(texts) if has_findings(cases[index], listed)}


def recheck(case: Case, listed: tuple[str, ...]) -> None:
    """Bring a changed case's review up to date. A dismissal goes when its text does."""
    texts = [part.text for part in parts_of(vars(case))]
    case.dismissed = [each for each in case.dismissed if any(each in text for text in texts)]
    case.needs_review = has_findings(vars(case), listed)


def fingerprint(text: str) -> str:
    """Keyed, so that a copy of the database cannot confirm a guess at what was removed."""
    return hashlib.sha256(_key() + b" ".join(text.encode().split())).hexdigest()[:32]


@cache
def _key() -> bytes:
    return hashlib.sha256(f"case fingerprints {settings.SECRET_KEY}".encode()).digest()


def preparation_of(study: Study) -> Preparation:
    """Unsaved until there is something to keep."""
    found = Preparation.objects.filter(study=study).defer("duplicates").first()
    return found or Preparation(study=study)


def listed_in(study: Study) -> tuple[str, ...]:
    return tuple(preparation_of(study).listed)


def note_change(study: Study) -> None:
    """Call it after any change to cases, so that the search for duplicates runs again."""
    if not Preparation.objects.filter(study=study).update(revision=F("revision") + 1):
        Preparation.objects.create(study=study, revision=1)


def lock_open(study: Study) -> Study:
    """Take the study's lock, and refuse if it is over. Returns the study as it now stands."""
    current = Study.objects.lock(study.pk)
    if current.is_over:
        raise Refused(f"This study is {current.state}, so its cases and responses cannot change.")
    return current


def lock_draft(study: Study, what: str) -> None:
    if not Study.objects.lock(study.pk).is_draft:
        raise Refused(f"{what} only before the study is launched.")
