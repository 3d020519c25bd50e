from django.conf import settings
from django.db import models
from django.utils import timezone

from clineval.base.evidence import AppendOnly
from clineval.base.indexes import where_set
from studies.models.members import Member
from studies.models.study import Study


class AuditEvent(AppendOnly):
    """Who did what. Without a study, it concerns the site: accounts and connections."""

    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="events")
    member = models.ForeignKey(Member, models.RESTRICT, null=True, related_name="+", db_index=False)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False
    )
    # "command line" or "scheduler", when no person did it; "token 12" when one used the API.
    agent = models.CharField(max_length=20, blank=True)
    action = models.CharField(max_length=60)
    subject = models.CharField(max_length=100, blank=True)
    detail = models.JSONField(default=dict)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(fields=["study", "at"], name="events_by_time"),
            models.Index(fields=["study", "action", "at"], name="events_by_action"),
            models.Index(fields=["member", "study", "action", "at"], name="events_by_member"),
            where_set("user", "events_by_account"),
        ]
