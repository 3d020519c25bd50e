from ratings.adjudication.actions import advance
from ratings.adjudication.steering import confirm_told
from ratings.models import Assignment, Referral
from tests.support.cast import COMMENT
from tests.support.routes import PANEL, RATERS, STAFF, Route
from tests.support.sweep import MASKED, TYPED, finish


def give(assignment, **scores):
    finish(assignment, dict.fromkeys([*scores, ""], f"{COMMENT}. {TYPED}"), **scores)


def in_delphi_and_flagged(cast):
    Assignment.objects.waiting().exclude(pk=cast.assignment.pk).delete()
    third = Assignment.objects.create(review=cast.review, member=cast.admin_by_link, slot=3)
    give(cast.assignment, correctness=3, harm=1, severity=1)
    give(third, correctness=2)
    type(cast.review).objects.exclude(pk=cast.review.pk).update(state="resolved")
    advance(cast.review)
    confirm_told(cast.admin, cast.review.pk, 1)
    return {}


def an_item(cast):
    in_delphi_and_flagged(cast)
    typed = {"participants": TYPED, "reason": TYPED, "recorded_by": cast.admin}
    cast.review.decisions.create(scores={"harm": 1}, about={}, **typed)
    return {"ref": cast.review.ref}


def other_kinds(*names):
    return tuple(lambda cast, name=name: {"ref": getattr(cast, name).review.ref} for name in names)


def a_ballot(cast):
    in_delphi_and_flagged(cast)
    return {"ballot_id": Assignment.objects.get(member=cast.rater, round=1).pk}


def a_flag(cast):
    an_item(cast)
    referral = Referral.objects.get()
    referral.views.create(member=cast.admin, upheld=True, note=TYPED)
    return {"ref": referral.ref}


ROUTES = {
    "desk": Route(STAFF, in_delphi_and_flagged),
    "desk-told": Route(STAFF, method="post"),
    "desk-item": Route(STAFF, an_item, reaches=MASKED, also=other_kinds("pair", "retest")),
    "desk-steer": Route(STAFF, an_item, "post", {"do": "extend", "days": 1}),
    "delphi": Route(RATERS, in_delphi_and_flagged),
    "delphi-vote": Route({"rater"}, a_ballot, shows_reasons=True, reaches=MASKED),
    "panel": Route(PANEL, in_delphi_and_flagged),
    "panel-item": Route(PANEL, a_flag, shows_reasons=True, reaches=MASKED),
}
