import secrets

from django.conf import settings
from django.db import models
from django.utils import timezone

from studies.models.study import Study
from studies.words import counted


def new_link_token() -> str:
    return secrets.token_urlsafe(24)


class MemberQuerySet(models.QuerySet["Member"]):
    def active(self) -> "MemberQuerySet":
        return self.filter(removed_at=None)

    def staff(self) -> "MemberQuerySet":
        return self.active().filter(models.Q(is_admin=True) | models.Q(is_coordinator=True))

    def raters(self) -> "MemberQuerySet":
        """Those who can be given work."""
        return self.active().filter(is_rater=True, is_imported=False)


class Member(models.Model):
    """A person in a study. Evidence points here, so that it outlives their account."""

    ROLES = ("admin", "coordinator", "rater", "panel")
    LINK_ROLES = ("rater", "panel")

    class Profession(models.TextChoices):
        PHYSICIAN = "physician"
        PHARMACIST = "pharmacist"
        NURSE = "nurse"
        PATIENT = "patient"
        OTHER = "other"

    study = models.ForeignKey(Study, models.CASCADE, related_name="members")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    code = models.CharField(max_length=100)
    name = models.CharField(max_length=200, blank=True)

    is_admin = models.BooleanField(default=False)
    is_coordinator = models.BooleanField(default=False)
    is_rater = models.BooleanField(default=False)
    is_panel = models.BooleanField(default=False)
    # Known only from a file of ratings: never assigned work, and never mailed.
    is_imported = models.BooleanField(default=False)
    # When they were given the key, or first shown a response beside its system. Never cleared.
    key_since = models.DateTimeField(null=True)

    group = models.CharField(max_length=200, blank=True)
    profession = models.CharField(max_length=20, choices=Profession, blank=True)
    specialties = models.JSONField(default=list, blank=True)
    # The age groups ("adult", "child") for which they stand in when no specialist is free.
    generalist_for = models.JSONField(default=list, blank=True)
    years = models.PositiveSmallIntegerField(null=True, blank=True)
    cap = models.PositiveIntegerField(null=True, blank=True)

    link_token = models.CharField(max_length=40, unique=True, default=new_link_token)
    joined_at = models.DateTimeField(default=timezone.now)
    invited_at = models.DateTimeField(null=True)  # When the present link was last mailed.
    link_opened_at = models.DateTimeField(null=True)
    removed_at = models.DateTimeField(null=True)
    erased_at = models.DateTimeField(null=True)

    objects = MemberQuerySet.as_manager()

    # Set for the length of a request that came in through a copyable link.
    via_link = False

    class Meta:
        constraints = [
            models.UniqueConstraint("study", "user", name="one_member_per_user"),
            models.UniqueConstraint("study", "code", name="one_member_per_code"),
        ]

    def __str__(self) -> str:
        return self.name or self.code

    @property
    def email(self) -> str:
        return self.user.email if self.user else ""

    @property
    def roles(self) -> set[str]:
        """What they may act as in this request. Ask this, not the `is_` fields, for access."""
        held = {role for role in self.ROLES if getattr(self, f"is_{role}")}
        if self.via_link:
            return held & set(self.LINK_ROLES)
        return held | {"coordinator"} if self.is_admin else held

    @property
    def is_staff(self) -> bool:
        """By what they are, however they signed in."""
        return self.is_admin or self.is_coordinator

    @property
    def role_names(self) -> list[str]:
        """For display, in a fixed order, and without what being an admin implies."""
        shown = self.roles - {"coordinator"} if "admin" in self.roles else self.roles
        return [role for role in self.ROLES if role in shown]

    @property
    def background(self) -> list[str]:
        years = "" if self.years is None else counted(self.years, "year")
        return [fact for fact in (self.group, self.profession, years) if fact]

    @property
    def holds_key(self) -> bool:
        return self.key_since is not None
