"""What a file turns out to hold."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from studies.tables.problems import Problem, listed, quoted
from studies.tables.scale import Value

ANSWERED = "answered"
NO_ANSWER = "empty"
INDEPENDENT = "independent"
JUDGE_GROUP = "llm"


class Place(NamedTuple):
    sheet: str = ""
    row: int | None = None
    column: str = ""
    item: str = ""  # In place of the others, for what came in a request: "cases[3]".

    def problem(self, message: str, replaceable: tuple[str, str] | None = None) -> Problem:
        return Problem(message, self.sheet, self.row, self.column, replaceable, item=self.item)

    @property
    def start(self) -> str:
        """The row, as it starts a message."""
        return Problem("", self.sheet, self.row).place

    def __str__(self) -> str:
        return f"row {self.row} of “{self.sheet}”" if self.sheet else f"row {self.row}"


NOWHERE = Place()


@dataclass(slots=True)
class CaseRow:
    code: str
    text: str = ""
    sections: dict[str, str] = field(default_factory=dict)
    reference: str = ""
    specialties: list[str] = field(default_factory=list)
    author: str = ""
    metadata: dict[str, str] = field(default_factory=dict)
    place: Place = NOWHERE
    criteria: str = ""

    @property
    def has_text(self) -> bool:
        return bool(self.text or self.sections)


@dataclass(slots=True)
class ResponseRow:
    case: str
    system: str
    text: str = ""
    outcome: str = ANSWERED
    repeat: int = 1
    citations: list[dict[str, str]] = field(default_factory=list)
    author: str = ""
    place: Place = NOWHERE


@dataclass(slots=True)
class RaterRow:
    email: str
    place: Place
    name: str = ""
    group: str = ""
    profession: str = ""
    specialties: list[str] = field(default_factory=list)
    generalist_for: list[str] = field(default_factory=list)
    years: int | None = None
    cap: int | None = None


@dataclass(slots=True)
class RatingRow:
    """One rater's scores for one response, gathered from however many rows and sheets."""

    case: str
    system: str
    repeat: int
    rater: str
    stage: str
    round: int | None
    run: int | None
    place: Place
    rater_group: str = ""
    slot: int | None = None
    answers: dict[str, Value] = field(default_factory=dict)
    #: Under the dimension that each is about, or under "" for the rating as a whole.
    reasons: dict[str, str] = field(default_factory=dict)
    #: For a preference, the system whose response came second.
    versus: str = ""
    #: The system that the rater took it for; empty if they could not tell, None if not asked.
    guess: str | None = None

    @property
    def is_judge(self) -> bool:
        return self.rater_group == JUDGE_GROUP

    def unknown_guess(self, systems: Iterable[str]) -> Problem:
        guess, names = self.guess or "", listed(sorted(systems))
        message = f"The guess {quoted(guess)} is not one of {names} or “cannot tell”."
        return self.place.problem(message, ("system", guess))


@dataclass
class Contents:
    cases: dict[str, CaseRow] = field(default_factory=dict)
    responses: dict[tuple[str, str, int], ResponseRow] = field(default_factory=dict)
    raters: list[RaterRow] = field(default_factory=list)
    ratings: list[RatingRow] = field(default_factory=list)
    preferences: list[RatingRow] = field(default_factory=list)
    #: The file has no ids: its cases are known by their text, and numbered as they appear.
    numbered: bool = False
    notes: list[str] = field(default_factory=list)
