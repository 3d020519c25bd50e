"""Taking a backup: everything as it stood at one moment, while the site goes on working."""

import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from clineval.base import secrets
from clineval.site.backup import tables
from studies.errors import Refused


@contextmanager
def _snapshot() -> Iterator[None]:
    """Every read sees the same moment, and no writer waits."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                yield
            return
        cursor.execute("BEGIN DEFERRED")  # `atomic` would take SQLite's one write lock.
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def applied_migrations() -> set[tables.Migration]:
    applied = set(MigrationRecorder(connection).applied_migrations())
    if not applied <= MigrationLoader(None).graph.nodes.keys():
        raise Refused("This store was made by a newer ClinEval. Use that version.")
    return applied


def write_backup(file: IO[bytes], *, with_keys: bool = False) -> int:
    """Returns the number of rows. It upgrades nothing, so it can be run before an upgrade."""
    with _snapshot(), zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        if not (migrations := sorted(applied_migrations())):
            raise Refused(
                "There is nothing here to back up. Check CLINEVAL_DATA_DIR and DATABASE_URL."
            )
        taken_at, contents = timezone.now(), {}
        for table in filter(tables.is_kept, tables.tables_at(migrations)):
            contents[table._meta.db_table] = _write_table(archive, table)
        manifest = {
            "format": tables.FORMAT,
            "taken_at": taken_at.isoformat(timespec="seconds"),
            "engine": connection.vendor,
            "migrations": migrations,
            "tables": contents,
        }
        archive.writestr(tables.MANIFEST, json.dumps(manifest, indent=1))
        if with_keys:
            archive.writestr(tables.KEYS, "\n".join(secrets.keys()))
    return sum(table["rows"] for table in contents.values())


def _write_table(archive: zipfile.ZipFile, table: tables.Table) -> dict[str, Any]:
    rows = 0
    with archive.open(tables.file_of(table), "w", force_zip64=True) as entry:
        buffered = io.BufferedWriter(entry, 1 << 20)
        for line in tables.read_rows(table):
            buffered.write(line)
            rows += 1
        buffered.detach()
    return {"columns": tables.columns(table), "rows": rows}
