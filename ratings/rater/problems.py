"""Problems that raters report with a response."""

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.urls import reverse
from django.utils import timezone

from clineval.accounts import mail
from clineval.base.address import absolute
from ratings.models import Assignment, ProblemReport
from studies import audit
from studies.models import Member, Study


def problems_of(study: Study) -> QuerySet[ProblemReport]:
    # As a join, SQLite starts from the study's many assignments and not from the few reports.
    ours = Assignment.objects.filter(pk=OuterRef("assignment"), member__study=study)
    return ProblemReport.objects.filter(Exists(ours))


def open_problems(study: Study) -> QuerySet[ProblemReport]:
    return problems_of(study).filter(handled_at=None)


@transaction.atomic
def report_problem(assignment: Assignment, kind: str, note: str = "") -> ProblemReport:
    """The same report again, while the first is open, adds nothing."""
    Assignment.objects.select_for_update(no_key=True).get(pk=assignment.pk)
    same = ProblemReport.objects.filter(assignment=assignment, kind=kind, note=note)
    if report := same.filter(handled_at=None).first():
        return report
    report = ProblemReport.objects.create(assignment=assignment, kind=kind, note=note)
    audit.record(assignment.member.study, assignment.member, "problem.reported", report, kind=kind)
    _tell_coordinators(assignment.member.study)
    return report


def _tell_coordinators(study: Study) -> None:
    """At most one mail a day to each, and nothing of the report in it."""
    address = absolute(reverse("problems", args=[study.slug]))
    for member in study.members.staff().select_related("user"):
        mail.queue(
            member.email,
            f"A rater has reported a problem in {study.title}",
            f"Read it, and any others, here:\n\n{address}\n",
            key=f"problem:{member.pk}:{timezone.now().date()}",
            study=study.pk,
        )


@transaction.atomic
def mark_handled(report: ProblemReport, actor: Member) -> None:
    still_open = open_problems(actor.study).filter(pk=report.pk)
    if still_open.update(handled_at=timezone.now(), handled_by=actor):
        audit.record(actor.study, actor, "problem.handled", report)
