from typing import Any

from django.conf import settings
from django.core.management.commands import migrate

from clineval.base import evidence
from clineval.site.query_plans import describe_large_tables
from studies.bulk import leave_uncompressed
from studies.models import Case, Response


class Command(migrate.Command):
    def handle(self, *args: Any, **options: Any) -> None:
        settings.DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
        super().handle(*args, **options)
        evidence.protect()
        describe_large_tables()
        leave_uncompressed(Case, Response)
