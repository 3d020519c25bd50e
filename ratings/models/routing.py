from django.db import models
from django.utils import timezone

from studies.models import Study


class Routing(models.Model):
    """Where `reconcile` left off."""

    study = models.OneToOneField(Study, models.CASCADE, primary_key=True, related_name="+")
    # False while a study holds only imported history, for which nobody is given work.
    launched = models.BooleanField(default=False)
    # How many plans have been written. With the study's plan seed, it seeds the next.
    plans = models.PositiveIntegerField(default=0)
    # What the study looked like at the last full pass, and the last audit row seen.
    fingerprint = models.CharField(max_length=64, blank=True)
    raters = models.JSONField(default=list)
    last_event = models.BigIntegerField(default=0)
    overdue = models.PositiveIntegerField(default=0)
    swept_at = models.DateTimeField(null=True)
    leased_until = models.DateTimeField(default=timezone.now)
    # The responses that are short of raters, as `ratings.assigning.gaps` sums them up.
    gaps = models.JSONField(default=list)


class Snapshot(models.Model):
    """Figures for a page that a large study takes too long to work out in a request."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="+", db_index=False)
    name = models.CharField(max_length=20)
    figures = models.JSONField(null=True)
    asked_at = models.DateTimeField(null=True)
    taken_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint("study", "name", name="one_snapshot_per_name")]
