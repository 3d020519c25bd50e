"""Systems and judges as they were set up. What several of them share is printed once."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from analysis.report.results import cells
from analysis.report.tree import Block, Quotation
from studies.words import listed

Described = Sequence[Mapping[str, Any]]  # Each has a name, details and prompts.
FEWEST_PARAGRAPHS = 5  # A shorter prompt is easier to read whole than as a difference.


def table(key: str, caption: str, noun: str, described: Described, *notes: str) -> list[Block]:
    first, *others = (each["details"] for each in described)
    shared = {
        label: text
        for label, text in first.items()
        if others and all(other.get(label) == text for other in others)
    }
    groups = [(f"Every {noun}", list(map(list, shared.items())))] + [
        (each["name"], [list(item) for item in each["details"].items() if item[0] not in shared])
        for each in described
    ]
    return cells.table(key, caption, ["Item", "Record"], cells.grouped(groups), *notes)


def prompts(described: Described) -> Iterator[Quotation]:
    users: dict[tuple[str, str], list[str]] = {}
    for each in described:
        for label, text in each["prompts"].items():
            users.setdefault((label, text), []).append(each["name"])
    first: dict[str, tuple[str, str]] = {}
    for (label, text), names in users.items():
        owner, earlier = first.setdefault(label, (names[0], text))
        if changed := _only_change(earlier, text):
            yield Quotation(f"{listed(names)}: {label}, as for {owner} but for this", changed)
        else:
            yield Quotation(f"{listed(names)}: {label}", text)


def _only_change(earlier: str, text: str) -> str:
    """Judges' strategies differ by one paragraph, which whole prompts would hide."""
    old, new = earlier.split("\n\n"), text.split("\n\n")
    if len(old) != len(new) or len(old) < FEWEST_PARAGRAPHS:
        return ""
    changes = [(a, b) for a, b in zip(old, new, strict=True) if a != b]
    return "In place of: {}\n\nIt had: {}".format(*changes[0]) if len(changes) == 1 else ""
