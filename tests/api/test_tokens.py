"""What a token reaches, and when it stops."""

import re
from io import StringIO
from uuid import uuid4

import pytest
from django.core.management import call_command
from django.test import Client
from django.urls import resolve, reverse
from django.utils import timezone

from clineval.accounts import two_factor
from clineval.accounts.models import User
from clineval.api.tokens import create_token
from clineval.api.urls import description
from studies.errors import Refused
from studies.models import Member, Token
from studies.team.actions import remove_member
from tests.accounts.people import code, with_two_factor
from tests.support.api import Program, secret_for
from tests.support.cast import SYSTEMS, client_for
from tests.support.factories import make_member

STUDY = "/api/v1/studies/cast"


def status_with(secret):
    return Client().get(STUDY, headers={"Authorization": f"Bearer {secret}"}).status_code


def test_each_operation_needs_its_scope_and_no_session_will_do(cast):
    scopes = set(Token.Scope.values)
    lacking = {scope: Program(cast.admin, *scopes - {scope}) for scope in scopes}
    browser = client_for(cast.admin)
    for path, methods in description()["paths"].items():
        path = path.replace("{slug}", "cast").replace("uploads/{pk}", f"uploads/{uuid4()}")
        url = re.sub(r"{\w+}", "1", path)
        assert resolve(url).url_name != "api-unknown"
        for method, described in methods.items():
            scope = re.search(r"scope `(\w+)`", described["description"])[1]
            assert method == "get" or scope not in ("read", "results")
            reply = getattr(lacking[scope], method)(url)
            assert (reply.status_code, scope in reply.json()["detail"]) == (403, True), url
            assert getattr(browser, method)(url).status_code == 401


def test_a_token_is_shown_once_and_can_be_revoked(cast):
    browser = client_for(cast.admin)
    form = {"name": "Nightly", "study": "cast", "scopes": ["read"], "days": 30}
    secret = browser.post(reverse("tokens"), form).context["secret"]
    assert status_with(secret) == 200
    assert secret not in browser.get(reverse("tokens")).text + repr(Token.objects.values()[0])
    assert Token.objects.get().used_at
    assert browser.post(reverse("tokens"), form | {"study": "other"}).context["form"].errors
    browser.post(reverse("revoke-token", args=[Token.objects.get().pk]))
    assert status_with(secret) == 401


@pytest.mark.parametrize(
    ("end", "status"),
    [
        (lambda cast: Token.objects.update(expires_at=timezone.now()), 401),
        (lambda cast: User.objects.update(is_active=False), 401),
        (lambda cast: remove_member(cast.coordinator, cast.admin), 404),
        (lambda cast: Member.objects.update(is_coordinator=False, is_rater=True), 404),
        (lambda cast: User.objects.update(is_demo=True), 404),
    ],
)
def test_a_token_has_no_more_than_its_account_has_now(cast, end, status):
    program = Program(cast.coordinator)
    assert program.get(STUDY).status_code == 200
    end(cast)
    assert program.get(STUDY).status_code == status


def test_a_token_for_one_study_reaches_no_other(cast):
    make_member(cast.stranger.study, "admin", user=cast.admin.user)
    program = Program(cast.admin, study=cast.study)
    assert program.get("/api/v1/studies/other").status_code == 404
    assert [each["slug"] for each in program.get("/api/v1/studies").json()["items"]] == ["cast"]
    assert program.post("/api/v1/studies", {"slug": "new", "preset": "impact"}).status_code == 403
    with pytest.raises(Refused, match="not a coordinator"):
        create_token(cast.rater.user, cast.rater.user, "Theirs", ["read"], cast.study)


@pytest.mark.parametrize("path", ["tables/responses", "files/ratings.csv", "report"])
def test_names_need_both_the_key_and_its_scope(cast, path):
    def names(program, query=""):
        reply = program.get(f"{STUDY}/{path}{query}")
        assert reply.status_code == 200
        return SYSTEMS[0].encode() in reply.getvalue()

    assert names(Program(cast.admin))
    assert not names(Program(cast.admin), "?blind=true")
    assert not names(Program(cast.admin, "results"))
    assert not names(Program(make_member(cast.study, "admin")))


def test_the_command_makes_lists_and_revokes(cast):
    def run(*arguments):
        call_command("token", *arguments, stdout=(out := StringIO()))
        return out.getvalue().strip()

    secret = run("create", cast.admin.email, "--study", "cast")
    assert status_with(secret) == 200
    number, state, *_ = run("list").split("\t")
    run("revoke", number)
    assert (state, status_with(secret)) == ("active", 401)


@pytest.mark.parametrize("page", ["/tokens/", "/accounts/2fa/totp/deactivate/"])
def test_a_browser_that_never_gave_the_code_makes_no_token_and_keeps_the_factor(cast, page):
    earlier, form = client_for(cast.admin), {"name": "Mine", "scopes": ["read"], "days": 30}
    with_two_factor(cast.admin.user)
    ask = earlier.post(page, form).url
    assert ask.startswith("/accounts/2fa/reauthenticate/")
    assert two_factor.is_on(cast.admin.user) and not Token.objects.exists()
    earlier.post(ask, {"code": code()})
    assert status_with(earlier.post("/tokens/", form).context["secret"]) == 200


def test_where_a_second_factor_is_required_a_token_must_be_made_behind_it(cast, settings):
    older = secret_for(cast.admin)
    settings.REQUIRE_TWO_FACTOR = True
    assert status_with(older) == 403
    with pytest.raises(Refused, match="two-factor"):
        secret_for(cast.admin)
    with_two_factor(cast.admin.user)
    newer = secret_for(cast.admin)
    assert (status_with(older), status_with(newer)) == (403, 200)
    two_factor.turn_off(cast.admin.user)
    assert status_with(newer) == 403
