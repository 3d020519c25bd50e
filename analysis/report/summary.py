"""The first page: what was done, what was found and how far to trust it, in plain words."""

from collections.abc import Sequence

from analysis.report.flow import Fates
from analysis.report.tree import Block, Bullets, Paragraph, Section, walk
from studies.words import counted

# How many of each section's leading sentences the page has room for.
LEADS = {"results": 3, "preferences": 1, "choices": 2, "harm": 1, "blinding": 1, "agreement": 2}
LEADS |= {"judges": 2, "assisted": 2}
MOST_LIMITATIONS = 3


def section(fates: Fates, findings: Sequence[Section], limitations: Sequence[str]) -> Section:
    by_key = {each.key: each for each in findings}
    first = "preferences" if fates.dataset.protocol.leads_with_preference else "results"
    keys = sorted(filter(by_key.__contains__, LEADS), key=lambda key: key != first)
    leads = [text for key in keys for text in _leads(by_key[key])[: LEADS[key]]]
    blocks: list[Block] = [Paragraph(text, "lead") for text in leads[:1]]
    blocks.append(Paragraph(_scope(fates)))
    blocks += [Bullets(leads[1:])] * bool(leads[1:])
    if limitations:
        more = len(limitations) - MOST_LIMITATIONS
        pointer = f" ({more} more under Limitations)" if more > 0 else ""
        blocks += [Paragraph(f"Read this with care{pointer}:")]
        blocks += [Bullets(limitations[:MOST_LIMITATIONS])]
    return Section("summary", "Summary", blocks)


def _leads(findings: Section) -> list[str]:
    return [b.text for b in walk([findings]) if isinstance(b, Paragraph) and b.role == "lead"]


def _scope(fates: Fates) -> str:
    analysed = fates.analysed
    if analysed.empty:
        rated = not fates.dataset.work.empty
        return "No response has final scores yet." if rated else "No response has been rated yet."
    asked = [each for each in fates.dataset.protocol.dimensions if each.kind != "text"]
    return (
        f"The analysis covers {counted(len(analysed), 'response')} from "
        f"{counted(analysed['system'].nunique(), 'system')} to "
        f"{counted(analysed['case'].nunique(), 'case')}. "
        f"{counted(fates.dataset.work['rater'].nunique(), 'rater')} took part, scoring "
        f"{counted(len(asked), 'dimension')}."
    )
