from ratings.models import Assignment
from ratings.rater.problems import report_problem
from tests.support.routes import RATERS, STAFF, Route
from tests.support.sweep import MASKED, RESPONSE, TYPED, finish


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


def rated_before_another(cast):
    finish(cast.assignment)
    later = {"answers": cast.rating.answers, "comments": cast.rating.comments}
    cast.finished.ratings.create(version=2, protocol_number=1, **later)
    return waiting(cast)


def a_pair_next(cast):
    Assignment.objects.filter(pk=cast.pair.pk).update(position=-1)


ROUTES = {
    "rate": Route(RATERS, reaches=RESPONSE, also=(a_pair_next,)),
    "guess": Route(RATERS, all_rated, lists_systems=True, reaches="Which of these"),
    "my-ratings": Route(RATERS, reaches=RESPONSE, also=(all_rated,)),
    "rate-item": Route(
        {"rater"}, waiting, reaches=RESPONSE, also=(*seats("pair", "retest"), rated_before_another)
    ),
    "rate-draft": Route({"rater"}, waiting, "post"),
    "rate-put-off": Route({"rater"}, waiting, "post"),
    "rate-decline": Route({"rater"}, waiting),
    "rate-problem": Route({"rater"}, waiting),
    "problems": Route(STAFF),
    "problem": Route(STAFF, a_report, reaches=MASKED, also=(a_report_on_a_pair,)),
    "amend-rating": Route(
        STAFF, *seats("finished"), reaches=MASKED, also=seats("compared", "retested")
    ),
}
