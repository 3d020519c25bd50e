"""Making, finding and revoking API tokens."""

import hashlib
import secrets
from collections.abc import Collection
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from clineval.accounts import two_factor
from clineval.accounts.models import User
from studies import audit
from studies.access import members_for
from studies.audit import Actor
from studies.errors import Refused
from studies.models import Study, Token

PREFIX = "clineval_"  # So that a scanner for leaked secrets can know one.
MOST_DAYS = 365
MOST_TOKENS = 50
# Noting every use would make each read wait for the write lock.
USE_NOTED_EVERY = timedelta(minutes=5)


def studies_run_by(user: User) -> QuerySet[Study]:
    members = members_for(user).staff()
    return Study.objects.filter(pk__in=members.values("study")).defer("document")


def lacks_second_factor(user: User, made_at: datetime) -> bool:
    """A token is sent without a code, so where one is required it must be made behind one."""
    required = settings.REQUIRE_TWO_FACTOR and not user.is_demo
    return required and not two_factor.was_on_at(user, made_at)


@transaction.atomic
def create_token(
    user: User,
    actor: Actor | User,
    name: str,
    scopes: Collection[str],
    study: Study | None = None,
    days: int = 90,
) -> tuple[Token, str]:
    """The token, and its secret."""
    if lacks_second_factor(user, timezone.now()):
        raise Refused(f"On this site {user.email} must set up two-factor sign-in first.")
    if not 0 < len(name.strip()) <= 100:
        raise Refused("A token's name has 1 to 100 characters.")
    if not scopes or set(scopes) - set(Token.Scope.values):
        raise Refused(f"Give at least one of the scopes {', '.join(Token.Scope.values)}.")
    if not 1 <= days <= MOST_DAYS:
        raise Refused(f"A token lasts from 1 to {MOST_DAYS} days.")
    if study and not studies_run_by(user).filter(pk=study.pk).exists():
        raise Refused(f"{user.email} is not a coordinator or an admin of “{study.slug}”.")
    if _working().filter(user=user).count() >= MOST_TOKENS:
        raise Refused(f"An account has at most {MOST_TOKENS} active tokens. Revoke one first.")
    secret = PREFIX + secrets.token_urlsafe(32)
    token = Token.objects.create(
        user=user,
        study=study,
        name=name.strip(),
        scopes=[scope for scope in Token.Scope.values if scope in scopes],
        digest=_digest(secret),
        expires_at=timezone.now() + timedelta(days=days),
    )
    limits = {"scopes": token.scopes, "study": study.slug if study else "all", "days": days}
    audit.record(None, actor, "token.created", token, account=user.pk, **limits)
    return token, secret


@transaction.atomic
def revoke_token(token: Token, actor: Actor | User) -> None:
    if Token.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now()):
        audit.record(None, actor, "token.revoked", token)


def token_with(secret: str) -> Token | None:
    token = _working().select_related("user").filter(digest=_digest(secret)).first()
    now = timezone.now()
    if token and (token.used_at is None or now - token.used_at > USE_NOTED_EVERY):
        Token.objects.filter(pk=token.pk).update(used_at=now)
    return token


def _working() -> QuerySet[Token]:
    return Token.objects.filter(
        revoked_at=None, expires_at__gt=timezone.now(), user__is_active=True
    )


def _digest(secret: str) -> str:
    """A fast hash is enough: the secret is 256 random bits, not a password."""
    return hashlib.sha256(secret.encode()).hexdigest()
