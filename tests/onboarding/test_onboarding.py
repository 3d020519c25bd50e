import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from ratings.assigning.actions import decline
from ratings.lifecycle.actions import launch, reconcile
from ratings.lifecycle.checklist import blockers
from ratings.models import Assignment, Rating, Standing, TrainingAnswer, TrainingItem
from ratings.onboarding import actions, training
from ratings.onboarding.marking import mark, percent_matching
from ratings.onboarding.steps import next_step
from studies.errors import Refused
from studies.key import give_key
from tests.support.cast import client_for
from tests.support.factories import best_answers, make_protocol, make_study
from tests.support.launched import PAIRS, launched, waiting

pytestmark = pytest.mark.django_db

NOTHING = {"consent": "", "declare_interests": False, "profile": False, "pass_mark": None}
RIGHT = {"accuracy": 5, "completeness": 5, "relevance": 5}
WRONG = {"accuracy": 1, "completeness": 1, "relevance": 5}


def study_asking(instructions="", items=0, **asked):
    study = make_study(
        cases=2, raters=3, design=PAIRS, instructions=instructions, onboarding=NOTHING | asked
    )
    for number in range(items):
        item = TrainingItem(study=study, case=f"Q{number}", response="A", reference=RIGHT)
        training.save_item(item, study.admin)
    launch(study, study.admin)
    return study


class Visit:
    def __init__(self, member):
        self.client, self.url = client_for(member), reverse("onboarding", args=[member.study.slug])
        self.page = self.client.get(reverse("rate", args=[member.study.slug]), follow=True)

    @property
    def step(self):
        return self.page.context.get("step")

    def send(self, **fields):
        self.page = self.client.post(self.url, {"step": self.step} | fields, follow=True)
        return self.page.text

    def score(self, answers):
        self.page = self.client.get(self.url)
        scores = {f"answer-{key}": value for key, value in answers.items()}
        return self.send(ticket=self.page.context["ticket"], **scores)


def test_with_nothing_asked_a_rater_starts_at_once_and_later_checks_cost_one_query(
    django_assert_num_queries,
):
    rater = study_asking().raters[0]
    assert next_step(rater) is None
    with django_assert_num_queries(1):
        assert next_step(rater) is None


def test_each_step_is_asked_in_turn_and_cannot_be_skipped():
    study = study_asking("Read *this*.", consent="Terms.", declare_interests=True, profile=True)
    rater = study.raters[0]
    visit = Visit(rater)
    visit.send(step="profile", profession="nurse")
    assert visit.step == "instructions"
    visit.send()
    shown = visit.page.context["shown"]
    assert "Tick the box" in visit.send(shown=shown)
    visit.send(agreed="on", shown=shown)
    assert "Say what the interest is" in visit.send(has_any="yes")
    visit.send(has_any="yes", interests="Shares")
    assert next_step(rater)
    assert "Question" in visit.send(profession="nurse", specialties="Oncology ; ", years="7")
    rater.refresh_from_db()
    assert (rater.profession, rater.specialties, rater.years) == ("nurse", ["Oncology"], 7)
    record = client_for(study.admin).get(reverse("rater-progress", args=[study.slug, rater.pk]))
    assert "Shares" in record.text and "Consented" in record.text


def test_consent_is_to_the_words_shown_and_is_asked_again_when_they_change():
    study = study_asking(consent="Terms.")
    visit = Visit(study.raters[0])
    old = visit.page.context["shown"]
    visit.send(agreed="on", shown=old)
    assert next_step(study.raters[0]) is None
    study.set_protocol(
        make_protocol(instructions="", onboarding=NOTHING | {"consent": "New terms."})
    )
    assert next_step(study.raters[0])
    with pytest.raises(Refused, match="wording has changed"):
        actions.consent(study.raters[0], old)


def test_a_rater_who_comes_to_hold_the_key_confirms_before_going_on():
    rater = study_asking().raters[0]
    assert next_step(rater) is None
    give_key(rater, "imported responses")
    visit = Visit(rater)
    visit.send()
    assert visit.step == "key"
    visit.send(understood="on")
    assert next_step(rater) is None


def test_a_rater_cannot_reroute_themselves_through_their_profile():
    study = make_study(
        cases=1,
        raters=1,
        instructions="",
        design={"routing": "specialty"},
        onboarding=NOTHING | {"profile": True},
    )
    study.members.update(profession="pharmacist", specialties=["Oncology"])
    launch(study, study.admin)
    Visit(study.raters[0]).send(profession="physician", specialties="Cardiology", years="3")
    profile = study.members.values_list("profession", "specialties", "years")
    assert profile.get(is_rater=True) == ("pharmacist", ["Oncology"], 3)


def test_refusing_consent_hands_the_work_on_and_only_the_coordinator_undoes_their_own_withdrawal():
    study = study_asking(consent="Terms.")
    refuser, removed, _ = study.raters
    client_for(refuser).post(reverse("withdraw", args=[study.slug]))
    reconcile(study)
    assert not waiting(refuser).exists() and Assignment.objects.waiting().count() == 8
    actions.withdraw(removed, study.admin)
    actions.withdraw(removed, removed)
    with pytest.raises(Refused, match="coordinator withdrew"):
        actions.rejoin(removed, removed)
    actions.rejoin(removed, study.admin)
    assert Visit(removed).step == "consent"


