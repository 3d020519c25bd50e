from uuid import uuid4

from django.db import models
from django.utils import timezone

from studies.models.members import Member
from studies.models.study import Study


class Preparation(models.Model):
    """What a study keeps for preparing its cases."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="+")
    # A list of [term, expansion, unit].
    glossary = models.JSONField(default=list)
    # Names of people and institutions to look for.
    listed = models.JSONField(default=list)
    # Under a metadata column, the percentage of cases wanted for each of its values.
    targets = models.JSONField(default=dict)

    # Counts changes to the cases. The search for duplicates is up to date when the two are equal.
    revision = models.PositiveIntegerField(default=0)
    searched_revision = models.PositiveIntegerField(default=0)
    searching_until = models.DateTimeField(default=timezone.now)
    # A list of [case id, id of the earlier case that it repeats, similarity].
    duplicates = models.JSONField(default=list)


class Sample(models.Model):
    """One random draw of cases. The latest is in force unless it was undone."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="samples")
    seed = models.PositiveIntegerField()
    stratified_by = models.CharField(max_length=300, blank=True)
    # A list of [stratum, cases to choose from, cases drawn].
    strata = models.JSONField()
    undone = models.BooleanField(default=False)
    drawn_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        pool, drawn = (sum(stratum[index] for stratum in self.strata) for index in (1, 2))
        how = f"stratified by {self.stratified_by}, " if self.stratified_by else ""
        return f"{drawn:,} of {pool:,} cases were drawn at random ({how}seed {self.seed})."


class Upload(models.Model):
    """A file between upload and import. Its content may identify patients, so it is short-lived."""

    class State(models.TextChoices):
        PREVIEW = "preview"
        QUEUED = "queued"
        DONE = "done"

    id = models.UUIDField(primary_key=True, default=uuid4)
    member = models.ForeignKey(Member, models.CASCADE, related_name="+")
    filename = models.CharField(max_length=255)
    # The preview's form as it was last sent.
    form = models.JSONField(default=dict)
    state = models.CharField(max_length=10, choices=State, default=State.PREVIEW)
    # What a queued import is doing, what it added, or why it was refused.
    result = models.TextField(blank=True)
    leased_until = models.DateTimeField(default=timezone.now)
    created_at = models.DateTimeField(default=timezone.now)


class UploadContent(models.Model):
    """Apart from its Upload, because SQLite rewrites a whole row to change any of it."""

    upload = models.OneToOneField(Upload, models.CASCADE, primary_key=True, related_name="+")
    data = models.BinaryField()
    # REDCap's data dictionary, if one came with it.
    dictionary = models.BinaryField(default=b"")
