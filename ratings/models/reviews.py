from uuid import uuid4

from django.db import models
from django.utils import timezone

from clineval.base.indexes import where_set
from studies.models import Case, Response, Study


class ReviewQuerySet(models.QuerySet["Review"]):
    def of(self, study: Study) -> "ReviewQuerySet":
        """Those that its results rest on: no retest, and none that only a judge called for."""
        return self.filter(study=study, purpose=Review.Purpose.STUDY)

    def lock(self, pk: int) -> "Review":
        return self.select_for_update(no_key=True, of=["self"]).get(pk=pk)


class Review(models.Model):
    """All the rating of one response, or of two side by side. Lock it before changing any of it."""

    class Purpose(models.TextChoices):
        STUDY = "study"
        RETEST = "retest"
        JUDGE_FLAGGED = "judge_flagged"

    class State(models.TextChoices):
        RATING = "rating"
        THIRD = "third"
        DELPHI = "delphi"
        DECISION = "decision"
        RESOLVED = "resolved"
        UNFINISHED = "unfinished"
        EXCLUDED = "excluded"

    study = models.ForeignKey(Study, models.CASCADE, related_name="+", db_index=False)
    case = models.ForeignKey(Case, models.RESTRICT, related_name="+")
    response = models.ForeignKey(Response, models.RESTRICT, related_name="+")
    versus = models.ForeignKey(
        Response, models.RESTRICT, null=True, related_name="+", db_index=False
    )
    purpose = models.CharField(max_length=15, choices=Purpose, default=Purpose.STUDY)
    state = models.CharField(max_length=12, choices=State, default=State.RATING)
    state_since = models.DateTimeField(default=timezone.now)
    # How many independent ratings the design asks for, before any third review.
    needed = models.PositiveSmallIntegerField()
    # For addresses: the order of numbered rows could give systems away.
    ref = models.UUIDField(default=uuid4, unique=True)
    # The version of its latest Resolution; 0 before the first.
    resolution_number = models.PositiveSmallIntegerField(default=0)
    # It has a Delphi round or a decision. Most never do, and saving a rating skips those tables.
    discussed = models.BooleanField(default=False)
    # A score was corrected after a decision on it. The decision stands until someone reviews it.
    recheck = models.BooleanField(default=False)

    objects = ReviewQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(
                fields=["study", "state", "purpose", "state_since", "ref"], name="reviews_by_state"
            ),
            models.Index("study", condition=models.Q(recheck=True), name="decisions_to_review"),
            where_set("versus", "reviews_of_pairs"),
        ]
        constraints = [
            models.UniqueConstraint(
                "response",
                "purpose",
                condition=models.Q(versus=None),
                name="one_review_per_response",
            ),
            models.UniqueConstraint("response", "versus", "purpose", name="one_review_per_pair"),
        ]

    def swaps(self, slot: int) -> bool:
        """The raters of a pair take turns at seeing it each way round."""
        return self.versus_id is not None and slot % 2 == 0

    @property
    def is_adjudicated(self) -> bool:
        """Retests and the like are analysed as given, whatever the protocol's rule."""
        return self.purpose == self.Purpose.STUDY and self.versus_id is None
