from collections.abc import Iterator

from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.db.models import Prefetch, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from clineval.base.pages import number
from generation.knowledge import actions
from generation.knowledge.reading import MAX_BYTES, SUFFIXES
from generation.knowledge.search import index_of
from generation.models import Document, KnowledgeBase
from studies.access import requires
from studies.jobs.views import as_job, is_posted, study_of
from studies.jobs.work import report_progress
from studies.key import require_sight_of_systems, sees_key, sees_systems
from studies.models import Member

# Up to these, reading the files or indexing the passages takes under a second.
MANY_BYTES = 100_000
MANY_PASSAGES = 2_000


def has_much_knowledge(request: HttpRequest) -> bool:
    documents = Document.objects.filter(knowledge__study=study_of(request))
    return documents.aggregate(n=Sum("passage_count", default=0))["n"] > MANY_PASSAGES


def _is_long(request: HttpRequest) -> bool:
    if is_posted(request):
        return sum(file.size or 0 for file in request.FILES.getlist("files")) > MANY_BYTES
    return "q" in request.GET and has_much_knowledge(request)


def _with_progress(files: list[UploadedFile]) -> Iterator[tuple[str, bytes]]:
    for place, file in enumerate(files):
        report_progress(f"Reading {file.name} ({place + 1} of {len(files)}).", place / len(files))
        yield file.name or "", file.read(MAX_BYTES + 1)


@requires("coordinator")
@as_job("Reading the documents", _is_long)
def knowledge(request: HttpRequest, viewer: Member) -> HttpResponse:
    study = viewer.study
    if not sees_systems(study, viewer):
        return render(request, "generation/knowledge.html", {"closed": True})
    if request.method == "POST":
        files = _with_progress(request.FILES.getlist("files"))
        name = request.POST.get("name", "").replace("\x00", "")
        base = actions.add_documents(study, viewer, name, actions.read_documents(files))
        messages.success(request, f"“{base}” is ready. Choose it when you add a system.")
        return redirect("knowledge", study.slug)
    documents = Prefetch("documents", Document.objects.defer("passages").order_by("name"))
    bases = KnowledgeBase.objects.filter(study=study).order_by("name").prefetch_related(documents)
    question, searched = request.GET.get("q", "")[:5000], number(request.GET, "in")
    # Which cases have passages, and what those say, would point to the letter that was given them.
    has_key = sees_key(study, viewer)
    searchable = has_key and question and any(base.pk == searched for base in bases)
    context = {
        "bases": bases,
        "accept": ",".join(SUFFIXES),
        "has_key": has_key,
        "question": question,
        "searched": searched if searchable else None,
        "found": index_of(searched).search(question, 5) if searchable else [],
    }
    return render(request, "generation/knowledge.html", context)


@requires("coordinator")
@require_POST
def remove(request: HttpRequest, viewer: Member, pk: int) -> HttpResponse:
    require_sight_of_systems(viewer.study, viewer)
    documents = Document.objects.filter(knowledge__study=viewer.study).defer("passages")
    actions.remove_document(get_object_or_404(documents, pk=pk), viewer)
    return redirect("knowledge", viewer.study.slug)
