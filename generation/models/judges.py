from django.db import models
from django.utils import timezone

from clineval.base.evidence import AppendOnly
from clineval.base.indexes import where_set
from generation.judges.parts import parts_of
from generation.models.recipes import Recipe
from studies.models import Response, Study


class Judge(models.Model):
    class Strategy(models.TextChoices):
        BASELINE = "baseline", "Baseline: choose the score that fits"
        TOP_DOWN = "top-down", "Top-down: start at the best score and deduct"
        BOTTOM_UP = "bottom-up", "Bottom-up: start at the worst score and add"

    study = models.ForeignKey(Study, models.CASCADE, related_name="+")
    name = models.CharField(max_length=200)
    # Its `repeats` are the judge's runs. Empty when the scores were made elsewhere.
    recipe = models.OneToOneField(Recipe, models.CASCADE, null=True, related_name="judge")
    strategy = models.CharField(max_length=10, choices=Strategy, default=Strategy.BASELINE)
    # Off for a server that refuses a JSON schema. The prompt states the shape either way.
    sends_schema = models.BooleanField(default=True)

    class Meta:
        constraints = [models.UniqueConstraint("study", "name", name="one_judge_per_name")]

    def __str__(self) -> str:
        return self.name


class JudgeScoreQuerySet(models.QuerySet["JudgeScore"]):
    def of(self, study: Study) -> "JudgeScoreQuerySet":
        """Those given under the rubric as it now reads."""
        return self.filter(judge__study=study, part__in=list(parts_of(study.protocol)))


class JudgeScore(AppendOnly):
    """A judge's answers to one part of the rubric, for one response in one run."""

    judge = models.ForeignKey(Judge, models.CASCADE, related_name="scores", db_index=False)
    response = models.ForeignKey(Response, models.CASCADE, related_name="+")
    # For a preference, the response that was shown second.
    versus = models.ForeignKey(
        Response, models.CASCADE, null=True, related_name="+", db_index=False
    )
    run = models.PositiveSmallIntegerField()
    # A digest of the part's questions: see generation.judges.parts.
    part = models.CharField(max_length=16)
    answers = models.JSONField()
    reasons = models.JSONField(default=dict)
    harmful = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    objects = JudgeScoreQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                *("judge", "part", "response", "run"),
                condition=models.Q(versus=None),
                name="one_score_per_run",
            ),
            models.UniqueConstraint(
                "judge", "part", "response", "versus", "run", name="one_preference_per_run"
            ),
        ]
        indexes = [
            models.Index("judge", condition=models.Q(harmful=True), name="judged_harmful"),
            where_set("versus", "judged_pairs"),
        ]


class Gate(models.Model):
    """A system's answers are scored as they are made, and made again while they fall short."""

    recipe = models.OneToOneField(Recipe, models.CASCADE, related_name="+")
    judge = models.ForeignKey(Judge, models.RESTRICT, related_name="gates")
    outcome = models.CharField(max_length=50)  # The key of a dimension or composite.
    threshold = models.FloatField()  # The worst score that passes.
    attempts = models.PositiveSmallIntegerField()


class Attempt(models.Model):
    """One try of a gated system. Its score chose the response, so it is no JudgeScore."""

    response = models.ForeignKey(Response, models.CASCADE, related_name="+")
    number = models.PositiveSmallIntegerField()
    outcome = models.CharField(max_length=12)
    text = models.TextField(blank=True)
    answers = models.JSONField(default=dict)
    reasons = models.JSONField(default=dict)
    score = models.FloatField(null=True)
    passed = models.BooleanField()
    kept = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint("response", "number", name="one_attempt_per_number")]
