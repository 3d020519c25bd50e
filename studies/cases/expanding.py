"""A study's glossary, and accepting the changes that it proposes."""

import hashlib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from django.db import transaction

from studies import audit
from studies.audit import Actor
from studies.cases import wording
from studies.cases.actions import rewordable
from studies.cases.glossary import Change, Entry, Glossary, apply_changes
from studies.errors import Refused
from studies.jobs.work import in_steps
from studies.models import Case, Preparation, Study

MOST_ENTRIES = 2_000
AT_ONCE = 300

# The numbers of the accepted changes, under each (case id, proposal's stamp).
Chosen = Mapping[tuple[int, str], Collection[int]]


@dataclass
class Proposal:
    case: Case
    changes: list[tuple[wording.Part, Change]]

    @property
    def stamp(self) -> str:
        """Differs once the text or the glossary does, and with it the changes."""
        return hashlib.sha256(repr(self.changes).encode()).hexdigest()[:32]


def glossary_of(study: Study) -> list[Entry]:
    return [Entry(*entry) for entry in wording.preparation_of(study).glossary]


@transaction.atomic
def set_glossary(study: Study, actor: Actor, entries: list[Entry]) -> None:
    wording.lock_open(study)
    if len(entries) > MOST_ENTRIES:
        raise Refused(f"A glossary has at most {MOST_ENTRIES:,} terms.")
    Preparation.objects.update_or_create(study=study, defaults={"glossary": entries})
    audit.record(study, actor, "glossary.changed", terms=len(entries))


def proposals(study: Study, case_ids: Collection[int] | None = None) -> Iterator[Proposal]:
    """For each included case whose wording may still change, what has not been declined."""
    glossary = Glossary(glossary_of(study))
    cases = rewordable(study).filter(excluded_reason="").order_by("pk")
    cases = cases if case_ids is None else cases.filter(pk__in=case_ids)
    for case in cases.iterator(200) if glossary.entries else ():
        proposal = _proposal(case, glossary)
        if proposal.changes and proposal.stamp != case.declined:
            yield proposal


def _proposal(case: Case, glossary: Glossary) -> Proposal:
    parts = wording.in_reading_order(case, case.study.protocol)
    read = [part for part in parts if part.field in ("text", "sections")]
    return Proposal(case, [(part, each) for part in read for each in glossary.changes(part.text)])


def accept(study: Study, actor: Actor, chosen: Chosen | None) -> int:
    """Make the chosen changes, and decline the others in those cases. With None, make all."""
    if chosen is not None:
        return _accept(study, actor, [pk for pk, _ in chosen], chosen)
    ids = (proposal.case.pk for proposal in proposals(study))
    return sum(_accept(study, actor, batch, None) for batch in in_steps(ids, "case", AT_ONCE))


@transaction.atomic
def _accept(study: Study, actor: Actor, ids: list[int], chosen: Chosen | None) -> int:
    study = wording.lock_open(study)
    glossary, listed = Glossary(glossary_of(study)), wording.listed_in(study)
    found = list(proposals(study, ids))
    if chosen is not None and {(each.case.pk, each.stamp) for each in found} != set(chosen):
        raise Refused("These cases or the glossary changed meanwhile. Review the changes again.")
    made = 0
    for proposal in found:
        case, changes = proposal.case, proposal.changes
        if chosen is not None:
            changes = [
                each for n, each in enumerate(changes) if n in chosen[case.pk, proposal.stamp]
            ]
        for part in {part for part, _ in changes}:
            mine = (change for where, change in changes if where == part)
            wording.rewrite(case, part, apply_changes(part.text, mine))
        case.declined = _proposal(case, glossary).stamp
        wording.recheck(case, listed)
        case.save(update_fields=["text", "sections", "declined", "dismissed", "needs_review"])
        made += len(changes)
    wording.note_change(study)
    audit.record(study, actor, "glossary.applied", cases=len(found), changes=made)
    return made
