"""The methods for model judges: how each was asked, and how it was compared with clinicians."""

from analysis.report import records
from analysis.report.data import Dataset
from analysis.report.judges.bench import Bench
from analysis.report.judges.validation import verdict_rule
from analysis.report.tree import Block, Paragraph
from studies.words import counted, listed


def blocks(dataset: Dataset) -> list[Block]:
    if not dataset.judges:
        return []
    recorded = dataset.record.judges if dataset.record else ()
    described = [each for each in recorded if each["name"] in dataset.judges]
    text = (
        f"Responses were also scored by {counted(len(dataset.judges), 'model judge')}: "
        f"{listed(dataset.judges)}. A judge's scores were kept apart, and never counted as ratings."
    )
    if any(each["prompts"] for each in described):
        text += (
            " A judge that ClinEval called saw the raters' instructions, their rubric and the "
            "blinded text, and no rating. It gave a justification and a score for each item. A "
            "reply that failed the rubric's check was asked for again, up to ten times. The "
            "prompts are in the appendix."
        )
    found: list[Block] = [Paragraph(text)]
    if described:
        found += records.table("judge_setup", "How each judge was asked", "judge", described)
    if not dataset.judge_scores.empty and (bench := Bench.of(dataset)).measured:
        found.append(Paragraph(_statistics(bench)))
    return found


def _statistics(bench: Bench) -> str:
    several = len(bench.matches(bench.measured[0])) > 1
    return (
        "A judge's mean over its runs was compared with the clinicians' mean by ICC(A,1), a "
        "two-way, absolute-agreement, single-measure coefficient, and by their mean difference "
        "(bias), with Bland and Altman's limits of agreement. The intervals of ICC and bias come "
        "from a jackknife that leaves out one case at a time."
        + " Judges were compared by the same jackknife, with Bonferroni's adjustment." * several
        + f" {verdict_rule(bench)}"
    )