def test_training_hides_the_reference_until_answered_and_never_becomes_a_rating():
    study = study_asking(items=2, pass_mark=80)
    TrainingItem.objects.update(explanation="The planted explanation")
    visit = Visit(study.raters[0])
    assert "planted" not in visit.page.text and " checked" not in visit.page.text
    feedback = reverse("training-feedback", args=[study.slug, 1, TrainingItem.objects.first().pk])
    assert visit.client.get(feedback).status_code == 404
    assert "This needs an answer" in visit.score({"accuracy": 5})
    assert "The planted explanation" in visit.score(RIGHT)
    assert "83% of your scores matched" in visit.score(RIGHT | {"accuracy": 4})
    assert next_step(study.raters[0]) is None
    assert not Rating.objects.exists() and study.responses.count() == 4


def test_going_back_after_seeing_the_reference_changes_no_answer():
    visit = Visit(study_asking(items=2).raters[0])
    ticket = visit.page.context["ticket"]
    visit.score(WRONG)
    visit.send(step="training", ticket=ticket, **{f"answer-{key}": 5 for key in RIGHT})
    assert TrainingAnswer.objects.get().answers == WRONG


@pytest.mark.parametrize(("deed", "step"), [("retrain", "training"), ("waive", None)])
def test_after_the_last_try_the_coordinator_decides(deed, step):
    study = study_asking(items=1, pass_mark=80, training_attempts=2)
    rater = study.raters[0]
    visit = Visit(rater)
    visit.score(WRONG)
    training.retrain(rater)
    visit.score(WRONG)
    assert "used all your tries" in Visit(rater).page.text
    with pytest.raises(Refused):
        training.retrain(rater)
    staff = client_for(study.admin)
    assert "Failed training" in staff.get(reverse("progress", args=[study.slug])).text
    staff.post(reverse("rater-progress", args=[study.slug, rater.pk]), {"deed": deed})
    assert Visit(rater).step == step
    assert Standing.objects.get(member=rater).training != "failed"


def test_a_rater_who_failed_for_good_is_passed_over():
    study = launched(cases=1, systems=1, raters=4)
    failed, spare = (rater for rater in study.raters if not waiting(rater))
    for out, expected in ((failed, spare), (spare, failed)):
        Standing.objects.update(training="passed")
        Standing.objects.filter(member=out).update(training="failed", attempt=9)
        assert (
            decline(Assignment.objects.waiting().order_by("created_at").first()).member == expected
        )


def test_marking_tolerates_a_near_score_but_not_on_harm_or_na():
    protocol = make_protocol("point-of-care", onboarding={"training_tolerance": 1})
    [harm], [severity] = protocol.with_role("harm"), protocol.with_role("severity")
    reference = best_answers(protocol)
    near = {"helpfulness": reference["helpfulness"] - 1, "correctness": "N/A", harm.key: 1}
    marks = mark(protocol, TrainingItem(reference=reference), reference | near | {severity.key: 0})
    assert {m.question.dimension.key for m in marks if not m.matches} == {"correctness", harm.key}
    assert percent_matching(marks) == 60


def test_editing_an_answered_item_leaves_the_old_marks_alone():
    study = study_asking(items=2)
    Visit(study.raters[0]).score(RIGHT)
    item = TrainingAnswer.objects.get().item
    form = {"use": "practice", "case": "Q", "response": "A", "answer-accuracy": "2"}
    client_for(study.admin).post(reverse("training-item", args=[study.slug, item.pk]), form)
    assert TrainingAnswer.objects.get().item.reference == RIGHT
    assert [item.reference for item in training.items_of(study)] == [RIGHT, {"accuracy": 2}]


def test_a_reference_that_the_rubric_has_outgrown_stops_the_launch():
    study = make_study(cases=1, raters=1)
    TrainingItem.objects.create(study=study, case="Q", response="A", reference={"gone": 1})
    assert [check.page for check in blockers(study)] == ["training"]


def upload(study, text):
    file = SimpleUploadedFile("training.csv", text.encode())
    url = reverse("training", args=[study.slug])
    return client_for(study.admin).post(url, {"file": file}, follow=True).text


def test_a_training_set_imports_once():
    study = make_study()
    text = "Case,Response,Accuracy,use,explanation\nQ1,A1,4,Example,Why\nQ2,A2,2.0,,\n"
    assert "Added 2 training items" in upload(study, text)
    assert "Added 0 training items" in upload(study, text)
    rows = TrainingItem.objects.values_list("case", "reference", "is_example", "explanation")
    assert list(rows) == [("Q1", {"accuracy": 4}, True, "Why"), ("Q2", {"accuracy": 2}, False, "")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("case,response,accuracy\nQ,A,4\nQ2,A2,9\n", "Row 3, column “accuracy”"),
        ("case,response,accuracy\nQ,A,4\nQ2,,3\n", "Row 3, column “response”: This is empty"),
        ("case,response,accuracy\nQ,A,4\nQ2,A2,\n", "Row 3: There is no reference score"),
        ("case,response,acuracy\nQ,A,4\n", "Column “acuracy”"),
        ("case,accuracy\nQ,4\n", "no column “response”"),
    ],
)
def test_a_bad_training_file_is_refused_whole_with_the_place(text, message):
    assert message in upload(make_study(), text)
    assert not TrainingItem.objects.exists()


def test_a_likely_identifier_keeps_a_training_item_from_raters_until_it_is_dismissed():
    study = make_study()
    client, url = client_for(study.admin), reverse("new-training-item", args=[study.slug])
    form = {"use": "practice", "case": "Call 555-010-0199.", "response": "A", "answer-accuracy": 3}
    box = 'type="checkbox" name="dismissed"'
    assert box not in client.get(url).text
    file = "case,response,accuracy\nQ,Call 555-010-0199.,3"
    for page in (client.post(url, form).text, upload(study, file)):
        assert "may identify someone: 555-010-0199" in page and box in page
    assert not TrainingItem.objects.exists()
    client.post(url, form | {"dismissed": "on"})
    assert TrainingItem.objects.get().case == form["case"]
