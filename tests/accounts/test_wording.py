"""allauth's pages are shown in ClinEval's frame and words, and still send what it expects."""

import pytest
from allauth.account.models import EmailAddress
from django.test import Client
from django.urls import reverse

from tests.accounts.people import PASSWORD, code, mailed, sign_in, with_password, with_two_factor

pytestmark = pytest.mark.django_db

PAGES = [
    "account_change_password",
    "account_reauthenticate",
    "account_logout",
    "account_inactive",
    "account_reset_password_done",
    "mfa_index",
    "mfa_reauthenticate",
    "mfa_deactivate_totp",
    "mfa_generate_recovery_codes",
]


def test_no_account_page_is_the_librarys_own(client):
    user = with_password()
    sign_in(client, with_two_factor(user))
    client.post(reverse("mfa_authenticate"), {"code": code()})
    for route in PAGES:
        page = client.get(reverse(route))
        assert page.status_code == 200, route
        assert not [
            t.name
            for t in page.templates
            if "site-packages" in t.origin.name and t.name.startswith(("account/", "mfa/"))
        ]


def test_a_password_is_changed_and_a_slip_says_what_to_do(client):
    user, url = with_password(), reverse("account_change_password")
    elsewhere = Client()
    sign_in(elsewhere, user)
    sign_in(client, user)
    new = dict.fromkeys(["password1", "password2"], "another long phrase")
    page = client.post(url, {"oldpassword": "wrong", **new}).text
    assert "Type it again" in page and all(f'name="{name}"' in page for name in new)
    assert "is changed" in client.post(url, {"oldpassword": PASSWORD, **new}, follow=True).text
    assert elsewhere.get(url).url.startswith(reverse("account_login"))


def test_a_mailed_code_confirms_who_it_is(client, mail_server, mailoutbox):
    user, url = with_password(), reverse("account_request_reauthentication_code")
    EmailAddress.objects.create(user=user, email=user.email, verified=True)
    sign_in(client, user)
    assert f'name="recipient" value="{user.email}"' in client.get(url).text
    page = client.post(url, {"recipient": user.email}, follow=True)
    assert "Enter your code" in page.text
    sent = client.post(page.request["PATH_INFO"], {"code": mailed(mailoutbox, r"^[A-Z0-9-]{6,}$")})
    assert sent.status_code == 302
