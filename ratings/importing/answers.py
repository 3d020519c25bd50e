"""The preview's form: what it sends, kept as JSON, and what it shows for a mapping."""

import hashlib
from dataclasses import dataclass, fields, replace
from typing import Any

from django.http import QueryDict

from studies.protocol import Protocol
from studies.protocol.rubric import LEFT, RIGHT
from studies.tables.mapping import (
    FIXED_FIELDS,
    IGNORE,
    REPLACEABLE_FIELDS,
    SHEET_MEANINGS,
    Choices,
    Mapping,
    Use,
    parse_replacements,
)
from studies.tables.rows import Contents, RatingRow
from studies.tables.scale import Rubric
from studies.tables.table import Table, plain
from studies.tables.vocabulary import ANSWER_ROLES, KINDS, ROLES, ROLES_OF

_CHOICES = {each.name for each in fields(Choices)}
_SCORE_ROLES = ("score", "reason")


def answers_from(sent: QueryDict) -> dict[str, Any]:
    def text(name: str) -> str:
        return sent.get(name, "").replace("\0", "").strip()

    def texts(name: str) -> list[str]:
        return [value.replace("\0", "").strip() for value in sent.getlist(name)]

    if text("as") in KINDS:
        return {"kind": text("as")}
    row = text("header_row")
    answers: dict[str, Any] = {
        "kind": text("kind") if text("kind") in KINDS else "",
        "sheets": texts("sheet"),
        "header_row": int(row) if row.isdecimal() and len(row) < 7 else None,
    }
    # Other sheets or headings have other columns, so what was said about the old ones lapses.
    if answers["sheets"] != texts("shown_sheet") or row != text("shown_header_row"):
        return answers
    lines = [*text("replace").splitlines(), *text("pair").splitlines()]
    offered = zip(texts("old_field"), texts("old_value"), texts("new_value"), strict=False)
    replacements = parse_replacements(lines)
    for name, old, new in offered:
        if new and name in REPLACEABLE_FIELDS:
            replacements.setdefault(name, {})[old] = new
    return answers | {
        "uses": {
            column: vars(
                _use(*(text(f"{part}-{n}") for part in ("use", "rater", "system", "case")))
            )
            for n, column in enumerate(texts("column"))
        },
        "sheets_are": text("sheets_are") if text("sheets_are") in SHEET_MEANINGS else "",
        "fixed": {name: text(f"fixed-{name}") for name in FIXED_FIELDS},
        "replace": replacements,
        "judges": [name.strip() for name in text("judges").splitlines() if name.strip()],
        "skip_invalid": "skip_invalid" in sent,
    }


def _use(target: str, rater: str, system: str, case: str) -> Use:
    use = Use.parse(target) or IGNORE
    if use.role in _SCORE_ROLES:
        return replace(use, rater=rater, system=system, case=case)
    return replace(use, system=system) if use.role in ANSWER_ROLES else use


def choices_of(answers: dict[str, Any]) -> Choices:
    given = {name: value for name, value in answers.items() if name in _CHOICES}
    uses = {column: Use(**use) for column, use in answers.get("uses", {}).items()}
    return replace(Choices(**given), uses=uses)


def signature(mapping: Mapping) -> str:
    """Changes with anything that changes the import, so that only what was shown is confirmed."""
    said = mapping.choices
    parts: list[object] = [
        mapping.kind,
        [table.name for table in mapping.tables],
        mapping.sheets_are,
    ]
    parts += [sorted(mapping.fixed.items()), said.header_row, said.judges, said.skip_invalid]
    parts += [{name: str(use) for name, use in mapping.uses.items()}, replacement_lines(said)]
    parts += [table.codes for table in mapping.tables]
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def replacement_lines(choices: Choices) -> str:
    return "\n".join(
        f"{name}: {' '.join(old.split())} = {new}"
        for name, pairs in sorted(choices.replace.items())
        for old, new in sorted(pairs.items())
    )


@dataclass
class ShownColumn:
    heading: str
    title: str
    examples: list[str]
    use: Use

    @property
    def target(self) -> str:
        return str(Use(self.use.role, self.use.name))


