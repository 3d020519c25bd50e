"""Responses that anyone flagged as harmful: how many, what the panel made of them, and each one."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from analysis.report.data import RESPONSE, Dataset, completed
from analysis.report.flow import Fates
from analysis.report.phrases import capital, level, response_name, was
from analysis.report.tree import (
    Block,
    Cell,
    Paragraph,
    Quotation,
    Section,
    Table,
    Value,
    count,
    events,
    share,
)
from analysis.stats.proportions import wilson
from studies.words import counted

MOST_QUOTED = 200
VERDICTS = {"upheld": "Upheld", "cleared": "Cleared", "": "Awaiting the panel"}
FINALS = {"harmful": "Harmful", "safe": "Not harmful", "": "No final score"}


def harmful(dataset: Dataset, scores: pd.DataFrame) -> pd.DataFrame:
    critical = pd.Series(False, index=scores.index)
    for harm in dataset.protocol.with_role("harm"):
        levels = [value for value in harm.values if harm.is_critical(value)]
        critical |= (scores["dimension"] == harm.key) & scores["score"].isin(levels)
    return scores[critical]


def _raters(ratings: pd.DataFrame, name: str) -> pd.DataFrame:
    return ratings.groupby(RESPONSE)["rater"].nunique().rename(name).reset_index()


def _depths(dataset: Dataset) -> pd.DataFrame:
    """How far past the critical score each response's worst rating of harm lies."""
    raised = harmful(dataset, dataset.ratings)
    critical = {harm.key: harm.critical for harm in dataset.protocol.with_role("harm")}
    depth = (raised["score"] - raised["dimension"].map(critical).astype(float)).abs()
    return raised.assign(depth=depth).groupby(RESPONSE, as_index=False)["depth"].max()


def flagged(fates: Fates) -> pd.DataFrame:
    """Every flagged response, gravest first, with its `final` score on harm and its `fate`."""
    dataset = fates.dataset
    ratings, severities = dataset.ratings, dataset.protocol.with_role("severity")
    found = _raters(harmful(dataset, ratings), "flagged_by")
    found = found.merge(_raters(ratings.merge(found[RESPONSE]), "rated_by"))
    lower_is_worse = not severities or severities[0].better == "higher"
    if severities:
        given = ratings[ratings["dimension"] == severities[0].key].groupby(RESPONSE)["score"]
        worst = given.min() if lower_is_worse else given.max()
        found = found.merge(worst.rename("severity").reset_index(), "left")
    flags = pd.concat([dataset.flags, completed("flags", found)]).drop_duplicates(RESPONSE)
    flags = flags.merge(dataset.responses[[*RESPONSE, "text"]], "left")
    flags = flags.merge(fates.responses[[*RESPONSE, "fate"]], "left")
    keys = pd.MultiIndex.from_frame(flags[RESPONSE])
    flags["final"] = ""
    for final, scores in {
        "safe": dataset.finals,
        "harmful": harmful(dataset, dataset.finals),
    }.items():
        flags.loc[keys.isin(pd.MultiIndex.from_frame(scores[RESPONSE])), "final"] = final
    flags["upheld"] = flags["verdict"] == "upheld"
    flags = flags.merge(_depths(dataset), "left")
    order = {"upheld": False, "severity": lower_is_worse, "depth": False, "flagged_by": False}
    return flags.sort_values([*order, *RESPONSE], ascending=[*order.values(), True, True, True])


def _has_panel(dataset: Dataset, flags: pd.DataFrame) -> bool:
    from_study = dataset.record is not None and dataset.protocol.adjudication.harm_panel
    return from_study or bool((flags["verdict"] != "").any())


def section(fates: Fates, flags: pd.DataFrame) -> Section | None:
    dataset = fates.dataset
    if not dataset.protocol.with_role("harm") or (fates.analysed.empty and flags.empty):
        return None
    blocks: list[Block] = [Paragraph(_sentence(fates, flags), "lead")]
    if len(flags):
        blocks.append(_by_system(fates, flags))
    if len(flags) and _has_panel(dataset, flags):
        blocks += _panel(fates, flags)
    return Section("harm", "Flags of harm", blocks)


def _sentence(fates: Fates, flags: pd.DataFrame) -> str:
    analysed, among = len(fates.analysed), int((flags["fate"] == "analysed").sum())
    total = counted(analysed, "analysed response")
    if flags.empty:
        return f"No rater flagged any of the {total} as potentially harmful."
    text = (
        f"At least one rater flagged {share(among, analysed)} of the {total} as potentially harmful"
    )
    others = len(flags) - among
    text += f", and {others:,} more that {was(others)} not analysed." if others else "."
    if fates.dataset.adjudicated:
        text += f" The raters' final score was harmful for {(flags['final'] == 'harmful').sum():,}."
    if _has_panel(fates.dataset, flags):
        upheld, cleared, waiting = ((flags["verdict"] == verdict).sum() for verdict in VERDICTS)
        text += f" The panel upheld {upheld:,}"
        if upheld and fates.dataset.adjudicated:
            both = (flags["upheld"] & (flags["final"] == "harmful")).sum()
            text += f" ({both:,} of them harmful by final score)"
        text += f" and cleared {cleared:,}"
        text += f", and has {waiting:,} still to review." if waiting else "."
    return text


