"""Add cases, responses, raters, ratings or preferences to a study from a file."""

from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from clineval.management.base import ClinEvalCommand
from ratings.importing.actions import import_contents, map_file, rehearse
from studies.audit import COMMAND_LINE
from studies.tables.contents import read_contents
from studies.tables.mapping import Mapping
from studies.tables.options import add_mapping_options, choices_from
from studies.tables.reader import read_bytes, read_tables
from studies.tables.scale import Rubric
from studies.tables.vocabulary import KINDS


class Command(ClinEvalCommand):
    help = __doc__

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("kind", choices=(*KINDS, "preferences"))
        parser.add_argument("slug", help="the study's short name")
        parser.add_argument("file", type=Path, help="CSV, TSV, Excel, JSON or JSON Lines")
        parser.add_argument("--preview", action="store_true", help="check it, and save nothing")
        add_mapping_options(parser)

    def handle(self, kind: str, slug: str, file: Path, preview: bool, **options: Any) -> None:
        kind = "ratings" if kind == "preferences" else kind  # Their “versus” column says the rest.
        study, choices = self.study(slug), choices_from(options)
        tables = read_tables(read_bytes(file), file.name, choices.header_row, choices.dictionary)
        mapping = map_file(study, kind, tables, choices)
        if described := _describe(mapping):
            self.note(f"Read as: {described}")
        contents = read_contents(mapping, Rubric(study.protocol))
        summary = (rehearse if preview else import_contents)(study, COMMAND_LINE, kind, contents)
        if preview:
            self.stdout.write("A preview: nothing was saved. The import would say:")
        self.stdout.write(str(summary))


def _describe(mapping: Mapping) -> str:
    """Whatever was not obvious from the headings, in the form of the options that change it."""
    parts = [
        f'--map "{use}={mapping.headings[key]}"'
        for key, use in mapping.uses.items()
        if use.role != "ignore" and key.replace(" ", "_") not in (str(use), use.name)
    ]
    parts += [f'--set "{name}={value}"' for name, value in mapping.fixed.items()]
    if len(mapping.tables) > 1:
        parts.append(f"--sheets-are {mapping.sheets_are}")
    return " ".join(parts)
