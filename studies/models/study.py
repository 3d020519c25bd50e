import secrets

from django.db import models
from django.urls import reverse
from django.utils import timezone

from clineval.base.evidence import AppendOnly
from studies.errors import Refused
from studies.protocol import Protocol, parse_protocol

# By hash, so that an entry never goes stale and a request need not load the document.
_parsed: dict[str, Protocol] = {}


def new_seed() -> int:
    return secrets.randbelow(2**31)


def new_plan_seed() -> str:
    return secrets.token_hex(16)


class StudyQuerySet(models.QuerySet["Study"]):
    def lock(self, pk: int) -> "Study":
        # `no_key`: rows that merely point to the study, such as ratings' audit rows, do not wait.
        return self.select_for_update(no_key=True).get(pk=pk)


class Study(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft"
        RUNNING = "running"
        CLOSED = "closed"
        ARCHIVED = "archived"

    NEXT_STATES = {
        State.DRAFT: {State.RUNNING},
        State.RUNNING: {State.CLOSED},
        State.CLOSED: {State.ARCHIVED},
        State.ARCHIVED: {State.CLOSED},
    }

    slug = models.SlugField(unique=True)
    title = models.CharField(max_length=200)
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    # Any of the staff may read this one, so it draws only what says nothing of a system: cases
    # and resamples.
    seed = models.PositiveIntegerField(default=new_seed)
    # Draws each rater's order, pairs and sides. It would give the key away, so it is part of it.
    plan_seed = models.CharField(max_length=32, default=new_plan_seed)
    document = models.JSONField()
    protocol_hash = models.CharField(max_length=64)
    # The number of the ProtocolVersion in force; 0 until the protocol is frozen.
    protocol_number = models.PositiveIntegerField(default=0)
    # Made by a demo account. Only the studies that the demo itself adds are also simulated.
    is_demo = models.BooleanField(default=False)
    is_simulated = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    launched_at = models.DateTimeField(null=True)
    closed_at = models.DateTimeField(null=True)
    unblinded_at = models.DateTimeField(null=True)
    # Set from when it is deleted until a task has removed the last of its rows.
    deleted_at = models.DateTimeField(null=True)

    objects = StudyQuerySet.as_manager()

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.slug])

    @property
    def protocol(self) -> Protocol:
        if protocol := _parsed.get(self.protocol_hash):
            return protocol
        if len(_parsed) > 200:
            _parsed.clear()
        protocol = _parsed[self.protocol_hash] = parse_protocol(self.document)
        return protocol

    def set_protocol(self, protocol: Protocol) -> None:
        self.document, self.protocol_hash = protocol.document(), protocol.hash()

    @property
    def is_draft(self) -> bool:
        return self.state == self.State.DRAFT

    @property
    def is_running(self) -> bool:
        return self.state == self.State.RUNNING

    @property
    def is_over(self) -> bool:
        return self.state in (self.State.CLOSED, self.State.ARCHIVED)

    def refuse_if_archived(self) -> None:
        if self.state == self.State.ARCHIVED:
            raise Refused("This study is archived, so nothing in it can change.")


class ProtocolVersion(AppendOnly):
    study = models.ForeignKey(Study, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    document = models.JSONField()
    hash = models.CharField(max_length=64)
    reason = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint("study", "number", name="one_version_per_number")]
