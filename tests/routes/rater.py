from ratings.models import Assignment
from ratings.rater.problems import report_problem
from tests.support.routes import RATERS, STAFF, Route
from tests.support.sweep import TYPED, finish


def waiting(cast):
    return {"pk": cast.assignment.pk}


def a_report(cast):
    return {"pk": report_problem(cast.finished, "unblinded", TYPED).pk}


def a_report_on_a_pair(cast):
    return {"pk": report_problem(cast.compared, "unblinded", TYPED).pk}


def seats(*names):
    return tuple(lambda cast, name=name: {"pk": getattr(cast, name).pk} for name in names)


def all_rated(cast):
    for assignment in Assignment.objects.waiting():
        finish(assignment)


def a_pair_next(cast):
    Assignment.objects.filter(pk=cast.pair.pk).update(position=-1)


ROUTES = {
    "rate": Route(RATERS, also=(a_pair_next,)),
    "guess": Route(RATERS, lists_systems=True),
    "my-ratings": Route(RATERS, also=(all_rated,)),
    "rate-item": Route({"rater"}, waiting, also=seats("pair", "retest")),
    "rate-draft": Route({"rater"}, waiting, "post"),
    "rate-put-off": Route({"rater"}, waiting, "post"),
    "rate-decline": Route({"rater"}, waiting),
    "rate-problem": Route({"rater"}, waiting),
    "problems": Route(STAFF),
    "problem": Route(STAFF, a_report, shows_typed=True, also=(a_report_on_a_pair,)),
    "amend-rating": Route(
        STAFF, *seats("finished"), shows_typed=True, also=seats("compared", "retested")
    ),
}
