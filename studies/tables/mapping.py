"""What each column of a file holds: first as a person says it, then complete."""

import re
from dataclasses import dataclass, field

from studies.tables.problems import BadFile, listed, quoted
from studies.tables.table import Table
from studies.tables.vocabulary import ANSWER_ROLES, ROLES

#: What a sheet's name can stand for. With "rows", the sheets simply continue one another.
SHEET_MEANINGS = ("rows", "system", "rater", "dimension")
#: Fields that can be given one value for the whole file.
FIXED_FIELDS = ("system", "rater", "rater_group", "dimension")
REPLACEABLE_FIELDS = ("case", "system", "rater", "dimension", "score", "stage", "outcome")

_TARGET = re.compile(
    r"(?P<role>\w+)(?::(?P<name>[^@#/]*))?(?:@(?P<rater>[^#/]*))?"
    r"(?:#(?P<case>[^/]*))?(?:/(?P<system>.*))?"
)


@dataclass(frozen=True)
class Use:
    """A column's role and, in a wide layout, what its heading says of every cell below it."""

    role: str
    #: The dimension of a score or reason; the key of a section.
    name: str = ""
    rater: str = ""
    system: str = ""
    case: str = ""

    @classmethod
    def parse(cls, target: str) -> "Use | None":
        """Read `text`, `response:SYSTEM`, `section:KEY` or `score:DIMENSION@RATER#CASE/SYSTEM`."""
        role, _, rest = target.strip().partition(":")
        if role.lower() in ANSWER_ROLES:
            return cls(role.lower(), system=rest.strip())
        match = _TARGET.fullmatch(target.strip())
        if match is None or match["role"].lower() not in ROLES:
            return None
        parts = {key: (value or "").strip() for key, value in match.groupdict().items()}
        return cls(**parts | {"role": parts["role"].lower()})

    def __str__(self) -> str:
        if self.role in ANSWER_ROLES:
            return f"{self.role}:{self.system}" if self.system else self.role
        parts = zip(":@#/", (self.name, self.rater, self.case, self.system), strict=True)
        return self.role + "".join(sign + value for sign, value in parts if value)


IGNORE, METADATA = Use("ignore"), Use("metadata")


@dataclass
class Choices:
    """What a person has said about a file. Whatever they leave unsaid is guessed."""

    #: Entries of the form `TARGET=COLUMN`, as typed on a command line.
    entries: list[str] = field(default_factory=list)
    uses: dict[str, Use] = field(default_factory=dict)
    sheets: list[str] = field(default_factory=list)
    sheets_are: str = ""
    header_row: int | None = None
    fixed: dict[str, str] = field(default_factory=dict)
    #: For each field, values to read as others: `{"case": {"1_1": "51"}}`.
    replace: dict[str, dict[str, str]] = field(default_factory=dict)
    #: Raters that are models, where no `rater_group` column marks them.
    judges: list[str] = field(default_factory=list)
    skip_invalid: bool = False
    #: The content of REDCap's data dictionary.
    dictionary: bytes = b""


@dataclass
class Mapping:
    kind: str
    tables: list[Table]
    #: Under each column's `plain` heading, so that sheets may spell it differently.
    uses: dict[str, Use]
    #: Each of those headings as it is first spelt.
    headings: dict[str, str]
    sheets_are: str
    fixed: dict[str, str]
    choices: Choices
    notes: list[str] = field(default_factory=list)

    def having(self, role: str) -> list[Use]:
        return [use for use in self.uses.values() if use.role == role]

    def gives(self, role: str) -> bool:
        """Whether a column, the sheet's name or a fixed value supplies this field."""
        return bool(self.having(role) or self.fixed.get(role) or self.sheets_are == role)


def parse_replacements(lines: list[str]) -> dict[str, dict[str, str]]:
    """Read lines such as `case: 1_1 = 51`."""
    replace: dict[str, dict[str, str]] = {}
    for line in filter(str.strip, lines):
        name, _, pair = line.partition(":")
        old, equals, new = pair.rpartition("=")
        if name.strip().lower() not in REPLACEABLE_FIELDS or not equals or not old.strip():
            raise BadFile(
                f"{quoted(line)} is not of the form FIELD: OLD = NEW, "
                f"where FIELD is one of {listed(list(REPLACEABLE_FIELDS), 9)}."
            )
        replace.setdefault(name.strip().lower(), {})[old.strip()] = new.strip()
    return replace
