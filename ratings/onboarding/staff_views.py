"""Where a coordinator writes the examples and the training set."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.forms import model_to_dict
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from ratings.models import Standing, TrainingItem
from ratings.onboarding import training
from ratings.onboarding.forms import TrainingFileForm, TrainingItemForm
from ratings.onboarding.importing import read_items
from ratings.onboarding.marking import markable, percent_matching
from studies.access import requires
from studies.forms import refusal_on
from studies.models import Member
from studies.protocol import InvalidAnswers, Protocol
from studies.protocol.criteria import read_criteria
from studies.rubric_form import read_form
from studies.tables.reader import check_file_size
from studies.words import counted


@requires("coordinator")
def training_set(request: HttpRequest, viewer: Member) -> HttpResponse:
    study = viewer.study
    upload = TrainingFileForm(*((request.POST, request.FILES) if request.method == "POST" else ()))
    if upload.is_valid():
        file = upload.cleaned_data["file"]
        with _refusal_on(upload):
            check_file_size(file.size)
            read = read_items(study.protocol, file.read(), file.name)
            dismissed = upload.cleaned_data["dismissed"]
            added = training.add_items(study, viewer, read, dismissed=dismissed)
            messages.success(request, f"Added {counted(added, 'training item')}.")
            return redirect("training", study.slug)
    results = Standing.objects.filter(member__study=study).exclude(percent=None)
    items = training.items_of(study)
    marks = training.first_tries(study, [i for i in items if training.fits(study.protocol, i)])
    matched = {pk: percent_matching(each) for pk, each in marks.items() if each}
    context = {
        "items": [(item, item.pk in marks, matched.get(item.pk)) for item in items],
        "dimensions": markable(study.protocol).dimensions,
        "upload": upload,
        "asked": study.protocol.onboarding,
        "results": results.select_related("member").order_by("member"),
    }
    return render(request, "onboarding/training_set.html", context)


@requires("coordinator")
def training_result(request: HttpRequest, viewer: Member, pk: int) -> HttpResponse:
    """Where one rater differed from the reference, to talk through with them."""
    standing = get_object_or_404(Standing, member__study=viewer.study, member=pk)
    member = standing.member
    tries = [(n, training.misses(member, n)) for n in range(standing.attempt, 0, -1)]
    context = {"member": member, "tries": [(n, missed) for n, missed in tries if missed]}
    return render(request, "onboarding/training_result.html", context)


@requires("coordinator")
def training_item(request: HttpRequest, viewer: Member, pk: int | None = None) -> HttpResponse:
    study, protocol = viewer.study, viewer.study.protocol
    item = TrainingItem(study=study, reference={})
    pair = bool(protocol.preferences) and ("pair" in request.GET or not protocol.rates_singly)
    if pk is not None:
        item = get_object_or_404(TrainingItem, study=study, is_removed=False, pk=pk)
        pair = item.is_pair
        if "remove" in request.POST:
            training.remove_item(item, viewer)
            messages.success(request, "Removed from the training.")
            return redirect("training", study.slug)
    initial = model_to_dict(item) | {"use": "example" if item.is_example else "practice"}
    form = TrainingItemForm(protocol, request.POST or None, initial=initial, pair=pair)
    # The coordinator is writing the reference, not forming a first impression.
    dimensions = [
        dimension.model_copy(update={"first_impression": False})
        for dimension in markable(protocol).dimensions_for(None, pair=pair)
    ]
    context = {"form": form, "item": item, "pair": pair, "dimensions": dimensions}
    if form.is_bound:
        item.reference, _ = read_form(dimensions, request.POST)
        is_valid = form.is_valid()
        _fill(protocol, item, form)
        if is_valid and "rescore" not in request.POST:
            with _refusal_on(form):
                try:
                    training.save_item(item, viewer, dismissed=form.cleaned_data["dismissed"])
                except InvalidAnswers as invalid:
                    context["problems"] = invalid.problems
                else:
                    messages.success(request, "Saved.")
                    return redirect("training", study.slug)
    return render(request, "onboarding/training_item.html", context)


@contextmanager
def _refusal_on(form: TrainingFileForm | TrainingItemForm) -> Iterator[None]:
    with refusal_on(form):
        try:
            yield
        except training.MayIdentify:
            form.offer_to_dismiss()
            raise


def _fill(protocol: Protocol, item: TrainingItem, form: TrainingItemForm) -> None:
    """Each criterion keeps its answer by its wording, since lines may have been added or moved."""
    given = {name: text for name, text in form.cleaned_data.items() if name != "dismissed"}
    item.is_example = given.pop("use", "") == "example"
    for name, text in given.items():
        setattr(item, name, text.replace("\r\n", "\n"))
    if protocol.checklist and "criteria" in form.fields:
        key, shown = protocol.checklist.key, form.data.get("criteria_shown", "")
        if "criteria" not in given:  # The new lines were refused, so the old ones are still asked.
            item.criteria = shown
        met = dict(zip(read_criteria(shown), item.reference.pop(key, ()), strict=False))
        if item.criteria:
            item.reference[key] = [met.get(criterion) for criterion in item.checklist]
