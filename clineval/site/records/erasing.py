"""Erasing who someone is. Their ratings stay, under a code."""

import re
from uuid import uuid4

from django.db import models, transaction
from django.utils import timezone

from analysis.models import KeptResults
from clineval.accounts.models import ERASED_DOMAIN, Mail, User
from clineval.base import store
from ratings.models import Snapshot, Standing
from studies import audit
from studies.actions import free_code
from studies.audit import Actor
from studies.errors import Refused
from studies.jobs.work import forget_pages
from studies.models import Case, Member, Response, Study, Token, Upload
from studies.models.members import new_link_token

# Any other code came from a file of ratings, and may be a name.
_GIVEN_CODE = re.compile(rf"({'|'.join(Member.ROLES)}|imported)-\d+")


@transaction.atomic
def erase_member(member: Member, actor: Actor) -> bool:
    """From one study. Says whether their account went too, as it does if it has no other use."""
    Study.objects.lock(member.study_id)
    if isinstance(actor, Member):
        if actor == member:
            raise Refused("You cannot erase yourself. Ask another admin, or a site admin.")
        # Two admins who erase each other at once must not leave the study with none.
        if not member.study.members.active().filter(pk=actor.pk, is_admin=True).exists():
            raise Refused("Only a study admin can erase someone.")
    member.refresh_from_db()
    user = member.user
    _erase(member, actor)
    transaction.on_commit(store.scrub, robust=True)
    return user is not None and forget_if_unused(user, member.study)


@transaction.atomic
def erase_account(user: User, actor: Actor | User) -> int:
    """From the site and every study. Says how many studies those are."""
    if user == actor:
        raise Refused("You cannot erase yourself. Ask another site admin to do it.")
    others = User.objects.filter(is_site_admin=True, is_active=True).exclude(pk=user.pk)
    if user.is_site_admin and not others.exists():
        raise Refused("This is the only site admin. Appoint another first.")
    members = list(Member.objects.filter(user=user).order_by("study"))
    for member in members:
        Study.objects.lock(member.study_id)
        _erase(member, actor)
    for model in (Case, Response):  # They may have written for a study that they never joined.
        model._default_manager.filter(author__iexact=user.email).update(author="erased")
    _forget(user)
    audit.record(None, actor, "account.erased", user, studies=len(members))
    transaction.on_commit(store.scrub, robust=True)
    return len(members)


def _erase(member: Member, actor: Actor | User) -> None:
    if member.erased_at:
        raise Refused("This member's identity is erased already.")
    study, now = member.study, timezone.now()
    code = member.code if _GIVEN_CODE.fullmatch(member.code) else free_code(study, "erased")
    _rename_author(member, code)
    Mail.objects.filter(study=study.pk, to=member.email).delete()
    Token.objects.filter(study=study, user=member.user_id).delete()
    Upload.objects.filter(member=member).delete()
    forget_pages(study)
    declared = Standing.objects.filter(member=member).exclude(interests="")
    declared.update(interests="Declared, and since erased.")
    for kept in (Snapshot, KeptResults):
        kept._default_manager.filter(study=study).only("pk").delete()
    member.user, member.name, member.code, member.link_token = None, "", code, new_link_token()
    member.erased_at, member.removed_at = now, member.removed_at or now
    member.invited_at = member.link_opened_at = None
    member.save()
    audit.record(study, actor, "member.erased", member)


def _rename_author(member: Member, code: str) -> None:
    """A name that another member shares stays, or they could be given their own text to rate."""
    study = member.study
    others = study.members.exclude(pk=member.pk).values_list("name", flat=True)
    shared = {name.casefold() for name in others} & {member.name.casefold()}
    theirs = {label.casefold() for label in (member.email, member.name, member.code)} - shared
    for rows in (study.cases, study.responses):
        authors = rows.exclude(author="").values_list("author", flat=True).distinct()
        found = [author for author in authors if author.strip().casefold() in theirs]
        rows.filter(author__in=found).update(author=code)


def forget_if_unused(user: User, study: Study) -> bool:
    """An account that was made only to join studies goes with the last of them."""
    if study.is_demo and user.last_login:
        return False  # Anyone can run a demo study, and put any address on its team.
    if user.may_create_studies or user.is_demo or Member.objects.filter(user=user).exists():
        return False
    _forget(user)
    return True


def _forget(user: User) -> None:
    """Its row stays, emptied, because the audit trail points to it."""
    Mail.objects.filter(to__iexact=user.email).delete()
    # Tokens, further addresses, second factors and single sign-on, and whatever is added later.
    for link in User._meta.get_fields(include_hidden=True):
        if isinstance(link, models.ForeignObjectRel) and link.on_delete is models.CASCADE:
            link.related_model._default_manager.filter(**{link.field.name: user}).delete()
    User(pk=user.pk, email=f"{uuid4().hex}{ERASED_DOMAIN}", is_active=False).save()
