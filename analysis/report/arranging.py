"""Moves sections to where a reader wants them, so that the body of the report stays short."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from analysis.report.tree import Block, Section

# What only a statistician checks, or what would bury the findings: a journal's supplement.
SUPPLEMENT = (
    *("items", "model", "coefficients", "further-tests"),
    *("judge-published", "judge-verdicts", "judge-quoted"),
)


def arranged(sections: Sequence[Section], published: str) -> list[Section]:
    """The same sections, and last an appendix of what was taken out of them."""
    if published == "impact" and any(each.key == "published" for each in sections):
        # That study's own tests are those of its judges.
        sections, judged = _lifted(sections, ["judge-published"])
        sections = [
            replace(each, blocks=[*each.blocks, *judged]) if each.key == "published" else each
            for each in sections
        ]
        supplement = [key for key in SUPPLEMENT if key != "judge-published"]
    else:
        supplement = list(SUPPLEMENT)
    body, details = _lifted(sections, supplement)
    return [*body, Section("details", "Appendix: further results", details)]


def _lifted(
    sections: Sequence[Section], keys: Collection[str]
) -> tuple[list[Section], list[Section]]:
    """The sections without their subsections of these keys, and those subsections."""
    taken: list[Section] = []

    def without(section: Section) -> Section:
        kept: list[Block] = []
        for block in section.blocks:
            if isinstance(block, Section) and block.key in keys:
                taken.append(block)
            else:
                kept.append(without(block) if isinstance(block, Section) else block)
        return replace(section, blocks=kept)

    return [without(section) for section in sections], taken
