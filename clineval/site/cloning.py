"""Start a new draft from a study, to repeat it on newer models. No response or rating is copied."""

from collections.abc import Collection
from typing import Any, TypeVar

from django import forms
from django.contrib import messages
from django.db import models, transaction
from django.db.models.functions import Cast
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from clineval.accounts.models import User
from generation.knowledge.views import has_much_knowledge
from generation.models import Document, Gate, Judge, KnowledgeBase, Recipe
from ratings.onboarding.training import copy_training
from studies import audit, bulk, key
from studies.access import account_of, requires
from studies.actions import create_study
from studies.audit import Actor
from studies.editor.actions import free_slug
from studies.errors import Refused
from studies.jobs.views import as_job, in_a_large_study, is_posted
from studies.models import Member, Preparation, Study, System
from studies.team.actions import Person, add_members

Row = TypeVar("Row", bound=models.Model)

PARTS = {
    "cases": "The cases, without those that were excluded",
    "systems": "The systems and judges set up here, with their prompts and knowledge bases",
    "team": "The raters and the panel, each with a new link that you then send",
}


@transaction.atomic
def clone_study(
    source: Study, actor: Actor, creator: User | None, title: str, parts: Collection[str] = ()
) -> Study:
    """The protocol in force and the training set always come along; `parts` are from PARTS."""
    study = create_study(free_slug(title), title, source.protocol, creator)
    founder: Actor = study.members.first() or audit.COMMAND_LINE
    copy_training(source, study)
    if old := Preparation.objects.filter(study=source).first():
        kept = {"glossary": old.glossary, "listed": old.listed, "targets": old.targets}
        Preparation.objects.create(study=study, revision=1, **kept)
    if "cases" in parts:
        _copy_cases(source, study)
    if "systems" in parts:
        if not key.sees_key(source, actor):  # In the copy they would see repeats and passages.
            raise Refused("Only someone who holds the key can copy systems. Leave them out.")
        _copy_systems(source, study)
    if "team" in parts:
        members = source.members.active().filter(is_imported=False).select_related("user")
        people = [_person(m) for m in members.order_by("pk") if m.is_rater or m.is_panel]
        add_members(study, founder, people)
    audit.record(source, actor, "study.cloned", to=study.slug, parts=sorted(parts))
    audit.record(study, founder, "study.copied", source=source.slug, parts=sorted(parts))
    return study


def _copy_cases(source: Study, study: Study) -> None:
    bulk.insert_copies(
        source.cases.filter(excluded_reason="").order_by("pk"),
        study=models.Value(study.pk),
        created_at=models.Value(timezone.now()),
        draw=Cast(models.Value(None), models.FloatField()),
    )
    # An author known by their code here would be mistaken for whoever gets that code there.
    authors = source.members.filter(code__in=study.cases.values("author")).select_related("user")
    addresses = {member.code: member.email or member.name for member in authors}
    known = [models.When(author=code, then=models.Value(to)) for code, to in addresses.items()]
    study.cases.filter(author__in=addresses).update(author=models.Case(*known, default="author"))


def _copy_systems(source: Study, study: Study) -> None:
    """A connection that only some studies may use still has to be opened to the new one."""
    bases: dict[int | None, KnowledgeBase] = {}
    for base in KnowledgeBase.objects.filter(study=source):
        old = base.pk
        bases[old] = _copy(base, study=study)
        for document in Document.objects.filter(knowledge=old):
            _copy(document, knowledge=bases[old])
    recipes = Recipe.objects.filter(study=source, system__isnull=False).select_related("system")
    judges = {}
    for judge in Judge.objects.filter(study=source).order_by("name"):
        if judge.recipe:
            old = judge.pk
            judges[old] = _copy(judge, study=study, recipe=_copy(judge.recipe, study=study))
    for recipe in recipes.order_by("system__name"):
        gate = Gate.objects.filter(recipe=recipe).first()
        system = System.objects.create(study=study, name=recipe.name)
        _copy(recipe, study=study, system=system, knowledge=bases.get(recipe.knowledge_id))
        if gate:
            _copy(gate, recipe=recipe, judge=judges[gate.judge_id])


def _copy(row: Row, **changes: Any) -> Row:
    row.pk, row._state.adding = None, True
    for name, value in changes.items():
        setattr(row, name, value)
    row.save()
    return row


def _person(member: Member) -> Person:
    details = ("email", "group", "profession", "specialties", "generalist_for", "years", "cap")
    return Person(
        name=member.name or ("" if member.email else member.code),
        roles=[role for role in Member.LINK_ROLES if role in member.roles],
        **{name: getattr(member, name) for name in details},
    )


class CloneForm(forms.Form):
    title = forms.CharField(label="What is the new study called?", max_length=200)
    parts = forms.MultipleChoiceField(
        label="What else comes along?",
        required=False,
        choices=list(PARTS.items()),
        widget=forms.CheckboxSelectMultiple,
    )


def _is_long(request: HttpRequest) -> bool:
    return is_posted(request) and (in_a_large_study(request) or has_much_knowledge(request))


# The new study's admin can download its cases, so only this one's admin may make it.
@requires("admin")
@as_job("Cloning the study", _is_long)
def clone(request: HttpRequest, viewer: Member) -> HttpResponse:
    account, source = account_of(request), viewer.study
    if not account.may_create_studies:
        raise Refused("Your account may not create studies. A site admin can allow it.")
    initial = {"title": f"{source.title[:190]} (repeat)", "parts": ["cases"]}
    form = CloneForm(request.POST or None, initial=initial)
    if not form.is_valid():
        return render(request, "editor/clone.html", {"form": form})
    study = clone_study(source, viewer, account, **form.cleaned_data)
    messages.success(request, f"This draft is a clone of “{source.title}”.")
    return redirect("study", study.slug)
