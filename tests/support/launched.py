"""A study that has been launched for real, and short ways to work through it."""

from datetime import timedelta

from django.utils import timezone

from ratings.lifecycle.actions import launch
from ratings.models import Assignment
from ratings.onboarding.actions import waive_onboarding
from ratings.rater.actions import submit_rating
from tests.support.factories import best_answers, make_study

PAIRS = {"raters_per_response": 2, "routing": "none", "due_days": 14}


def launched(protocol="patient-education", *, seed=1, design=None, **size):
    """Two raters to a response unless `design` says otherwise, all of them ready to rate."""
    study = make_study(protocol, design=PAIRS | (design or {}), **size)
    study.seed, study.plan_seed = seed, str(seed)
    study.save()
    launch(study, study.admin)
    for rater in study.raters:
        waive_onboarding(rater, study.admin)
    return study


def waiting(member):
    return Assignment.objects.waiting().filter(member=member, round=0).order_by("position")


def lists(study):
    names = ("review__case__code", "review__response__system__name")
    return [list(waiting(rater).values_list(*names)) for rater in study.raters]


def rate(assignment, seconds=60, **changes):
    member = assignment.member
    answers = best_answers(member.study.protocol, member.group, **changes)
    reasons = dict.fromkeys(answers, "A reason.")
    return submit_rating(member, assignment.pk, answers, reasons, seconds=seconds)


def make_overdue(member):
    past = timezone.now() - timedelta(days=1)
    Assignment.objects.filter(member=member, state="done").update(finished_at=past)
    waiting(member).update(due_at=past)
