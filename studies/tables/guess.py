"""Completes what a person has said about a file into a mapping, by headings first."""

from collections import Counter
from dataclasses import replace

from studies.tables import wide
from studies.tables.exports import HOUSEKEEPING, QUALTRICS
from studies.tables.mapping import IGNORE, METADATA, Choices, Mapping, Use
from studies.tables.problems import BadFile, listed, quoted
from studies.tables.scale import Rubric, number
from studies.tables.table import Table, identity, plain
from studies.tables.vocabulary import HEADINGS, QUESTION_WORDS, ROLES_OF, SHARED_ROLES
from studies.tables.wide import Column

#: The system's name where a file has responses and does not say whose.
UNNAMED_SYSTEM = "Imported system"
_ESSENTIAL = {
    "cases": ("text",),
    "responses": ("response", "system", "text"),
    "raters": ("email",),
    "ratings": ("score", "rater", "dimension", "system"),
}


def guess_kind(tables: list[Table], rubric: Rubric) -> str:
    """Whether a file is most likely one of cases, responses, raters or ratings."""
    headings = {plain(column) for table in tables for column in table.columns}
    headings |= {plain(title) for table in tables for title in table.titles.values()}
    has = {role for role, names in HEADINGS.items() if headings & set(names)}
    if "email" in has and not has & {"text", "response", "score"} and not tables[0].source:
        return "raters"
    widest = guess_mapping("ratings", tables, rubric, Choices())
    answers, scores = widest.having("response"), widest.having("score")
    # Scores beside the answers do not make it history: most people bring those to be rated anew.
    is_bare = not (answers or widest.having("text"))
    signs = ("rater" in has, bool(scores), is_bare, bool(tables[0].source))
    if sum(signs) > 1 and ("rater" in has or is_bare):
        return "ratings"
    return "responses" if answers else "cases"


def names_systems(tables: list[Table]) -> bool:
    """Whether the headings suggest that the file says which system wrote what."""
    return any(
        plain(name) in HEADINGS["system"] or wide.system_in(name) or wide.is_model(name)
        for table in tables
        for name in table.columns
    )


def guess_mapping(
    kind: str, tables: list[Table], rubric: Rubric, choices: Choices, system: str = UNNAMED_SYSTEM
) -> Mapping:
    """`system` is whose the responses or scores are if nothing in the file says."""
    chosen = _choose_sheets(kind, tables, choices.sheets)
    columns = {plain(name): Column(table, name) for table in chosen[::-1] for name in table.columns}
    columns = {plain(name): columns[plain(name)] for table in chosen for name in table.columns}
    uses = _stated(kind, columns, rubric, choices)
    headings = {key: column.name for key, column in columns.items()}
    fixed = {name: value for name, value in choices.fixed.items() if value}
    mapping = Mapping(kind, chosen, uses, headings, choices.sheets_are, fixed, choices)
    _by_heading(mapping, columns, rubric)
    if kind != "raters":
        _case_text(mapping, columns)
        wide.guess_responses(mapping, _free(mapping, columns), rubric)
    if kind == "ratings":
        wide.guess_scores(mapping, _free(mapping, columns), rubric)
    mapping.sheets_are = mapping.sheets_are or _sheet_meaning(mapping)
    _the_rest(mapping, columns, rubric)
    _fill_in(mapping, rubric, system)
    mapping.uses = {key: mapping.uses[key] for key in columns}
    if others := [table.name for table in tables if not any(table is each for each in chosen)]:
        mapping.notes.append(f"Sheets left out: {listed(others)}.")
    return mapping


def _choose_sheets(kind: str, tables: list[Table], names: list[str]) -> list[Table]:
    by_name = {identity(table.name): table for table in tables}
    if unknown := [name for name in names if identity(name) not in by_name]:
        sheets = listed([table.name for table in tables], 20)
        raise BadFile(f"There is no sheet {listed(unknown)} with rows. The sheets are {sheets}.")
    if names:
        return [table for table in tables if identity(table.name) in map(identity, names)]
    if kind in by_name:
        return [by_name[kind]]
    best = max(tables, key=lambda table: (len(_roles(table, _ESSENTIAL[kind])), len(table.rows)))
    roles, headings = _roles(best, ROLES_OF[kind]), set(map(plain, best.columns))
    return [
        table
        for table in tables
        if _roles(table, ROLES_OF[kind]) - {"reason"} >= roles - {"reason"}
        and (len(roles) > 1 or len(headings & set(map(plain, table.columns))) * 2 > len(headings))
    ]


