"""Invitations. A rating link is copied by a coordinator, or mailed where mail is set up."""

from collections.abc import Iterable, Iterator
from datetime import timedelta
from urllib.parse import quote

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from clineval.accounts import mail
from clineval.accounts.links import sign_in_link
from clineval.base.address import absolute
from studies import audit, links
from studies.audit import Actor
from studies.models import Member, Study

# A second press within this time is taken for a slip, and sends nothing.
REPEAT_AFTER = timedelta(minutes=5)


def can_mail(study: Study) -> bool:
    """Anyone who has seen the demo's links can act in its studies, so those never send mail."""
    return mail.is_set_up() and not study.is_demo


def has_link(member: Member) -> bool:
    has_work = (member.is_rater or member.is_panel) and not member.is_imported
    return has_work and not member.removed_at


def link_to_copy(member: Member, copier: Member) -> str:
    return links.link_to_copy(member, copier) if has_link(member) else ""


def can_be_invited(member: Member) -> bool:
    reachable = member.user is not None and member.user.is_active
    return reachable and not member.removed_at and not member.is_imported


@transaction.atomic
def invite(members: Iterable[Member], actor: Actor) -> int:
    """Mail those who can be mailed, and say how many they are."""
    now, sent = timezone.now(), []
    for member in members:
        recently = member.invited_at and now - member.invited_at < REPEAT_AFTER
        if recently or not can_mail(member.study) or not can_be_invited(member):
            continue
        link = links.link_for(member) if has_link(member) else ""
        letter = _letter(member, link, _way_in(member))
        if mail.queue(member.email, _subject(member), letter, study=member.study_id):
            member.invited_at = now
            sent.append(member)
    if sent:
        Member.objects.filter(pk__in=[member.pk for member in sent]).update(invited_at=now)
        audit.record(sent[0].study, actor, "members.invited", codes=[m.code for m in sent])
    return len(sent)


@transaction.atomic
def replace_link(member: Member, actor: Actor) -> None:
    """Revoke a member's link. The new one has been neither sent nor opened."""
    links.revoke_link(member, actor)
    member.invited_at = member.link_opened_at = None
    member.save(update_fields=["invited_at", "link_opened_at"])


def mailto(member: Member, subject: str, body: str) -> str:
    """A message, opened in the coordinator's own mail program."""
    body = body.replace("\n", "\r\n")
    return f"mailto:{quote(member.email, '@')}?subject={quote(subject, '')}&body={quote(body, '')}"


def invitation_to_write(member: Member, link: str) -> str:
    """It never opens an account, since the coordinator reads it."""
    return mailto(member, _subject(member), _letter(member, link, ""))


def _subject(member: Member) -> str:
    return _("Invitation: %(study)s") % {"study": member.study.title}


def _letter(member: Member, link: str, way_in: str) -> str:
    paragraphs = [_("You are invited to take part in “%(study)s”.") % {"study": member.study.title}]
    if link:
        paragraphs += [
            *_the_work(member),
            _("This link opens your work, on a computer or a phone. You need no password."),
            link,
            _("Keep this message: the link lasts for the whole study. It is yours alone."),
        ]
        if member.study.is_draft:
            paragraphs.append(_("There will be responses to read once the study has started."))
    return "\n\n".join(filter(None, [*paragraphs, way_in])) + "\n"


def _the_work(member: Member) -> Iterator[str]:
    design = member.study.protocol.design
    if member.is_rater:
        yield _(
            "You will score answers to clinical questions, without knowing who or what wrote them. "
            "Allow about %(minutes)s min for each. You can stop at any point and go on later."
        ) % {"minutes": f"{design.minutes_per_rating:g}"}
    if member.is_panel:
        yield _("On the harm panel, you will review the answers that raters flag as harmful.")


def _way_in(member: Member) -> str:
    if member.user is None or "coordinator" not in member.roles:
        return ""
    if member.user.has_usable_password():
        return f"Sign in to help run the study:\n\n{absolute(member.study.get_absolute_url())}"
    return (
        "To help run the study, set a password through this link. It works once, within three "
        f"days.\n\n{sign_in_link(member.user)}"
    )
