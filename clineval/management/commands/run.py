"""Run one process of a server on PostgreSQL and Redis: web, worker or beat."""

import os
from typing import Any

from django.core.management.base import CommandParser

from clineval.base import store
from clineval.base.address import DEFAULT_PORT
from clineval.management.base import ClinEvalCommand
from clineval.site import production
from studies.errors import Refused


class Command(ClinEvalCommand):
    help = __doc__
    needs_store = False

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("process", choices=["web", "worker", "beat"])
        add("--host", default="127.0.0.1", help="web: where to listen (default: %(default)s)")
        add("--port", type=int, default=DEFAULT_PORT, help="web (default: %(default)s)")
        workers = min(os.cpu_count() or 1, 4)
        add("--workers", type=int, default=workers, help="web: processes (default: %(default)s)")

    def handle(self, *args: Any, process: str, **options: Any) -> None:
        production.require_services()
        if options["workers"] < 1:
            raise Refused("--workers must be 1 or more.")
        store.prepare()
        if process == "web":
            production.web(options["host"], options["port"], options["workers"])
        elif process == "worker":
            production.worker()
        else:
            production.beat()
