from tests.support.routes import ADMIN, STAFF, Route
from tests.support.sweep import MASKED


def a_case(cast):
    return {"pk": cast.case.pk}


def an_excluded_case(cast):
    return {"pk": cast.study.cases.get(code="out").pk}


ROUTES = {
    "cases": Route(STAFF, reaches=MASKED),
    "new-case": Route(STAFF),
    "case": Route(STAFF, a_case, reaches=MASKED, also=(an_excluded_case,)),
    "edit-case": Route(STAFF, a_case),
    "review-case": Route(STAFF, a_case, "post"),
    "identifiers": Route(STAFF),
    "duplicates": Route(STAFF),
    "glossary": Route(STAFF),
    "sample": Route(STAFF),
    "responses": Route(STAFF),
    # The cast's coordinator does not hold the key.
    "response": Route(ADMIN, lambda cast: {"pk": cast.response.pk}),
}
