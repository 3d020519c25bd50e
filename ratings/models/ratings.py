from uuid import uuid4

from django.db import models
from django.utils import timezone

from clineval.base.evidence import AppendOnly
from clineval.base.indexes import where_set
from ratings.models.assignments import Assignment
from studies.models import Member


class RatingQuerySet(models.QuerySet["Rating"]):
    def current(self) -> "RatingQuerySet":
        """The latest counted version of each finished assignment: what the study goes by."""
        later = Rating.objects.filter(
            assignment=models.OuterRef("assignment"),
            version__gt=models.OuterRef("version"),
            counted=True,
        )
        done = Assignment.State.DONE
        return self.filter(~models.Exists(later), counted=True, assignment__state=done)


class Rating(AppendOnly):
    """A rater's scores, or a Delphi vote. A correction is a new row with the next version."""

    assignment = models.ForeignKey(
        Assignment, models.CASCADE, related_name="ratings", db_index=False
    )
    version = models.PositiveSmallIntegerField(default=1)
    # Made by the form, so that sending it twice saves it once.
    submission = models.UUIDField(default=uuid4, unique=True)
    answers = models.JSONField()
    # Reasons, under their dimensions' keys; under "", a comment on the whole response.
    comments = models.JSONField(default=dict)
    protocol_number = models.PositiveIntegerField()
    seconds = models.FloatField(null=True)
    # False for one that arrived after reassignment or closing.
    counted = models.BooleanField(default=True)
    # Made elsewhere, so the report claims nothing about its blinding or order.
    is_imported = models.BooleanField(default=False)
    # Set when a coordinator entered a correction on the rater's behalf.
    entered_by = models.ForeignKey(
        Member, models.RESTRICT, null=True, related_name="+", db_index=False
    )
    reason = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    objects = RatingQuerySet.as_manager()

    class Meta:
        indexes = [where_set("entered_by", "entered_by_staff")]
        constraints = [
            models.UniqueConstraint("assignment", "version", name="one_rating_per_version")
        ]
