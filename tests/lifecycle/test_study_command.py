from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from ratings.models import Assignment
from studies.models import Study
from studies.protocol.files import write_protocol
from tests.support.factories import add_responses, make_member, make_protocol

pytestmark = pytest.mark.django_db


def study_command(*arguments):
    out, err = StringIO(), StringIO()
    call_command("study", *map(str, arguments), stdout=out, stderr=err)
    return out.getvalue(), err.getvalue()


def test_a_study_goes_from_preset_to_unblinding():
    study_command("create", "pilot", "--preset", "point-of-care", "--seed", "5")
    study = Study.objects.get(seed=5)
    add_responses(study, 2, ["one"])
    study.cases.filter(code="C002").update(specialties=["Urology"])
    for _ in range(2):
        make_member(study, "rater", specialties=["Cardiology"])

    out, err = study_command("launch", "pilot", "--check")
    assert "Short of raters: 1 (Urology, adult; C002)" in err and not Assignment.objects.exists()
    out, _ = study_command("launch", "pilot")
    assert out == "Launched pilot. Responses: 2. Raters: 2. Assignments: 2.\n"
    assert "2 ratings from 2 raters" in study_command("close", "pilot", "--check")[1]
    assert Assignment.objects.waiting().count() == 2
    study_command("close", "pilot")
    study_command("unblind", "pilot")
    study.refresh_from_db()
    assert study.is_over and study.unblinded_at
    assert set(study.events.values_list("agent", flat=True)) == {"command line"}


def test_a_study_is_created_from_a_protocol_file(tmp_path):
    protocol = make_protocol(purpose="Ours")
    (tmp_path / "p.yaml").write_text(write_protocol(protocol), encoding="utf-8")
    study_command("create", "ours", "--protocol", tmp_path / "p.yaml")
    assert Study.objects.get().protocol == protocol


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("create pilot --preset impact", "already a study"),
        ("create new --protocol absent.yaml", "absent.yaml"),
        ("create new --preset impact --seed -1", "whole number"),
        ("create new --preset impact --plan-seed 5", "32 characters"),
        ("launch pilot", "no cases.*no raters"),
        ("launch absent", "Studies here: pilot"),
        ("close pilot", "is a draft"),
        ("unblind pilot", "draft"),
    ],
)
def test_a_refusal_is_one_message(arguments, message):
    study_command("create", "pilot", "--preset", "impact")
    with pytest.raises(CommandError, match=message):
        study_command(*arguments.split())
    assert Study.objects.get().is_draft
