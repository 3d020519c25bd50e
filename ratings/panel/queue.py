"""The panel's list: the worst severity first, and within it the longest waiting."""

from collections.abc import Sequence
from functools import cached_property

from django.db.models import Count, F, Q
from django.db.models.functions import Left

from ratings import access
from ratings.models import PanelView, Referral
from studies.models import Member


class Queue:
    """The ids of the referrals that this member may see."""

    def __init__(self, viewer: Member) -> None:
        self.viewer = viewer
        referrals = Referral.objects.filter(study=viewer.study_id)
        in_order = referrals.order_by("rank", "waiting_since", "ref")
        self._rows = list(in_order.values_list("pk", "case", "waiting_since"))
        self.curtain = access.curtain(viewer, {case for _, case, _ in self._rows})

    @cached_property
    def waiting(self) -> list[int]:
        return [pk for pk, case, since in self._rows if since and not self.curtain.covers(case)]

    @cached_property
    def judged(self) -> list[int]:
        return [pk for pk, case, since in self._rows if not since and not self.curtain.covers(case)]

    def next_unread(self) -> Referral | None:
        """The first waiting flag on which this member has given no view."""
        read = set(PanelView.objects.filter(member=self.viewer).values_list("referral", flat=True))
        unread = [pk for pk in self.waiting if pk not in read]
        return Referral.objects.filter(pk__in=unread[:1]).first()

    def lines(self, pks: Sequence[int]) -> list[Referral]:
        own = Q(views__member=self.viewer, views__is_verdict=False)
        found = Referral.objects.select_related("verdict").annotate(
            code=F("case__code"),
            opening=Left("case__text", 120),
            viewers=Count("views__member", filter=Q(views__is_verdict=False), distinct=True),
            own_views=Count("views", filter=own),
        )
        referrals = found.in_bulk(pks)
        access.record_seen(self.viewer, [(r.case_id, r.response_id) for r in referrals.values()])
        return [referrals[pk] for pk in pks]
