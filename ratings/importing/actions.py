"""The one import, shared by the pages and the command."""

from dataclasses import asdict, replace

from django.db import transaction

from generation.masks.actions import model_names
from ratings.importing.history import History, refuse_unknown_cases
from ratings.importing.summary import Summary
from studies import audit
from studies.audit import Actor
from studies.cases.adding import AddedCases, CasesToAdd
from studies.cases.wording import lock_open
from studies.models import Member, Study
from studies.responses.actions import ResponsesToAdd, system_names
from studies.tables.guess import UNNAMED_SYSTEM, guess_mapping
from studies.tables.mapping import Choices, Mapping
from studies.tables.rows import Contents
from studies.tables.scale import Rubric
from studies.tables.table import Table
from studies.team.actions import Person, add_members
from studies.words import counted


def map_file(study: Study, kind: str, tables: list[Table], choices: Choices) -> Mapping:
    """Scores that name no system are of the study's only one; responses may be of a new one."""
    names = system_names(study) if kind == "ratings" else ()
    system = UNNAMED_SYSTEM if not names else names[0] if len(names) == 1 else ""
    return guess_mapping(kind, tables, Rubric(study.protocol), choices, system)


class Import:
    """A file's contents, ready to save. Make it outside any transaction.

    On SQLite raters' saves wait while `save` runs, so whatever can be is worked out before.
    """

    def __init__(self, study: Study, kind: str, contents: Contents) -> None:
        self.study, self.kind, self.contents = study, kind, contents
        self.cases = CasesToAdd(study, contents.cases.values(), numbered=contents.numbered)
        self.responses = ResponsesToAdd(study, contents.responses.values(), model_names(study))
        self.history = History(study, contents)

    @transaction.atomic
    def save(self, actor: Actor) -> Summary:
        """All of it or none of it. What the study already has is passed over."""
        study, summary = lock_open(self.study), Summary(notes=list(self.contents.notes))
        if self.kind == "raters":
            _add_raters(study, actor, self.contents, summary)
        else:
            self._add_cases_and_more(study, actor, summary)
        counts = {f"{noun}s": new for noun, (new, _) in summary.counts.items()}
        audit.record(study, actor, "file.imported", kind=self.kind, **counts)
        return summary

    @transaction.atomic
    def rehearse(self, actor: Actor) -> Summary:
        """What saving would do, found by doing it and taking it back."""
        if isinstance(actor, Member):
            actor = Member.objects.get(pk=actor.pk)  # The actions change it in memory too.
        summary = self.save(actor)
        transaction.set_rollback(True)
        return summary

    def _add_cases_and_more(self, study: Study, actor: Actor, summary: Summary) -> None:
        # Ratings from elsewhere often come with no text at all, and can be analysed all the same.
        is_rated = bool(self.contents.ratings or self.contents.preferences)
        is_textless = is_rated and not study.responses.exclude(original="").exists()
        takes_bare = is_textless and not study.cases.exclude(fingerprint="").exists()
        cases = self.cases.save(actor)
        if not takes_bare:
            refuse_unknown_cases(study, self.cases)
        summary.counts["case"] = (cases.new, len(cases.ids) - cases.new)
        summary.notes += _notes_on(cases)
        if self.contents.responses:
            responses = self.responses.save(actor, cases.ids)
            summary.counts["response"] = (responses.new + responses.completed, responses.known)
            if responses.masked:
                number = counted(responses.masked, "response")
                summary.notes.append(f"A model's name is hidden from raters in {number}.")
        if is_rated:
            self.history.save(study, actor, cases.ids, is_textless, summary)


def import_contents(study: Study, actor: Actor, kind: str, contents: Contents) -> Summary:
    return Import(study, kind, contents).save(actor)


def rehearse(study: Study, actor: Actor, kind: str, contents: Contents) -> Summary:
    return Import(study, kind, contents).rehearse(actor)


def _add_raters(study: Study, actor: Actor, contents: Contents, summary: Summary) -> None:
    people = [replace(Person(**asdict(row)), place=row.place.start) for row in contents.raters]
    added = add_members(study, actor, people)
    summary.counts["rater"] = (added.new, len({member.pk for member in added.members}) - added.new)
    if added.updated:
        summary.notes.append(f"Details updated for {counted(added.updated, 'member')}.")
    if added.new:
        summary.notes.append("Nobody is mailed by an import: invite them from the Team page.")


def _notes_on(cases: AddedCases) -> list[str]:
    notes = {
        "Held back from models and raters until their likely identifiers are reviewed: {}.": (
            cases.flagged
        ),
        "Worded exactly as another case, and listed under Duplicates: {}.": cases.repeats,
        "Text or details that they lacked are filled in for {}.": cases.completed,
        "The file's details differ from the study's for {}. The study's stand.": cases.differing,
    }
    return [note.format(counted(number, "case")) for note, number in notes.items() if number]
