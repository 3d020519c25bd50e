"""How disagreements between raters ended, for responses and for each dimension."""

from analysis.report.data import RESPONSE
from analysis.report.flow import ENDINGS, Fates
from analysis.report.phrases import tally
from analysis.report.tree import Block, Cell, Paragraph, Section, Table, count, share
from studies.words import counted, listed


def with_third_rater(fates: Fates) -> int:
    third = fates.dataset.protocol.adjudication.rule == "two_then_third"
    return int((fates.analysed["ratings"] >= 3).sum()) if third else 0


def section(fates: Fates) -> Section | None:
    if not fates.endings:
        return None
    blocks: list[Block] = [
        Paragraph(_sentence(fates), "lead"),
        _by_response(fates),
        _by_dimension(fates),
    ]
    return Section("disagreements", "How disagreements ended", blocks)


def _sentence(fates: Fates) -> str:
    endings, finished = fates.endings, len(fates.analysed)
    parts = [f"{share(endings.get('agreement', 0), finished)} ended in agreement"]
    if third := with_third_rater(fates):
        parts.append(f"{share(third, finished)} needed a third rater")
    sentence = f"Of {counted(finished, 'finished response')}, {listed(parts)}."
    fell_back, decided = endings.get("fallback", 0), endings.get("decision", 0)
    if delphi := endings.get("consensus", 0) + fell_back:
        sentence += (
            f" Delphi ended {delphi:,}, of which {fell_back:,} fell back to the worst score."
        )
    return sentence + (f" A meeting decided {decided:,}." if decided else "")


def _by_response(fates: Fates) -> Table:
    finished = len(fates.analysed)
    rows: list[list[Cell]] = [
        [ENDINGS[how], share(n, finished)] for how, n in fates.endings.items()
    ]
    rows.append(["All finished responses", count(finished)])
    notes = [
        "A response counts under the last of these steps that any of its dimensions needed. "
        "The mode is the score that most raters gave, or the median where the protocol says so."
    ]
    finals = fates.dataset.finals
    causes = finals[finals["how"] == "fallback"].drop_duplicates(RESPONSE)["detail"]
    if len(causes):
        notes.append(f"Causes of fallback: {tally(causes)}.")
    columns = ["Ended by", "Responses, n (%)"]
    return Table("ended-by", "How each response reached its final scores", columns, rows, notes)


def _by_dimension(fates: Fates) -> Table:
    finals = fates.dataset.finals
    counts = finals.groupby(["dimension", "how"]).size()
    ways = [how for how in ENDINGS if how in set(finals["how"].unique())]
    rows: list[list[Cell]] = []
    for dimension in fates.dataset.protocol.scales:
        each = [counts.get((dimension.key, how), 0) for how in ways]
        differed = sum(each) - counts.get((dimension.key, "agreement"), 0)
        rows.append([dimension.name, *(share(n, sum(each)) for n in [differed, *each])])
    columns = ["Dimension", "Raters differed", *(ENDINGS[how] for how in ways)]
    caption = "How each dimension of the finished responses was settled, n (%)"
    return Table("ended-by-dimension", caption, columns, rows)
