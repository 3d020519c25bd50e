"""Applies a mapping to its tables, and checks every row."""

import re
from collections import Counter
from functools import cache

from studies.tables.cases import CaseReader, read_responses
from studies.tables.exports import REDCAP
from studies.tables.mapping import METADATA, Mapping
from studies.tables.problems import BadFile, Problem, Problems, listed, quoted
from studies.tables.raters import read_rater
from studies.tables.rows import NO_ANSWER, Contents
from studies.tables.scale import Rubric
from studies.tables.scores import ScoreReader
from studies.tables.sheet import BadRow, Sheet, Spellings
from studies.tables.table import plain
from studies.tables.vocabulary import ROLES, ROLES_OF, SHARED_ROLES
from studies.tables.wide import Column, is_opinion
from studies.words import counted

_OF_MANY_COLUMNS = ("ignore", "metadata", "text", "section")


def read_contents(mapping: Mapping, rubric: Rubric) -> Contents:
    """Everything in the file, or BadFile with all that is wrong with it."""
    _check_mapping(mapping, rubric)
    contents, problems = Contents(), Problems()
    names = cache(lambda role: Spellings(mapping.choices.replace.get(role, {})))
    cases = CaseReader(mapping, contents)
    scores = ScoreReader(mapping, rubric, cases, problems)
    for table in mapping.tables:
        sheet = Sheet(table, mapping, names)
        contents.notes += table.notes
        cases.start(sheet)
        scores.start(sheet)
        for sheet.row, given in table.rows:
            cells = sheet.labelled(given)
            try:
                if mapping.kind == "raters":
                    contents.raters.append(read_rater(sheet, cells))
                    continue
                case = cases.read(cells)
                read_responses(sheet, cells, case, contents, rated=mapping.kind == "ratings")
                scores.read(cells, case)
            except BadRow as bad:
                problems.add(bad.problem)
    _compare_sheets(mapping, cases.by_sheet, contents, problems)
    cases.finish(problems)
    scores.finish(contents)
    problems.raise_any()
    contents.notes += mapping.notes + _unread(mapping, rubric) + _notes(mapping, rubric, contents)
    for role in ("system", "rater"):
        contents.notes += _lookalikes(role, list(names(role).first.values()))
    return contents


def _check_mapping(mapping: Mapping, rubric: Rubric) -> None:
    problems = Problems()
    sections = [each.key for each in rubric.protocol.case_sections] if rubric.protocol else []
    times = Counter(mapping.uses.values())
    for key, use in mapping.uses.items():
        label = ROLES[use.role].lower()
        if use.role not in ROLES_OF[mapping.kind]:
            message = f"A file of {mapping.kind} has no {label}."
        elif use.role == "section" and use.name not in sections:
            message = f"The protocol has no section {quoted(use.name)}."
        elif use.role in ("score", "reason") and use.name and not rubric.key(use.name):
            message = f"The protocol has no dimension {quoted(use.name)}."
        elif use.role not in SHARED_ROLES and str(use) != use.role:
            message = f"{quoted(str(use))} is not a role; write {quoted(use.role)}."
        elif times[use] > 1 and use.role not in _OF_MANY_COLUMNS and _together(mapping, key):
            message = f"Another column is also mapped as {quoted(str(use))}."
        elif use.role != "metadata" and use.role != "ignore" and _is_doubled(mapping, key):
            message = "Two columns have this heading. Say what the second holds, or leave it out."
        else:
            continue
        problems.add(Problem(message, column=mapping.headings[key]))
    for need in _needs(mapping):
        columns = listed(list(mapping.headings.values()), 12)
        message = f"Say which column holds {need}. The columns are {columns}."
        if need == "the scores" and rubric.by_key:
            names = listed([dimension.name for dimension in rubric.by_key.values()], 12)
            message += f" The protocol's dimensions are {names}."
        problems.add(Problem(message))
    problems.raise_any()


def _together(mapping: Mapping, key: str) -> bool:
    """Whether one sheet has two columns with this column's use."""
    return any(
        sum(mapping.uses[plain(name)] == mapping.uses[key] for name in table.columns) > 1
        for table in mapping.tables
    )


def _is_doubled(mapping: Mapping, key: str) -> bool:
    """A repeated heading gets "(2)". Which of the two is meant is not for a guess to settle."""
    second = mapping.headings.get(f"{key} 2", "")
    if not second.endswith(" (2)") or mapping.choices.uses or mapping.choices.entries:
        return False
    return mapping.uses[f"{key} 2"].role in ("ignore", "metadata")


