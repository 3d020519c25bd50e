"""The tables that describe the cases and the raters."""

from collections.abc import Iterator, Mapping

import pandas as pd

from analysis.report.data import Dataset
from analysis.report.flow import Fates
from analysis.report.phrases import capital
from analysis.report.tree import (
    Cell,
    Paragraph,
    Section,
    Table,
    count,
    number,
    percent,
    share,
)
from ratings.assigning.planner.routing import specialty_key
from studies.words import listed

MOST_CATEGORIES = 30
NOT_GIVEN = "Not given"


def own_columns(dataset: Dataset) -> list[str]:
    """Without routing's `age_group`, where it only repeats the file's column of that name."""
    repeated = sum(column_title(name).casefold() == "age group" for name in dataset.metadata) > 1
    return [name for name in dataset.metadata if not (repeated and name == "age_group")]


def categories(dataset: Dataset) -> list[str]:
    """Metadata that sorts the cases into a few groups. A column of identifiers does not."""
    most = min(MOST_CATEGORIES, max(len(dataset.cases) // 2, 2))
    planned = [*map(str.casefold, dataset.protocol.analysis.subgroups), "specialty"]
    return [
        name
        for name in own_columns(dataset)
        if (dataset.cases[name] != "").any()
        and (name.casefold() in planned or dataset.cases[name].nunique() <= most)
    ]


def section(fates: Fates) -> Section:
    return Section("participants", "Cases and raters", [_cases(fates), _raters(fates.dataset)])


def _cases(fates: Fates) -> Table:
    dataset = fates.dataset
    everything = dataset.cases
    both = [everything, everything[everything["case"].isin(fates.analysed["case"])]]
    targets = _targets(dataset)
    blank = [""] * bool(targets)
    rows: list[list[Cell]] = [["Cases", *(count(len(cases)) for cases in both), *blank]]
    grouped = categories(dataset)
    measures = {"Words": "words"} | {
        column_title(n): n for n in own_columns(dataset) if n not in grouped
    }
    skipped = []
    for title, name in measures.items():
        given = everything.loc[everything[name] != "", name]
        if _numbers(given).notna().all() and len(given):
            rows.append(
                [f"{title}, median (IQR)", *(median_and_quartiles(c[name]) for c in both), *blank]
            )
        elif name != "words":
            skipped.append(name)
    for name in grouped:
        rows.append([f"{column_title(name)}, n (%)"])
        found = _levels([cases[name] for cases in both], targets.get(name, {}))
        rows += [row if targets else row[:-1] for row in found]
    notes = ["A case was analysed if at least one response to it was."]
    if skipped:
        notes.append(f"Too varied to tabulate, and given in the data: {listed(skipped)}.")
    columns = ["Characteristic", "All cases", "Analysed cases", *["Target"] * bool(targets)]
    return Table("cases", "Characteristics of the cases", columns, rows, notes)


def _targets(dataset: Dataset) -> dict[str, Mapping[str, float]]:
    """Those set for the study's cases, or else the protocol's; unless no case has such a value."""
    own = dataset.record.targets if dataset.record else {}
    wanted = {"specialty": dataset.protocol.analysis.specialty_targets, **own}
    return {
        name: targets
        for name, targets in wanted.items()
        if name in dataset.metadata
        and dataset.cases[name].str.casefold().isin([v.casefold() for v in targets]).any()
    }


def _levels(columns: list[pd.Series], targets: Mapping[str, float]) -> Iterator[list[Cell]]:
    """A row for each value, with its target last. A target that no case meets has a row too."""
    counts = [values.value_counts() for values in columns]
    wanted = {value.casefold(): percent(target / 100) for value, target in targets.items()}
    present = {value.casefold() for value in counts[0].index}
    # Sorted, because PostgreSQL does not keep the order of a JSON object's keys.
    unmet = sorted(value for value in targets if value.casefold() not in present)
    for value in sorted([*counts[0].index, *unmet], key=lambda v: (not v, v.casefold())):
        shares = [share(each.get(value, 0), each.sum()) for each in counts]
        yield [
            value or NOT_GIVEN,
            *shares,
            wanted.get(value.casefold(), "None set" * bool(targets)),
        ]


def column_title(name: str) -> str:
    return capital(name.replace("_", " "))


def _numbers(values: pd.Series) -> pd.Series:
    return pd.to_numeric(values, errors="coerce").astype(float)


def median_and_quartiles(values: pd.Series) -> Cell:
    low, middle, high = _numbers(values).quantile([0.25, 0.5, 0.75])
    digits = 0 if all(each % 1 == 0 for each in (low, middle, high)) or middle >= 100 else 1
    return number(middle, low, high, digits=digits, reason="No case has a value.")


def _raters(dataset: Dataset) -> Table | Paragraph:
    rated = dataset.work["rater"].value_counts()
    raters = dataset.raters[dataset.raters["rater"].isin(rated.index)]
    if raters.empty:
        return Paragraph("Nobody has rated yet.")
    rows: list[list[Cell]] = [
        ["Raters", count(len(raters))],
        ["Ratings for each rater, median (IQR)", median_and_quartiles(rated)],
    ]
    if raters["years"].notna().any():
        rows.append(["Years in practice, median (IQR)", median_and_quartiles(raters["years"])])
    traits = {"Group": "rater_group", "Profession": "profession", "Specialty": "specialty"}
    for title, name in traits.items():
        if (raters[name] != "").any():
            values = raters[name].str.split("; ").explode()
            if name == "specialty":  # Spellings that routing takes as one are counted as one.
                values = values.groupby(values.map(specialty_key).to_numpy()).transform("first")
            counts = values.value_counts().sort_index()
            rows.append([f"{title}, n (%)"])
            rows += [[capital(v) or NOT_GIVEN, share(n, len(raters))] for v, n in counts.items()]
    several = raters["specialty"].str.contains("; ").any()
    notes = ["A rater with several specialties is counted under each."] * bool(several)
    columns = ["Characteristic", "Raters who gave a rating"]
    return Table("raters", "Characteristics of the raters", columns, rows, notes)
