"""Lay a study's tally out for the coordinator: a row for each rater, and what needs attention."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from django.utils import timezone

from ratings.models import Standing
from studies.models import Member, Study

# For a protocol without a reminder schedule to take it from.
STALLED_DAYS = 3

_TIMES = ("first", "last", "waiting_since", "due", "finish")


@dataclass
class Row:
    member: Member
    standing: Standing
    hours: float = 0.0
    done: int = 0
    waiting: int = 0
    declined: int = 0
    overdue: int = 0
    lapsed: int = 0
    recent: int = 0
    first: datetime | None = None
    last: datetime | None = None
    waiting_since: datetime | None = None
    due: datetime | None = None
    finish: datetime | None = None
    fast: bool = False
    same: bool = False
    status: tuple[str, str] = ("", "")  # Its label and tone.
    signs: list[str] = field(default_factory=list)

    @property
    def total(self) -> int:
        return self.done + self.waiting

    @property
    def needs_attention(self) -> bool:
        return self.status[1] == "waiting" or bool(self.signs)


def rater_rows(study: Study, tally: dict[str, Any]) -> list[Row]:
    """Those who need attention first."""
    standings = Standing.objects.filter(member__study=study).in_bulk()
    rows = []
    for member in study.members.order_by("pk"):
        counts = dict(tally["raters"].get(str(member.pk), {}))
        if not counts and (not member.is_rater or member.removed_at):
            continue
        counts |= {t: datetime.fromtimestamp(counts[t], UTC) for t in _TIMES if counts.get(t)}
        hours = sum(tally["seconds"].get(str(member.pk), ())) / 3600
        row = Row(member, standings.get(member.pk) or Standing(member=member), hours, **counts)
        row.status = _status(study, row)
        row.signs = ["Very fast"] * row.fast + ["Always the same scores"] * row.same
        rows.append(row)
    return sorted(rows, key=lambda row: not row.needs_attention)


def totals(rows: list[Row]) -> dict[str, Any]:
    """The study ends with its slowest rater. Those with no pace to go by are counted apart."""
    return {
        "done": sum(row.done for row in rows),
        "waiting": sum(row.waiting for row in rows),
        "total": sum(row.total for row in rows),
        "hours": sum(row.hours for row in rows),
        "finish": max((row.finish for row in rows if row.finish), default=None),
        "without_pace": sum(1 for row in rows if row.waiting and not row.finish),
    }


def _status(study: Study, row: Row) -> tuple[str, str]:
    member, standing, protocol = row.member, row.standing, study.protocol
    failed = standing.training == Standing.Training.FAILED
    idle_since = max(filter(None, (row.last, row.waiting_since)), default=None)
    patience = timedelta(days=protocol.design.remind_days or STALLED_DAYS)
    stalled = row.waiting and idle_since and idle_since < timezone.now() - patience
    out_of_tries = failed and not standing.tries_left(protocol.onboarding.training_attempts)
    states = [
        (member.is_imported, "Imported", ""),
        (member.removed_at or not member.is_rater, "Removed", ""),
        (standing.withdrawn_at, "Withdrawn", ""),
        (study.is_over, "Closed", ""),
        (out_of_tries, "Failed training", "waiting"),
        (row.overdue, "Overdue", "waiting"),
        (standing.lapsed_at and not row.waiting, "Ran out of time", ""),
        (not row.waiting and row.done, "Finished", "good"),
        (not row.waiting, "No work", ""),
        (stalled, "Stalled", "waiting"),
        (failed or (standing.attempt > 1 and standing.training == "open"), "Retraining", ""),
        (row.done, "Rating", "good"),
        (member.link_opened_at or standing.instructions_hash, "Getting started", ""),
        (True, "Not started", ""),
    ]
    return next((label, tone) for holds, label, tone in states if holds)
