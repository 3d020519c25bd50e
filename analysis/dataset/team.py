"""Who was asked to rate, how they were prepared, and what it cost them, for the methods."""

from django.db.models import Count, Q

from ratings.models import Assignment, Standing, TrainingItem
from ratings.progress.tally import seconds_worked
from studies.models import Study


def team_counts(study: Study, raters: set[int]) -> dict[str, int]:
    """`raters` are the members whose ratings, made here, are in the analysis."""
    members = study.members.filter(is_imported=False)
    panel = members.filter(is_panel=True, removed_at=None).count()
    if not raters:
        return {"panel": panel}
    enrolled = raters | set(members.filter(is_rater=True).values_list("pk", flat=True))
    withdrawn = Standing.objects.filter(member__in=raters).exclude(withdrawn_at=None)
    left = members.filter(pk__in=raters).filter(
        Q(removed_at__isnull=False) | Q(pk__in=withdrawn.values("member"))
    )
    declined = Assignment.objects.filter(
        member__in=enrolled, state=Assignment.State.DECLINED, round=0
    )
    return {
        "panel": panel,
        "enrolled": len(enrolled),
        "gave_none": len(enrolled - raters),
        "left": left.count(),
        "declined": declined.values("review__response", "review__versus").distinct().count(),
        "seconds": round(sum(rating for rating, _ in seconds_worked(study).values())),
        **_preparation(study, raters),
    }


def _preparation(study: Study, raters: set[int]) -> dict[str, int]:
    passed = Q(training=Standing.Training.PASSED)
    items = TrainingItem.objects.filter(study=study, is_removed=False).aggregate(
        examples=Count("pk", filter=Q(is_example=True)),
        training_items=Count("pk", filter=Q(is_example=False)),
    )
    return items | Standing.objects.filter(member__in=raters).aggregate(
        consented=Count("consented_at"),
        declared=Count("declared_at"),
        saw_examples=Count("examples_seen_at"),
        trained=Count("pk", filter=passed),
        retrained=Count("pk", filter=passed & Q(attempt__gt=1)),
        waived=Count("pk", filter=Q(training=Standing.Training.WAIVED)),
    )
