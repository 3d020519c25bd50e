"""Counts and lists, as a sentence has them."""

from collections.abc import Iterable


def counted(number: int, noun: str, plural: str = "") -> str:
    """Reads "1 case" or "1,200 cases"."""
    return f"{int(number):,} {noun if number == 1 else plural or noun + 's'}"


def listed(items: Iterable[str], most: int | None = None) -> str:
    """Reads "A, B and C"; or, with more than `most` of them, "A, B and 5 others"."""
    names = list(items) or [""]
    if most and len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last
