from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from ratings.importing import answers, uploads
from ratings.importing.actions import Import, rehearse
from ratings.importing.summary import Summary
from studies.access import requires
from studies.errors import Refused
from studies.models import Member, Upload
from studies.tables import limits
from studies.tables.problems import BadFile, Problem
from studies.tables.reader import SUFFIXES, read_upload
from studies.tables.rows import Contents
from studies.tables.vocabulary import KINDS

#: Up to this effort the preview tries the import out.
REHEARSED = 5_000
PROBLEMS_SHOWN = 12
_NEXT_PAGE = {"cases": "cases", "responses": "cases", "raters": "team", "ratings": "study"}


@requires("coordinator")
def choose(request: HttpRequest, viewer: Member) -> HttpResponse:
    kind = request.POST.get("kind") or request.GET.get("kind", "")
    kind = kind if kind in KINDS else ""
    if request.method == "POST":
        if "file" not in request.FILES:
            messages.error(request, "Choose a file that is not empty.")
        else:
            file = request.FILES.getlist("file")[0]
            upload = uploads.start(viewer, file.name or "", read_upload(file), {"kind": kind})
            return redirect("import-preview", viewer.study.slug, upload.pk)
    context = {
        "kind": kind,
        "suffixes": ",".join(SUFFIXES),
        "megabytes": limits.FILE_BYTES // limits.MEGABYTE,
        "rows": limits.ROWS,
    }
    return render(request, "importing/choose.html", context)


def _upload(viewer: Member, pk: UUID) -> Upload:
    upload = get_object_or_404(Upload, member=viewer, pk=pk)
    upload.member = viewer
    return upload


@requires("coordinator")
def preview(request: HttpRequest, viewer: Member, pk: UUID) -> HttpResponse:
    upload = _upload(viewer, pk)
    if upload.state == Upload.State.DONE:
        return _done(request, viewer, upload.form["kind"], upload.result)
    if upload.state == Upload.State.QUEUED:
        step = {"step": uploads.STEPS.index(upload.result), "steps": len(uploads.STEPS)}
        return render(request, "importing/waiting.html", {"upload": upload} | step)
    if request.method == "POST":
        return _answer(request, viewer, upload)
    try:
        reading = uploads.read(upload)
    except Refused as refusal:
        messages.error(request, f"{upload.filename}: {refusal}")
        if len(upload.form) > 1:  # The fault is in an answer, such as the row of the headings.
            Upload.objects.filter(pk=pk).update(form={"kind": upload.form["kind"]})
            return redirect(request.path)
        upload.delete()
        return redirect("import", viewer.study.slug)
    context = _form(viewer, upload, reading) | _outcome(viewer, reading)
    return render(request, "importing/preview.html", context)


def _answer(request: HttpRequest, viewer: Member, upload: Upload) -> HttpResponse:
    if files := request.FILES.getlist("dictionary"):
        uploads.add_dictionary(upload, read_upload(files[0]))
        return redirect(request.path)
    upload.form, upload.result = answers.answers_from(request.POST), ""
    upload.save(update_fields=["form", "result"])
    if "confirm" not in request.POST:
        return redirect(request.path)
    reading = uploads.read(upload)
    if answers.signature(reading.mapping) != request.POST["confirm"]:
        messages.warning(request, "You changed how the file is read. Check it once more.")
        return redirect(request.path)
    contents = reading.contents()
    if uploads.effort(contents) > uploads.AT_ONCE:
        uploads.queue(upload)
        return redirect(request.path)
    summary = uploads.finish(upload, Import(viewer.study, reading.mapping.kind, contents))
    return _done(request, viewer, reading.mapping.kind, str(summary))


def _done(request: HttpRequest, viewer: Member, kind: str, result: str) -> HttpResponse:
    messages.success(request, result)
    return redirect(reverse(_NEXT_PAGE[kind], args=[viewer.study.slug]))


def _form(viewer: Member, upload: Upload, reading: uploads.Reading) -> dict[str, Any]:
    mapping = reading.mapping
    return {
        "upload": upload,
        "kinds": KINDS,
        "mapping": mapping,
        "sheets": [(t, any(t is each for each in mapping.tables)) for t in reading.tables],
        "columns": answers.shown_columns(mapping),
        "has_case_columns": any(use.case for use in mapping.uses.values()),
        "targets": answers.targets(mapping.kind, viewer.study.protocol),
        "open_fields": answers.open_fields(mapping),
        "replacements": answers.replacement_lines(mapping.choices),
        "signature": answers.signature(mapping),
    }


def _outcome(viewer: Member, reading: uploads.Reading) -> dict[str, Any]:
    try:
        contents = reading.contents()
        if uploads.effort(contents) <= REHEARSED:
            summary = rehearse(viewer.study, viewer, reading.mapping.kind, contents)
        else:
            summary = _as_in_the_file(contents, viewer.study.is_draft)
    except BadFile as bad:
        return _problems(bad.problems, bad.count)
    except Refused as refusal:
        return _problems([Problem(str(refusal))], 1)
    headings, rows = answers.first_rows(reading.mapping, reading.rubric, contents)
    cells = [list(zip(headings, row, strict=True)) for row in rows]
    return {"summary": summary, "headings": headings, "rows": cells}


def _as_in_the_file(contents: Contents, is_draft: bool) -> Summary:
    sizes = len(contents.cases), len(contents.responses), len(contents.ratings)
    counts = dict(zip(("case", "response", "rating"), sizes, strict=True))
    notes = [*contents.notes, "These are the file's counts. What the study has is passed over."]
    if contents.ratings and is_draft:
        notes.append("Ratings freeze the protocol.")
    return Summary({noun: (size, 0) for noun, size in counts.items() if size}, notes)


def _problems(problems: list[Problem], count: int) -> dict[str, Any]:
    offered = dict.fromkeys(each.replaceable for each in problems if each.replaceable)
    pairs = next((each.pairs for each in problems if each.pairs), ())
    return {
        "pairs": pairs,
        "problems": problems[:PROBLEMS_SHOWN],
        "problem_count": count,
        "more_problems": count - sum(each.times for each in problems[:PROBLEMS_SHOWN]),
        "offered": list(offered)[:20],
    }


@require_POST
@requires("coordinator")
def discard(request: HttpRequest, viewer: Member, pk: UUID) -> HttpResponse:
    _upload(viewer, pk).delete()
    return redirect("import", viewer.study.slug)
