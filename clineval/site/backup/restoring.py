"""Putting a backup back, on either database: whole, in one transaction, or not at all."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from django import db
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone
from pydantic import BaseModel

from clineval.base import evidence, store
from clineval.base.files import written_whole
from clineval.site import rotation
from clineval.site.backup import tables
from clineval.site.backup.writing import applied_migrations, write_backup
from studies import audit
from studies.errors import Refused

SIGNS_OF_USE = {"accounts.user", "studies.study", "generation.connection"}
LARGEST_MANIFEST = 10**7
LOCK_TRIES = 60


class Contents(BaseModel):
    columns: list[str]
    rows: int


class Manifest(BaseModel):
    format: int
    taken_at: str
    migrations: set[tables.Migration]
    tables: dict[str, Contents]


@dataclass
class Restored:
    taken_at: str
    rows: int
    earlier_data: Path | None


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        ValueError,
        TypeError,
        ValidationError,
    ):
        raise Refused("This is not a whole backup of ClinEval. Nothing was restored.") from None


def restore(file: IO[bytes], *, replace: bool = False, old_keys: str = "") -> Restored:
    with _reading():
        archive = zipfile.ZipFile(file)
        manifest = Manifest.model_validate_json(_small_file(archive, tables.MANIFEST))
        if tables.KEYS in archive.namelist():
            old_keys += f" {_small_file(archive, tables.KEYS)}"
    every_table = _tables_of(manifest)
    with store.migrating():
        earlier_data = _make_way(manifest, replace)
        _migrate_to(manifest.migrations)
        with _reading():
            _load(archive, manifest, every_table)
    store.prepare()
    rotation.reencrypt(*old_keys.replace(",", " ").split())
    audit.record(None, audit.COMMAND_LINE, "site.restored", taken_at=manifest.taken_at)
    store.checkpoint()
    return Restored(manifest.taken_at, sum(t.rows for t in manifest.tables.values()), earlier_data)


def _small_file(archive: zipfile.ZipFile, name: str) -> str:
    with archive.open(name) as entry:
        return entry.read(LARGEST_MANIFEST).decode()


def _tables_of(manifest: Manifest) -> list[tables.Table]:
    known = MigrationLoader(None).graph.nodes.keys()
    if manifest.format == tables.FORMAT and manifest.migrations and manifest.migrations <= known:
        found = tables.tables_at(manifest.migrations)
        ours = {t._meta.db_table: tables.columns(t) for t in found if tables.is_kept(t)}
        if ours == {name: contents.columns for name, contents in manifest.tables.items()}:
            return found
    raise Refused("This backup is from a newer ClinEval, or an unreleased one. Use that version.")


def _make_way(manifest: Manifest, replace: bool) -> Path | None:
    """What is about to be replaced is backed up first. Returns where."""
    if not (applied := applied_migrations()):
        return None
    if not applied <= manifest.migrations:
        raise Refused(
            "This backup is from an older ClinEval than the store here. Restore it into a new data "
            "folder or an empty database, before starting the site there; it is then upgraded."
        )
    telling = (t for t in tables.tables_at(applied) if t._meta.label_lower in SIGNS_OF_USE)
    if not any(table._base_manager.exists() for table in telling):
        return None
    if not replace:
        raise Refused(
            "There are accounts or studies here already. --replace puts the backup in their place."
        )
    path = settings.DATA_DIR / f"before-restore-{timezone.now():%Y%m%d-%H%M%S-%f}.zip"
    with written_whole(path) as file:
        write_backup(file)
    return path


def _migrate_to(migrations: set[tables.Migration]) -> None:
    executor = MigrationExecutor(connection)
    missing = sorted(migrations - executor.loader.applied_migrations.keys())
    plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
    executor.migrate(missing, [(m, back) for m, back in plan if (m.app_label, m.name) in missing])
    evidence.protect()


def _load(archive: zipfile.ZipFile, manifest: Manifest, every_table: list[tables.Table]) -> None:
    kept = [table for table in every_table if tables.is_kept(table)]
    name = ""
    try:
        with evidence.purging(), connection.cursor() as cursor:
            _empty(every_table)
            for table in kept:
                name = table._meta.db_table
                with archive.open(tables.file_of(table)) as lines:
                    if tables.write_rows(table, lines) != manifest.tables[name].rows:
                        raise ValueError(name)
            name = "the links between tables"
            for statement in connection.ops.sequence_reset_sql(no_style(), kept):
                cursor.execute(statement)
    except (db.DataError, db.IntegrityError) as error:
        cause = str(error).splitlines()[0]
        raise Refused(f"The database refused {name}: {cause}. Nothing was restored.") from None


def _empty(every_table: list[tables.Table]) -> None:
    names = [connection.ops.quote_name(table._meta.db_table) for table in every_table]
    with connection.cursor() as cursor:
        if connection.vendor != "postgresql":
            for name in names:
                cursor.execute(f"DELETE FROM {name}")
            return
        # Giving up sooner than a deadlock is noticed, and trying again, lets requests finish.
        cursor.execute("SET LOCAL lock_timeout = '500ms'")
        for _ in range(LOCK_TRIES):
            try:
                with transaction.atomic():
                    cursor.execute(f"TRUNCATE {', '.join(names)}")
            except db.OperationalError:
                continue
            return
    raise Refused("The site is too busy to be replaced. Stop its workers, and try again.")
