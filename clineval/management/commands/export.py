"""Export a study's data: a replication bundle, a workbook, or one table as CSV."""

from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from analysis.exports.codebook import TITLES
from analysis.exports.downloads import Export
from clineval.management.base import ClinEvalCommand
from clineval.management.output import require_place_for, write_out
from studies.audit import COMMAND_LINE
from studies.errors import Refused


class Command(ClinEvalCommand):
    help = __doc__

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("slug")
        add("--out", type=Path, metavar="FILE", required=True, help="ending .zip, .xlsx or .csv")
        add(
            "--table",
            choices=[*TITLES, "codebook"],
            metavar="TABLE",
            help="only this one; for .csv the default is ratings",
        )
        add("--no-text", action="store_true", help="leave out cases, responses and comments")
        add("--rater-names", action="store_true", help="give names beside raters' codes")
        add("--blind", action="store_true", help="letters in place of the systems' names")

    def handle(self, *args: Any, **options: Any) -> None:
        out, table = options["out"], options["table"]
        export = Export(
            self.study(options["slug"]),
            COMMAND_LINE,
            named=not options["blind"],
            rater_names=options["rater_names"],
            clinical_text=not options["no_text"],
        )
        require_place_for(out)
        match out.suffix.lower():
            case ".zip" if table:
                raise Refused("A bundle holds every table. For one, end --out in .csv or .xlsx.")
            case ".zip":
                chunks = export.bundle()
            case ".xlsx" if table == "codebook":
                raise Refused(
                    "Every workbook holds its codebook. For that alone, end --out in .csv."
                )
            case ".xlsx":
                chunks = export.workbook([table] if table else ())
            case ".csv":
                chunks = export.csv(table or "ratings")
            case _:
                raise Refused(f"End --out in .zip, .xlsx or .csv, not “{out.name}”.")
        write_out(chunks, out)
