"""Analyse a file of ratings collected anywhere. Needs no study, account or server."""

import re
from argparse import ArgumentTypeError
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from analysis.render import FORMATS, render
from clineval.management.base import ClinEvalCommand
from clineval.management.output import format_for, report_path, write_out
from studies.errors import Refused
from studies.presets import PRESETS
from studies.tables.options import add_mapping_options, choices_from

PASSED_ON = (
    "preset",
    "protocol",
    "scale",
    "lower_is_better",
    "primary",
    "by",
    "seed",
    "random_sample",
)


def scale(text: str) -> tuple[int, int]:
    if not (ends := re.fullmatch(r"\s*(-?\d{1,6})\s*(?:-|–|to|:)\s*(-?\d{1,6})\s*", text)):
        raise ArgumentTypeError(f"“{text}” is not a scale such as 1-5 or 0-100")
    return int(ends[1]), int(ends[2])


class Command(ClinEvalCommand):
    help = __doc__
    needs_store = False

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add(
            "file", type=Path, help="ratings as CSV, Excel or JSON, or a zip from `clineval export`"
        )
        rubric = parser.add_mutually_exclusive_group()
        rubric.add_argument("--preset", choices=PRESETS, help="the rubric and design of a preset")
        rubric.add_argument("--protocol", type=Path, metavar="FILE", help="a protocol as YAML")
        rubric.add_argument("--scale", type=scale, metavar="1-5", help="the ends of every scale")
        many: dict[str, Any] = {"action": "append", "default": []}
        add("--lower-is-better", metavar="DIMENSION", help="with no protocol (repeatable)", **many)
        add("--primary", metavar="DIMENSION", help="the primary outcome")
        add(
            "--by",
            metavar="COLUMN",
            help="split by case metadata or rater_group (repeatable)",
            **many,
        )
        add(
            "--random-sample",
            action="store_true",
            help="the rated cases are a random sample of those that judges scored",
        )
        add("--seed", type=int, help="for resampling")
        add("--format", choices=FORMATS, help="the whole report; without it, a summary")
        add("--out", type=Path, metavar="FILE", help="where to write it, if not standard output")
        add_mapping_options(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        from analysis.standalone import analyse
        from analysis.standalone.digest import digest

        out, source = options["out"], options["file"]
        format = format_for(out, options["format"])
        out = report_path(out, format, source.stem)
        if out and out.exists() and source.exists() and out.samefile(source):
            raise Refused(f"The report would overwrite {source.name}. Choose another --out.")

        given = {name: options[name] for name in PASSED_ON}
        report = analyse(source, choices=choices_from(options), **given)
        content = render(report, format) if format else render(digest(report), "text")
        for note in report.facts["notes"] if format else ():  # type: ignore[attr-defined]
            self.note(note)
        write_out([content], out)
