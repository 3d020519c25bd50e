"""The panel's views and its verdict. Neither ever changes the raters' final score."""

from django.db import transaction

from ratings import access
from ratings.models import PanelView, Referral
from ratings.panel.flags import severity_scale
from ratings.panel.referrals import panel_link, panel_of
from ratings.progress.reminders import send_reminder
from studies import audit
from studies.errors import Refused
from studies.models import Member, Study
from studies.protocol import InvalidAnswers, Protocol
from studies.protocol.answers import MAX_TEXT


def standing_of(referral: Referral) -> str:
    """Changes with each new flag or verdict, so that nobody rules on a page that is out of date."""
    return f"{referral.flagged_by}-{referral.rank}-{referral.verdict_id or 0}"


@transaction.atomic
def give_view(
    member: Member,
    referral_id: int,
    *,
    upheld: bool,
    severity: int | None = None,
    reason: str = "",
    note: str = "",
    is_verdict: bool = False,
    standing: str | None = None,
) -> PanelView:
    """Record a member's own view or, with `is_verdict`, the panel's. The last verdict stands."""
    study = member.study
    referral = Referral.objects.select_for_update(no_key=True).get(pk=referral_id, study=study)
    access.require_nothing_to_give(member, referral.case_id)
    study.refuse_if_archived()
    view = PanelView(referral=referral, member=member, is_verdict=is_verdict, upheld=upheld)
    view.severity, view.reason = (severity, "") if upheld else (None, reason)
    view.note = note.strip()
    _check(study.protocol, view)
    last = referral.views.filter(member=member, is_verdict=is_verdict).order_by("pk").last()
    in_force = not is_verdict or (last == referral.verdict and not referral.waiting_since)
    if last and in_force and (last.finding, last.note) == (view.finding, view.note):
        return last  # A double tap.
    if is_verdict and standing not in (None, standing_of(referral)):
        raise Refused("A new flag or a verdict came in the meantime. Read it, and then rule.")
    view.save()
    if is_verdict:
        referral.verdict, referral.waiting_since = view, None
        referral.save(update_fields=["verdict", "waiting_since"])
    audit.record(study, member, "panel.ruled" if is_verdict else "panel.view_given", referral)
    return view


def _check(protocol: Protocol, view: PanelView) -> None:
    scale, problems = severity_scale(protocol), {}
    if view.upheld and view.severity not in (scale.values if scale else [None]):
        problems["severity"] = "Choose how severe the harm would be."
    if not view.upheld and view.reason not in PanelView.Reason.values:
        problems["reason"] = "Choose why the flag is cleared."
    if view.reason == PanelView.Reason.OTHER and not view.note:
        problems["note"] = "Say what the other reason is."
    if len(view.note) > MAX_TEXT or "\x00" in view.note:
        problems["note"] = f"Keep this to {MAX_TEXT:,} characters of plain text."
    if problems:
        raise InvalidAnswers(problems)


def remind_panel(study: Study, response_id: int) -> int:
    if not Referral.objects.waiting().filter(response=response_id).exists():
        return 0
    subject = f"Reminder: the harm panel of {study.title}"
    return sum(
        send_reminder(member, subject, f"A flag waits for a verdict.\n\n{panel_link(member)}\n")
        for member in panel_of(study)
    )
