"""A kept file's life: uploaded, previewed or queued, then imported or thrown away."""

from contextlib import nullcontext
from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import Any

from celery import shared_task
from django.db import transaction
from django.utils import timezone

from clineval.base.doorbell import ring
from ratings.importing.actions import Import, map_file
from ratings.importing.answers import choices_of
from ratings.importing.summary import Summary
from studies import audit, key
from studies.errors import Refused
from studies.models import Member, Upload, UploadContent
from studies.tables import limits
from studies.tables.contents import read_contents
from studies.tables.guess import guess_kind, names_systems
from studies.tables.mapping import Mapping
from studies.tables.reader import read_tables
from studies.tables.rows import Contents
from studies.tables.scale import Rubric
from studies.tables.table import Table
from studies.tables.workbook import is_workbook

KEPT_FOR = timedelta(hours=2)
LEASE = timedelta(minutes=15)
#: The effort that a request takes on itself: about two seconds' worth.
AT_ONCE = 50_000
STEPS = WAITING, READING, CHECKING, SAVING = (
    "Waiting for a worker",
    "Reading the file",
    "Checking it against the study",
    "Saving",
)


@dataclass
class Reading:
    tables: list[Table]
    mapping: Mapping
    rubric: Rubric

    def contents(self) -> Contents:
        return read_contents(self.mapping, self.rubric)


def start(
    member: Member, filename: str, data: bytes, form: dict[str, Any], dictionary: bytes = b""
) -> Upload:
    with transaction.atomic():
        upload = Upload.objects.create(member=member, filename=filename[-255:] or "file", form=form)
        UploadContent.objects.create(upload=upload, data=data, dictionary=dictionary)
    return upload


def add_dictionary(upload: Upload, dictionary: bytes) -> None:
    """It changes the columns, so what was said about them lapses."""
    upload.form = {"kind": upload.form.get("kind", "")}
    read_tables(_stored(upload)[0], upload.filename, None, dictionary)
    with transaction.atomic():
        UploadContent.objects.filter(upload=upload).update(dictionary=dictionary)
        upload.save(update_fields=["form"])


def _stored(upload: Upload) -> tuple[bytes, bytes]:
    stored = UploadContent.objects.filter(upload=upload).values_list("data", "dictionary").first()
    if stored is None:
        raise Refused("This file is no longer kept. Upload it again.")
    return bytes(stored[0]), bytes(stored[1])


def read(upload: Upload) -> Reading:
    """The file under the answers given so far. Whoever reads systems in it holds the key."""
    study, choices = upload.member.study, choices_of(upload.form)
    data, dictionary = _stored(upload)
    tables = read_tables(data, upload.filename, choices.header_row, dictionary)
    rubric = Rubric(study.protocol)
    kind = upload.form.get("kind") or guess_kind(tables, rubric)
    if not upload.member.holds_key and (kind in ("responses", "ratings") or names_systems(tables)):
        key.give_key(upload.member, "previewed a file of responses or ratings")
    return Reading(tables, map_file(study, kind, tables, choices), rubric)


def is_quick_to_read(data: bytes) -> bool:
    return len(data) <= (4 if is_workbook(data) else 40) * limits.MEGABYTE


def effort(contents: Contents) -> int:
    """Roughly the work of saving it, in cases."""
    rated = len(contents.ratings) + len(contents.preferences)
    return len(contents.cases) + len(contents.responses) + 4 * rated


def finish(upload: Upload, ready: Import) -> Summary:
    save = ready.rehearse if upload.form.get("preview") else ready.save
    with transaction.atomic():
        summary = save(upload.member)
        form = {name: upload.form[name] for name in upload.form.keys() & {"token"}}
        form |= {"kind": ready.kind, "summary": asdict(summary)}
        waiting = Upload.objects.filter(pk=upload.pk).exclude(state=Upload.State.DONE)
        waiting.update(state=Upload.State.DONE, result=str(summary), form=form)
    # Apart, because SQLite overwrites what it deletes, and raters would wait for both.
    UploadContent.objects.filter(upload=upload).delete()
    return summary


def queue(upload: Upload) -> None:
    Upload.objects.filter(pk=upload.pk, state=Upload.State.PREVIEW).update(
        state=Upload.State.QUEUED, result=WAITING, leased_until=timezone.now()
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
    token = upload.form.get("token")
    try:
        with audit.through(f"token {token}") if token else nullcontext():
            queued.update(result=READING)
            reading = read(upload)
            contents = reading.contents()
            queued.update(result=CHECKING)
            ready = Import(upload.member.study, reading.mapping.kind, contents)
            queued.update(result=SAVING)
            finish(upload, ready)
    except Refused as refusal:
        queued.update(state=Upload.State.PREVIEW, result=str(refusal))
    except Exception:
        queued.update(state=Upload.State.PREVIEW, result="The import failed. Nothing was saved.")
        raise
    finally:
        if token:  # A program sends its file again, where a person corrects the preview.
            UploadContent.objects.filter(upload=upload).delete()
