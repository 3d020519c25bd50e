from django.db import models
from django.utils import timezone

from studies.models.cases import Case
from studies.models.study import Study


class System(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="systems")
    name = models.CharField(max_length=200)
    # Empty until the protocol is frozen: see studies.key.assign_letters.
    letter = models.CharField(max_length=4, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint("study", "name", name="one_system_per_name"),
            models.UniqueConstraint(
                "study", "letter", condition=~models.Q(letter=""), name="one_system_per_letter"
            ),
        ]


class ResponseQuerySet(models.QuerySet["Response"]):
    def ratable(self) -> "ResponseQuerySet":
        return self.filter(
            outcome=Response.Outcome.ANSWERED,
            excluded_reason="",
            case__excluded_reason="",
            case__needs_review=False,
        )


class Response(models.Model):
    class Outcome(models.TextChoices):
        ANSWERED = "answered"
        TRUNCATED = "truncated"
        REFUSED = "refused"
        FILTERED = "filtered"
        EMPTY = "empty"
        NO_SOURCES = "no_sources"
        USER_ERROR = "user_error"
        FAILED = "failed"

    study = models.ForeignKey(Study, models.CASCADE, related_name="responses")
    case = models.ForeignKey(Case, models.CASCADE, related_name="responses")
    system = models.ForeignKey(System, models.CASCADE, related_name="responses")
    repeat = models.PositiveSmallIntegerField(default=1)
    outcome = models.CharField(max_length=12, choices=Outcome, default=Outcome.ANSWERED)
    # As the system wrote it, for key holders alone; `text` is that after masking and reformatting.
    original = models.TextField(blank=True)
    text = models.TextField(blank=True)
    # A list of {"title": ..., "text": ..., "url": ...}; the marker [1] is the first.
    citations = models.JSONField(default=list, blank=True)
    # For a clinician's answer: a member's e-mail address or code, or any name.
    author = models.CharField(max_length=254, blank=True)
    excluded_reason = models.CharField(max_length=300, blank=True)
    # A person has edited `text`.
    reformatted = models.BooleanField(default=False)
    # A keyed hash of `original` as it was before an identifier was removed from it, if one was.
    fingerprint = models.CharField(max_length=32, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    objects = ResponseQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint("case", "system", "repeat", name="one_response_per_repeat")
        ]
        # Every rating page asks whether each system cites.
        indexes = [
            models.Index(fields=["system"], condition=~models.Q(citations=[]), name="citing"),
            models.Index(
                fields=["study"], condition=~models.Q(text=models.F("original")), name="masked"
            ),
            models.Index(fields=["study"], condition=models.Q(reformatted=True), name="edited"),
            models.Index(fields=["study"], condition=models.Q(text=""), name="without_text"),
            models.Index(fields=["system", "outcome"], name="outcomes_by_system"),
            # The scheduler asks often what can be rated; this answers without reading any text.
            models.Index(
                fields=["study", "outcome", "excluded_reason", "case"], name="ratable_responses"
            ),
        ]
