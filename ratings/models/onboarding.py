from django.db import models
from django.utils import timezone

from studies.models import Member, Study
from studies.protocol.criteria import Criterion, read_criteria


class StandingQuerySet(models.QuerySet["Standing"]):
    def of(self, member: Member) -> "Standing":
        return self.get_or_create(member=member)[0]

    def lock(self, member: Member) -> "Standing":
        return self.select_for_update(no_key=True).get_or_create(member=member)[0]


class Standing(models.Model):
    """Where a rater stands: what they did before rating, and whether they are still at it."""

    class Training(models.TextChoices):
        OPEN = "open"
        FAILED = "failed"  # The attempt is over; `tries_left` says whether another may follow.
        PASSED = "passed"
        WAIVED = "waived"
        NOT_ASKED = "not_asked"  # The study had no training when they began to rate.

    member = models.OneToOneField(Member, models.CASCADE, primary_key=True, related_name="+")
    # Hashes of the words that they saw, so that amended words are shown again.
    instructions_hash = models.CharField(max_length=64, blank=True)
    consent_hash = models.CharField(max_length=64, blank=True)
    consented_at = models.DateTimeField(null=True)
    interests = models.TextField(blank=True)
    declared_at = models.DateTimeField(null=True)
    profiled_at = models.DateTimeField(null=True)
    key_confirmed_at = models.DateTimeField(null=True)
    examples_seen_at = models.DateTimeField(null=True)
    training = models.CharField(max_length=10, choices=Training, default=Training.OPEN)
    attempt = models.PositiveSmallIntegerField(default=1)
    extra_attempts = models.PositiveSmallIntegerField(default=0)
    percent = models.PositiveSmallIntegerField(null=True)
    # Set when no step is left, so that the rating page need not work that out each time.
    cleared_for = models.CharField(max_length=70, blank=True)

    withdrawn_at = models.DateTimeField(null=True)
    # A coordinator withdrew them, so they cannot rejoin by themselves.
    stood_down = models.BooleanField(default=False)
    # Their overdue work went to others. They get more only if they ask, or nobody else can.
    lapsed_at = models.DateTimeField(null=True)
    reminded_at = models.DateTimeField(null=True)

    objects = StandingQuerySet.as_manager()

    def tries_left(self, allowed: int) -> int:
        return max(0, allowed + self.extra_attempts - self.attempt)


class TrainingItem(models.Model):
    """A response with reference scores. It is no Case or Response, so no result can include it."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="+")
    case = models.TextField()
    response = models.TextField()
    versus = models.TextField(blank=True)  # The second response, when two are compared.
    criteria = models.TextField(blank=True)
    reference = models.JSONField()
    explanation = models.TextField(blank=True)
    # An example is shown with its scores; any other is scored by the rater first.
    is_example = models.BooleanField(default=False)
    is_removed = models.BooleanField(default=False)

    class Meta:
        ordering = ["pk"]

    @property
    def is_pair(self) -> bool:
        return bool(self.versus)

    @property
    def checklist(self) -> list[Criterion]:
        return read_criteria(self.criteria)


class TrainingAnswer(models.Model):
    item = models.ForeignKey(TrainingItem, models.CASCADE, related_name="+")
    member = models.ForeignKey(Member, models.CASCADE, related_name="+", db_index=False)
    attempt = models.PositiveSmallIntegerField()
    answers = models.JSONField()
    seconds = models.FloatField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint("member", "attempt", "item", name="one_answer_per_attempt")
        ]
