"""Working ratings out before the lock stores just what working them out under it does."""

from random import Random

import pytest

from ratings.importing.actions import Import
from ratings.models import Assignment, DelphiRound, Referral, Resolution, Review
from studies.errors import Refused
from studies.tables.rows import NOWHERE, CaseRow, Contents, RatingRow
from tests.importing.steps import imported
from tests.support.factories import best_answers, make_study


def _ratings(study):
    random, contents = Random(0), Contents()
    for code in study.cases.order_by("pk").values_list("code", flat=True):
        contents.cases[code] = CaseRow(code)
        for rater in random.sample("ABCD", random.choice([1, 2, 3, 3])):
            row = RatingRow(code, "model", 1, rater, "independent", None, None, NOWHERE)
            harm = {"harm": 1, "severity": 2} if random.random() < 0.05 else {}
            row.answers = best_answers(study.protocol, correctness=random.randint(2, 4), **harm)
            row.reasons = {"correctness": f"Says {rater}"}
            contents.ratings.append(row)
    return contents


def _stored(study):
    fields = {
        Assignment: "member__code slot round state ratings__answers ratings__comments "
        "ratings__protocol_number ratings__is_imported review__state review__needed "
        "review__resolution_number review__discussed",
        Resolution: "version how scores ways raters",
        DelphiRound: "number ending",
    }
    found = {}
    for model, names in fields.items():
        rows = model.objects.filter(review__study=study)
        found[model] = sorted(map(str, rows.values_list("review__case__code", *names.split())))
    referred = Referral.objects.filter(study=study).order_by("case__code")
    return found | {Referral: list(referred.values_list("case__code", "severity"))}


def test_both_ways_store_the_same(db):
    stored = []
    for is_foreseen in (True, False):
        study = make_study("point-of-care", cases=40, systems=["model"])
        ready = Import(study, "ratings", _ratings(study))
        assert len(ready.history.foresight.foreseen) > 20
        if not is_foreseen:
            ready.history.foresight.foreseen.clear()
        # What happens between the reading and the saving counts.
        first, second = study.cases.order_by("pk")[:2]
        first.responses.update(excluded_reason="Wrong language")
        imported(study, "ratings", f"case,rater,slot,correctness\n{second.code},E,3,4\n")
        ready.save(study.admin)
        stored.append(_stored(study))
    assert stored[0] == stored[1]
    assert all(stored[0].values())
    assert Review.objects.filter(state="excluded").count() == 2


def test_one_member_under_two_names_cannot_rate_a_response_twice(db):
    study = make_study("point-of-care", cases=1, systems=["model"], raters=1)
    code, rater = study.cases.get().code, study.raters[0]
    rows = f"case,rater,correctness\n{code},{rater.code},4\n{code},{rater.email},3\n"
    with pytest.raises(Refused, match="already has a different rating"):
        imported(study, "ratings", rows)
