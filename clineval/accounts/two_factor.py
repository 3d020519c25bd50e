"""The second factor. Every way into an account that has one asks for it before changing a thing."""

from datetime import datetime
from typing import Any

from allauth.account.authentication import get_authentication_records
from allauth.core import context
from allauth.mfa.base.forms import AuthenticateForm
from allauth.mfa.models import Authenticator
from allauth.mfa.totp.forms import ActivateTOTPForm
from allauth.mfa.utils import is_mfa_enabled
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from clineval.accounts.models import User

_ENROLLED_HERE = "two_factor_enrolled"


def is_on(user: User | None) -> bool:
    return user is not None and is_mfa_enabled(user, [Authenticator.Type.TOTP])


def was_on_at(user: User, when: datetime) -> bool:
    """Whether they already had the second factor that they have now."""
    theirs = Authenticator.objects.filter(user=user, type=Authenticator.Type.TOTP)
    return theirs.filter(created_at__lte=when).exists()


def turn_off(user: User) -> None:
    Authenticator.objects.filter(user=user).delete()


def was_given(request: HttpRequest) -> bool:
    """In this browser. One that signed in before the account had a second factor has not."""
    records = get_authentication_records(request, request.user)
    enrolled = request.session.get(_ENROLLED_HERE) == request.user.pk
    return enrolled or any(record["method"] == "mfa" for record in records)


class EnrolForm(ActivateTOTPForm):
    def clean_code(self) -> str:
        code = super().clean_code()
        context.request.session[_ENROLLED_HERE] = self.user.pk
        return code


class CodeForm(AuthenticateForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        field = self.fields["code"]
        field.label, field.help_text = _("Code from your authenticator"), _("Or a recovery code.")
        field.widget.attrs.pop("placeholder", None)


class Challenge:
    """For a link's page, which shows `form` if there is one, and acts only once `is_met`."""

    def __init__(self, request: HttpRequest, user: User | None, *, ready: bool = True) -> None:
        """Until the rest of the page is `ready`, no code is checked, since that uses it up."""
        self.posted = request.method == "POST" and ready
        data = request.POST if self.posted else None
        self.form = CodeForm(data, user=user) if is_on(user) else None

    def is_met(self) -> bool:
        return self.posted and (self.form is None or self.form.is_valid())

    def note_in_session(self) -> None:
        if self.form:
            self.form.save()
