from copy import copy

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from generation.connections import actions
from generation.connections.forms import ConnectionForm
from generation.models import Connection
from studies.access import account_of, requires_account
from studies.errors import Refused
from studies.forms import refusal_on
from studies.jobs.views import as_job, is_posted


@requires_account("is_site_admin")
def connections(request: HttpRequest) -> HttpResponse:
    found = Connection.objects.order_by("name").prefetch_related("studies")
    return render(request, "generation/connections.html", {"connections": found})


@requires_account("is_site_admin")
@sensitive_post_parameters("key")
def connection(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    saved = get_object_or_404(Connection, pk=pk) if pk else None
    form = ConnectionForm(request.POST or None, copy(saved) if saved else Connection())
    if form.is_valid():
        with refusal_on(form):
            changed = actions.save_connection(
                form.filled(), account_of(request), form.new_key, form.cleaned_data["studies"]
            )
            messages.success(request, "Saved. Test it before a study relies on it.")
            if not (changed.for_every_study or changed.studies.exists()):
                messages.warning(request, "No study may use it yet. Tick some below, and save.")
            return redirect("connection", changed.pk)
    used = saved.recipes.values_list("model", flat=True).last() if saved else ""
    context = {"form": form, "connection": saved, "model": request.GET.get("model", used or "")}
    return render(request, "generation/connection.html", context)


@requires_account("is_site_admin")
@as_job("Testing the connection", is_posted)  # And from a worker, which is what makes the calls.
def test(request: HttpRequest, pk: int) -> HttpResponse:
    if not is_posted(request):
        return redirect("connection", pk)
    model = request.POST.get("model", "").strip()[:200]
    try:
        verdict = actions.check_connection(get_object_or_404(Connection, pk=pk), model)
        messages.success(request, verdict)
    except Refused as refusal:
        messages.error(request, str(refusal))
    return redirect(reverse("connection", args=[pk], query={"model": model}))


@requires_account("is_site_admin")
@require_POST
def remove(request: HttpRequest, pk: int) -> HttpResponse:
    actions.remove_connection(get_object_or_404(Connection, pk=pk), account_of(request))
    return redirect("connections")
