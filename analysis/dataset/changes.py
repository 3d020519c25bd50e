"""Whether a study's data has changed, told quickly enough to ask on every page."""

import hashlib
from functools import cache
from pathlib import Path

from generation.models import JudgeScore, Run
from ratings.models import Assignment, Referral, Resolution
from studies.models import Study

# Audited, but they change nothing.
READINGS = (
    "results.viewed",
    "report.downloaded",
    "protocol.downloaded",
    "protocol.proposed",
    "data.downloaded",
    "hours.downloaded",
    "reminder.sent",
    "masks.viewed",
    "call.viewed",
    "calls.downloaded",
)


def ratings_given(study: Study) -> int:
    return Assignment.objects.filter(member__study=study, state=Assignment.State.DONE).count()


def judge_scores_given(study: Study) -> int:
    return JudgeScore.objects.filter(judge__study=study).count()


def fingerprint(study: Study) -> str:
    """What people change is audited. What tasks add is counted."""
    state = (
        (study.title, study.state, study.protocol_hash, study.seed, study.unblinded_at),
        study.events.exclude(action__in=READINGS).count(),
        study.responses.count(),
        study.responses.order_by("-pk").values_list("pk", flat=True).first(),
        ratings_given(study),
        judge_scores_given(study),
        Run.objects.filter(study=study, kind=Run.Kind.JUDGING).exclude(ended_at=None).count(),
        Resolution.objects.filter(review__study=study).count(),
        Referral.objects.filter(study=study).count(),
    )
    return hashlib.sha256(repr(state).encode()).hexdigest()


@cache
def code_version() -> str:
    """An upgrade can change a number, or the form in which results are kept."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
