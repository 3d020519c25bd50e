"""What is still open in a study, and what closing it would make of that."""

from django.db.models import Count

from ratings.models import Referral, Review
from studies.models import Study
from studies.words import counted


def what_closing_does(study: Study) -> list[str]:
    """One sentence for each kind of open item. Counts only, so that anyone may read them."""
    reviews = Review.objects.of(study)
    counts = dict(reviews.values_list("state").annotate(Count("pk")))
    counts["panel"] = Referral.objects.waiting().filter(study=study).count()
    short = "unfinished, with no final scores"
    if study.protocol.adjudication.rule == "none":
        short = "analysed with the ratings given so far"
    fates = {
        Review.State.RATING.value: f"short of ratings will be {short}.",
        Review.State.THIRD.value: f"waiting for a third rater will be {short}.",
        Review.State.DELPHI.value: (
            "in Delphi will fall back to the worst independent score on each disputed dimension, "
            "or wait for a decision where there is no worst."
        ),
        Review.State.DECISION.value: (
            "waiting for a decision will have no final scores until one is recorded, "
            "which can be done after closing."
        ),
        "panel": "flagged as harmful will stay with the panel, which can go on after closing.",
    }
    return [
        f"{counted(count, study.protocol.unit)} {fate}"
        for kind, fate in fates.items()
        if (count := counts.get(kind))
    ]
