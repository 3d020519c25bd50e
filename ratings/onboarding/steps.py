"""What a rater has still to do before rating."""

import hashlib
from enum import StrEnum

from django.db.models import QuerySet
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from clineval.base.prepared import prepared
from ratings.models import Standing
from ratings.onboarding.training import items_for
from studies.models import Member


class Step(StrEnum):
    WITHDRAWN = "withdrawn"
    INSTRUCTIONS = "instructions"
    CONSENT = "consent"
    INTERESTS = "interests"
    PROFILE = "profile"
    KEY = "key"
    EXAMPLES = "examples"
    TRAINING = "training"


STEP_NAMES = {
    Step.INSTRUCTIONS: _("Instructions"),
    Step.CONSENT: _("Consent"),
    Step.INTERESTS: _("Interests"),
    Step.PROFILE: _("About you"),
    Step.KEY: _("Blinding"),
    Step.EXAMPLES: _("Examples"),
    Step.TRAINING: _("Training"),
}


@prepared
def _standing(member_id: int) -> QuerySet[Standing]:
    return Standing.objects.filter(member=member_id)


def next_step(member: Member) -> str | None:
    """The address of the rater's next step, or None when they may rate. One query once they may."""
    cleared_for = f"{member.study.protocol_hash} {int(knows_key(member))}"
    standing = next(iter(_standing(member.pk)), None) or Standing(member=member)
    if member.study.is_over or (standing.cleared_for == cleared_for and not standing.withdrawn_at):
        return None
    if steps_left(member, standing):
        return reverse("onboarding", args=[member.study.slug])
    # In a draft the training may not have been written yet.
    if not member.study.is_draft:
        done = {"training": Standing.Training.NOT_ASKED} if standing.training == "open" else {}
        Standing.objects.update_or_create(
            member=member, defaults={"cleared_for": cleared_for, **done}
        )
    return None


def steps_of(member: Member, standing: Standing) -> dict[Step, bool]:
    """The steps that this study asks of this rater, in order, and whether each is done."""
    protocol = member.study.protocol
    asked, items = protocol.onboarding, items_for(member)
    trained = standing.training not in (Standing.Training.OPEN, Standing.Training.FAILED)
    steps = [
        (
            Step.INSTRUCTIONS,
            protocol.instructions,
            standing.instructions_hash == digest(protocol.instructions),
        ),
        (Step.CONSENT, asked.consent, standing.consent_hash == digest(asked.consent)),
        (Step.INTERESTS, asked.declare_interests, standing.declared_at),
        (Step.PROFILE, asked.profile, standing.profiled_at),
        (Step.KEY, knows_key(member), standing.key_confirmed_at),
        (Step.EXAMPLES, any(i.is_example for i in items), standing.examples_seen_at or trained),
        (Step.TRAINING, any(not i.is_example for i in items), trained),
    ]
    return {step: bool(done) for step, applies, done in steps if applies}


def steps_left(member: Member, standing: Standing) -> list[Step]:
    if standing.withdrawn_at:
        return [Step.WITHDRAWN]
    return [step for step, done in steps_of(member, standing).items() if not done]


def knows_key(member: Member) -> bool:
    """By what they are, not by how they signed in: a rating link does not make anyone forget."""
    return member.holds_key or (member.is_staff and member.study.unblinded_at is not None)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
