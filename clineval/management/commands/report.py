"""Write a study's report as PDF, Word, HTML, Excel or JSON."""

from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from analysis.exports.downloads import audit_report
from analysis.render import FORMATS, render
from analysis.results.keeping import current_report
from clineval.management.base import ClinEvalCommand
from clineval.management.output import format_for, report_path, write_out
from studies.audit import COMMAND_LINE


class Command(ClinEvalCommand):
    help = __doc__

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("slug")
        add("--format", choices=FORMATS, help="by default as --out ends, or else text")
        add("--out", type=Path, metavar="FILE", help="where to write it, if not standard output")
        add("--blind", action="store_true", help="letters in place of the systems' names")

    def handle(self, *args: Any, **options: Any) -> None:
        study, out, named = self.study(options["slug"]), options["out"], not options["blind"]
        format = format_for(out, options["format"]) or "text"
        out = report_path(out, format, study.slug)
        content = render(current_report(study, named=named), format)
        audit_report(study, COMMAND_LINE, format, named=named)
        write_out([content], out)
