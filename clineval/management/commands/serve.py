"""Run the site."""

from typing import Any

from django.core.management.base import CommandParser

from clineval.accounts import links
from clineval.base.address import DEFAULT_PORT
from clineval.management.base import ClinEvalCommand
from clineval.site.serving import serve


class Command(ClinEvalCommand):
    help = __doc__

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=DEFAULT_PORT, help="default: %(default)s")
        parser.add_argument(
            "--share", action="store_true", help="let others on the local network reach it"
        )

    def handle(self, *args: Any, port: int, share: bool, **options: Any) -> None:
        serve(port, share=share, ready=self.announce)

    def announce(self, url: str) -> None:
        self.note(f"ClinEval is running at {url}/ (Ctrl+C stops it).")
        for line in self.links():
            self.stdout.write(line)
        self.stdout.flush()

    def links(self) -> list[str]:
        return [f"setup: {links.setup_link()}"] if links.needs_setup() else []
