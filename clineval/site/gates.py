"""What is checked on every request, once it is known who is asking."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import urlencode

from clineval.accounts import mail, sessions, two_factor
from studies.access import account_of, is_staff

MEGABYTE = 2**20
LONGEST_ADDRESS = 16_000

NEED_MAIL = {"account_request_login_code", "account_reset_password"}
WAYS_OUT = {"sign-out", "account_logout", "account_login", "join", "account-link", "demo"}
TO_ENROL = {
    "mfa_activate_totp",
    "account_reauthenticate",
    "account_request_reauthentication_code",
    "account_confirm_reauthentication_code",
}


class Gates:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        sessions.end_if_due(request)
        return _too_large(request) or self.get_response(request)

    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponse | None:
        route = request.resolver_match.url_name if request.resolver_match else ""
        if route in NEED_MAIL and not mail.is_set_up():
            reason = "This site sends no mail. Ask the site admin for a sign-in link."
            return render(request, "site/refused.html", {"reason": reason}, status=404)
        if not request.user.is_authenticated or route in WAYS_OUT or _is_api(request):
            return None
        is_about_signing_in = request.path.startswith("/accounts/")
        if request.user.is_demo:
            if is_about_signing_in:  # A shared account keeps no password or code.
                raise Http404
            return None
        # A browser that signed in before the account had a second factor may go on working, but
        # must not get rid of it, or make a token that outlasts the session.
        if settings.REQUIRE_TWO_FACTOR or is_about_signing_in or route == "tokens":
            return _second_factor_first(request, route)
        return None


def _is_api(request: HttpRequest) -> bool:
    """It reads no cookie, asks for its token before anything else, and has limits of its own."""
    return request.path.startswith("/api/")


def _too_large(request: HttpRequest) -> HttpResponse | None:
    """Before the body is read: the CSRF check would spool a stranger's upload to disk."""
    uploads = request.content_type == "multipart/form-data" and request.user.is_authenticated
    limit = settings.MAX_UPLOAD_BYTES if uploads or _is_api(request) else settings.MAX_FORM_BYTES
    length = request.META.get("CONTENT_LENGTH") or "0"
    if not length.isdecimal() or len(length) > 15 or int(length) > limit:
        reason, status = (
            f"That is more than the {limit / MEGABYTE:g} MB that can be sent here.",
            413,
        )
    elif len(request.get_full_path()) > LONGEST_ADDRESS:
        reason, status = f"An address can have at most {LONGEST_ADDRESS:,} characters.", 414
    else:
        return None
    return render(request, "site/refused.html", {"reason": reason}, status=status)


def _second_factor_first(request: HttpRequest, route: str | None) -> HttpResponse | None:
    user = account_of(request)
    if not two_factor.is_on(user):
        must_enrol = settings.REQUIRE_TWO_FACTOR and route not in TO_ENROL and is_staff(user)
        step = "mfa_activate_totp" if must_enrol else None
    elif route != "mfa_reauthenticate" and not two_factor.was_given(request):
        step = "mfa_reauthenticate"
    else:
        step = None
    if step is None:
        return None
    return redirect(f"{reverse(step)}?{urlencode({'next': request.get_full_path()})}")
