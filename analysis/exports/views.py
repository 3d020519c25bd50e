"""The downloads page, and each download."""

from collections.abc import Iterable

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import redirect, render

from analysis.exports.codebook import HISTORY, TITLES, titles_for
from analysis.exports.downloads import Export, audit_report
from analysis.models import KeptResults
from analysis.render import FORMATS, plain_data
from analysis.render import render as render_report
from analysis.render.figures import Pen, draw
from analysis.report.tree import Figure
from analysis.results import keeping
from analysis.results.access import kept_for, shows_scores
from analysis.results.selection import Selection
from clineval.base.pages import attachment
from studies import key
from studies.models import Member

ZIP = FORMATS["figures"].media_type


def _named(request: HttpRequest, viewer: Member) -> bool:
    """Someone with the key can still ask for letters, to pass the file to someone without it."""
    return key.sees_key(viewer.study, viewer) and not request.GET.get("blind")


def _file(chunks: Iterable[bytes], name: str, media_type: str) -> HttpResponseBase:
    return StreamingHttpResponse(chunks, content_type=media_type, headers=attachment(name))


@shows_scores("admin")
def downloads(request: HttpRequest, viewer: Member) -> HttpResponse:
    study, named = viewer.study, _named(request, viewer)
    context = {
        "kept": kept_for(viewer, Selection(named)),
        "steps": keeping.STEPS,
        "named": named,
        "sees_key": key.sees_key(study, viewer),
        "formats": {name: each.label for name, each in FORMATS.items() if name != "text"},
        "tables": {n: title for n, title in titles_for(study.protocol).items() if n not in HISTORY},
        "history": HISTORY,
    }
    return render(request, "results/downloads.html", context)


@shows_scores("admin")
def report(request: HttpRequest, viewer: Member) -> HttpResponseBase:
    study, named, name = viewer.study, _named(request, viewer), request.GET.get("format", "pdf")
    if name not in FORMATS:
        raise Http404
    kept = kept_for(viewer, Selection(named))
    if kept.wanted_at or kept.failed_at:
        page = redirect("downloads", study.slug)
        page["Location"] += "?blind=1" * bool(request.GET.get("blind"))
        return page
    return report_file(viewer, kept, name, named=named)


def report_file(viewer: Member, kept: KeptResults, name: str, *, named: bool) -> HttpResponseBase:
    study = viewer.study
    content = render_report(plain_data.read(kept.report), name)
    audit_report(study, viewer, name, named=named)
    stem = "figures" if name == "figures" else "report"
    return _file([content], f"{study.slug}-{stem}.{FORMATS[name].suffix}", FORMATS[name].media_type)


@shows_scores("admin")
def figure(request: HttpRequest, viewer: Member) -> HttpResponseBase:
    from analysis.render.images import png

    study, named = viewer.study, _named(request, viewer)
    kept = kept_for(viewer, Selection.from_query(request.GET, named=named))
    whole = plain_data.read(kept.report) if kept.report else None
    found = whole and whole.find(request.GET.get("figure", ""))
    if not (whole and isinstance(found, Figure)):
        raise Http404
    svg = draw(found, Pen(whole.systems))
    kind = "png" if request.GET.get("format") == "png" else "svg"
    audit_report(study, viewer, kind, named=named)
    content, media = (png(svg), "image/png") if kind == "png" else (svg.encode(), "image/svg+xml")
    return _file([content], f"{study.slug}-{found.key}.{kind}", media)


@shows_scores("admin")
def data(request: HttpRequest, viewer: Member) -> HttpResponseBase:
    export = Export(
        viewer.study,
        viewer,
        named=_named(request, viewer),
        rater_names=bool(request.GET.get("rater_names")),
        clinical_text=not request.GET.get("without_text"),
    )
    return data_file(export, request.GET.get("file", "ratings.csv"))


def data_file(export: Export, file: str) -> HttpResponseBase:
    name, _, suffix = file.partition(".")
    if file == "bundle.zip":
        return _file(export.bundle(), f"{export.study.slug}.zip", ZIP)
    if suffix == "csv" and name in (*TITLES, "codebook"):
        chunks, media_type = export.csv(name), "text/csv; charset=utf-8"
    elif suffix == "xlsx" and name in (*TITLES, "data"):
        chunks = export.workbook([name] if name in TITLES else ())
        media_type = FORMATS["xlsx"].media_type
    else:
        raise Http404
    return _file(chunks, f"{export.study.slug}-{file}", media_type)
