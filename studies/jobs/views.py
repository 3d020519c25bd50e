"""Leaving a request to a worker, and giving its answer at the same address."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.middleware.csrf import get_token
from django.shortcuts import render
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme

from clineval.base.doorbell import ring
from studies.access import View, account_of
from studies.errors import Refused
from studies.jobs import work
from studies.models import Job, JobFile, Study

# Up to these, whatever a page does to every case or response takes under a second.
MANY_CASES = 1_000
MANY_RESPONSES = 4_000

Condition = Callable[[HttpRequest], bool]


def is_posted(request: HttpRequest) -> bool:
    return request.method == "POST"


def study_of(request: HttpRequest) -> Study:
    return request.viewer.study  # type: ignore[attr-defined]


def in_a_large_study(request: HttpRequest) -> bool:
    study = study_of(request)
    return (
        study.cases.all()[MANY_CASES:].exists() or study.responses.all()[MANY_RESPONSES:].exists()
    )


def posted_in_a_large_study(request: HttpRequest) -> bool:
    return is_posted(request) and in_a_large_study(request)


def as_job(title: str, when: Condition = posted_in_a_large_study) -> Callable[[View], View]:
    """Goes under `requires`, which the worker passes again. For staff, since it needs an account.

    The view must answer with a page or a redirect, and has no session in the worker.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def deferring(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if "job" in request.GET:
                wanted = _take_out_job(request)
                if not is_posted(request):
                    return _follow(request, wanted, title)
            if isinstance(request, work.Replayed) or not when(request):
                return view(request, *args, **kwargs)
            query = request.GET.copy()
            query["job"] = str(_leave(request).pk)
            return HttpResponseRedirect(f"{request.path}?{query.urlencode()}")

        return deferring

    return decorate


def _take_out_job(request: HttpRequest) -> str:
    query = request.GET.copy()
    wanted = query.pop("job")[-1]
    request.GET, request.META["QUERY_STRING"] = query, query.urlencode()  # type: ignore[assignment]
    return wanted


def _leave(request: HttpRequest) -> Job:
    get_token(request)  # Makes the secret that the forms of the worker's page will need.
    back = re.sub(r"[?&]job=[^&]*$", "", request.headers.get("Referer", ""))
    asked = {
        "method": "POST" if is_posted(request) else "GET",
        "query": request.GET.urlencode(),
        "form": request.POST.urlencode(),
        "csrf": request.META["CSRF_COOKIE"],
        "said": work.messages_in(request),  # Or only the page of progress would show them.
        "back": back if url_has_allowed_host_and_scheme(back, request.get_host()) else "",
    }
    # Held back from workers until its files are in, one short write for each.
    job = Job.objects.create(
        user=account_of(request),
        member=getattr(request, "viewer", None),
        path=request.path,
        asked=asked,
        leased_until=timezone.now() + work.LEASE,
    )
    for field in request.FILES:
        for file in request.FILES.getlist(field):
            JobFile.objects.create(job=job, field=field, name=file.name or "", data=file.read())
    Job.objects.filter(pk=job.pk).update(leased_until=None)
    ring(work.do_job, str(job.pk))
    return job


def _follow(request: HttpRequest, wanted: str, title: str) -> HttpResponse:
    jobs = Job.objects.filter(user=account_of(request), path=request.path).defer("asked")
    try:
        job = jobs.exclude(seen_at__lt=timezone.now() - work.FRESH).get(pk=UUID(wanted))
    except (ValueError, Job.DoesNotExist):
        return HttpResponseRedirect(request.get_full_path())
    if not job.answer:
        layout = "staff.html" if job.member_id else "narrow.html"
        return render(request, "jobs/job.html", {"job": job, "title": title, "layout": layout})
    jobs.filter(pk=job.pk, seen_at=None).update(seen_at=timezone.now())
    return _answer(request, **job.answer)


def _answer(
    request: HttpRequest, page: str = "", to: str = "", said: Any = (), refusal: str = ""
) -> HttpResponse:
    if refusal and not to:
        raise Refused(refusal)
    for level, text in [(messages.ERROR, refusal)] if refusal else said:
        messages.add_message(request, level, text)
    return HttpResponseRedirect(to) if to else HttpResponse(page)