def _needs(mapping: Mapping) -> list[str]:
    if mapping.kind == "raters":
        return [] if mapping.having("email") else ["the e-mail address"]
    has_text = mapping.having("text") or mapping.having("section")
    if mapping.kind == "cases":
        return [] if has_text else ["the question or case text"]
    role = "score" if mapping.kind == "ratings" else "response"
    uses = mapping.having(role)
    if not uses:
        return [f"the {role}s"]
    needs = []
    if not (has_text or mapping.having("case") or all(use.case for use in uses)):
        needs.append("the case id or its text")
    fields = {"system": "system", "rater": "rater", "dimension": "name"}
    for name, attribute in fields.items() if role == "score" else [("system", "system")]:
        if not mapping.gives(name) and not all(getattr(use, attribute) for use in uses):
            needs.append(f"the {name}, or set one {name} for the whole file")
    return needs


def _compare_sheets(
    mapping: Mapping, cases: dict[str, dict[str, int]], contents: Contents, problems: Problems
) -> None:
    """Sheets that stand for dimensions or systems should be about the same cases."""
    if mapping.sheets_are not in ("dimension", "system"):
        return
    usual = Counter(frozenset(codes) for codes in cases.values()).most_common(1)[0][0]
    model = next(name for name, codes in cases.items() if codes.keys() == usual)
    for name, codes in cases.items():
        extra = [code for code in codes if code not in usual]
        lacking = [code for code in cases[model] if code not in codes]
        if extra and lacking and not mapping.choices.skip_invalid:
            message = (
                f"The case ids differ between sheets. This one has {listed(extra, 4)} where "
                f"“{model}” has {listed(lacking, 4)}. Correct the file, or replace those ids."
            )
            is_even = len(extra) == len(lacking)
            pairs = zip(_in_order(extra), _in_order(lacking), strict=True) if is_even else ()
            problems.add(Problem(message, name, codes[extra[0]], pairs=tuple(pairs)))
        elif extra or lacking:
            contents.notes.append(
                f"Only one of the sheets “{name}” and “{model}” has {listed(extra + lacking)}."
            )


def _in_order(ids: list[str]) -> list[str]:
    """As a person would sort them: 1_2 before 1_10."""
    return sorted(ids, key=lambda code: re.sub(r"\d+", lambda digits: digits[0].zfill(20), code))


def _lookalikes(role: str, names: list[str]) -> list[str]:
    alike: dict[str, list[str]] = {}
    for name in names:
        alike.setdefault(plain(name).replace(" ", ""), []).append(name)
    return [
        f"{listed(each)} look alike, and are taken as different {role}s."
        for each in alike.values()
        if len(each) > 1
    ]


def _unread(mapping: Mapping, rubric: Rubric) -> list[str]:
    """A part of the case that is taken for metadata would be missing for every model and rater."""
    given, notes = {use.name for use in mapping.having("section")}, []
    sections = rubric.protocol.case_sections if rubric.protocol and given else []
    if lacking := [each.name for each in sections if each.key not in given]:
        notes.append(f"No column holds these sections: {listed(lacking)}.")
    prose = {
        name: None
        for table in mapping.tables
        for name in table.columns
        if mapping.kind != "ratings" and mapping.uses[plain(name)] == METADATA
        if lacking or any(len(value) > 80 for value in table.values(name, 500))
    }
    if prose:
        notes.append(f"Kept as metadata, not as part of the case: {listed(list(prose))}.")
    return notes


def _notes(mapping: Mapping, rubric: Rubric, contents: Contents) -> list[str]:
    notes = []
    ignored = [mapping.headings[key] for key, use in mapping.uses.items() if use.role == "ignore"]
    if ignored:
        notes.append(f"Columns left out: {listed(ignored, 12)}.")
    left_out = (Column(t, name) for t in mapping.tables for name in t.columns if name in ignored)
    if mapping.kind == "responses" and any(is_opinion(column, rubric) for column in left_out):
        notes.append("The file seems to hold scores too. To keep them, import it as ratings.")
    if mapping.kind == "ratings" and any(
        t.source == REDCAP and not t.titles for t in mapping.tables
    ):
        notes.append("Without REDCap's data dictionary, a choice's code is taken for its score.")
    if blank := sum(each.outcome == NO_ANSWER for each in contents.responses.values()):
        notes.append(f"{counted(blank, 'response')} with no text recorded as empty.")
    if mapping.kind == "ratings" and not (contents.ratings or contents.preferences):
        raise BadFile("The score columns are empty.")
    return notes
