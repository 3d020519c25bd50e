"""The worker's side: it asks the view again, as the same person, and keeps the answer."""

from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from datetime import timedelta
from typing import Any

from celery import shared_task
from django.contrib.messages import get_messages
from django.contrib.messages.storage.session import SessionStorage
from django.core.files.uploadedfile import UploadedFile
from django.db.models import Q
from django.http import Http404, HttpRequest, QueryDict
from django.urls import resolve
from django.utils import timezone

from clineval.base.doorbell import ring
from studies.bulk import batches
from studies.errors import Refused
from studies.models import Job, JobFile, Study
from studies.words import counted

# Each report of progress renews it. A job is never run twice, since a clone would be made twice.
LEASE = timedelta(minutes=10)
KEPT_FOR = timedelta(hours=2)
# For this long after it is first given, an answer is given again. Then the page starts afresh.
FRESH = timedelta(seconds=30)
FAILED = "It failed, and the server's log has the cause. Check what was saved, and try again."
GONE = "That is no longer there, or no longer open to you."

_current: ContextVar[Job | None] = ContextVar("job", default=None)


def report_progress(step: str, share_done: float | None = None) -> None:
    """Does nothing outside a job. From inside a transaction, nobody would see it."""
    if job := _current.get():
        Job.objects.filter(pk=job.pk).update(
            step=step[:300], share_done=share_done, leased_until=timezone.now() + LEASE
        )


def in_steps(ids: Iterable[int], noun: str, size: int) -> Iterator[list[int]]:
    """For work in a transaction for each batch, so that no rater waits on the whole of it."""
    every = list(ids)
    for number, batch in enumerate(batches(every, size)):
        done = number * size
        report_progress(f"{done:,} of {counted(len(every), noun)} are done.", done / len(every))
        yield batch


class Replayed(HttpRequest):
    def __init__(self, job: Job) -> None:
        super().__init__()
        assert job.asked
        self.method, self.path, self.path_info = job.asked["method"], job.path, job.path
        self.GET, self.POST = QueryDict(job.asked["query"]), QueryDict(job.asked["form"])
        self.META = {"QUERY_STRING": job.asked["query"], "CSRF_COOKIE": job.asked["csrf"]}
        for field, name, pk in job.files.order_by("pk").values_list("field", "name", "pk"):
            self.FILES.appendlist(field, _StoredFile(pk, name))
        self.user, self.session = job.user, {}  # type: ignore[assignment]
        self.resolver_match = resolve(job.path)
        self._messages = SessionStorage(self)
        for level, text in job.asked["said"]:
            self._messages.add(level, text)


def messages_in(request: HttpRequest) -> list[tuple[int, str]]:
    return [(each.level, str(each)) for each in get_messages(request)]


class _StoredFile(UploadedFile):
    """It is fetched when it is read, so that only one is in memory."""

    def __init__(self, pk: int, name: str) -> None:
        super().__init__(name=name)
        self.pk = pk

    def read(self, size: int | None = None) -> bytes:
        return bytes(JobFile.objects.get(pk=self.pk).data[:size])


@shared_task
def do_job(pk: str) -> None:
    row = Job.objects.filter(pk=pk)
    if not row.filter(leased_until=None).update(leased_until=timezone.now() + LEASE):
        return
    job = row.select_related("user").get()
    assert job.asked
    back = (job.asked["back"] or job.path) if job.asked["method"] == "POST" else ""
    answer, before = {"refusal": FAILED, "to": back}, _current.set(job)
    try:
        answer = _ask(job)
    except Refused as refusal:
        answer["refusal"] = str(refusal)
    except Http404:
        answer["refusal"] = GONE
    finally:
        _current.reset(before)
        row.update(asked=None, answer=answer)
        job.files.only("pk").delete()


def _ask(job: Job) -> dict[str, Any]:
    if not job.user.is_active:
        raise Http404
    request = Replayed(job)
    assert request.resolver_match
    response = request.resolver_match.func(request, **request.resolver_match.kwargs)
    if "Location" not in response:
        return {"page": response.text}
    return {"to": response["Location"], "said": messages_in(request)}


def forget_pages(study: Study) -> None:
    """Call it when something must be kept nowhere. Whoever waits for such a page asks again."""
    Job.objects.filter(member__study=study, answer__has_key="page").only("pk").delete()


@shared_task
def tend_jobs() -> None:
    """Forget old jobs, and find those whose message was lost."""
    now = timezone.now()
    old = Job.objects.filter(Q(created_at__lt=now - KEPT_FOR) | Q(seen_at__lt=now - FRESH))
    if old.exists():
        old.only("pk").delete()
    for pk in Job.objects.filter(leased_until=None).values_list("pk", flat=True):
        ring(do_job, str(pk))
