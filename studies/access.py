"""Who is asking, and what they may open. Someone else's study is a 404."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.contrib.auth.views import redirect_to_login
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase

from clineval.accounts.models import User
from clineval.accounts.sessions import LINKS
from clineval.base.prepared import prepared
from studies.models import Member, Study
from studies.models.members import MemberQuerySet

View = Callable[..., HttpResponseBase]

# The routes that still take a POST in an archived study. Who has access can always change, and a
# rating that arrives late is kept, though it does not count.
OPEN_WHEN_ARCHIVED = {
    *("archive", "delete-study", "clone"),
    *("add-members", "member", "member-action", "erase-member", "api-add-members"),
    "rate-item",
}


def _members() -> MemberQuerySet:
    return Member.objects.active().select_related("study").defer("study__document")


def _linked(*tokens: str) -> QuerySet[Member]:
    return _members().filter(link_token__in=tokens).exclude(user__is_active=False)


@prepared
def _linked_in_study(slug: str, *tokens: str) -> QuerySet[Member]:
    return _linked(*tokens).filter(study__slug=slug)


def memberships(request: HttpRequest) -> QuerySet[Member]:
    if tokens := request.session.get(LINKS):
        return _linked(*tokens.values())
    return members_for(request.user) if request.user.is_authenticated else _members().none()


def members_for(user: User) -> MemberQuerySet:
    members = _members().filter(user=user.pk)
    return members.filter(study__is_demo=True) if user.is_demo else members


def viewers(request: HttpRequest, slug: str | None = None) -> list[Member]:
    """The members that this request may act as: in one study, or in all."""
    tokens = request.session.get(LINKS)
    if slug is None:
        found = list(memberships(request))
    elif tokens:
        found = _linked_in_study(slug, *tokens.values())
    else:
        found = list(memberships(request).filter(study__slug=slug))
    for member in found:
        member.via_link = bool(tokens)
    return found


def requires(*roles: str) -> Callable[[View], View]:
    """Admit members with one of these roles. The view gets the member in place of the slug."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, slug: str, **kwargs: Any) -> HttpResponseBase:
            for member in viewers(request, slug):
                if member.roles.intersection(roles):
                    request.viewer = member  # type: ignore[attr-defined]
                    refuse_if_archived(request, member.study)
                    return view(request, member, **kwargs)
            return _turn_away(request)

        return guarded

    return decorate


def refuse_if_archived(request: HttpRequest, study: Study) -> None:
    if request.method not in ("GET", "HEAD"):
        assert request.resolver_match
        if request.resolver_match.url_name not in OPEN_WHEN_ARCHIVED:
            study.refuse_if_archived()


def requires_account(permission: str) -> Callable[[View], View]:
    """Admit accounts for which this attribute is true: `is_site_admin`, `may_create_studies`."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
            if request.user.is_authenticated and getattr(request.user, permission):
                return view(request, **kwargs)
            return _turn_away(request)

        return guarded

    return decorate


def account_of(request: HttpRequest) -> User:
    """The signed-in account, in a view behind `requires_account`."""
    return cast(User, request.user)


def is_staff(user: User) -> bool:
    return user.may_create_studies or Member.objects.staff().filter(user=user).exists()


def _turn_away(request: HttpRequest) -> HttpResponseBase:
    if request.user.is_authenticated:
        raise Http404
    return redirect_to_login(request.get_full_path())


def viewer_context(request: HttpRequest) -> dict[str, object]:
    viewer = getattr(request, "viewer", None)
    return {"viewer": viewer, "study": viewer.study} if viewer else {}
