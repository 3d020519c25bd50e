from uuid import uuid4

from django.db import models
from django.utils import timezone

from clineval.base.evidence import AppendOnly
from studies.models import Case, Member, Response, Study


class ReferralQuerySet(models.QuerySet["Referral"]):
    def waiting(self) -> "ReferralQuerySet":
        return self.filter(waiting_since__isnull=False)


class Referral(models.Model):
    """A response that someone flagged as harmful, and where the panel stands on it."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="+")
    case = models.ForeignKey(Case, models.RESTRICT, related_name="+")
    response = models.OneToOneField(Response, models.RESTRICT, related_name="+")
    # For addresses: the order of numbered rows could give systems away.
    ref = models.UUIDField(default=uuid4, unique=True)
    # How many people flagged it in an independent rating, counted or not.
    flagged_by = models.PositiveSmallIntegerField()
    # The worst severity that anyone gave, and its place from the worst end of the scale.
    severity = models.IntegerField(null=True)
    rank = models.PositiveSmallIntegerField()
    urgent = models.BooleanField()
    # Empty once there is a verdict; set again by a flag that the verdict did not know of.
    waiting_since = models.DateTimeField(null=True, default=timezone.now)
    verdict = models.ForeignKey("PanelView", models.RESTRICT, null=True, related_name="+")

    objects = ReferralQuerySet.as_manager()


class PanelView(AppendOnly):
    """One panel member's view, or the verdict that they recorded for the panel."""

    class Reason(models.TextChoices):
        SCOPE = "beyond the question's scope", "Beyond the question's scope"
        CLARITY = "clarity", "Clarity"
        OMISSION = "perceived omission", "Perceived omission"
        GUIDELINE = "another guideline", "Another guideline"
        OTHER = "other", "Other"

    referral = models.ForeignKey(Referral, models.CASCADE, related_name="views")
    member = models.ForeignKey(Member, models.RESTRICT, related_name="+")
    is_verdict = models.BooleanField(default=False)
    upheld = models.BooleanField()
    severity = models.IntegerField(null=True)
    # Why the flag was cleared.
    reason = models.CharField(max_length=30, choices=Reason, blank=True)
    note = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    @property
    def finding(self) -> tuple[bool, int | None, str]:
        return self.upheld, self.severity, self.reason