def _roles(table: Table, roles: tuple[str, ...]) -> set[str]:
    headings = set(map(plain, table.columns))
    return {role for role in roles if headings & set(HEADINGS.get(role, ()))}


def _stated(
    kind: str, columns: dict[str, Column], rubric: Rubric, choices: Choices
) -> dict[str, Use]:
    uses = {plain(name): use for name, use in choices.uses.items() if plain(name) in columns}
    for entry in choices.entries:
        left, _, right = entry.partition("=")
        # People write it either way round; TARGET=COLUMN wins where both would do.
        for target, column in ((left, right), entry.rpartition("=")[::-2]):
            use = Use.parse(target) or _dimension_use(target, rubric)
            if use and plain(column) in columns:
                uses[plain(column)] = use
                break
        else:
            names = listed([column.name for column in columns.values()], 30)
            raise BadFile(
                f"{quoted(entry)} is not of the form ROLE=COLUMN. The roles are "
                f"{', '.join(ROLES_OF[kind])}; the columns are {names}."
            )
    # A dimension may be given by its name; from here on it goes by its key.
    return {
        key: replace(use, name=rubric.key(use.name) or use.name)
        if use.name and use.role != "section"
        else use
        for key, use in uses.items()
    }


def _dimension_use(target: str, rubric: Rubric) -> Use | None:
    """`accuracy@first` is short for `score:accuracy@first`."""
    use = Use.parse(f"score:{target}")
    return use if use and use.name and rubric.key(use.name) else None


def _free(mapping: Mapping, columns: dict[str, Column]) -> dict[str, Column]:
    return {key: column for key, column in columns.items() if key not in mapping.uses}


def _by_heading(mapping: Mapping, columns: dict[str, Column], rubric: Rubric) -> None:
    for section in rubric.protocol.case_sections if rubric.protocol else ():
        for key in (plain(section.key), plain(section.name)):
            if key in columns and mapping.kind != "raters":
                mapping.uses.setdefault(key, Use("section", section.key))
    source = mapping.tables[0].source
    if source == QUALTRICS and mapping.kind == "ratings":
        _qualtrics_rater(mapping, columns)
    for key, column in columns.items() if source else ():
        if HOUSEKEEPING[source].fullmatch(key) or _identifies(mapping, column):
            mapping.uses.setdefault(key, IGNORE)
    titled = {plain(each.title): key for key, each in columns.items()}
    for role in ROLES_OF[mapping.kind]:
        if mapping.gives(role) and (role not in SHARED_ROLES or Use(role) in mapping.uses.values()):
            continue
        fitting = (
            key
            for heading in HEADINGS.get(role, ())
            if (key := heading if heading in columns else titled.get(heading, ""))
            if key not in mapping.uses and _fits(mapping, role, columns[key], rubric)
        )
        if key := next(fitting, ""):
            mapping.uses[key] = Use(role)


def _identifies(mapping: Mapping, column: Column) -> bool:
    """What REDCap marks as an identifier stays out, unless it is the rater's own name."""
    if mapping.kind == "raters" or column.name not in column.table.identifying:
        return False
    return not {plain(column.name), plain(column.title)} & set(HEADINGS["rater"])


def _qualtrics_rater(mapping: Mapping, columns: dict[str, Column]) -> None:
    if mapping.gives("rater") or set(columns) & set(HEADINGS["rater"]):
        return
    joined = {key.replace(" ", ""): key for key in columns}
    for key in map(joined.get, ("recipientemail", "externalreference", "responseid")):
        if key and len(columns[key].values) == len(columns[key].table.rows):
            mapping.uses.setdefault(key, Use("rater"))
            return


def _fits(mapping: Mapping, role: str, column: Column, rubric: Rubric) -> bool:
    """A role's own name always counts. Another word for it must also suit the values."""
    key = plain(column.name)
    if role == "case" and column.length > 60:
        return False
    if role == "criteria" and not (rubric.protocol and rubric.protocol.checklist):
        return key == role and mapping.kind != "ratings"  # There it may name the dimension.
    if key in ("winner", "preferred"):
        return bool(mapping.having("versus"))
    if key == plain(role):
        return True
    if mapping.kind == "raters":
        return _fits_a_profile(role, column)
    if mapping.kind == "ratings" and key in rubric.names:
        return False
    if role == "case" and mapping.kind == "cases" and not column.table.source:
        values = column.table.values(column.name)
        if repeated := [value for value, times in Counter(values).items() if times > 1]:
            if _is_same_row_again(column):
                return True
            mapping.notes.append(
                f"{quoted(column.name)} cannot be the case id, since different rows share "
                f"{listed(repeated)}."
            )
            return False
    return role != "rater" or key not in ("clinician", "expert") or not column.is_scores(rubric)


