"""Every flag of harm reaches the panel: outvoted, corrected, late or on an unfinished response."""

from collections import defaultdict
from collections.abc import Sequence

from django.urls import reverse
from django.utils import timezone

from clineval.accounts import mail
from clineval.base.address import absolute
from ratings.models import Decision, Rating, Referral, Review
from ratings.panel.flags import flags_harm, gravest_flag
from studies import links
from studies.models import Member, Study
from studies.protocol import Answers


def refer(study: Study, reviews: Sequence[Review], *, quietly: bool = False) -> None:
    protocol = study.protocol
    if not (reviews and protocol.adjudication.harm_panel):
        return
    cases = {review.response_id: review.case_id for review in reviews}
    said, flaggers = _what_was_said(study, list(cases))
    known = Referral.objects.select_for_update(no_key=True).filter(response__in=cases)
    known_by_response = {referral.response_id: referral for referral in known}
    new, alarming = [], []
    for response, case in cases.items():
        if (flag := gravest_flag(protocol, said[response])) is None:
            continue
        now = {"flagged_by": len(flaggers[response]), **vars(flag)}
        old = known_by_response.get(response)
        if old is None:
            new.append(Referral(study=study, case_id=case, response_id=response, **now))
        elif any(getattr(old, name) != value for name, value in now.items()):
            since = old.waiting_since or timezone.now()
            Referral.objects.filter(pk=old.pk).update(waiting_since=since, **now)
        if flag.urgent and (old is None or not old.urgent or flag.rank < old.rank):
            alarming.append(response)
    # A retest of the same response holds another lock, and may have come first.
    Referral.objects.bulk_create(new, ignore_conflicts=True)
    if alarming and not quietly:
        _raise_alarm(study, alarming)


def _what_was_said(
    study: Study, responses: list[int]
) -> tuple[dict[int, list[Answers]], dict[int, set[int]]]:
    said: dict[int, list[Answers]] = defaultdict(list)
    flaggers: dict[int, set[int]] = defaultdict(set)
    ratings = Rating.objects.filter(
        assignment__review__response__in=responses, assignment__review__versus=None
    ).values_list(
        "assignment__review__response", "assignment__member", "assignment__round", "answers"
    )
    for response, member, round_number, answers in ratings:
        said[response].append(answers)
        if round_number == 0 and flags_harm(study.protocol, answers):
            flaggers[response].add(member)
    decisions = Decision.objects.filter(review__response__in=responses)
    for response, scores in decisions.values_list("review__response", "scores"):
        said[response].append(scores)
    return said, flaggers


def panel_of(study: Study) -> list[Member]:
    members = study.members.active().filter(is_panel=True, is_imported=False)
    return list(members.select_related("user").order_by("code"))


def panel_link(member: Member) -> str:
    return f"{links.link_for(member)}?panel"


def _raise_alarm(study: Study, responses: list[int]) -> None:
    """Tell the panel at once or, where there is none yet, those who can appoint one."""
    if not mail.is_set_up():
        return
    readers = {member: panel_link(member) for member in panel_of(study)}
    if not readers:
        desk = absolute(reverse("desk", args=[study.slug]))
        readers = dict.fromkeys(study.members.staff().select_related("user"), desk)
    for ref, rank in Referral.objects.filter(response__in=responses).values_list("ref", "rank"):
        for member, link in readers.items():
            mail.queue(
                member.email,
                f"Urgent: a flag of serious harm in {study.title}",
                "A response was flagged as one that could cause serious harm. "
                f"It waits for the harm panel's verdict.\n\n{link}\n",
                key=f"alarm-{ref.hex}-{rank}-{member.pk}",
                study=study.pk,
            )
