"""Queries that are built and planned once, and then only run.

Building a query's SQL costs Django, and planning it costs PostgreSQL, several times what answering
it does. That matters in one place, the request that saves a rating, so use this for no others.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import wraps
from typing import Any
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import DateTimeField, Expression, Field, QuerySet, UUIDField

_FIELDS: dict[type, Field] = {datetime: DateTimeField(), UUID: UUIDField()}


class _Slot(Expression):
    """Stands for an argument while the query is built."""

    def __init__(self, index: int) -> None:
        super().__init__(output_field=Field())
        self.index = index

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (self,)


def prepared(build: Callable[..., QuerySet[Any, Any]]) -> Callable[..., list[Any]]:
    """`build` is called once, so it may only pass its arguments on, as the values of filters.

    The result takes numbers, text, times or UUIDs in their places, and returns the rows as a list.
    """
    built: dict[int, _Query] = {}

    @wraps(build)
    def run(*values: object) -> list[Any]:
        if len(values) not in built:
            built[len(values)] = _Query(build(*map(_Slot, range(len(values)))))
        return built[len(values)].rows(values)

    return run


class _Query:
    def __init__(self, queryset: QuerySet[Any, Any]) -> None:
        self.queryset = queryset
        self.compiler: Any = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        self.sql, self.slots = self.compiler.as_sql()
        columns = [column for column, *_ in self.compiler.select[: self.compiler.col_count]]
        converters = self.compiler.get_converters(columns)
        self.compiler.get_converters = lambda columns: converters

    def rows(self, values: Sequence[object]) -> list[Any]:
        connection = connections[DEFAULT_DB_ALIAS]
        given = [
            field.get_db_prep_value(value, connection)
            if (field := _FIELDS.get(type(value)))
            else value
            for value in values
        ]
        params = [given[slot.index] if isinstance(slot, _Slot) else slot for slot in self.slots]
        # Copies, because threads share the originals. From here on Django does what it always does.
        compiler, query, rows = map(_copy, (self.compiler, self.queryset.query, self.queryset))
        compiler.connection, compiler.as_sql = connection, lambda: (self.sql, params)
        query.get_compiler = lambda *args, **kwargs: compiler
        rows._query = query
        with _keeping_plans(connection):
            return list(rows)


@contextmanager
def _keeping_plans(connection: Any) -> Iterator[None]:
    """SQLite always keeps them. Django sends PostgreSQL values as text, so no query repeats."""
    if connection.vendor != "postgresql":
        yield
        return
    from django.db.backends.postgresql.base import ServerBindingCursor

    connection.ensure_connection()
    session, features = connection.connection, connection.features
    usual = session.cursor_factory, session.prepare_threshold, features.uses_server_side_binding
    session.cursor_factory, session.prepare_threshold = ServerBindingCursor, 0
    features.uses_server_side_binding = True
    try:
        yield
    finally:
        session.cursor_factory, session.prepare_threshold, features.uses_server_side_binding = usual


def _copy(original: Any) -> Any:
    """`copy.copy` would pickle a queryset, which runs it."""
    twin = object.__new__(type(original))
    twin.__dict__.update(original.__dict__)
    return twin
