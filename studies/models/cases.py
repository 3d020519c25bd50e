from django.db import models
from django.utils import timezone

from studies.models.study import Study


class CaseQuerySet(models.QuerySet["Case"]):
    def usable(self) -> "CaseQuerySet":
        """Those that may go to a model or a rater."""
        return self.filter(excluded_reason="", needs_review=False)

    def held(self) -> "CaseQuerySet":
        """Those that wait for a review of their likely identifiers."""
        return self.filter(excluded_reason="", needs_review=True)


class Case(models.Model):
    class AgeGroup(models.TextChoices):
        ADULT = "adult"
        CHILD = "child"

    study = models.ForeignKey(Study, models.CASCADE, related_name="cases")
    code = models.CharField(max_length=200)
    text = models.TextField(blank=True)
    # Text under the keys of the protocol's case sections. What models and raters must not see
    # has a column of its own, so that their queries can leave it out.
    sections = models.JSONField(default=dict, blank=True)
    withheld = models.JSONField(default=dict, blank=True)
    reference = models.TextField(blank=True)
    # Its checklist, a criterion to a line: see studies.protocol.criteria.
    criteria = models.TextField(blank=True)
    # Who wrote it: a member's e-mail address or code, or any name. Never shown to raters.
    author = models.CharField(max_length=254, blank=True)
    metadata = models.JSONField(default=dict, blank=True)

    specialties = models.JSONField(default=list, blank=True)
    medication = models.BooleanField(default=False)
    age_group = models.CharField(max_length=10, choices=AgeGroup, blank=True)

    excluded_reason = models.CharField(max_length=300, blank=True)
    # It holds likely identifiers that nobody has cleared or dismissed yet.
    needs_review = models.BooleanField(default=False)
    # Likely identifiers, still in the text, that someone has found to be harmless.
    dismissed = models.JSONField(default=list, blank=True)
    # A keyed hash of the wording as first added, by which a file imported again finds its case.
    fingerprint = models.CharField(max_length=32, blank=True)
    # A hash of the glossary's proposals when they were last declined.
    declined = models.CharField(max_length=32, blank=True)
    # Someone has found that it only looks like a duplicate.
    is_distinct = models.BooleanField(default=False)
    # Its random place from 0 to 1, once drawn. Clinicians rate those below the sample's share.
    draw = models.FloatField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    objects = CaseQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint("study", "code", name="one_case_per_code")]
        indexes = [
            models.Index(fields=["study", "excluded_reason", "needs_review"], name="usable_cases")
        ]

    def __str__(self) -> str:
        return self.code
