"""Data tables become a Dataset here, whether they come from the database or from a bundle."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import pandas as pd

from analysis.exports.codebook import COLUMNS as EXPORTED
from analysis.exports.codebook import DataTable, Row, titles_for
from analysis.report.data import COLUMNS, RESPONSE, Dataset, StudyRecord
from studies.protocol import NA, Protocol

# The dataset's tables under their names as files. Responses come before what refers to them.
FILES = {
    **{"responses": "responses", "cases": "cases", "finals": "final-scores", "ratings": "ratings"},
    **{"raters": "raters", "comments": "comments", "flags": "flags", "retests": "retests"},
    **{"ticks": "ticks", "preferences": "preferences", "guesses": "guesses"},
    **{"judge_scores": "judge-scores", "flagged_ratings": "judge-flagged"},
    **{"judge_ticks": "judge-ticks", "judge_preferences": "judge-preferences"},
    "attempts": "gate-attempts",
}
ROWS_AT_ONCE = 20_000


def files_of(protocol: Protocol) -> dict[str, str]:
    return {name: file for name, file in FILES.items() if file in titles_for(protocol)}


def assemble(
    table: Callable[[str], DataTable], protocol: Protocol, seed: int, record: StudyRecord
) -> Dataset:
    frames = {name: _frame(name, table(file)) for name, file in files_of(protocol).items()}
    if record.interim:
        # Rows can arrive between the reading of one table and the next.
        responses = frames["responses"]
        finished = responses[~responses["ended_by"].isin(["", "unfinished"])]
        for name, known in {"finals": finished, "ratings": responses, "flags": responses}.items():
            frames[name] = frames[name].merge(known[RESPONSE])
    return Dataset(protocol, seed=seed, record=record, **frames)


def _frame(name: str, table: DataTable) -> pd.DataFrame:
    """The columns that the dataset uses, with their types, converted a batch at a time."""
    metadata = [column for column in table.columns if column not in EXPORTED[table.name]]
    wanted = COLUMNS[name] | (dict.fromkeys(metadata, "") if name == "cases" else {})
    parts = []
    for rows in _batches(table.rows):
        raw = pd.DataFrame(rows, columns=list(table.columns), dtype=object)
        parts.append(
            pd.DataFrame(
                {
                    column: _typed(raw[column], like)
                    for column, like in wanted.items()
                    if column in raw
                }
            )
        )
    return pd.concat(parts, ignore_index=True)


def _batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """At least one, so that a table with no rows still has its columns."""
    remaining = iter(rows)
    yield list(islice(remaining, ROWS_AT_ONCE))
    while batch := list(islice(remaining, ROWS_AT_ONCE)):
        yield batch


def _typed(values: pd.Series, like: object) -> pd.Series:
    if isinstance(like, str):
        return values.astype("str")
    if isinstance(like, float):  # Whole numbers are never missing.
        values = values.mask(values.isin([NA, "", None]))
    return values.astype(float).astype(type(like))
