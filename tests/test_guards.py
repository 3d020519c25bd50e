"""Two guards on every route, driven by the URL list: a new route fails until it has a row."""

import io
import re
import zipfile
from contextlib import contextmanager

import pytest
from django.db import transaction

from tests.support import cast as planted
from tests.support.api import Program
from tests.support.cast import client_for
from tests.support.routes import EVERYONE, PANEL, RATERS, address, our_routes, table
from tests.support.sweep import every_method, make_sweeps_cast

PLAN_SEED = "5eed" * 8


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def visit(cast, role, url, method, route):
    who, by_link = getattr(cast, role), role == "admin_by_link"
    # A link cannot make a token, so whoever has only a link comes with their browser.
    with_token = route.by_token and who and not by_link
    client = Program(who) if with_token else client_for(who, by_link=by_link or None)
    return getattr(client, method)(url, route.data), client


def turned_away(response):
    to_sign_in = response.get("Location", "").startswith("/accounts/login/")
    return response.status_code in (401, 403, 404) or to_sign_in


def everything_in(response):
    body = b"".join(response.streaming_content) if response.streaming else response.content
    if zipfile.is_zipfile(io.BytesIO(body)):
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            body = b"".join(name.encode() + archive.read(name) for name in archive.namelist())
    return f"{response.headers}{response.cookies}{body.decode(errors='replace')}".casefold()


def received(cast, role, url, route):
    with undone():
        response, client = visit(cast, role, url, route.method, route)
        text = everything_in(response)
        if response.status_code == 302:
            text += everything_in(client.get(response.url, follow=True))
    return text


def test_no_row_outlives_its_route():
    assert set(table()) <= set(our_routes())


@pytest.mark.parametrize("name", our_routes())
def test_a_route_admits_only_its_roles(cast, name):
    route, url = table()[name], address(name, cast)
    for role in sorted(route.allowed):
        with undone():
            response, _ = visit(cast, role, url, route.method, route)
        assert not turned_away(response), f"{role} was turned away"
        assert response.status_code != 405 and response.status_code < 500
    for role in sorted(EVERYONE - route.allowed):
        # In the API, each method at an address has a row of its own.
        for method in {route.method} if route.by_token else {"get", "post", route.method}:
            with undone():
                response, _ = visit(cast, role, url, method, route)
            wrong_method = response.status_code == 405 and method != route.method
            assert turned_away(response) or wrong_method, f"{role} got in by {method}"


def _takes_an_object(pattern):
    return "<slug:slug>" in pattern and re.search(r"<(int|uuid):", pattern)


@pytest.mark.parametrize("name", [n for n, at in our_routes().items() if _takes_an_object(at)])
def test_an_object_is_not_found_through_another_study(cast, name):
    """Someone with every role in their own study puts this study's number in its address."""
    route, theirs = table()[name], cast.stranger.study
    theirs.members.update(is_rater=True, is_panel=True)
    url = address(name, cast).replace(f"/{cast.study.slug}/", f"/{theirs.slug}/")
    assert visit(cast, "stranger", url, route.method, route)[0].status_code == 404


@pytest.fixture
def swept(db):
    cast = make_sweeps_cast(every_method())
    cast.study.plan_seed = PLAN_SEED
    cast.study.save(update_fields=["plan_seed"])
    return cast


def hidden_from(role, route):
    """Patterns. A name is caught without its version too."""
    names = [name.partition("-")[0] for name in planted.SYSTEMS]
    if role == "keyless_admin":
        return [PLAN_SEED, *names]
    hidden = [PLAN_SEED, planted.CASE_AUTHOR, planted.WITHHELD, r"System [AB]\b"]
    hidden += names * (not route.lists_systems)
    return hidden + [planted.COMMENT] * (not route.shows_reasons and role != "other_rater")


@pytest.mark.one_database
@pytest.mark.parametrize("name", our_routes())
def test_a_route_keeps_the_blind(swept, name):
    """An admin without the key may open all that a coordinator may, and the downloads too."""
    route, seen = table()[name], ""
    for prepare in (route.prepare, *route.also):
        with undone():
            url = address(name, swept, prepare)
            for role in [*sorted((RATERS | PANEL) & route.allowed), "keyless_admin"]:
                text = received(swept, role, url, route)
                seen += text
                for secret in hidden_from(role, route):
                    assert not re.search(secret, text, re.I), f"{role} got “{secret}”"
    assert route.reaches.casefold() in seen
