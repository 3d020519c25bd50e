"""The table of who may open what. Each module in tests/routes gives its subject's rows."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module

from django.urls import URLResolver, get_resolver, reverse

from tests import routes

SITE_ADMIN = frozenset({"site_admin"})
ADMIN = frozenset({"admin"})
STAFF = ADMIN | {"coordinator"}
RATERS = frozenset({"rater", "other_rater", "admin_by_link"})
PANEL = frozenset({"panel"})
MEMBERS = STAFF | RATERS | PANEL
SIGNED_IN = MEMBERS | SITE_ADMIN | {"stranger"}
EVERYONE = SIGNED_IN | {"visitor"}


@dataclass
class Route:
    allowed: frozenset | set
    # Given the cast, makes any rows that the page needs, and returns the address's arguments
    # other than the study's slug.
    prepare: Callable = lambda cast: {}
    method: str = "get"
    data: dict = field(default_factory=dict)
    # Shows other raters' reasons to raters or the panel on purpose.
    shows_reasons: bool = False
    # Lists every system's name for a rater who has finished, to guess from.
    lists_systems: bool = False
    # Text that someone in the sweep must get, or it has looked at a redirect or an empty page.
    reaches: str = ""
    # Each is like `prepare`, and gives the sweep another look: at a pair, say, or a retest.
    also: tuple = ()
    # An operation of the API. Each person calls it with a token that has every scope.
    by_token: bool = False


def subjects():
    """The rows of each module."""
    names = [module.name for module in pkgutil.iter_modules(routes.__path__)]
    return {name: import_module(f"{routes.__name__}.{name}").ROUTES for name in names}


def table():
    return {name: row for rows in subjects().values() for name, row in rows.items()}


def our_routes(patterns=None, prefix=""):
    """Each route's full pattern by name, without allauth's own."""
    found = {}
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        pattern = prefix + str(entry.pattern)
        if isinstance(entry, URLResolver):
            found |= our_routes(entry.url_patterns, pattern)
        elif not entry.lookup_str.startswith("allauth."):
            assert entry.name and entry.name not in found, f"{pattern} needs a name of its own"
            found[entry.name] = pattern
    return found


def address(name, cast, prepare=None):
    slug = {"slug": cast.study.slug} if "<slug:slug>" in our_routes()[name] else {}
    return reverse(name, kwargs=slug | ((prepare or table()[name].prepare)(cast) or {}))
