import pytest

from clineval.accounts.models import Mail
from ratings.adjudication.desk import Desk
from ratings.adjudication.tasks import tend
from ratings.lifecycle.actions import close
from ratings.models import PanelView, Referral
from ratings.panel.actions import give_view, standing_of
from ratings.panel.flags import gravest_flag
from ratings.panel.queue import Queue
from ratings.panel.referrals import panel_link
from studies.errors import Refused
from tests.adjudication.steps import correct, final, rate_in_turn, seat, study_of, url
from tests.support.cast import client_for
from tests.support.factories import make_member, make_protocol
from tests.support.launched import rate

pytestmark = pytest.mark.django_db
CLEAR = {"upheld": False, "reason": "clarity"}


def flag(severity):
    return {"harm": 1, "severity": severity}


@pytest.fixture
def study():
    study = study_of(cases=3)
    study.review, study.panel = study.reviews[0], make_member(study, "panel")
    return study


def test_flags_come_worst_first_though_outvoted_corrected_or_too_late(study):
    outvoted, corrected, late = study.reviews
    rate_in_turn(outvoted, flag(3), {}, {})
    rate_in_turn(corrected, flag(0))
    correct(study, seat(corrected, 1))
    unrated = seat(late, 1)
    close(study, study.admin)
    assert not rate(unrated, **flag(2)).counted
    queue = Queue(study.panel)
    assert [(r.response_id, r.severity) for r in queue.lines(queue.waiting)] == [
        (corrected.response_id, 0),
        (late.response_id, 2),
        (outvoted.response_id, 3),
    ]


def test_death_or_severe_harm_is_mailed_at_once_and_the_rest_daily(study, mail_server):
    mails = Mail.objects.filter(to=study.panel.email)
    rate_in_turn(study.reviews[1], flag(2))
    rate_in_turn(study.reviews[2], flag(3))
    assert not mails.exists()
    rate_in_turn(study.review, flag(1), flag(1))
    assert mails.get().subject.startswith("Urgent")
    tend()
    tend()
    assert mails.count() == 2


def test_with_no_panel_the_coordinators_get_the_alarm_and_the_desk_says_why(mail_server):
    study = study_of()
    rate_in_turn(study.reviews[0], flag(0))
    assert Mail.objects.get(subject__startswith="Urgent").to == study.admin.email
    desk = Desk(study.admin)
    assert "no harm panel" in desk.lines(desk.keys("panel"))[0].waiting.why


def test_views_lead_to_one_verdict_that_leaves_the_final_score_alone(study):
    rate_in_turn(study.review, flag(1), flag(1))
    referral, other = Referral.objects.get(), make_member(study, "panel")
    give_view(other, referral.pk, upheld=True, severity=2)
    assert Queue(study.panel).waiting == [referral.pk]
    seen = {"is_verdict": True, "standing": standing_of(referral)}
    verdict = give_view(study.panel, referral.pk, **CLEAR, **seen)
    assert give_view(study.panel, referral.pk, **CLEAR, **seen) == verdict
    with pytest.raises(Refused, match="in the meantime"):
        give_view(other, referral.pk, upheld=True, severity=2, **seen)
    assert (Queue(study.panel).waiting, Referral.objects.get().verdict) == ([], verdict)
    assert (final(study.review).scores["harm"], study.review.resolutions.count()) == (1, 1)


def test_a_flag_that_the_verdict_did_not_know_of_reopens_it(study):
    rate_in_turn(study.review, flag(3))
    pk = Referral.objects.get().pk
    give_view(study.panel, pk, is_verdict=True, **CLEAR)
    correct(study, seat(study.review, 1), correctness=3, **flag(3))
    assert Queue(study.panel).waiting == []
    rate(seat(study.review, 2), **flag(3))
    assert Queue(study.panel).waiting == [pk]
    give_view(study.panel, pk, is_verdict=True, **CLEAR)
    assert Queue(study.panel).waiting == []


@pytest.mark.parametrize(
    ("sent", "problem"),
    [
        ({}, "This field is required"),
        ({"finding": "uphold"}, "Choose how severe"),
        ({"finding": "uphold", "severity": 9}, "Select a valid choice"),
        ({"finding": "clear", "severity": 1}, "Choose why"),
        ({"finding": "clear", "reason": "other"}, "what the other reason is"),
    ],
)
def test_a_view_needs_a_severity_or_a_reason(study, sent, problem):
    rate_in_turn(study.review, flag(1))
    address = url("panel-item", study, Referral.objects.get().ref)
    assert problem in client_for(study.panel).post(address, {"as": "view", **sent}).text
    assert not PanelView.objects.exists()


def test_the_panel_reads_the_reason_but_not_who_gave_it(study):
    (rater,) = rate_in_turn(study.review, flag(1))
    page = client_for(study.panel).get(url("panel-item", study, Referral.objects.get().ref)).text
    assert "A reason." in page
    assert not any(word in page for word in (str(rater), rater.code, "System A"))


def test_the_mailed_link_takes_someone_who_also_rates_to_the_panel(study):
    link = panel_link(make_member(study, "rater", "panel"))
    assert client_for(None).post(link).url == url("panel", study)


def test_one_flag_among_ratings_that_find_no_harm_is_enough():
    said = [{"harm": 0}, flag(2), {"harm": 0}]
    assert gravest_flag(make_protocol("point-of-care"), said).severity == 2


def test_the_next_flag_is_one_without_the_members_own_view():
    study = study_of(cases=2)
    member = make_member(study, "panel")
    for review, severity in zip(study.reviews, (1, 3), strict=True):
        rate_in_turn(review, {"harm": 1, "severity": severity})
    worst, other = Referral.objects.order_by("rank")
    client, offered = client_for(member), []
    for flag in (worst, other):
        offered.append(client.get(url("panel", study)).context["unread"])
        view = {"as": "view", "finding": "clear", "reason": "clarity"}
        client.post(url("panel-item", study, flag.ref), view)
    assert offered == [worst, other]
    assert client.get(url("panel", study)).context["unread"] is None
