"""The results page, which shows the report a part at a time, and unblinding."""

from collections.abc import Sequence
from functools import partial
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.safestring import mark_safe

from analysis.models import KeptResults
from analysis.render import plain_data
from analysis.render.figures import Pen
from analysis.render.web import Writer
from analysis.report.tree import Drill, Figure, Report, Section
from analysis.results import keeping
from analysis.results.access import kept_for, selection_for, shows_scores
from analysis.results.selection import FILTER, Selection
from ratings.models import Assignment
from studies import key
from studies.access import requires
from studies.models import Member

# Each tab and its sections. A section that is not named here gets a tab of its own.
TABS = {
    "Scores": ("results",),
    "Preferences": ("preferences",),
    "Checklist": ("checklist",),
    "Choices": ("choices",),
    "Subgroups": ("subgroups",),
    "Agreement": ("agreement", "disagreements"),
    "Harm": ("harm",),
    "Blind": ("blinding",),
    "Judges": ("judges", "gates"),
    "Judge-assisted": ("assisted",),
    "Published tests": ("published",),
    "Further results": ("details",),
    "Flow": ("flow", "participants"),
    "Methods": ("methods", "limitations"),
}
ONLY_IN_THE_REPORT = ("summary", "flagged", "protocol", "checklists")
MARKS = ("system", "dimension", "score", "rater", "case")


@shows_scores("coordinator")
def results(request: HttpRequest, viewer: Member) -> HttpResponse:
    selection = selection_for(request, viewer)
    kept = kept_for(viewer, selection)
    context = {"kept": kept, **filters_of(kept, selection)}
    if kept.report:
        report = plain_data.read(kept.report)
        tabs = _tabs(report, selection)
        part = request.GET["part"] if request.GET.get("part") in tabs else next(iter(tabs), "")
        writer = _writer(viewer, selection, report)
        context |= {
            "report": report,
            "tabs": [(name, label) for name, (label, _) in tabs.items()],
            "part": part,
            "content": mark_safe(writer.blocks(tabs[part][1] if tabs else [])),
        }
    return render(request, "results/results.html", context)


def filters_of(kept: KeptResults, selection: Selection) -> dict[str, Any]:
    filters = [
        {
            "column": name,
            "name": FILTER + name,
            "label": name.replace("_", " "),
            "values": values,
            "chosen": selection.filters.get(name),
        }
        for name, values in sorted(kept.choices.items())
    ]
    return {"filters": filters, "selection": selection, "steps": keeping.STEPS}


def _tabs(report: Report, selection: Selection) -> dict[str, tuple[str, Sequence[Section]]]:
    left_out = ONLY_IN_THE_REPORT + (TABS["Methods"] if selection.filters else ())
    sections = {each.key: each for each in report.sections if each.key not in left_out}
    tabs: dict[str, tuple[str, Sequence[Section]]] = {}
    for label, keys in TABS.items():
        if found := [sections.pop(each) for each in keys if each in sections]:
            tabs[keys[0]] = (label, found)
    return tabs | {name: (section.title, [section]) for name, section in sections.items()}


def _writer(viewer: Member, selection: Selection, report: Report) -> Writer:
    slug = viewer.study.slug
    linker = partial(_drill_address, reverse("results-responses", args=[slug]), selection)
    query = urlencode(selection.query | {"split": selection.split})

    def figure_links(figure: Figure) -> list[tuple[str, str]]:
        kinds = ("svg", "png") if "admin" in viewer.roles else ()
        address = f"{reverse('download-figure', args=[slug])}?{query}&"
        return [
            (k.upper(), address + urlencode({"figure": figure.key, "format": k})) for k in kinds
        ]

    # Tables are numbered only where the numbers are those of the report.
    labels = {} if selection.filters or selection.split else report.labels()
    return Writer(labels, Pen(report.systems, linker), figure_links)


def _drill_address(page: str, selection: Selection, drill: Drill) -> str:
    mark = {name if name in MARKS else FILTER + name: value for name, value in drill.items()}
    return f"{page}?{urlencode(selection.query | mark)}"


@requires("admin")
def unblind(request: HttpRequest, viewer: Member) -> HttpResponse:
    study = viewer.study
    if request.method == "POST":
        key.unblind(study, viewer)
        messages.success(request, "The study is unblinded. Its staff now see systems by name.")
        return redirect("results", study.slug)
    waiting = Assignment.objects.waiting().filter(member__study=study, round=0)
    context = {
        "waiting": waiting.count() if study.is_running else 0,
        "by_staff": waiting.filter(member__in=study.members.staff()).count(),
    }
    return render(request, "results/unblind.html", context)
