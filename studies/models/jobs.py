from uuid import uuid4

from django.conf import settings
from django.db import models
from django.utils import timezone

from studies.models.members import Member


class Job(models.Model):
    """A request that was left to a worker. It may hold clinical text, so it is short-lived."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    member = models.ForeignKey(Member, models.CASCADE, null=True, related_name="+")
    path = models.TextField()
    # The rest of the request, until it is answered; and then the answer.
    asked = models.JSONField(null=True)
    answer = models.JSONField(null=True)
    # Null until a worker takes it. Only one ever does.
    leased_until = models.DateTimeField(null=True)
    step = models.CharField(max_length=300, blank=True)
    share_done = models.FloatField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    seen_at = models.DateTimeField(null=True)

    @property
    def was_interrupted(self) -> bool:
        return not self.answer and bool(self.leased_until and self.leased_until < timezone.now())


class JobFile(models.Model):
    job = models.ForeignKey(Job, models.CASCADE, related_name="files")
    field = models.TextField()
    name = models.TextField()
    data = models.BinaryField()
