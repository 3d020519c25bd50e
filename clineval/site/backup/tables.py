"""Rows in a form that reads the same on SQLite and PostgreSQL."""

import base64
import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from django.db import connection, models
from django.db.migrations.loader import MigrationLoader
from django.db.models.functions import Cast

from studies.bulk import batches, copy_rows

FORMAT = 1
MANIFEST, KEYS = "manifest.json", "encryption-keys"

Migration = tuple[str, str]
Table = type[models.Model]

# Made again by themselves. A restore empties the second lot, which would be wrong for its data.
_FRAMEWORK = {"auth", "contenttypes"}
_PASSING = {
    *("sessions.session", "accounts.cacheentry", "accounts.pulse", "analysis.keptresults"),
    *("studies.job", "studies.jobfile"),
}


def tables_at(migrations: Iterable[Migration]) -> list[Table]:
    """The tables as these migrations leave them, which need not be as today's code has them."""
    state = MigrationLoader(None).project_state(list(migrations))
    found = state.apps.get_models(include_auto_created=True)
    return [table for table in found if table._meta.app_label not in _FRAMEWORK]


def is_kept(table: Table) -> bool:
    return table._meta.label_lower not in _PASSING


def file_of(table: Table) -> str:
    return f"tables/{table._meta.db_table}.jsonl"


def columns(table: Table) -> list[str]:
    return [str(field.column) for field in table._meta.concrete_fields]


def read_rows(table: Table) -> Iterator[bytes]:
    fields = table._meta.concrete_fields
    # JSON travels as its text: that is quicker, and keeps its null apart from the database's.
    wanted = [
        Cast(f.attname, models.TextField()) if isinstance(f, models.JSONField) else f.attname
        for f in fields
    ]
    at_once = 1 if any(isinstance(field, models.BinaryField) for field in fields) else 1000
    encode = json.JSONEncoder(default=_as_text, separators=(",", ":")).encode
    for row in table._base_manager.order_by("pk").values_list(*wanted).iterator(at_once):
        yield f"{encode(row)}\n".encode()


def _as_text(value: object) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _converter(field: models.Field) -> Callable[[Any], Any] | None:
    target = field.target_field if isinstance(field, models.ForeignKey) else field
    if isinstance(target, models.BinaryField):
        return base64.b64decode
    as_they_are = (models.JSONField, models.IntegerField, models.CharField, models.TextField)
    if isinstance(target, as_they_are):
        return None
    return lambda value: target.get_db_prep_save(target.to_python(value), connection)


def write_rows(table: Table, lines: Iterable[bytes]) -> int:
    converters = [_converter(field) for field in table._meta.concrete_fields]
    rows = (
        [
            convert(value) if convert and value is not None else value
            for convert, value in zip(converters, json.loads(line), strict=True)
        ]
        for line in lines
    )
    quote = connection.ops.quote_name
    target = f"{quote(table._meta.db_table)} ({', '.join(map(quote, columns(table)))})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            copy_rows(target, rows)
        else:
            marks = ", ".join(["%s"] * len(converters))
            for batch in batches(rows):
                cursor.executemany(f"INSERT INTO {target} VALUES ({marks})", batch)
    return table._base_manager.count()