def _fits_a_profile(role: str, column: Column) -> bool:
    if role == "years":  # Bands such as "5-10" have no place in it.
        return all(number(value.split()[0]) is not None for value in column.values)
    # Under "Role" may be their role in the study.
    in_the_study = {value.lower() for value in column.values} & {"rater", "panel", "coordinator"}
    return role != "profession" or not in_the_study


def _is_same_row_again(column: Column) -> bool:
    """Whether rows with one id also have one question, as in a file with a row per response."""
    headings = [plain(name) for name in column.table.columns]
    text = next((headings.index(key) for key in HEADINGS["text"] if key in headings), None)
    return text is not None and Column(column.table, column.table.columns[text]).follows(column)


def _case_text(mapping: Mapping, columns: dict[str, Column]) -> None:
    if not mapping.having("text") and not mapping.having("section"):
        candidates = [
            key
            for key, column in _free(mapping, columns).items()
            if set(key.split()) & {*QUESTION_WORDS, "case"} and column.length >= 20
            if not wide.system_in(column.name)
        ]
        if len(candidates) == 1:
            mapping.uses[candidates[0]] = Use("text")
    text = next((key for key, use in mapping.uses.items() if use.role == "text"), "")
    said = mapping.choices.entries or mapping.choices.uses
    # Under "Question" there may be only Q1, Q2 and so on.
    if text and text != "text" and not said and not mapping.having("case"):
        values = columns[text].values
        are_ids = values and all(len(value) < 12 and value[-1].isdigit() for value in values)
        if mapping.kind != "cases" and are_ids:
            mapping.uses[text] = Use("case")


def _sheet_meaning(mapping: Mapping) -> str:
    """Several sheets stand for whichever field the columns do not give."""
    if len(mapping.tables) == 1 or mapping.kind in ("cases", "raters"):
        return "rows"
    uses = mapping.having("score" if mapping.kind == "ratings" else "response")
    lacking = [
        role
        for role, attribute in (("dimension", "name"), ("rater", "rater"), ("system", "system"))
        if role in ROLES_OF[mapping.kind]
        if not mapping.gives(role) and not any(getattr(use, attribute) for use in uses)
    ]
    if "rater" in lacking and all(wide.is_rater(table.name) for table in mapping.tables):
        return "rater"
    return lacking[0] if lacking else "rows"


def _the_rest(mapping: Mapping, columns: dict[str, Column], rubric: Rubric) -> None:
    """Any other column is metadata, provided that it describes the case and not the row."""
    by_role = {use.role: columns[key] for key, use in mapping.uses.items()}
    case = by_role.get("case") or by_role.get("text")
    source = mapping.tables[0].source
    for key, column in _free(mapping, columns).items():
        if mapping.kind != "cases" and wide.is_opinion(column, rubric):
            is_metadata = False  # Staff who also rate would see it on the case's page.
        elif mapping.kind == "cases" and not source and "system" not in columns:
            is_metadata = True
        else:
            # What else a survey or a REDCap record holds is as likely to be about a person.
            is_metadata = case is not None and not source and column.follows(case)
        mapping.uses[key] = METADATA if is_metadata else IGNORE


def _fill_in(mapping: Mapping, rubric: Rubric, system: str) -> None:
    """Supply the system and dimension where there is only one that they can be."""
    answers, scores = mapping.having("response"), mapping.having("score")
    if not mapping.gives("system") and any(not use.system for use in answers + scores):
        named = {use.system for use in answers} - {""}
        if len(named) <= 1 and system:
            mapping.fixed["system"] = named.pop() if named and scores else system
    if not mapping.gives("dimension") and any(not use.name for use in scores):
        scales = rubric.answerable(pair=bool(mapping.having("versus")))
        sheet = rubric.key(mapping.tables[0].name) if rubric.protocol else None
        if sheet or len(scales) == 1:
            mapping.fixed["dimension"] = sheet or scales[0]
