"""Puts the report together from a dataset."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import pandas as pd

from analysis.report import (
    arranging,
    checklists,
    disagreements,
    flow,
    harm,
    judges,
    limitations,
    methods,
    participants,
    provenance,
    results,
    summary,
)
from analysis.report.data import Dataset, StudyRecord
from analysis.report.tree import Paragraph, Report, Section, walk
from studies.protocol import NA

INTERIM = "Interim results: the study is not closed, and these numbers will change."
BLINDED = "Blinded: systems appear under shuffled letters, not by name."
SIMULATED = "A demonstration: the cases are synthetic and the ratings simulated."
# Where the statistical sections go: before the disagreements, or after the limitations.
LEADING = ("results", "preferences", "checklist", "choices", "subgroups", "agreement")
TRAILING = ("published",)

Progress = Callable[[str], None]


def build_report(
    dataset: Dataset, progress: Progress = lambda step: None, splits: Sequence[str] = ()
) -> Report:
    progress("Computing the statistics")
    rated = not dataset.work.empty or not dataset.judge_scores.empty
    statistics = results.sections(dataset, progress, splits) if rated else []
    statistics += judges.sections(dataset)
    *statistics, details = arranging.arranged(statistics, dataset.protocol.analysis.published)
    progress("Writing the report")
    fates = flow.Fates.of(dataset)
    flags = harm.flagged(fates)
    leading = [each for each in statistics if each.key in LEADING]
    findings = _present(
        *leading,
        disagreements.section(fates),
        harm.section(fates, flags),
        *(each for each in statistics if each.key not in (*LEADING, *TRAILING)),
    )
    limits = limitations.found(fates, _warnings([*statistics, details]))
    record = dataset.record
    report = Report(
        title=record.title if record else "Analysis of ratings",
        subtitle=_subtitle(record),
        notices=notices(record),
        systems=dataset.systems,
        facts=_facts(fates, flags),
        sections=_present(
            summary.section(fates, findings, limits),
            methods.section(fates, results.methods(dataset) if rated else []),
            flow.section(fates),
            participants.section(fates),
            *findings,
            limitations.section(limits),
            *(each for each in statistics if each.key in TRAILING),
            details,
            harm.appendix(dataset, flags),
            provenance.section(dataset),
        ),
    )
    if record is None:
        return report
    return replace(report, sections=[*report.sections, checklists.section(fates, report)])


def notices(record: StudyRecord | None) -> list[str]:
    if record is None:
        return []
    return [SIMULATED] * record.simulated + [INTERIM] * record.interim + [BLINDED] * record.blinded


def _present(*sections: Section | None) -> list[Section]:
    return [section for section in sections if section and section.blocks]


def _warnings(sections: Sequence[Section]) -> list[str]:
    return [b.text for b in walk(sections) if isinstance(b, Paragraph) and b.role == "warning"]


def _subtitle(record: StudyRecord | None) -> str:
    if record is None:
        return "ClinEval report"
    kind = "Interim report" if record.interim else "Report"
    return f"{kind} of study {record.slug} · ClinEval · protocol {record.protocol_hash[:12]}"


def _facts(fates: flow.Fates, flags: pd.DataFrame) -> dict[str, object]:
    dataset = fates.dataset
    facts: dict[str, object] = {
        "cases": len(dataset.cases),
        "systems": len(dataset.systems),
        "responses": len(fates.responses) - len(fates.having("unanswered")),
        "raters": dataset.work["rater"].nunique(),
        "ratings": 0 if fates.only_pairs(dataset) else int(fates.responses["ratings"].sum()),
        "comparisons": len(dataset.compared),
        "notes": list(dataset.notes),
        "precision": results.precision_so_far(dataset) | judges.pilot_correlation(dataset),
        "judges": len(dataset.judges),
        "finished": len(fates.analysed),
        "flagged_by_anyone": len(flags),
        "upheld_by_panel": int(flags["upheld"].sum()),
    }
    if dataset.adjudicated:
        unfinished = len(fates.having("unfinished", "unrated"))
        facts["ended_by"] = fates.endings | {"unfinished": unfinished}
        facts["with_third_rater"] = disagreements.with_third_rater(fates)
        facts["final_scores"] = {
            key: {
                NA if pd.isna(score) else f"{score:g}": int(n)
                for score, n in scores.value_counts(dropna=False).sort_index().items()
            }
            for key, scores in dataset.finals.groupby("dimension")["score"]
        }
    return facts
