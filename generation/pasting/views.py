from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from clineval.base.pages import number
from generation.masks.actions import names_to_mask
from generation.models import Recipe
from generation.pasting import actions
from generation.pasting.clipboard import to_markdown
from generation.pasting.forms import PasteForm
from generation.systems.views import recipe_or_404
from studies.access import requires
from studies.errors import Refused
from studies.key import give_key, sees_key
from studies.models import Member
from studies.responses import markup
from studies.responses.masking import mask


@requires("coordinator")
def worklist(request: HttpRequest, viewer: Member, pk: int) -> HttpResponse:
    study, recipe = viewer.study, recipe_or_404(viewer, pk)
    if recipe.source == Recipe.Source.API:
        raise Http404
    if not sees_key(study, viewer):
        return _take_key(request, viewer, recipe)
    cases, todo = study.cases.usable(), actions.worklist(recipe)
    skipped = number(request.GET, "skip") % max(1, len(todo))
    # A posted answer belongs to the case that its page showed, whatever is next by now.
    posted = (number(request.POST, "case"), number(request.POST, "repeat"))
    case_id, repeat = posted if request.POST else todo[skipped] if todo else (0, 0)
    total = cases.count() * recipe.repeats
    context: dict[str, Any] = {"recipe": recipe, "done": total - len(todo), "total": total}
    context["last"] = recipe.calls.select_related("case").order_by("pk").last()
    if not case_id:
        return render(request, "generation/worklist.html", context)
    case = get_object_or_404(cases, pk=case_id)
    form = PasteForm(request.POST or None, recipe, _as_last_time(recipe))
    if form.is_valid():
        try:
            actions.save_paste(recipe, viewer, case, repeat, form.paste(), "insist" in request.POST)
        except Refused as refusal:
            form.add_error(None, str(refusal))
            context["may_insist"] = isinstance(refusal, actions.Doubtful)
        else:
            query = {"skip": skipped} if skipped else None
            return redirect(reverse("worklist", args=[study.slug, pk], query=query))
    context |= {
        "form": form,
        "case": case,
        "repeat": repeat,
        "skip": (skipped + 1) * (len(todo) > 1),
    }
    context["turns"] = form.turns(actions.prompts_to_copy(recipe, case))
    return render(request, "generation/worklist.html", context)


def _take_key(request: HttpRequest, viewer: Member, recipe: Recipe) -> HttpResponse:
    """Even which cases a system still lacks points to its letter, so the key comes first."""
    if request.method != "POST":
        return render(request, "generation/take_key.html", {"recipe": recipe})
    give_key(viewer, "opened a worklist")
    return redirect(request.path)


def _as_last_time(recipe: Recipe) -> dict[str, Any]:
    version = recipe.exchanges.order_by("pk").values_list("model_version", flat=True).last()
    return {"version": version or recipe.model, "day": timezone.now().date()}


@requires("coordinator")
@require_POST
def undo(request: HttpRequest, viewer: Member, pk: int) -> HttpResponse:
    recipe = recipe_or_404(viewer, pk)
    call = get_object_or_404(recipe.calls, pk=number(request.POST, "call"))
    actions.undo_paste(recipe, viewer, call.case, call.repeat)
    messages.success(request, f"The answer to case {call.case.code} is taken back.")
    return redirect("worklist", viewer.study.slug, pk)


@requires("coordinator")
@require_POST
def preview(request: HttpRequest, viewer: Member) -> JsonResponse:
    """The clipboard's `html` as Markdown, or else `text` as raters will see it."""
    try:
        if "html" in request.POST:
            return JsonResponse({"text": to_markdown(request.POST["html"])})
    except Refused as refusal:
        return JsonResponse({"problem": str(refusal)}, status=400)
    texts = map(actions.answer_text, request.POST.getlist("text"))
    text = "\n\n".join(filter(None, texts))[: actions.MAX_CHARACTERS]
    return JsonResponse({"html": markup.render(mask(text, names_to_mask(viewer.study)))})
