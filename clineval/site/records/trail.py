"""Reading the audit trail, newest first. Every page comes from an index, however long the trail."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from heapq import nlargest
from itertools import chain
from typing import Any

from django.db import connection
from django.db.models import QuerySet

from studies import audit
from studies.models import AuditEvent, Study

AGENTS = (audit.COMMAND_LINE, audit.SCHEDULER)
_RATERS_WORK = ("rating.submitted", "vote.cast", "link.opened", "assignment.put_off")
_LOOKS = ("key.given", "study.unblinded", ".viewed", ".downloaded", "_copied")

# Sets of actions that can be asked for at once, each with its label and its test.
GROUPS = {
    "staff": (
        "Everything but routine rating",
        lambda action: not action.startswith((*_RATERS_WORK, "onboarding.")),
    ),
    "looks": ("The key, looks and downloads", lambda action: action.endswith(_LOOKS)),
}

# Each step jumps to the next action in the index. DISTINCT would read every row.
_ACTIONS = """
WITH RECURSIVE found(name) AS (
    SELECT MIN(action) FROM {table} WHERE {which}
    UNION ALL
    SELECT (SELECT MIN(action) FROM {table} WHERE {which} AND action > found.name)
    FROM found WHERE name IS NOT NULL
)
SELECT name FROM found WHERE name IS NOT NULL
"""


def actions_in(study: Study | None) -> list[str]:
    which = "study_id = %s" if study else "study_id IS NULL"
    with connection.cursor() as cursor:
        sql = _ACTIONS.format(table=AuditEvent._meta.db_table, which=which)
        cursor.execute(sql, [study.pk] * 2 if study else [])
        return [name for (name,) in cursor.fetchall()]


@dataclass(frozen=True)
class Search:
    study: Study | None  # None for the site's own trail.
    who: str = ""  # A member's code, or one of AGENTS; on the site, an account's address.
    action: str = ""  # An action, or a key of GROUPS.
    since: datetime | None = None
    until: datetime | None = None  # Not included.

    def events(self, count: int, after: int = 0) -> list[AuditEvent]:
        """The first so many; with `after`, of those older than that event."""
        rows = self._by_whom(self._in_time(after)).order_by("-at", "-pk")
        keys, wanted = rows.values_list("at", "pk"), self._actions()
        if wanted is None:
            found = list(keys[:count])
        else:
            found = nlargest(count, chain(*(keys.filter(action=a)[:count] for a in wanted)))
        chosen = AuditEvent.objects.filter(pk__in=[pk for _, pk in found])
        return list(chosen.select_related("member", "user").order_by("-at", "-pk"))

    def _actions(self) -> Collection[str] | None:
        if self.action in GROUPS:
            return list(filter(GROUPS[self.action][1], actions_in(self.study)))
        if self.action:
            return [self.action]
        return actions_in(self.study) if self.who else None  # A person's index is by action.

    def _in_time(self, after: int) -> QuerySet[AuditEvent]:
        rows = AuditEvent.objects.filter(study=self.study)
        if after:
            last = rows.filter(pk=after).first()
            if last is None:
                return rows.none()
            rows = rows.filter(at__lte=last.at).exclude(at=last.at, pk__gte=after)
        elif self.until:  # Never both: given two bounds, SQLite may start from the later one.
            rows = rows.filter(at__lt=self.until)
        return rows.filter(at__gte=self.since) if self.since else rows

    def _by_whom(self, rows: QuerySet[AuditEvent]) -> QuerySet[AuditEvent]:
        if not self.who:
            return rows
        if self.who in AGENTS:
            return rows.filter(member=None, agent=self.who)
        if self.study is None:
            return rows.filter(user__email=self.who.lower())
        member = self.study.members.filter(code=self.who).first()
        return rows.filter(member=member) if member else rows.none()


def described(event: AuditEvent, codes: dict[int, str], *, in_full: bool) -> dict[str, Any]:
    """`codes` are the members'. Only someone who sees the key may have it `in_full`.

    Numbered subjects follow the order of systems, and a count can single one out.
    """
    kind, _, number = event.subject.partition(" ")
    subject = event.subject if in_full else kind
    if kind == "member" and int(number) in codes:
        subject = f"member {codes[int(number)]}"
    account = event.user and ("site admin" if event.study_id else event.user.email)
    who = event.member.code if event.member else account
    return {
        "id": event.pk,
        "at": event.at,
        "who": who or event.agent,
        "through": event.agent if who else "",
        "action": event.action,
        "subject": subject,
        "detail": event.detail if in_full else {},
    }


def codes_in(study: Study | None) -> dict[int, str]:
    return dict(study.members.values_list("pk", "code")) if study else {}
