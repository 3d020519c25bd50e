import logging
from typing import Any

from allauth.account import app_settings
from allauth.account.adapter import DefaultAccountAdapter
from allauth.mfa.adapter import DefaultMFAAdapter
from django.contrib.auth.base_user import AbstractBaseUser
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from clineval.accounts import links, mail, sessions
from clineval.accounts.models import User
from clineval.base import secrets
from clineval.base.address import client_address

logger = logging.getLogger("clineval.access")


class Accounts(DefaultAccountAdapter):
    error_messages = DefaultAccountAdapter.error_messages | {
        "email_password_mismatch": _("That address and password do not match. Check both."),
        "enter_current_password": _("That is not your current password. Type it again."),
        "incorrect_password": _("That is not your password. Type it again."),
        "incorrect_code": _("That is not the code. Use the one in the newest e-mail."),
        "too_many_login_attempts": _("Too many tries. Wait five minutes, then try again."),
        "rate_limited": _("Too many tries. Wait a few minutes, then try again."),
    }

    def login(self, request: HttpRequest, user: AbstractBaseUser) -> None:
        super().login(request, user)
        sessions.begin(request)
        logger.info("Signed in", extra={"facts": {"account": user.pk}})

    def get_client_ip(self, request: HttpRequest) -> str:
        return client_address(request)

    def authentication_failed(self, request: HttpRequest, **credentials: Any) -> None:
        logger.info("Wrong password", extra={"facts": {"client": client_address(request)}})

    def is_reauthentication_required(self, *, app: str, **kwargs: Any) -> bool:
        """Not straight after signing in, nor of someone who has nothing else to show."""
        if sessions.age(self.request) < app_settings.REAUTHENTICATION_TIMEOUT:
            return False
        has_means = bool(self.get_reauthentication_methods(self.request.user))
        return has_means and super().is_reauthentication_required(app=app, **kwargs)

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        site = {"name": "ClinEval", "domain": "ClinEval"}
        message = self.render_mail(template_prefix, email, {"current_site": site, **context})
        mail.queue(email, message.subject, message.body)

    # allauth's own reset link would change the password without asking for the second factor.
    def get_reset_password_from_key_url(self, key: str) -> str:
        return ""

    def send_password_reset_mail(self, user: User, email: str, context: dict[str, Any]) -> None:
        links.mail_sign_in_link(user)


class TwoFactor(DefaultMFAAdapter):
    error_messages = DefaultMFAAdapter.error_messages | {
        "incorrect_code": _("That code is wrong, or was used. Enter the next that the app shows."),
    }

    def encrypt(self, text: str) -> str:
        return secrets.encrypt(text)

    def decrypt(self, encrypted_text: str) -> str:
        return secrets.decrypt(encrypted_text)
