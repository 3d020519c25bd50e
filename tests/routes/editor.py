from studies.editor.actions import save_protocol
from studies.editor.pages import PAGES
from tests.support.factories import make_protocol
from tests.support.routes import ADMIN, SITE_ADMIN, STAFF, Route
from tests.support.sweep import MASKED

CREATORS = SITE_ADMIN | ADMIN | {"stranger"}


def first_version(cast):
    return {"number": 1}


def a_proposal(cast):
    save_protocol(cast.study, cast.admin, make_protocol("point-of-care", purpose="Reworded."))


ROUTES = {
    "new-study": Route(CREATORS),
    "preset": Route(CREATORS, lambda cast: {"name": "impact"}),
    "protocol": Route(STAFF),
    "download-protocol": Route(STAFF),
    "import-protocol": Route(STAFF),
    "rubric": Route(STAFF),
    "add-dimension": Route(STAFF),
    "dimension": Route(STAFF, lambda cast: {"key": "severity"}),
    "try-rubric": Route(STAFF),
    "versions": Route(STAFF, reaches=MASKED),
    "version": Route(STAFF, first_version),
    "download-version": Route(STAFF, first_version),
    "amend": Route(STAFF, a_proposal),
    "clone": Route(ADMIN),
    **{route: Route(STAFF) for route in PAGES},
}
