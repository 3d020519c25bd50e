"""A person to be put on a team, as typed or read from a file, and the check of what is said."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from studies.errors import Refused
from studies.models import Case, Member
from studies.protocol import Protocol

MAX_PEOPLE = 2_000
MAX_YEARS = 80
MAX_CAP = 1_000_000

# Routing needs to know who is a physician and who a pharmacist, however a list puts it.
_PROFESSIONS = {
    "pharmacist": "pharmacist|pharmacy|pharmd",
    "nurse": "nurse|nursing|rn|np",
    "patient": "patient|carer|caregiver",
    "other": "other|assistant|associate|student|psychologist|physiologist|audiologist|technologist",
    "physician": "physician|doctor|md|do|mbbs|gp|surgeon|consultant|attending|resident|registrar"
    "|fellow|specialist|intensivist|hospitalist|internist|anaesthetist|obstetrician"
    r"|\w+iatrist|\w+iatrician|\w+ologist",
}
_ADDRESS = re.compile(r"(?:mailto:)?([^\s<>,;\"()]+@[^\s<>,;\"()]+)")
_HEADINGS = {"name", "names", "email", "emails", "e-mail", "address"}
_MAX_LINE = 20_000


@dataclass(frozen=True)
class Person:
    email: str = ""
    name: str = ""
    code: str = ""
    roles: Sequence[str] = ("rater",)
    group: str = ""
    profession: str = ""
    specialties: Sequence[str] = ()
    generalist_for: Sequence[str] = ()
    years: int | None = None
    cap: int | None = None
    # Where they were read, such as "Row 3". It starts any message about them.
    place: str = ""

    def refused(self, message: str) -> Refused:
        return Refused(f"{self.place}: {message}" if self.place else message)


def read_people(text: str, like: Person) -> list[Person]:
    """Read a list as pasted from a mail program or a spreadsheet, or typed a person to a line."""
    people = []
    for number, line in enumerate(text.splitlines(), 1):
        here = replace(like, place=f"Line {number}")
        if len(line) > _MAX_LINE or any(len(word) > 1_000 for word in line.split()):
            raise here.refused("This is too long for a name and an address.")
        *pairs, rest = _ADDRESS.split(line)
        names = [_name(words) for words in pairs[::2]]
        if "@" in "".join([*names, rest]):
            raise here.refused("An e-mail address here is incomplete.")
        if names == [""]:
            names = [_name(rest)]
        elif names and _name(rest):
            raise here.refused(
                "Give only a name and then its address. For more details, import a spreadsheet."
            )
        people += [replace(here, name=n, email=e) for n, e in zip(names, pairs[1::2], strict=True)]
        if not pairs and _name(rest) and not _is_heading(rest):
            people.append(replace(here, name=_name(rest)))
    return people


def _is_heading(line: str) -> bool:
    """A heading row pasted with its list must not become a rater who is given work."""
    return bool({*re.findall(r"[\w-]+", line.lower())} & _HEADINGS)


def _name(words: str) -> str:
    return " ".join(words.split()).strip(' <>,;:"()')


def checked(person: Person, protocol: Protocol, groups: Iterable[str]) -> Person:
    """The person with their details spelt as the study spells them. `groups` are those in use."""
    person = replace(
        person,
        email=person.email.strip().lower(),
        name=" ".join(person.name.split()),
        code=person.code.strip(),
        group=_spelt_as(person.group, [*protocol.design.rater_groups, *groups]),
        profession=_profession(person.profession),
        specialties=list(dict.fromkeys(filter(None, map(str.strip, person.specialties)))),
    )
    if problem := _identity_problem(person) or _profile_problem(person, protocol):
        raise person.refused(problem)
    return person


def _identity_problem(person: Person) -> str:
    texts = [person.email, person.name, person.code, person.group, *person.specialties]
    if any(len(text) > 200 or "\x00" in text for text in texts) or len(person.code) > 100:
        return "Keep each detail to 200 characters of plain text, and a code to 100."
    if not (person.email or person.name or person.code):
        return "Give a name or an e-mail address."
    if not person.roles or set(person.roles) - set(Member.ROLES):
        return f"Give at least one of the roles {', '.join(Member.ROLES)}."
    try:
        if person.email:
            validate_email(person.email)
    except ValidationError:
        return f"“{person.email}” is not an e-mail address."
    return ""


def _profile_problem(person: Person, protocol: Protocol) -> str:
    if person.years is not None and not 0 <= person.years <= MAX_YEARS:
        return f"Years in practice must be from 0 to {MAX_YEARS}."
    if person.cap is not None and not 1 <= person.cap <= MAX_CAP:
        return f"A cap must be from 1 to {MAX_CAP:,} ratings, or left empty."
    if set(person.generalist_for) - set(Case.AgeGroup.values):
        return f"A generalist stands in for {' or '.join(Case.AgeGroup.values)} cases."
    known = protocol.design.rater_groups
    # Here a misspelt group would quietly spare someone part of the rubric.
    if person.group and person.group not in known and any(d.groups for d in protocol.dimensions):
        return f"“{person.group}” is not one of the protocol's groups: {', '.join(known)}."
    return ""


def _spelt_as(word: str, known: Iterable[str]) -> str:
    """So that "Specialists" and "specialist" do not become two groups in the results."""
    word = " ".join(word.split())
    stem = word.casefold().removesuffix("s")
    alike = [name for name in known if name and name.casefold().removesuffix("s") == stem]
    return word if word in alike[:1] or not alike else alike[0]


def _profession(text: str) -> str:
    words = text.casefold().replace(".", "").strip()
    for profession, pattern in _PROFESSIONS.items():
        if re.search(rf"\b({pattern})s?\b", words[:200]):
            return profession
    return "other" if words else ""
