"""What is wrong with a file, and where."""

from collections import Counter
from dataclasses import dataclass, replace

from studies.errors import Refused

PROBLEMS_KEPT = 200
PROBLEMS_PRINTED = 10


@dataclass(frozen=True)
class Problem:
    message: str
    sheet: str = ""
    row: int | None = None
    column: str = ""
    #: The (field, value) at fault, where reading that value as another would put it right.
    replaceable: tuple[str, str] | None = None
    #: How often the file has this very problem. The place is that of the first.
    times: int = 1
    item: str = ""
    #: Case ids that may stand for others, as (this, that), for a person to confirm.
    pairs: tuple[tuple[str, str], ...] = ()

    @property
    def place(self) -> str:
        parts = [
            f"sheet “{self.sheet}”" if self.sheet else "",
            f"row {self.row}" if self.row else "",
            f"column “{self.column}”" if self.column else "",
        ]
        place = ", ".join(filter(None, parts))
        return self.item or place[:1].upper() + place[1:]

    def __str__(self) -> str:
        more = f" ({self.times - 1:,} more like it.)" if self.times > 1 else ""
        return (f"{self.place}: {self.message}" if self.place else self.message) + more


class BadFile(Refused):
    """The file cannot be imported as it stands."""

    def __init__(self, *problems: Problem | str, count: int = 0) -> None:
        self.problems = [Problem(each) if isinstance(each, str) else each for each in problems]
        self.count = count or len(problems)
        lines = [str(problem) for problem in self.problems[:PROBLEMS_PRINTED]]
        if rest := self.count - sum(each.times for each in self.problems[:PROBLEMS_PRINTED]):
            lines.append(f"… and {rest:,} more.")
        super().__init__("\n".join(lines))


class Problems:
    """Gathers problems, so that one try shows them all."""

    def __init__(self) -> None:
        self.kept: dict[str, Problem] = {}
        self.times: Counter[str] = Counter()
        self.count = 0

    def add(self, problem: Problem) -> None:
        self.count += 1
        if problem.message in self.kept or len(self.kept) < PROBLEMS_KEPT:
            self.kept.setdefault(problem.message, problem)
            self.times[problem.message] += 1

    def raise_any(self) -> None:
        if self.count:
            kept = (replace(each, times=self.times[each.message]) for each in self.kept.values())
            raise BadFile(*kept, count=self.count)


def quoted(value: str) -> str:
    """A cell's value as a message shows it: on one line, and short."""
    value = " ".join(value[:200].split())
    return f"“{value}”" if len(value) <= 60 else f"“{value[:57]}…”"


def listed(values: list[str], most: int = 6) -> str:
    rest = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(quoted(value) for value in values[:most]) + rest
