"""The cast's study with every method of rating, and a system's name in all that people type."""

from functools import cache

from django.db.models import Value
from django.db.models.functions import Concat

from ratings.models import Assignment, Guess, Rating, Review
from ratings.onboarding.actions import waive_onboarding
from studies.actions import record_version
from tests.methods.support import BETTER, CHECKLIST, CRITERIA, ERRORS, TONE
from tests.support.cast import SYSTEMS, make_cast
from tests.support.factories import best_answers, make_member, make_protocol

TYPED = f"Typed about {SYSTEMS[0].lower()}"
MASKED, RESPONSE = "Typed about [name hidden]", " to C003."
NOTES = {"key": "notes", "name": "Notes", "kind": "text"}


@cache
def every_method():
    dimensions = make_protocol("point-of-care").document()["dimensions"]
    dimensions += [TONE, ERRORS, CHECKLIST, NOTES, BETTER | {"comment": "optional"}]
    design = {"guess_share": 1, "retest_share": 0.1}
    return make_protocol("point-of-care", dimensions=dimensions, design=design)


def finish(assignment, comments=None, **scores):
    """Straight into the database, so that no rule moves the review on."""
    protocol = assignment.member.study.protocol
    answers = best_answers(protocol, **scores)
    answers |= {d.key: [1] for d in protocol.of_kind("multiple_choice")}
    answers |= {d.key: [1, 0, 0] for d in protocol.of_kind("checklist")}
    if assignment.review.versus_id:
        answers = {d.key: 1 for d in protocol.preferences}
    Assignment.objects.filter(pk=assignment.pk).update(state="done")
    return Rating.objects.create(
        assignment=assignment, answers=answers, comments=comments or {}, protocol_number=1
    )


def make_sweeps_cast(protocol):
    cast = make_cast(protocol, finish)
    study, place = cast.study, {"study": cast.study, "case": cast.case, "needed": 2}
    cast.keyless_admin, cast.careless = make_member(study, "admin"), make_member(study, "rater")
    study.cases.update(criteria=CRITERIA)
    study.cases.create(code="out", text="A question?", excluded_reason=TYPED)
    record_version(study, TYPED)
    # As the systems wrote them, before masking.
    study.responses.update(original=Concat("text", Value(f" I am {SYSTEMS[1]}.")))

    for rater in (cast.rater, cast.other_rater, cast.admin_by_link):
        waive_onboarding(rater, study.admin)  # Or every rating page would only redirect.

    versus = cast.case.responses.exclude(pk=cast.response.pk).get()
    pair = Review.objects.create(response=cast.response, versus=versus, **place)
    cast.pair = pair.assignments.create(member=cast.rater, slot=1, position=7)
    cast.compared = pair.assignments.create(member=cast.careless, slot=2, swapped=True)
    finish(cast.compared, {"better": TYPED})

    again = Review.objects.create(response=cast.response, purpose="retest", **place)
    cast.retest = again.assignments.create(member=cast.rater, slot=1, position=8)
    again.assignments.create(member=cast.other_rater, slot=3)  # So that nobody is asked to guess.
    cast.retested = again.assignments.create(member=cast.careless, slot=2)
    finish(cast.retested, {"": TYPED, "helpfulness": TYPED}, notes=TYPED)

    cast.review.assignments.create(member=cast.careless, slot=1, state="declined", reason=TYPED)
    Guess.objects.create(member=cast.careless, response=versus, system=versus.system, options=2)
    return cast
