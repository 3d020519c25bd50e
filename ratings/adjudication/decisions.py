"""Recording what a consensus meeting decided."""

from collections.abc import Mapping
from dataclasses import replace

from django.db import transaction

from ratings import access
from ratings.adjudication.advancing import advance_many
from ratings.adjudication.dossier import Dossier, load_dossier
from ratings.adjudication.evidence import Final, How, Need
from ratings.adjudication.voting import check_scores
from ratings.models import Decision, Review
from studies import audit
from studies.errors import Refused
from studies.models import Member
from studies.protocol import Protocol


def check_decision(protocol: Protocol, dossier: Dossier, given: Mapping[str, object]) -> Decision:
    """An unsaved decision, if the rule would make every one of its scores final."""
    if protocol.adjudication.rule == "none" or not dossier.review.is_adjudicated:
        raise Refused("These ratings are analysed as given, so there is nothing to decide.")
    scores = check_scores(protocol, given)
    decision = Decision(review=dossier.review, scores=scores, about=dossier.scores_on(list(scores)))
    if not scores:
        if not (dossier.decision and dossier.decision.scores):
            raise Refused("Give the score that was decided on at least one dimension.")
        return decision  # It withdraws the one before.
    outcome = replace(dossier, decision=decision).outcome(protocol)
    if outcome.need == Need.RATINGS:
        raise Refused("A decision cannot stand in for the independent ratings that are missing.")
    if outcome.need == Need.THIRD:
        raise Refused("With no third rating, decide every dimension on which the two differ.")
    for dimension in protocol.scales:
        decided = scores.get(dimension.key)
        if decided is None or outcome.settled.get(dimension.key) == Final(decided, How.DECISION):
            continue
        parent = (
            protocol.dimension(dimension.asked_when.dimension) if dimension.asked_when else None
        )
        raise Refused(
            f"{dimension.name} can be decided only when the final score for "
            f"{parent.name if parent else 'its parent'} is known and lets it be asked."
        )
    return decision


@transaction.atomic
def record_decision(
    coordinator: Member,
    review_id: int,
    scores: Mapping[str, object],
    *,
    participants: str,
    reason: str,
    follows: int | None = None,
) -> Decision:
    """It replaces any earlier decision; with no scores, it hands the response back to the rule.

    `follows` is the id of the decision that the coordinator had before them, if there was one.
    """
    study = coordinator.study
    review = Review.objects.lock(review_id)
    access.require_nothing_to_give(coordinator, review.case_id)
    study.refuse_if_archived()
    if not (participants.strip() and reason.strip()):
        raise Refused("Say who took part, and why they decided as they did.")
    dossier = load_dossier(review)
    if dossier.excluded:
        raise Refused("This response is excluded, so it gets no final scores. Include it first.")
    if follows != (dossier.decision.pk if dossier.decision else None):
        raise Refused("Another decision was recorded in the meantime. Read it before replacing it.")
    decision = check_decision(study.protocol, dossier, scores)
    decision.participants, decision.reason = participants.strip(), reason.strip()
    decision.recorded_by = coordinator
    decision.save()
    review.discussed = True
    review.save(update_fields=["discussed"])
    advance_many(study, [review])
    audit.record(
        study, coordinator, "decision.recorded", decision, dimensions=list(decision.scores)
    )
    return decision
