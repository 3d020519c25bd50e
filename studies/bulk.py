"""Writing and finding many rows at once."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from typing import Any, TypeVar

from django.db import connection, models, transaction

T = TypeVar("T")
#: Few enough for one query on any SQLite.
PARAMETERS = 900
#: PostgreSQL looks at a table again once this process has added so many rows to it.
ROWS_UNSEEN = 2_000
_unseen: Counter[type[models.Model]] = Counter()


def batches(items: Iterable[T], size: int = PARAMETERS) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def span(ids: Collection[int]) -> tuple[int, int]:
    """For `__range`: rows that were added together are found by it in one query."""
    return min(ids, default=0), max(ids, default=0)


def insert(model: type[models.Model], rows: Sequence[dict[str, Any]]) -> None:
    """Like `bulk_create` at several times the speed, for rows of text, numbers and JSON.

    Every row has the same keys. A field that they lack takes one default value for them all.
    A JSON field takes a list, a dict, or its text from `as_json`.
    """
    if not rows:
        return
    varying: dict[str, list[Any]] = {}
    constant = {}
    for field in model._meta.concrete_fields:
        name, is_json = str(field.column), isinstance(field, models.JSONField)
        if field.attname in rows[0]:
            column = list(map(itemgetter(field.attname), rows))
            column = list(map(as_json, column)) if is_json else column
            if varying and column.count(column[0]) == len(column):
                constant[name] = column[0]
            else:
                varying[name] = column
        elif is_json and field.has_default():
            constant[name] = json.dumps(field.get_default())
        elif not field.primary_key:
            constant[name] = field.get_db_prep_save(field.get_default(), connection)
    quote = connection.ops.quote_name
    target = f"{quote(model._meta.db_table)} ({', '.join(map(quote, varying | constant))})"
    write = _copy if connection.vendor == "postgresql" else _insert_values
    with transaction.atomic(savepoint=False), connection.wrap_database_errors:
        write(target, list(varying.values()), tuple(constant.values()))
        note_growth(model, len(rows))


def insert_copies(rows: models.QuerySet[Any], **changes: models.Expression) -> None:
    """Copy rows within their table, under new ids. They never leave the database."""
    meta, quote = rows.model._meta, connection.ops.quote_name
    fields = [field for field in meta.concrete_fields if not field.primary_key]
    wanted = rows.values_list(*(changes.get(field.name, field.attname) for field in fields))
    select, parameters = wanted.query.sql_with_params()
    names = ", ".join(quote(field.column) for field in fields)
    with connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO {quote(meta.db_table)} ({names}) {select}", parameters)
        note_growth(rows.model, cursor.rowcount)


def note_growth(model: type[models.Model], rows: int) -> None:
    """Keep PostgreSQL's planner from taking a large new study for one row, and looping over it.

    Autovacuum comes a minute later, when a query may already have set out on a plan of hours.
    """
    _unseen[model] += rows
    if connection.vendor != "postgresql" or _unseen[model] < ROWS_UNSEEN:
        return
    _unseen[model], quote = 0, connection.ops.quote_name
    large = (models.TextField, models.JSONField, models.BinaryField)
    small = [str(f.column) for f in model._meta.concrete_fields if not isinstance(f, large)]
    with connection.cursor() as cursor:
        cursor.execute(
            "SET default_statistics_target = 10; "  # A sample of 3,000 rows, in milliseconds.
            f"ANALYZE (SKIP_LOCKED) {quote(model._meta.db_table)} ({', '.join(map(quote, small))});"
            "RESET default_statistics_target"
        )


def leave_uncompressed(*tables: type[models.Model]) -> None:
    """PostgreSQL compresses rows over 2 KB, which doubles the time to write a typical answer."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            for table in (connection.ops.quote_name(model._meta.db_table) for model in tables):
                cursor.execute(f"ALTER TABLE IF EXISTS {table} SET (toast_tuple_target = 8160)")


def as_json(value: list[Any] | dict[str, Any] | str) -> str:
    return json.dumps(value) if value and not isinstance(value, str) else str(value)


def copy_rows(target: str, rows: Iterable[Sequence[Any]]) -> None:
    """PostgreSQL only. `target` is a quoted table with its columns in brackets."""
    with connection.cursor() as cursor, cursor.copy(f"COPY {target} FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)


def _copy(target: str, columns: list[list[Any]], constants: tuple[Any, ...]) -> None:
    copy_rows(target, (row + constants for row in zip(*columns, strict=True)))


def _insert_values(target: str, columns: list[list[Any]], constants: tuple[Any, ...]) -> None:
    """Many rows to a statement: after each one, a busy thread can keep this one waiting.

    With OR FAIL, SQLite keeps no journal to undo a statement by. The transaction undoes it.
    """
    select = ", ".join(["*", *["%s"] * len(constants)])
    marks = f"({', '.join(['%s'] * len(columns))})"
    rows = list(zip(*columns, strict=True))
    size = min(len(rows), PARAMETERS // len(columns))
    values = ", ".join([marks] * size)
    # The last group is filled up to the size of the others, and the limit leaves the filling out.
    groups = [
        (*constants, *chain.from_iterable(group + group[:1] * (size - len(group))), len(group))
        for group in batches(rows, size)
    ]
    with connection.cursor() as cursor:
        sql = f"INSERT OR FAIL INTO {target} SELECT {select} FROM (VALUES {values}) LIMIT %s"
        cursor.executemany(sql, groups)
