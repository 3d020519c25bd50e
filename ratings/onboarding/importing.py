"""Read examples and training responses from a file."""

from ratings.models import TrainingItem
from ratings.onboarding.marking import check, markable
from ratings.onboarding.training import LONGEST_TEXT, MOST_ITEMS
from studies.errors import Refused
from studies.protocol import InvalidAnswers, Protocol
from studies.protocol.criteria import tidy_criteria
from studies.tables.problems import BadFile, Problem, Problems
from studies.tables.reader import read_tables
from studies.tables.scale import NotAScore, Rubric, Value, winner
from studies.tables.table import Table, plain

# The headings that each field may have. Beside a `text` column, `case` is only a code.
HEADINGS = {
    "case": ("text", "question", "case"),
    "response": ("response", "answer"),
    "versus": ("versus",),
    "criteria": ("criteria",),
    "explanation": ("explanation", "feedback"),
    "use": ("use",),
}
IS_EXAMPLE = {"": False, "training": False, "example": True}


def read_items(protocol: Protocol, data: bytes, filename: str) -> list[TrainingItem]:
    tables = read_tables(data, filename)
    if sum(len(table.rows) for table in tables) > MOST_ITEMS:
        raise BadFile(f"The file has more than the {MOST_ITEMS} rows that a training set may have.")
    rubric, problems, items = Rubric(markable(protocol)), Problems(), []
    for table in tables:
        fields, scores = _columns(table, rubric)
        for number, cells in table.rows:
            row = dict(zip(table.columns, cells, strict=True))
            item, wrong = _item(protocol, row, fields, scores, rubric)
            items.append(item)
            for column, message in wrong.items():
                problems.add(Problem(message, table.name, number, column))
    problems.raise_any()
    return items


def _columns(table: Table, rubric: Rubric) -> tuple[dict[str, str], dict[str, str]]:
    """The column of each field, and of each dimension."""
    by_heading = {plain(column): column for column in table.columns}
    fields = {
        field: by_heading[heading]
        for field, headings in HEADINGS.items()
        for heading in reversed(headings)
        if heading in by_heading
    }
    others = (column for column in table.columns if column not in fields.values())
    scores = {key: column for column in others if (key := rubric.key(column))}
    for field in ("case", "response"):
        if field not in fields:
            raise BadFile(Problem(f"There is no column “{field}”.", table.name))
    # A misspelt dimension would otherwise go unmarked without a word.
    known = {*scores.values(), *fields.values(), *(by_heading.get(h) for h in HEADINGS["case"])}
    for column in table.columns:
        if column not in known and table.values(column):
            message = f"This is none of the rubric's dimensions: {', '.join(rubric.by_key)}."
            raise BadFile(Problem(f"{message} Rename or remove it.", table.name, column=column))
    return fields, scores


def _item(
    protocol: Protocol,
    row: dict[str, str],
    fields: dict[str, str],
    scores: dict[str, str],
    rubric: Rubric,
) -> tuple[TrainingItem, dict[str, str]]:
    """A row's item, and what is wrong with it by column."""
    texts = {field: row[column] for field, column in fields.items()}
    use = texts.pop("use", "").casefold()
    wrong = {fields[f]: "This is empty." for f in ("case", "response") if not texts[f]}
    for field, text in texts.items():
        if len(text) > LONGEST_TEXT:
            wrong[fields[field]] = f"Keep this to {LONGEST_TEXT:,} characters."
    if use not in IS_EXAMPLE:
        wrong[fields["use"]] = "Write “example” or “training”."
    try:
        texts["criteria"] = tidy_criteria(texts.get("criteria", ""))
    except Refused as refusal:
        wrong[fields["criteria"]] = str(refusal)
    item = TrainingItem(**texts, reference={}, is_example=IS_EXAMPLE.get(use, False))
    for key, column in scores.items():
        try:
            if row[column] and (score := _score(item, rubric, key, row[column])) is not None:
                item.reference[key] = score
        except NotAScore as error:
            wrong[column] = str(error)
    try:
        if not wrong and not check(protocol, item, item.reference):
            wrong[""] = "There is no reference score."
    except InvalidAnswers as invalid:
        wrong |= {scores[key]: message for key, message in invalid.problems.items()}
    return item, wrong


def _score(item: TrainingItem, rubric: Rubric, key: str, text: str) -> Value | None:
    kind = rubric.by_key[key].kind
    if item.is_pair and kind != "preference":
        raise NotAScore("A row with “versus” is a pair, and takes only preferences. Split the row.")
    if item.is_pair:
        return winner(text, "1", "2")
    if kind == "checklist" and not item.criteria:
        raise NotAScore("Give the criteria that these answer, in a column “criteria”.")
    return rubric.read(key, text)
