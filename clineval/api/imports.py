"""Importing a file: at once, or by a worker if it is large."""

from typing import Any, Literal
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from ninja import File, Query, UploadedFile
from pydantic import BaseModel, Field

from clineval.api.base import STUDY, Caller, operation
from clineval.api.shapes import Pending, pending
from ratings.importing import actions, uploads
from ratings.importing.summary import Summary
from studies import key
from studies.errors import Refused
from studies.models import Upload
from studies.tables.contents import read_contents
from studies.tables.mapping import SHEET_MEANINGS
from studies.tables.options import choices_from
from studies.tables.reader import read_tables, read_upload
from studies.tables.scale import Rubric
from studies.tables.vocabulary import KINDS


class Reading(BaseModel):
    """The options of `clineval import`, under the same names."""

    preview: bool = Field(False, description="Check the file, and save nothing.")
    map: list[str] = Field([], description="TARGET=COLUMN")
    set: list[str] = Field([], description="FIELD=VALUE")
    replace: list[str] = []
    sheet: list[str] = []
    sheets_are: Literal[*SHEET_MEANINGS] | None = None  # type: ignore[valid-type]
    judge: list[str] = Field([], description="Raters that are models.")
    header_row: int | None = Field(None, ge=1, le=1000)
    skip_invalid: bool = False


class Imported(BaseModel):
    new: dict[str, int] = Field(description="Under case, response, rater or rating.")
    known: dict[str, int]
    notes: list[str]


@operation("POST", f"{STUDY}/imports/{{kind}}", "write", {200: Imported, 202: Pending})
def import_file(
    caller: Caller,
    kind: Literal[*KINDS],  # type: ignore[valid-type]
    file: File[UploadedFile],
    reading: Query[Reading],
    dictionary: File[UploadedFile] = None,  # type: ignore[assignment]
) -> Any:
    """Import a CSV, Excel or JSON file

    A file that would take over two seconds goes to a worker: follow the reply's Location.
    `dictionary` is the data dictionary that goes with an export from REDCap.
    """
    study, choices = caller.study, choices_from(reading.model_dump())
    name, data = file.name or "", read_upload(file)
    choices.dictionary = read_upload(dictionary) if dictionary else b""
    if kind not in ("cases", "raters"):
        # Even a preview or a refusal says whether a response is known under a system's name.
        key.give_key(caller.member, "sent a file of responses or ratings")
    if uploads.is_quick_to_read(data):
        tables = read_tables(data, name, choices.header_row, choices.dictionary)
        mapping = actions.map_file(study, kind, tables, choices)
        contents = read_contents(mapping, Rubric(study.protocol))
        if uploads.effort(contents) <= uploads.AT_ONCE:
            save = actions.rehearse if reading.preview else actions.import_contents
            return _imported(save(study, caller.member, kind, contents))
    form = vars(choices) | {"kind": kind, "preview": reading.preview, "token": caller.token.pk}
    del form["dictionary"]
    upload = uploads.start(caller.member, name, data, form, choices.dictionary)
    uploads.queue(upload)
    return _pending(caller, upload.pk, uploads.WAITING)


@operation("GET", f"{STUDY}/uploads/{{uuid:pk}}", "write", {200: Imported, 202: Pending})
def get_upload(caller: Caller, pk: UUID) -> Any:
    """Read what became of a large file

    For whoever sent it, for two hours. If the file was refused, so is this, with the reasons.
    """
    upload = get_object_or_404(Upload, member=caller.member, pk=pk, form__has_key="token")
    if upload.state == Upload.State.QUEUED:
        return _pending(caller, pk, upload.result)
    if upload.state != Upload.State.DONE:
        raise Refused(upload.result)
    return _imported(Summary(**upload.form["summary"]))


def _pending(caller: Caller, pk: UUID, step: str) -> HttpResponse:
    reply = pending(step)
    reply["Location"] = reverse("api-get-upload", args=[caller.study.slug, pk])
    return reply


def _imported(summary: Summary) -> dict[str, Any]:
    return {
        "new": {noun: new for noun, (new, _) in summary.counts.items()},
        "known": {noun: known for noun, (_, known) in summary.counts.items()},
        "notes": summary.notes,
    }
