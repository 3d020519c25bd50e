"""A file's life in the browser: uploaded, previewed, then imported or thrown away."""

from dataclasses import dataclass
from datetime import timedelta

from celery import shared_task
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils import timezone

from clineval.base.doorbell import ring
from ratings.importing.actions import Import, map_file
from ratings.importing.answers import choices_of
from ratings.importing.summary import Summary
from studies import key
from studies.errors import Refused
from studies.models import Member, Upload, UploadContent
from studies.tables.contents import read_contents
from studies.tables.guess import guess_kind, names_systems
from studies.tables.mapping import Mapping
from studies.tables.reader import check_file_size, read_tables
from studies.tables.rows import Contents
from studies.tables.scale import Rubric
from studies.tables.table import Table

KEPT_FOR = timedelta(hours=2)
LEASE = timedelta(minutes=15)


@dataclass
class Reading:
    tables: list[Table]
    mapping: Mapping
    rubric: Rubric

    def contents(self) -> Contents:
        return read_contents(self.mapping, self.rubric)


def start(member: Member, file: UploadedFile, kind: str) -> Upload:
    check_file_size(file.size or 0)
    with transaction.atomic():
        upload = Upload.objects.create(
            member=member, filename=(file.name or "file")[-255:], form={"kind": kind}
        )
        UploadContent.objects.create(upload=upload, data=file.read())
    return upload


def read(upload: Upload) -> Reading:
    """The file under the answers given so far. Whoever reads systems in it holds the key."""
    stored = UploadContent.objects.filter(upload=upload).values_list("data", flat=True).first()
    if stored is None:
        raise Refused("This file is no longer kept. Upload it again.")
    study, choices = upload.member.study, choices_of(upload.form)
    tables = read_tables(bytes(stored), upload.filename, choices.header_row)
    rubric = Rubric(study.protocol)
    kind = upload.form.get("kind") or guess_kind(tables, rubric)
    if not upload.member.holds_key and (kind in ("responses", "ratings") or names_systems(tables)):
        key.give_key(upload.member, "previewed a file of responses or ratings")
    return Reading(tables, map_file(study, kind, tables, choices), rubric)


def effort(contents: Contents) -> int:
    """Roughly the work of saving it, in cases."""
    return len(contents.cases) + len(contents.responses) + 8 * len(contents.ratings)


def finish(upload: Upload, kind: str, contents: Contents) -> Summary:
    ready = Import(upload.member.study, kind, contents)
    with transaction.atomic():
        summary = ready.save(upload.member)
        UploadContent.objects.filter(upload=upload).delete()
        waiting = Upload.objects.filter(pk=upload.pk).exclude(state=Upload.State.DONE)
        waiting.update(state=Upload.State.DONE, result=str(summary), form={"kind": kind})
    return summary


def queue(upload: Upload) -> None:
    Upload.objects.filter(pk=upload.pk, state=Upload.State.PREVIEW).update(
        state=Upload.State.QUEUED, result="", leased_until=timezone.now()
    )
    ring(run_imports)


@shared_task
def run_imports() -> None:
    """Carry out the large imports, and forget files that nobody came back for."""
    now = timezone.now()
    due = Upload.objects.filter(state=Upload.State.QUEUED, leased_until__lte=now)
    for upload in due.select_related("member__study"):
        if due.filter(pk=upload.pk).update(leased_until=timezone.now() + LEASE):
            _run(upload)
    old = Upload.objects.filter(created_at__lt=now - KEPT_FOR, leased_until__lt=now)
    if stale := list(old.values_list("pk", flat=True)):
        Upload.objects.filter(pk__in=stale).delete()


def _run(upload: Upload) -> None:
    queued = Upload.objects.filter(pk=upload.pk, state=Upload.State.QUEUED)
    try:
        reading = read(upload)
        finish(upload, reading.mapping.kind, reading.contents())
    except Refused as refusal:
        queued.update(state=Upload.State.PREVIEW, result=str(refusal))
    except Exception:
        queued.update(state=Upload.State.PREVIEW, result="The import failed. Nothing was saved.")
        raise
