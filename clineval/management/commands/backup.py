"""Write everything to one file, while the site runs."""

import sys
import zipfile
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.db import connection

from clineval.base import store
from clineval.base.files import written_whole
from clineval.management.base import ClinEvalCommand
from clineval.management.output import require_place_for
from clineval.site.backup.tables import MANIFEST
from clineval.site.backup.writing import write_backup
from studies import audit
from studies.errors import Refused


class Command(ClinEvalCommand):
    help = __doc__
    needs_store = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="a zip file to write, or - for standard output")
        parser.add_argument(
            "--with-keys",
            action="store_true",
            help="include the keys that decrypt connections' keys and second factors",
        )

    def handle(self, *args: Any, file: Path, with_keys: bool, **options: Any) -> None:
        piped = str(file) == "-"
        if not piped:
            _check_place(file.resolve())
        if connection.vendor == "sqlite" and not Path(connection.settings_dict["NAME"]).exists():
            raise Refused(f"There is nothing to back up in {settings.DATA_DIR}.")
        with nullcontext(sys.stdout.buffer) if piped else written_whole(file.resolve()) as out:
            rows = write_backup(out, with_keys=with_keys)
        if store.is_up_to_date():
            audit.record(None, audit.COMMAND_LINE, "site.backed_up", with_keys=with_keys)
        print(f"Backed up {rows:,} rows{'' if piped else f' to {file}'}.", file=sys.stderr)


def _check_place(file: Path) -> None:
    require_place_for(file)
    # Mistyping the name must not cost the database, or any other file.
    if file.exists() and not (file.is_file() and _may_be_replaced(file)):
        raise Refused(f"{file} exists and is not an earlier backup. Choose another name.")


def _may_be_replaced(file: Path) -> bool:
    if not zipfile.is_zipfile(file):
        return file.stat().st_size == 0
    with zipfile.ZipFile(file) as archive:
        return {MANIFEST, "tables/studies_study.jsonl"} <= set(archive.namelist())