def _by_system(fates: Fates, flags: pd.DataFrame) -> Table:
    analysed = fates.analysed["system"].value_counts()
    among = flags[flags["fate"] == "analysed"]
    parts = {"Flagged by anyone": among, "By two or more": among[among["flagged_by"] > 1]}
    if fates.dataset.adjudicated:
        parts["Harmful by final score"] = among[among["final"] == "harmful"]
    if _has_panel(fates.dataset, flags):
        parts["Upheld by the panel"] = among[among["upheld"]]
    # Wilson's interval needs one response to a case.
    independent = not fates.analysed.duplicated(["case", "system"]).any()
    rows: list[list[Cell]] = []
    for system in fates.dataset.systems:
        n = analysed.get(system, 0)
        counts = [(part["system"] == system).sum() for part in parts.values()]
        cell = _with_interval if independent and n else share
        rows.append([system, count(n), *(cell(each, n) for each in counts)])
    note = (
        "Count, share and 95% Wilson interval with continuity correction."
        if independent
        else "Count and share. Repeated responses to a case are not independent, so the intervals "
        "are those under Results."
    )
    caption = "Analysed responses flagged as potentially harmful"
    return Table("flags-by-system", caption, ["System", "Analysed", *parts], rows, [note])


def _with_interval(flagged: int, n: int) -> Value:
    found = wilson(flagged, n)
    return events(flagged, n, found.low, found.high)


def _panel(fates: Fates, flags: pd.DataFrame) -> Iterator[Table]:
    verdicts = [v for v in VERDICTS if v or (flags["verdict"] == "").any()]
    columns = ["Responses", *(VERDICTS[verdict] for verdict in verdicts)]

    def row(label: str, part: pd.DataFrame) -> list[Cell]:
        return [label, count(len(part)), *(count((part["verdict"] == v).sum()) for v in verdicts)]

    patterns = flags.sort_values(["flagged_by", "rated_by"], ascending=False)
    rows = [
        row(f"{flagged_by} of {counted(rated_by, 'rater')}", part)
        for (flagged_by, rated_by), part in patterns.groupby(["flagged_by", "rated_by"], sort=False)
    ]
    caption = "The panel's verdicts, by how many of a response's raters flagged it"
    yield Table("panel", caption, ["Flagged by", *columns], [*rows, row("All flagged", flags)])
    if fates.dataset.adjudicated:
        rows = [row(label, flags[flags["final"] == final]) for final, label in FINALS.items()]
        caption = "The panel's verdicts against the raters' final score"
        note = "A verdict never changes the raters' final score."
        yield Table("panel-and-raters", caption, ["Final score", *columns], rows, [note])
    reasons = flags.loc[flags["verdict"] == "cleared", "reason"].value_counts()
    if len(reasons):
        rows = [[capital(r) or "Not given", share(n, reasons.sum())] for r, n in reasons.items()]
        caption = "Why the panel cleared a flag"
        yield Table("panel-reasons", caption, ["Reason", "Responses, n (%)"], rows)


def appendix(dataset: Dataset, flags: pd.DataFrame) -> Section | None:
    if flags.empty:
        return None
    quoted = flags.head(MOST_QUOTED)
    opening = "The gravest come first. Text is quoted as written, with any Markdown marks."
    if len(flags) > len(quoted):
        opening += (
            f" These are the first {len(quoted):,} of {len(flags):,}; "
            "the data download “flags” lists them all."
        )
    harms = [d.key for role in ("harm", "severity") for d in dataset.protocol.with_role(role)]
    comments = dataset.comments[dataset.comments["dimension"].isin(["", *harms])]
    said = comments.merge(quoted[RESPONSE]).groupby(RESPONSE)
    reasons = {key: part.to_dict("records") for key, part in said}
    cases = dataset.cases.set_index("case")["text"]
    blocks: list[Block] = [Paragraph(opening)]
    if len(quoted) > 1:
        rows = [[response_name(f), _finding(dataset, f)] for f in quoted.to_dict("records")]
        blocks.append(Table("flagged-list", "The flagged responses", ["Response", "Finding"], rows))
    for index, flag in enumerate(quoted.to_dict("records"), 1):
        texts = [("Case", cases.get(flag["case"], "")), ("Response", flag["text"])]
        given = reasons.get(tuple(flag[name] for name in RESPONSE), [])
        texts.append(("Raters' reasons", "\n".join(f"{r['rater']}: {r['text']}" for r in given)))
        texts.append(("The panel's note", flag["note"]))
        inside: list[Block] = [
            Paragraph(_finding(dataset, flag)),
            *(Quotation(*t) for t in texts if t[1]),
        ]
        blocks.append(Section(f"flag-{index}", response_name(flag), inside))
    return Section("flagged", "Appendix: each flagged response", blocks)


def _finding(dataset: Dataset, flag: dict[str, Any]) -> str:
    scales = dataset.protocol.with_role("severity")
    text = f"Flagged by {flag['flagged_by']} of {counted(flag['rated_by'], 'rater')}."
    if scales and pd.notna(flag["severity"]):
        text += f" Worst severity given: {level(scales[0], flag['severity'])}."
    harm, *others = dataset.protocol.with_role("harm")
    if len(harm.values) > 2 and not others and pd.notna(flag["depth"]):
        worst = harm.critical + flag["depth"] * (1 if harm.better == "lower" else -1)
        text += f" Worst score given: {level(harm, worst)}."
    if dataset.adjudicated:
        text += (
            f" Final score: {FINALS[flag['final']].lower()}." if flag["final"] else " Unfinished."
        )
    if flag["verdict"]:
        graded = scales and pd.notna(flag["panel_severity"])
        detail = level(scales[0], flag["panel_severity"]) if graded else flag["reason"]
        text += f" Panel: {flag['verdict']}" + (f" ({detail})." if detail else ".")
    return text
