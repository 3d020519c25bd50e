"""The particular layouts in which REDCap, Qualtrics and Label Studio export their data."""

import re
from typing import Any

from studies.tables.problems import BadFile, Problem
from studies.tables.table import Table, plain
from studies.words import counted

REDCAP, QUALTRICS, LABEL_STUDIO = "REDCap", "Qualtrics", "Label Studio"

#: Columns that a tool adds by itself. They are left out unless someone maps them: several
#: say where a person was, or when they worked.
HOUSEKEEPING = {
    REDCAP: re.compile(
        r"redcap .*|repeat (instrument|instance)|event name|survey (identifier|timestamp)"
        r"|(.* )?(complete|timestamp)( \d+)?"
    ),
    QUALTRICS: re.compile(
        r"(start|end|recorded) ?date|status|ip ?address|progress|duration in seconds|finished"
        r"|response ?id|recipient.*|external ?(data ?)?reference|location ?l.*"
        r"|distribution ?channel|user ?language|.* topics"
    ),
    LABEL_STUDIO: re.compile(r"annotation id|lead time|(created|updated) at|agreement"),
}
#: Qualtrics marks previews, tests and spam in `Status`, by number or by label.
_NOT_REAL = re.compile(r"(?i)1|2|8|9|12|17|.*\b(preview|test|spam)")


def recognise(table: Table) -> Table:
    """Turn a tool's export into one plain row for each thing that was recorded."""
    headings = [plain(column) for column in table.columns]
    if table.source:
        return table
    if is_qualtrics(table.columns):
        _qualtrics(table, [heading.replace(" ", "") for heading in headings])
    elif {"annotator", "annotation id"} <= set(headings):
        _label_studio_csv(table)
    elif _is_redcap(table, headings):
        _redcap(table, headings)
    return table


def is_qualtrics(headings: list[str]) -> bool:
    return {"responseid", "recordeddate"} <= {plain(h[:50]).replace(" ", "") for h in headings}


def _is_redcap(table: Table, headings: list[str]) -> bool:
    if any(heading.startswith(("redcap ", "repeat instrument")) for heading in headings):
        return True
    if headings[:1] == ["record id"]:
        return any(heading.endswith("complete") for heading in headings)
    # A project may rename its first field, but its last is always a form's status.
    last = table.columns[-1] if table.columns else ""
    return (
        last.endswith("_complete")
        and "2" in (seen := set(table.values(last)))
        and seen <= set("012")
    )


def _qualtrics(table: Table, headings: list[str]) -> None:
    table.source = QUALTRICS
    response_id = headings.index("responseid")
    if table.rows and not table.rows[0][1][response_id].startswith("R_"):
        table.titles = dict(zip(table.columns, table.rows.pop(0)[1], strict=True))
    if table.rows and "ImportId" in table.rows[0][1][response_id]:
        table.rows.pop(0)
    if "status" in headings:
        status = headings.index("status")
        real = [row for row in table.rows if not _NOT_REAL.fullmatch(row[1][status])]
        if dropped := len(table.rows) - len(real):
            table.notes.append(f"{counted(dropped, 'row')} marked preview, test or spam left out.")
        table.rows = real


def _redcap(table: Table, headings: list[str]) -> None:
    """A repeating form's rows leave the record's other fields blank: copy those in."""
    table.source = REDCAP
    repeat = next((i for i, name in enumerate(headings) if name.endswith("repeat instance")), None)
    if repeat is None:
        return
    record = headings.index("record id") if "record id" in headings else 0
    event = next((i for i, name in enumerate(headings) if name.endswith("event name")), record)
    repeats = [cells for _, cells in table.rows if cells[repeat]]
    bases = {(cells[record], cells[event]): cells for _, cells in table.rows if not cells[repeat]}
    # A field that any repeat fills is the repeating form's own, and a blank there is a blank.
    shared = [i for i in range(len(headings)) if not any(cells[i] for cells in repeats)]
    for cells in repeats:
        if base := bases.get((cells[record], cells[event])):
            for index in shared:
                cells[index] = base[index]
    repeated = {(cells[record], cells[event]) for cells in repeats}
    table.rows = [
        (number, cells)
        for number, cells in table.rows
        if cells[repeat] or (cells[record], cells[event]) not in repeated
    ]


def _label_studio_csv(table: Table) -> None:
    """Stars and numbers are written as a little JSON: `[{"rating": 4}]`."""
    table.source = LABEL_STUDIO
    wrapped = re.compile(r'\[\{"(?:rating|number)": ?([-\d.]+)\}\]')
    for _, cells in table.rows:
        cells[:] = [match[1] if (match := wrapped.fullmatch(cell)) else cell for cell in cells]


def is_label_studio_task(record: dict[str, Any]) -> bool:
    return isinstance(record.get("data"), dict) and ("annotations" in record or len(record) == 1)


def annotations(tasks: list[tuple[int, Any]]) -> tuple[list[tuple[int, Any]], list[str]]:
    """One record for each annotation, with its task's data. Drafts and history are not read."""
    records, skipped = [], 0
    for number, task in tasks:
        try:
            data = ({"task": task["id"]} if "id" in task else {}) | task["data"]
            done = [each for each in task.get("annotations", []) if not each.get("was_cancelled")]
            skipped += len(task.get("annotations", [])) - len(done)
            records += [(number, data | _answers(each)) for each in done] or [(number, data)]
        except (AttributeError, KeyError, TypeError) as error:
            raise BadFile(Problem("This is not a Label Studio task.", row=number)) from error
    return records, [f"{counted(skipped, 'skipped annotation')} left out."] if skipped else []


def _answers(annotation: dict[str, Any]) -> dict[str, Any]:
    person = annotation.get("completed_by")
    if isinstance(person, dict):
        person = person.get("email") or person.get("id")
    answers = {"annotator": person}
    for result in annotation.get("result", []):
        value = result.get("value", {})
        for kind in ("choices", "rating", "number", "text"):
            if kind in value:
                answers[result["from_name"]] = value[kind]
    return answers
