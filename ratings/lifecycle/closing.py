"""What is still open in a study, and what closing it will do with that."""

from ratings.adjudication.closing import what_closing_does
from ratings.assigning.roster import count_by_member
from ratings.guessing.actions import still_to_guess
from ratings.models import Assignment
from studies.models import Study
from studies.words import counted


def what_is_open(study: Study) -> list[str]:
    waiting = count_by_member(study.members.values_list("pk", flat=True), Assignment.State.WAITING)
    lines = []
    if total := sum(waiting.values()):
        lines.append(
            f"{counted(total, 'rating')} from {counted(len(waiting), 'rater')} "
            f"{'is' if total == 1 else 'are'} still to come, "
            "and will no longer be asked for. One that arrives later is kept but not counted."
        )
    if study.protocol.design.guess_share:
        raters = study.members.raters().select_related("study")
        if guesses := sum(len(still_to_guess(rater)) for rater in raters):
            lines.append(
                f"{counted(guesses, 'guess', 'guesses')} at the source, which check the "
                "blind, will no longer be asked for."
            )
    return lines + what_closing_does(study)
