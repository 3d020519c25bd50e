import pytest

from ratings.lifecycle.actions import close, launch
from tests.adjudication.steps import rate_in_turn, study_of
from tests.support.cast import client_for
from tests.support.factories import make_member, make_study

pytestmark = pytest.mark.django_db


def overview(study):
    return client_for(study.admin).get(study.get_absolute_url())


def test_after_launch_the_next_step_is_to_send_the_links():
    study = make_study(cases=1, raters=2)
    launch(study, study.admin)
    assert overview(study).context["next"].summary.endswith("2 people have not opened their link.")


def test_a_waiting_flag_comes_before_an_unopened_link_and_keeps_results_from_being_final():
    study = study_of()
    make_member(study, "panel")
    rate_in_turn(study.reviews[0], {"harm": 1, "severity": 1})
    assert overview(study).context["next"].name == "Resolve"
    close(study, study.admin)
    assert "but for what waits at the desk" in overview(study).text
