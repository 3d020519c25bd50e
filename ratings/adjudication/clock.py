"""Delphi's invitations, reminders and deadlines. Two schedulers may run each step at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django.utils.timesince import timeuntil

from clineval.accounts import mail
from clineval.accounts.models import Mail
from ratings import access
from ratings.adjudication.advancing import advance_many
from ratings.adjudication.holds import held_back, serving
from ratings.models import Assignment, DelphiRound, Heartbeat, Review
from ratings.progress.reminders import send_reminder
from studies import audit, links
from studies.models import Study
from studies.words import counted

# The scheduler comes every 30 seconds. A longer silence than this means that it was down.
LONGEST_PAUSE = timedelta(minutes=2)
REMIND_WITH = timedelta(days=1)


def open_rounds() -> QuerySet[DelphiRound]:
    return DelphiRound.objects.filter(ending="", review__study__state=Study.State.RUNNING)


@contextmanager
def locked(held: DelphiRound) -> Iterator[Review]:
    """Hold the round's review, with the round as it is now."""
    with transaction.atomic():
        review = Review.objects.lock(held.review_id)
        held.refresh_from_db()
        held.review = review
        yield review


def keep_time(now: datetime) -> None:
    """Give back to every running Delphi the time since the scheduler was last heard of."""
    with transaction.atomic():
        # A second scheduler waits here, and then finds no gap.
        beat, _ = Heartbeat.objects.select_for_update().get_or_create(pk=1, defaults={"at": now})
        if now - beat.at > LONGEST_PAUSE:
            for held in open_rounds().filter(deadline__gt=beat.at).order_by("review"):
                _give_back(held, beat.at, now)
        Heartbeat.objects.filter(pk=1, at__lt=now).update(at=now)


def _give_back(held: DelphiRound, down: datetime, up: datetime) -> None:
    with locked(held) as review:
        # A vote may have ended this round since, and handed its deadline to the next.
        if (running := review.rounds.filter(ending="").first()) and running.deadline:
            running.deadline += up - down
            running.note(f"The server was down for {timeuntil(up, down)}, which was given back.")
            running.save(update_fields=["deadline", "notes"])


def end_overdue(now: datetime) -> None:
    """Call only after `keep_time(now)`. Until this takes the lock, a vote still counts."""
    for held in open_rounds().filter(deadline__lte=now):
        with locked(held) as review:
            if held.is_open and held.deadline and held.deadline <= now:
                end_round(held, DelphiRound.Ending.DEADLINE)
                audit.record(review.study, audit.SCHEDULER, "delphi.deadline_passed", held)


def end_round(held: DelphiRound, ending: DelphiRound.Ending) -> None:
    held.end(ending)
    held.save()
    advance_many(held.review.study, [held.review])


def waiting_ballots(held: DelphiRound) -> list[Assignment]:
    ballots = Assignment.objects.waiting().filter(review=held.review_id, round=held.number)
    return list(
        ballots.filter(member__in=serving(held.review.study)).select_related("member__user")
    )


def invite() -> None:
    """Mail the voters of new rounds, and start the days once every message has gone out."""
    if not mail.is_set_up():
        return
    has_ballots = Q(review__assignments__round=F("number"), review__assignments__state="waiting")
    untold = open_rounds().filter(has_ballots, told_at=None).select_related("review").distinct()
    for study in Study.objects.filter(pk__in=untold.values("review__study")):
        rounds = list(untold.filter(review__study=study))
        not_yet = held_back(study, rounds)  # Asked again under the lock; this spares taking it.
        for held in (held for held in rounds if held.pk not in not_yet):
            with locked(held):
                if held.is_open and not held.told_at and not held_back(study, [held]):
                    _invite(held)


def _invite(held: DelphiRound) -> None:
    ballots = {f"delphi-{ballot.pk.hex}": ballot for ballot in waiting_ballots(held)}
    study = held.review.study
    if not held.invited_at:
        days = study.protocol.adjudication.delphi_days
        left = timeuntil(held.deadline) if held.deadline else counted(days, "day")
        for key, ballot in ballots.items():
            body = (
                "You and your colleagues scored a response differently. Please read their reasons "
                f"and vote (round {held.number}). You have {left}; the page gives the deadline in "
                f"your own time zone.\n\n{links.link_for(ballot.member)}\n"
            )
            mail.queue(
                ballot.member.email,
                f"Your vote is needed in {study.title}",
                body,
                key=key,
                study=study.pk,
            )
        held.invited_at = timezone.now()
        held.save(update_fields=["invited_at"])
    sent = Mail.objects.filter(key__in=ballots, sent_at__isnull=False)
    if ballots and sent.count() == len(ballots):
        mark_told(held, "The invitations were sent.")


def mark_told(held: DelphiRound, how: str) -> None:
    """Start the days. The voters must now be free to look, so they get no more of the case."""
    held.told_at = timezone.now()
    days = timedelta(days=held.review.study.protocol.adjudication.delphi_days)
    held.deadline = held.deadline or held.told_at + days
    held.note(how)
    held.save()
    access.rule_out(held.voters, held.review.case_id)


def remind_near_deadline(now: datetime) -> None:
    if not mail.is_set_up():
        return
    soon = open_rounds().filter(
        reminded_at=None,
        deadline__range=(now, now + REMIND_WITH),
        told_at__lt=now - REMIND_WITH / 2,
    )
    for held in soon:
        with locked(held):
            if held.is_open and not held.reminded_at:
                remind_voters(held)


def remind_voters(held: DelphiRound) -> int:
    """Return how many were mailed. Nobody gets more than one reminder of any kind a day."""
    left = f" The deadline is in {timeuntil(held.deadline)}." if held.deadline else ""
    subject = f"Reminder: your vote in {held.review.study.title}"
    body = f"A disagreement between you and your colleagues still waits for your vote.{left}"
    voters = [ballot.member for ballot in waiting_ballots(held)]
    mailed = sum(send_reminder(v, subject, f"{body}\n\n{links.link_for(v)}\n") for v in voters)
    if mailed:
        held.reminded_at = timezone.now()
        held.note(f"A reminder went to {mailed} of the voters.")
        held.save(update_fields=["reminded_at", "notes"])
    return mailed
