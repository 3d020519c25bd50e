from ratings.models import Standing, TrainingAnswer, TrainingItem
from tests.support.factories import best_answers
from tests.support.routes import RATERS, STAFF, Route


def an_item(cast):
    reference = best_answers(cast.study.protocol)
    item = TrainingItem.objects.create(
        study=cast.study, case="Q", response="A", reference=reference
    )
    return {"pk": item.pk}


def an_answer(cast):
    pk = an_item(cast)["pk"]
    answers = best_answers(cast.study.protocol)
    TrainingAnswer.objects.create(item_id=pk, member=cast.rater, attempt=1, answers=answers)
    return {"attempt": 1, "pk": pk}


def a_trainee(cast):
    return {"pk": Standing.objects.of(cast.rater).pk}


ROUTES = {
    "launch": Route(STAFF),
    "close": Route(STAFF),
    "progress": Route(STAFF),
    "rater-progress": Route(STAFF, lambda cast: {"pk": cast.rater.pk}),
    "remind-raters": Route(STAFF, method="post"),
    "hours": Route(STAFF),
    "training": Route(STAFF),
    "training-result": Route(STAFF, a_trainee),
    "new-training-item": Route(STAFF),
    "training-item": Route(STAFF, an_item),
    "onboarding": Route(RATERS, lambda cast: Standing.objects.all().delete() and {}),
    "instructions": Route(RATERS),
    "training-feedback": Route({"rater"}, an_answer),
    "retrain": Route(RATERS, method="post"),
    "withdraw": Route(RATERS),
    "ask-for-more": Route(RATERS, method="post"),
}
