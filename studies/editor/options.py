"""What a question offers, and whether it needs asking, given the other answers.

These read a document that is being edited, so any value in it may be wrong.
"""

from collections.abc import Callable, Mapping
from typing import Any

from studies.protocol.rubric import CHOICES

Document = Mapping[str, Any]
Options = list[tuple[Any, str]]


def options_for(source: str, document: Document, dimension: Document) -> Options:
    """The options of a field marked `picks(source)`. `dimension` is the one being edited."""
    scales = [d for d in document["dimensions"] if d["kind"] in ("scale", "single_choice")]
    match source:
        case "rater_groups":
            return [(group, group) for group in document["design"]["rater_groups"]]
        case "ordered_scales":
            return _named([d for d in scales if _ordered(d, document)])
        case "outcomes":
            others = [d for d in document["dimensions"] if d["kind"] in ("checklist", "preference")]
            return _named(scales + others + document["composites"])
        case "earlier_scales":
            earlier = document["dimensions"][: document["dimensions"].index(dimension)]
            return _named([d for d in earlier if d in scales])
        case "own_levels":
            return _levels(dimension)
        case "parent_levels":
            parent = (dimension["asked_when"] or {}).get("dimension")
            return next((_levels(d) for d in scales if d["key"] == parent), [])
    raise LookupError(f"No options are known as {source}.")


def _named(entries: list[Document]) -> Options:
    return [(entry["key"], entry["name"]) for entry in entries if entry["key"]]


def _levels(dimension: Document) -> Options:
    levels = (level for level in dimension["levels"] if isinstance(level["value"], int))
    return [(level["value"], f"{level['value']} {level['label']}".strip()) for level in levels]


def _kind(*kinds: str) -> Callable[[Document, Document], bool]:
    return lambda dimension, _: dimension["kind"] in kinds


def _compares(_: Document, whole: Document) -> bool:
    return any(dimension["kind"] == "preference" for dimension in whole["dimensions"])


def _ordered(dimension: Document, _: Document) -> bool:
    return dimension["kind"] == "scale" and dimension["better"] != "neither"


def _routed(design: Document, _: Document) -> bool:
    return design["routing"] != "none"


def _sampled(judging: Document, _: Document) -> bool:
    return judging["sample_share"] is not None


def _records_harm(_: Document, whole: Document) -> bool:
    return any(dimension["role"] == "harm" for dimension in whole["dimensions"])


def _adjudicated(adjudication: Document, _: Document) -> bool:
    return adjudication["rule"] != "none"


def _by_delphi(adjudication: Document, _: Document) -> bool:
    return adjudication["rule"] != "none" and adjudication["ties"] == "delphi"


# A field that is not listed is always asked. Each test gets the field's own part and the whole.
ASKED_IF: dict[tuple[str, str], Callable[[Document, Document], bool]] = {
    ("Dimension", "levels"): _kind("scale", *CHOICES),
    ("Dimension", "allow_tie"): _kind("preference"),
    ("Dimension", "asked_when"): _kind("scale", *CHOICES, "checklist", "text"),
    ("Dimension", "better"): _kind("scale"),
    ("Dimension", "allow_na"): _kind("scale", "single_choice", "preference"),
    ("Dimension", "comment"): _kind("scale", *CHOICES, "preference"),
    ("Dimension", "level_order"): _kind("scale"),
    ("Dimension", "critical"): _ordered,
    ("Dimension", "role"): _ordered,
    ("Dimension", "required"): _kind("text"),
    ("Dimension", "groups"): lambda _, whole: bool(whole["design"]["rater_groups"]),
    ("Design", "pairs_per_case"): _compares,
    ("Design", "pharmacists"): _routed,
    ("Design", "adult_generalists"): _routed,
    ("Design", "child_generalists"): _routed,
    ("Design", "reassign_overdue"): lambda design, _: design["due_days"] is not None,
    ("Onboarding", "training_attempts"): lambda onboarding, _: onboarding["pass_mark"] is not None,
    ("Judging", "least_sensitivity"): _records_harm,
    ("Judging", "flagged_raters"): lambda own, whole: (
        _sampled(own, whole) and _records_harm(own, whole)
    ),
    ("Judging", "assisting_judge"): _sampled,
    ("Adjudication", "final"): lambda adjudication, _: adjudication["rule"] == "all_rate",
    ("Adjudication", "tolerance"): lambda adjudication, _: adjudication["rule"] == "two_then_third",
    ("Adjudication", "ties"): _adjudicated,
    ("Adjudication", "consensus"): _by_delphi,
    ("Adjudication", "delphi_days"): _by_delphi,
}
