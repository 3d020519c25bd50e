"""What a study recorded about its own conduct, for the methods."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from functools import cache
from itertools import pairwise
from typing import Any

from django.db.models import Count, F, Q

from analysis.dataset.batches import Batch, Reader
from analysis.dataset.team import team_counts
from analysis.report.data import StudyRecord
from generation.judges.record import describe_judges
from generation.record import describe_systems
from ratings.models import Guess, Rating, Review
from studies.models import Preparation, Response, Study
from studies.protocol import parse_protocol
from studies.protocol.changes import differences
from studies.responses.citations import citations_shown, every_system_cites


def study_record(reader: Reader, batches: Iterable[Batch] | None = None) -> StudyRecord:
    study = reader.study
    counts, raters, times = _ratings(reader, batches or reader.batches())
    moments = {
        "frozen": study.launched_at,
        "first_rating": min(times, default=None),
        "last_rating": max(times, default=None),
        "closed": study.closed_at,
        "unblinded": study.unblinded_at,
    }
    edits = (
        Response.objects.ratable()
        .filter(study=study)
        .aggregate(
            masked=Count("pk", filter=Q(reformatted=False) & ~Q(text=F("original"))),
            edited=Count("pk", filter=Q(reformatted=True)),
        )
    )
    cited = Response.objects.filter(system__study=study).exclude(citations=[]).exists()
    preparation = Preparation.objects.filter(study=study).first()
    return StudyRecord(
        slug=study.slug,
        title=study.title,
        state=study.state,
        interim=not study.is_over,
        blinded=not reader.named,
        simulated=study.is_simulated,
        protocol_hash=study.protocol_hash,
        plan_seed=study.plan_seed if reader.named else "",
        dates={name: _date(moment) for name, moment in moments.items() if moment},
        systems=describe_systems(study) if reader.named else [],
        judges=describe_judges(study, named=reader.named),
        amendments=_amendments(reader),
        counts={**counts, **team_counts(study, raters), **edits},
        sampling=_sampling(study),
        targets=preparation.targets if preparation else {},
        citations_hidden=cited and not citations_shown(study),
        citations_betray=cited and citations_shown(study) and not every_system_cites(study),
    )


def _sampling(study: Study) -> str:
    """A sample that was drawn again until it pleased is not random, so every draw is counted."""
    in_force, draws = study.samples.order_by("pk").last(), study.samples.count()
    if in_force is None or in_force.undone:
        return ""
    return str(in_force) + (f" It was the last of {draws} draws." if draws > 1 else "")


def _date(moment: datetime) -> str:
    return f"{moment.day} {moment:%B %Y}"


def _ratings(
    reader: Reader, batches: Iterable[Batch]
) -> tuple[Counter[str], set[int], list[datetime]]:
    """Counts of the ratings in the analysis, and the raters and times of those made here."""
    study = reader.study
    knew_since = {}
    for member in study.members.all():
        unblinded = study.unblinded_at if "coordinator" in member.roles else None
        knew_since[member.code] = min(filter(None, [member.key_since, unblinded]), default=None)
    counts: Counter[str] = Counter()
    raters, times = set(), []
    # A correction does not make an imported rating one that was given here.
    corrected = Rating.objects.filter(assignment__review__study=study, version__gt=1)
    of_imports = corrected.filter(assignment__ratings__is_imported=True)
    from_import = cache(lambda: set(of_imports.values_list("pk", flat=True)))
    fields = ("pk", "created_at", "version", "is_imported", "assignment__member")
    for batch in batches:
        for given in [*batch.counted(*fields), *(pair[0] for pair in batch.compared(*fields))]:
            pk, at, number, imported, member = given.values
            imported = imported or (number > 1 and pk in from_import())
            counts["imported" if imported else "rated_here"] += 1
            counts["corrected"] += number > 1
            if not imported:
                since = knew_since.get(given.rater)
                counts["by_key_holders"] += since is not None and since <= at
                raters.add(member)
                times.append(at)
    offered = Rating.objects.filter(
        assignment__review__study=study,
        assignment__review__purpose=Review.Purpose.STUDY,
        assignment__round=0,
    )
    used = counts["imported"] + counts["rated_here"]
    counts["uncounted"] = max(offered.values("assignment").distinct().count() - used, 0)
    if guesses := Guess.objects.filter(member__study=study).count():
        counts["guesses"] = guesses
    return counts, raters, times


def _amendments(reader: Reader) -> list[dict[str, Any]]:
    return [
        {
            "number": new.number,
            "date": _date(new.created_at),
            "reason": reader.blind(new.reason),
            "changes": [
                f"{change}."
                for change in differences(
                    parse_protocol(old.document), parse_protocol(new.document)
                )
            ],
        }
        for old, new in pairwise(reader.study.versions.order_by("number"))
    ]
