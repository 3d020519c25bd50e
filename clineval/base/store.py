"""Preparing and tending the database."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor

from clineval.base.evidence import purging
from clineval.base.files import locked_file

_MIGRATION_LOCK = 0xC11E7A1  # Any number, so long as every process has the same.


def prepare() -> None:
    """Create or upgrade the store."""
    with migrating():
        if not is_up_to_date():
            call_command("migrate", verbosity=0, interactive=False)


def is_up_to_date() -> bool:
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


@contextmanager
def migrating() -> Iterator[None]:
    """Of two processes started together, on one machine or on two, one waits for the other."""
    with locked_file(settings.DATA_DIR / "migrate.lock"), connection.cursor() as cursor:
        if connection.vendor != "postgresql":
            yield
            return
        cursor.execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_MIGRATION_LOCK])


def checkpoint() -> None:
    """Move SQLite's write-ahead log into the main file.

    Before SQLite 3.51.3, a checkpoint that overlaps a commit can corrupt the database. So no
    connection checkpoints by itself, and this one does it while another holds the write lock.
    """
    if connection.vendor != "sqlite":
        return
    with transaction.atomic(), closing(sqlite3.connect(connection.settings_dict["NAME"])) as other:
        other.execute("PRAGMA wal_checkpoint(PASSIVE)")


def scrub() -> None:
    """Clear what was deleted out of SQLite's files: `secure_delete` does not reach the log.

    The first write after a checkpoint starts the log again, and cuts it to the size limit.
    """
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return
    with connection.cursor() as cursor:
        (limit,) = cursor.execute("PRAGMA journal_size_limit").fetchone()
        cursor.execute("PRAGMA journal_size_limit=0")
        try:
            checkpoint()
            with purging():  # Any write will do.
                pass
        finally:
            cursor.execute(f"PRAGMA journal_size_limit={limit}")
