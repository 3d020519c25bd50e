"""The protocol's own pages: reading it, its settings, and its file."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from clineval.base.pages import attachment
from studies import audit
from studies.access import requires
from studies.cases.mix import metadata_names
from studies.editor import actions
from studies.editor.consequences import Size, consequences, workload
from studies.editor.forms import ImportForm, PageForm
from studies.editor.outline import outline
from studies.editor.pages import DESIGN, PAGES
from studies.models import Member, Response, Study
from studies.protocol import Protocol, parse_protocol
from studies.protocol.changes import differences
from studies.protocol.files import read_protocol, write_protocol


def show(request: HttpRequest, study: Study, template: str, **context: Any) -> HttpResponse:
    """Every page of the editor says whether what it shows is in force."""
    proposed = actions.proposed(study)
    pending = len(differences(study.protocol, proposed)) if proposed else 0
    return render(request, f"editor/{template}.html", context | {"pending": pending})


def say_saved(request: HttpRequest, study: Study, what: str = "Saved.") -> None:
    later = not study.is_draft and actions.proposed(study)
    messages.success(request, f"{what} It takes effect when you amend." if later else what)


def work_on(request: HttpRequest, viewer: Member, form: PageForm) -> tuple[bool, Protocol | None]:
    """Do what the pressed button says. Returns whether it was saved, and the protocol if sound."""
    order = request.POST.get("do", "save") if request.method == "POST" else ""
    if order == "save":
        return form.save(viewer.study, viewer), None
    if order != "check":
        form.change_rows(order)
    protocol = form.check()
    if order != "check":  # A row that has only just been added has no faults to point out.
        form.problems, form.elsewhere = {}, []
    return False, protocol


@requires("coordinator")
def protocol(request: HttpRequest, viewer: Member) -> HttpResponse:
    study = viewer.study
    size, is_example = _size(study, {})
    sentence = workload(study.protocol, size)
    context = outline(study.protocol) | {"workload": sentence, "is_example": is_example}
    return show(request, study, "protocol", **context)


@requires("coordinator")
def settings_page(request: HttpRequest, viewer: Member, route: str) -> HttpResponse:
    study, page = viewer.study, PAGES[route]
    form = PageForm(page, actions.working_protocol(study), request.POST or None)
    saved, protocol = work_on(request, viewer, form)
    if saved:
        say_saved(request, study)
        return redirect(route, study.slug)
    size, is_example = _size(study, request.POST) if page is DESIGN else (Size(), True)
    columns = metadata_names(study) if "analysis" in page.fields else []
    return show(
        request,
        study,
        "settings",
        page=page,
        form=form,
        controls=form.controls(consequences(protocol, size, columns) if protocol else {}),
        size=size if page is DESIGN else None,
        is_example=is_example,
        workload=workload(protocol, size) if protocol else "",
        instructions=form.values.get("instructions"),
    )


def _responses_to_rate(study: Study) -> int:
    """By subtraction: joining every response to its case is too slow to follow typing."""
    usable = study.cases.usable()
    answered = {"outcome": Response.Outcome.ANSWERED, "excluded_reason": ""}
    ratable = study.responses.filter(**answered).count()
    if usable.count() < study.cases.count():
        left_out = study.cases.exclude(excluded_reason="", needs_review=False).values("pk")
        ratable -= Response.objects.filter(case__in=left_out, **answered).count()
    return ratable or usable.count() * study.systems.count()


def _size(study: Study, typed: Any) -> tuple[Size, bool]:
    """The study's numbers unless others are typed, and whether an example had to stand in."""
    counted = {"responses": _responses_to_rate(study), "raters": study.members.raters().count()}
    numbers = dict(counted)
    for name in counted:
        text = typed.get(f"size-{name}", "")
        if text.isdecimal() and len(text) < 8:
            numbers[name] = int(text)
    return Size(**{name: n for name, n in numbers.items() if n}), not all(counted.values())


@requires("coordinator")
def download(request: HttpRequest, viewer: Member, number: int | None = None) -> HttpResponse:
    study = viewer.study
    protocol, number = protocol_at(study, number), number or study.protocol_number
    audit.record(study, viewer, "protocol.downloaded", hash=protocol.hash())
    name = f"{study.slug}-protocol-{f'v{number}' if number else 'draft'}.yaml"
    return HttpResponse(
        write_protocol(protocol),
        content_type="application/yaml; charset=utf-8",
        headers=attachment(name),
    )


def protocol_at(study: Study, number: int | None) -> Protocol:
    if number is None:
        return study.protocol
    return parse_protocol(get_object_or_404(study.versions, number=number).document)


@requires("coordinator")
def version(request: HttpRequest, viewer: Member, number: int) -> HttpResponse:
    context = outline(protocol_at(viewer.study, number))
    return render(request, "editor/version.html", context | {"number": number})


@requires("coordinator")
def import_file(request: HttpRequest, viewer: Member) -> HttpResponse:
    study = viewer.study
    if "text" in request.POST:
        protocol = read_protocol(request.POST["text"])
        actions.save_protocol(study, viewer, protocol, over=request.POST.get("over", "?"))
        say_saved(request, study, "The file has replaced the protocol.")
        return redirect("protocol" if study.is_draft else "amend", study.slug)
    form = ImportForm(files=request.FILES if request.method == "POST" else None)
    if not form.is_valid():
        return show(request, study, "import", form=form)
    current, new = actions.working_protocol(study), form.cleaned_data["file"]
    context = {"text": write_protocol(new), "over": current.hash()}
    return show(request, study, "import", changes=differences(current, new), **context)
