"""Two guards on every route, driven by the URL list: a new route fails until it has a row."""

import io
import re
import zipfile
from contextlib import contextmanager
from copy import deepcopy

import pytest
from django.db import transaction

from tests.support import cast as planted
from tests.support.api import Program
from tests.support.cast import client_for
from tests.support.routes import EVERYONE, PANEL, RATERS, address, our_routes, subjects, table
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


def test_no_object_is_found_through_another_study(cast):
    """Someone with every role in their own study puts this study's number in its address."""
    theirs = cast.stranger.study
    theirs.members.update(is_rater=True, is_panel=True)
    for name, pattern in our_routes().items():
        if re.search(r"<slug:slug>.*<(int|uuid):", pattern):
            with undone():
                route, url = table()[name], address(name, deepcopy(cast))
                url = url.replace(f"/{cast.study.slug}/", f"/{theirs.slug}/")
                response, _ = visit(cast, "stranger", url, route.method, route)
            assert response.status_code == 404, name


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
def sweep(cast, name, route, prepare):
    """An admin without the key may open all that a coordinator may, and the downloads too."""
    url, seen = address(name, cast, prepare), ""
    for role in [*sorted((RATERS | PANEL) & route.allowed), "keyless_admin"]:
        seen += (text := received(cast, role, url, route))
        leaked = [secret for secret in hidden_from(role, route) if re.search(secret, text, re.I)]
        assert not leaked, f"{name} gave this to {role}"
    return seen


@pytest.mark.parametrize("subject", subjects())
def test_every_route_keeps_the_blind(swept, subject):
    """One study serves a whole subject: making it takes longer than most pages."""
    for name, route in subjects()[subject].items():
        seen = ""
        for prepare in (route.prepare, *route.also):
            with undone():
                seen += sweep(deepcopy(swept), name, route, prepare)
        assert route.reaches.casefold() in seen, f"the sweep did not reach {name}"