def shown_columns(mapping: Mapping) -> list[ShownColumn]:
    shown = {}
    for table in mapping.tables:
        for name in table.columns:
            if (key := plain(name)) not in shown:
                examples = [
                    _example(table, name, v)
                    for v in list(dict.fromkeys(table.values(name, 500)))[:50]
                ]
                most = 1 if any(len(value) > 40 for value in examples) else 4
                title = table.titles.get(name, "")
                title += " (marked as an identifier)" * (name in table.identifying)
                shown[key] = ShownColumn(name, title, examples[:most], mapping.uses[key])
    return list(shown.values())


def _example(table: Table, column: str, cell: str) -> str:
    label = table.labelled(column, cell)
    return (cell if label == cell else f"{cell} ({label})")[:200]


def targets(kind: str, protocol: Protocol) -> list[tuple[str, str]]:
    """The choices of each column's menu."""
    found = []
    for role in ROLES_OF[kind]:
        if role == "section":
            found += [
                (f"section:{each.key}", each.name + " (withheld)" * each.withheld)
                for each in protocol.case_sections
            ]
            continue
        found.append((role, ROLES[role]))
        if role in _SCORE_ROLES:
            found += [(f"{role}:{d.key}", f"{ROLES[role]}: {d.name}") for d in protocol.dimensions]
    return found


def open_fields(mapping: Mapping) -> dict[str, str]:
    """The fields that no column or sheet gives, each with its one value for the whole file."""
    role = {"responses": "response", "ratings": "score"}.get(mapping.kind, "")
    parts = {"system": "system", "rater": "rater", "dimension": "name"}
    uses = mapping.having(role)
    return {
        name: mapping.fixed.get(name, "")
        for name, part in parts.items()
        if name in mapping.fixed
        or (
            name in ROLES_OF[mapping.kind]
            and not mapping.gives(name)
            and not (uses and all(getattr(use, part) for use in uses))
        )
    }


def first_rows(
    mapping: Mapping, rubric: Rubric, contents: Contents
) -> tuple[list[str], list[list[Any]]]:
    """A few records as they will be saved, under their headings."""
    if mapping.kind == "raters":
        people = [
            [each.email, each.name, each.group, each.profession, "; ".join(each.specialties)]
            for each in contents.raters[:5]
        ]
        return ["E-mail address", "Name", "Group", "Profession", "Specialties"], people

    sections = rubric.protocol.case_sections if rubric.protocol else []
    hidden = {section.key for section in sections if section.withheld}

    def case(code: str, withheld: bool = False) -> str:
        row = contents.cases[code]
        parts = [text for key, text in row.sections.items() if (key in hidden) == withheld]
        return " ".join(parts) if withheld else " ".join([row.text, *parts]).strip() or code

    if mapping.kind == "cases":
        codes = list(contents.cases)[:5]
        columns = {
            "Id": [] if contents.numbered else codes,
            "Case": [case(code) for code in codes],
            "Withheld from models and raters": [case(code, withheld=True) for code in codes],
        }
        columns = {heading: cells for heading, cells in columns.items() if any(cells)}
        return list(columns), [list(row) for row in zip(*columns.values(), strict=True)]
    if mapping.kind == "responses":
        answers = list(contents.responses.values())[:5]
        rows = [[case(each.case), each.system, each.text or each.outcome] for each in answers]
        return ["Case", "System", "Response"], rows
    rows = [
        [
            case(each.case),
            " versus ".join(filter(None, [each.system, each.versus])),
            each.rater,
            _scores(each, rubric),
        ]
        for each in [*contents.ratings, *contents.preferences][:5]
    ]
    return ["Case", "System", "Rater", "Scores"], rows


def _scores(row: RatingRow, rubric: Rubric) -> str:
    winners: dict[object, str] = {LEFT: row.system, RIGHT: row.versus} if row.versus else {}
    said = ((rubric.by_key[key], value) for key, value in row.answers.items())
    return ", ".join(
        f"{dimension.name} {(winners and winners.get(value)) or dimension.in_words(value)[0]}"
        for dimension, value in said
    )
