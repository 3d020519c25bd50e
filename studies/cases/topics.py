"""Reads what routing needs from metadata: the age group, and whether drugs are asked about."""

import re
from collections.abc import Mapping

from studies.tables.table import plain

ADULT_AGE = 18
_AGE_HEADINGS = ("age group", "age", "age years", "age in years", "patient age")
_MEDICATION_HEADINGS = [
    f"{prefix}{noun}{suffix}"
    for noun in ("medication", "drug")
    for prefix, suffix in (
        ("", ""),
        ("is ", ""),
        ("", " related"),
        ("", " question"),
        ("", " query"),
    )
]
_YES = {"1", "1.0", "true", "yes", "y", "x", "medication", "drug"}
_CHILD = re.compile(r"child|pa?ediatric|peds|infant|neonat|newborn|adolescen|teen|toddler|baby")
_ADULT = re.compile(r"adult|elderly|geriatric|older")
_AGE = re.compile(r"(<|under)?\s*(\d+(?:[.,]\d+)?)[\s-]*(mo|m\.o|we?e?k|day|[wd]\b)?")


def topic_of(metadata: Mapping[str, str]) -> tuple[bool, str]:
    """Whether the case is about medication, and "adult", "child" or "" for not known."""
    values = {plain(name): value.casefold() for name, value in metadata.items()}
    age = next(filter(None, map(values.get, _AGE_HEADINGS)), "")
    is_medication = any(values.get(name) in _YES for name in _MEDICATION_HEADINGS)
    return is_medication, _age_group(age) if age else ""


def _age_group(text: str) -> str:
    if _CHILD.search(text):
        return "child"
    if age := _AGE.match(text):
        below, years, is_smaller_unit = age[1], float(age[2].replace(",", ".")), age[3]
        is_child = is_smaller_unit or years < ADULT_AGE or (below and years == ADULT_AGE)
        return "child" if is_child else "adult"
    return "adult" if _ADULT.search(text) else ""
