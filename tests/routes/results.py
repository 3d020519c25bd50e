from ratings.adjudication.actions import advance_study
from tests.routes.rater import all_rated
from tests.support.routes import ADMIN, STAFF, Route
from tests.support.sweep import MASKED


def rated(cast):
    all_rated(cast)
    advance_study(cast.study, everything=True)


ROUTES = {
    "results": Route(STAFF, rated),
    "results-responses": Route(STAFF, rated),
    "worst-responses": Route(STAFF),
    "unblind": Route(ADMIN),
    "downloads": Route(ADMIN),
    "download-report": Route(ADMIN, rated, data={"format": "html"}),
    "download-figure": Route(ADMIN, data={"figure": "flow-diagram"}),
    "download-data": Route(ADMIN, data={"file": "bundle.zip"}, reaches=MASKED),
}
