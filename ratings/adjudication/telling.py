"""Whom a coordinator must tell by hand that work waits, and a message for each of them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from clineval.accounts import mail
from ratings.adjudication.waiting import Waiting
from studies.models import Member
from studies.team.invitations import has_link, link_to_copy, mailto
from studies.words import counted


@dataclass(frozen=True)
class Letter:
    member: Member
    summary: str
    text: str
    mailto: str


def letters(viewer: Member, waits: Iterable[Waiting]) -> list[Letter]:
    """For those whom no mail reaches. A third rater's never says that they are third."""
    by_member: dict[Member, list[Waiting]] = defaultdict(list)
    for waiting in waits:
        for member in waiting.asked:
            if has_link(member) and member != viewer and not (mail.is_set_up() and member.user_id):
                member.study = viewer.study
                by_member[member].append(waiting)
    return [_letter(viewer, member, by_member[member]) for member in sorted(by_member, key=str)]


def _letter(viewer: Member, member: Member, waits: list[Waiting]) -> Letter:
    counts = Counter(waiting.task for waiting in waits)
    deadlines = [waiting.until for waiting in waits if waiting.until and waiting.task == "vote"]
    context = {
        "member": member,
        "counts": dict(counts),
        "deadline": min(deadlines, default=None),
        "link": link_to_copy(member, viewer),
    }
    text = render_to_string("adjudication/letter.txt", context).strip()
    summary = ", ".join(counted(count, task) for task, count in sorted(counts.items()))
    subject = _("You are needed: %(study)s") % {"study": viewer.study.title}
    return Letter(member, summary, text, mailto(member, subject, text))
