"""What training asks about an item, and how a rater's answers are marked against its reference."""

from collections.abc import Iterable
from dataclasses import dataclass

from ratings.models import TrainingItem
from studies.protocol import Answers, Dimension, Protocol, check_answers
from studies.rubric_form import Choice, Question, questions


@dataclass(frozen=True)
class Mark:
    question: Question  # As it was asked, with the reference chosen.
    given: list[Choice]
    matches: bool

    @property
    def reference(self) -> list[Choice]:
        return _chosen(self.question)


def markable(protocol: Protocol) -> Protocol:
    """The rubric as training asks it. Free text and reasons cannot be marked, so it asks none."""
    bare = [
        dimension.model_copy(update={"comment": "none", "role": "none"})
        for dimension in protocol.dimensions
        if dimension.kind != "text"
    ]
    return protocol.model_copy(update={"dimensions": bare})


def asked_about(protocol: Protocol, item: TrainingItem, group: str | None) -> list[Dimension]:
    dimensions = markable(protocol).dimensions_for(group, pair=item.is_pair)
    return [each for each in dimensions if each.kind != "checklist" or item.criteria]


def check(
    protocol: Protocol, item: TrainingItem, answers: Answers, group: str | None = None
) -> Answers:
    """A rater's answers or, with no group, the reference, which may leave questions open."""
    return check_answers(
        markable(protocol),
        answers,
        group=group,
        partial=group is None,
        pair=item.is_pair,
        criteria=len(item.checklist),
    )


def mark(protocol: Protocol, item: TrainingItem, given: Answers) -> list[Mark]:
    """One mark for each question, or criterion, that the rater was asked and the reference answers.

    A dimension that the reference rules out is not marked: its parent's mark says it all.
    """
    reference, tolerance = item.reference, protocol.onboarding.training_tolerance
    marks = []
    for dimension in protocol.dimensions:
        key = dimension.key
        if key not in given or key not in reference or not dimension.applies(reference):
            continue
        near = _is_near(dimension, given[key], reference[key], tolerance)
        both = (questions([dimension], each, {}, {}, item.checklist) for each in (given, reference))
        marks += [
            Mark(right, _chosen(theirs), near or _chosen(theirs) == _chosen(right))
            for theirs, right in zip(*both, strict=True)
        ]
    return marks


def percent_matching(marks: Iterable[Mark]) -> int:
    """Rounded down, so that a score shown as the pass mark has always reached it."""
    matches = [one.matches for one in marks]
    return 100 * sum(matches) // len(matches) if matches else 100


def _chosen(question: Question) -> list[Choice]:
    return [choice for choice in question.choices if choice.chosen]


def _is_near(dimension: Dimension, given: object, reference: object, tolerance: int) -> bool:
    if not dimension.ordered or dimension.role == "harm":
        return False
    if not (isinstance(given, int) and isinstance(reference, int)):
        return False
    return abs(given - reference) <= tolerance
