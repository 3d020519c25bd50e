from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from clineval.base.pages import page_of
from clineval.site.clearing import actions
from studies.access import requires
from studies.cases import clearing, forms, showing, wording
from studies.cases.preparing import CASES_ON_A_PAGE, sent_by
from studies.jobs.views import as_job
from studies.models import Member
from studies.words import counted


@requires("coordinator")
@as_job("Going through the cases")
def identifiers(request: HttpRequest, viewer: Member) -> HttpResponse:
    study = viewer.study
    waiting = study.cases.filter(needs_review=True)
    listed = wording.listed_in(study)
    form = forms.ListedForm(sent_by(request, "list"), initial={"names": "\n".join(listed)})
    if form.is_valid():
        number = clearing.set_listed(study, viewer, form.cleaned_data["names"].split("\n"))
        messages.success(request, f"The list is saved. To review: {counted(number, 'case')}.")
        return redirect(request.path)
    if "remove_all" in request.POST:
        number = actions.remove_all(study, viewer, waiting)
        messages.success(request, f"Removed what was highlighted in {counted(number, 'case')}.")
        return redirect(request.path)
    page = page_of(request, waiting.order_by("excluded_reason", "pk"), CASES_ON_A_PAGE)
    cases = [showing.marked(case, viewer, listed) for case in page]
    return render(request, "cases/identifiers.html", {"form": form, "page": page, "cases": cases})


@require_POST
@requires("coordinator")
def review(request: HttpRequest, viewer: Member, pk: int) -> HttpResponse:
    case = get_object_or_404(viewer.study.cases, pk=pk)
    found = [text.replace("\r\n", "\n") for text in request.POST.getlist("finding")]
    remove = {text for n, text in enumerate(found) if request.POST.get(f"fate-{n}") == "remove"}
    keep = {text for n, text in enumerate(found) if request.POST.get(f"fate-{n}") == "keep"}
    actions.review_case(case, viewer, remove, keep)
    messages.success(request, f"Case {case.code}: {len(remove)} removed, {len(keep)} dismissed.")
    if "on_case" in request.POST:
        return redirect("case", viewer.study.slug, pk)
    return redirect("identifiers", viewer.study.slug)
