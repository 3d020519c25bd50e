"""Reads the case, and the responses to it, that a row holds."""

import re
from collections import Counter
from itertools import zip_longest

from studies.tables.mapping import Mapping
from studies.tables.problems import Problems, quoted
from studies.tables.rows import ANSWERED, NO_ANSWER, CaseRow, Contents, ResponseRow
from studies.tables.sheet import Cells, Sheet, split_list
from studies.tables.table import identity, plain
from studies.tables.vocabulary import OUTCOMES

_ADDRESS = re.compile(r"https?://[^\s<>]+")


class CaseReader:
    def __init__(self, mapping: Mapping, contents: Contents) -> None:
        self.mapping, self.cases = mapping, contents.cases
        has_text = bool(mapping.having("text") or mapping.having("section"))
        self.numbered = contents.numbered = has_text and not mapping.having("case")
        self.needs_text = has_text
        #: For each sheet, its cases and the row where each first appears.
        self.by_sheet: dict[str, dict[str, int]] = {}
        self.numbers: dict[tuple[object, ...], str] = {}
        self.times: Counter[tuple[object, ...]] = Counter()

    def start(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.here = self.by_sheet[sheet.table.name] = {}
        #: The columns of each section, and under "" those of the text.
        self.parts: dict[str, list[int]] = {}
        for index, use in sheet.having("text") + sheet.having("section"):
            self.parts.setdefault(use.name, []).append(index)
        self.metadata = [
            (index, self.mapping.headings[plain(sheet.table.columns[index])])
            for index, _ in sheet.having("metadata")
        ]
        self.details = [role for role in ("reference", "criteria", "author") if role in sheet.index]

    def read(self, cells: Cells) -> str:
        """The code of the row's case; empty where the headings name the cases."""
        sheet = self.sheet
        if not self.numbered and "case" not in sheet.index:
            if self.mapping.having("case"):
                raise sheet.bad(None, "This sheet has no column for the case id.")
            return ""
        sections = {name: part for name in self.parts if (part := self._part(cells, name))}
        text = sections.pop("", "")
        if self.numbered and not (text or sections):
            raise sheet.bad("text", "The case has no text, and there is no id to know it by.")
        code = self._number(cells, text, sections) if self.numbered else sheet.name(cells, "case")
        case = self.named(code)
        if text:
            case.text = self._agreed(case, case.text, text, "text")
        for name, part in sections.items():
            case.sections[name] = self._agreed(
                case, case.sections.get(name), part, self.parts[name][0]
            )
        for index, name in self.metadata:
            if cells[index]:
                case.metadata[name] = self._agreed(
                    case, case.metadata.get(name), cells[index], index
                )
        for role in self.details:
            setattr(
                case, role, self._agreed(case, getattr(case, role), sheet.get(cells, role), role)
            )
        if "specialty" in sheet.index:
            given = "; ".join(split_list(sheet.get(cells, "specialty")))
            agreed = self._agreed(case, "; ".join(case.specialties), given, "specialty")
            case.specialties = split_list(agreed)
        return code

    def _part(self, cells: Cells, name: str) -> str:
        """Several columns make one text, each after its heading."""
        sheet, columns = self.sheet, self.parts[name]
        if len(columns) == 1:
            return sheet.text(cells, columns[0])
        filled = (index for index in columns if cells[index])
        return "\n\n".join(f"{sheet.table.columns[i]}: {sheet.text(cells, i)}" for i in filled)

    def named(self, code: str) -> CaseRow:
        self.here.setdefault(code, self.sheet.row)
        if code not in self.cases:
            self.cases[code] = CaseRow(
                code, place=self.sheet.place("text" if self.numbered else "case")
            )
        return self.cases[code]

    def _number(self, cells: Cells, text: str, sections: dict[str, str]) -> str:
        """Rows with the same text are one case, unless they also say the same thing about it:
        a question that one system answers twice was asked twice."""
        sheet = self.sheet
        wording = tuple(" ".join(part.split()) for part in (text, *sections.values()))
        roles = ("system", "versus", "repeat", "rater", "dimension", "stage", "round", "run")
        about = (wording, *(identity(sheet.get(cells, role)) for role in roles))
        self.times[about] += 1
        return self.numbers.setdefault((wording, self.times[about]), str(len(self.numbers) + 1))

    def _agreed(self, case: CaseRow, known: str | None, given: str, column: int | str) -> str:
        if known and given and known != given and identity(known) != identity(given):
            pairs = enumerate(zip_longest(known, given))
            start = max(next(index for index, (a, b) in pairs if a != b) - 30, 0)
            here, there = (quoted("…" * bool(start) + text[start:]) for text in (given, known))
            raise self.sheet.bad(
                column,
                f"Case {quoted(case.code)} has {here} here, "
                f"but {there} earlier (it starts in {case.place}).",
            )
        return known or given

    def finish(self, problems: Problems) -> None:
        if self.needs_text and self.mapping.kind == "cases" and not problems.count:
            for case in self.cases.values():
                if not case.has_text:
                    problems.add(case.place.problem(f"Case {quoted(case.code)} has no text."))


def read_responses(sheet: Sheet, cells: Cells, case: str, into: Contents, *, rated: bool) -> None:
    for index, use in sheet.responses:
        system = sheet.name(cells, "system", use.system)
        text = sheet.text(cells, index)
        beside = {role: cells[i] for i, role in sheet.beside[use.system]}
        outcome = _outcome(sheet, beside.get("outcome", ""))
        if outcome in ("", ANSWERED):
            if rated and not text:
                continue  # Its text may be in another of its rows.
            if outcome and not text:
                raise sheet.bad(index, "The outcome is “answered”, but the response is empty.")
            outcome = ANSWERED if text else NO_ANSWER
        repeat, author = sheet.count(cells, "repeat") or 1, beside.get("answered_by", "")
        response = ResponseRow(case, system, text, outcome, repeat, [], author, sheet.place(index))
        if citations := beside.get("citations"):
            response.citations = [_citation(line) for line in citations.split("\n") if line.strip()]
        first = into.responses.setdefault((case, system, response.repeat), response)
        if (first.text, first.outcome) != (text, outcome):
            raise sheet.bad(
                index,
                f"{quoted(system)} has a different response to case {quoted(case)} in "
                f"{first.place}. Number repeated responses in a “repeat” column.",
            )


def _outcome(sheet: Sheet, given: str) -> str:
    if not given:
        return ""
    if outcome := OUTCOMES.get(plain(sheet.names("outcome").replaced(given))):
        return outcome
    known = ", ".join(dict.fromkeys(OUTCOMES.values())).replace("_", " ")
    raise sheet.bad("outcome", f"{quoted(given)} is not one of {known}.", "outcome", given)


def _citation(line: str) -> dict[str, str]:
    address = _ADDRESS.search(line)
    title = _ADDRESS.sub("", line, count=1).strip(" -–:,;")
    return {"title": title, "text": "", "url": address[0] if address else ""}
