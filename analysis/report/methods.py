"""The methods. Each sentence rests on the record or the data, or it is left out."""

from collections.abc import Iterable, Iterator, Sequence

from analysis.report.data import Dataset, StudyRecord
from analysis.report.flow import Fates
from analysis.report.phrases import was
from analysis.report.tree import Block, Cell, Paragraph, Section, Table
from studies.protocol import Dimension, Protocol
from studies.words import counted, listed

ORDERS = {
    "by_case": "with the responses to one case together",
    "spread": "with the responses to one case kept apart",
}
WITHOUT_LEVELS = {
    "text": "Free text",
    "checklist": "Each of the case's own criteria, met or not",
    "preference": "The better of two responses side by side",
}


def section(fates: Fates, statistics: Sequence[str]) -> Section:
    dataset, record = fates.dataset, fates.dataset.record
    parts: dict[tuple[str, str], Iterable[Block]] = {
        ("design", "Design"): [*_purpose(dataset), *_prose(_design(dataset))],
        ("systems", "Systems and responses"): _systems(dataset, record) if record else [],
        ("rubric", "Rubric"): _rubric(dataset.protocol),
        ("rating", "Raters, assignment and blinding"): _prose(_rating(fates)),
        ("adjudication", "Disagreement and harm"): _prose(_adjudication(dataset)),
        ("amendments", "Amendments"): _amendments(record) if record else [],
        ("statistics", "Statistics"): map(Paragraph, statistics),
    }
    sections = [Section(f"methods-{key}", title, list(b)) for (key, title), b in parts.items()]
    return Section("methods", "Methods", [each for each in sections if each.blocks])


def _prose(sentences: Iterable[str]) -> list[Block]:
    text = " ".join(sentences)
    return [Paragraph(text)] if text else []


def period(start: str, end: str) -> str:
    return f"on {start}" if start == end else f"from {start} to {end}"


def _purpose(dataset: Dataset) -> Iterator[Block]:
    stated = {
        "states its purpose as": dataset.protocol.purpose,
        "gives as its source": dataset.protocol.source,
    }
    return (Paragraph(f"The protocol {what}: “{text}”") for what, text in stated.items() if text)


def _design(dataset: Dataset) -> Iterator[str]:
    record = dataset.record
    if not record:
        yield "The ratings were read from a file, which does not say how they were collected."
        yield from dataset.notes
        return
    events = {"frozen": "The protocol was frozen", "closed": "The study closed"}
    yield from (f"{text} on {record.dates[k]}." for k, text in events.items() if k in record.dates)
    if record.sampling:
        yield record.sampling
    if "frozen" not in record.dates:
        yield "The protocol is a draft, and may still change."
    yield from dataset.notes


def _systems(dataset: Dataset, record: StudyRecord) -> Iterator[Block]:
    names = dataset.systems
    text = f"The study holds responses from {counted(len(names), 'system')}"
    text += f": {listed(names)}." if names else "."
    if record.blinded:
        text += " Their names, models, settings and prompts are left out of this blinded report."
    if masked := record.counts.get("masked"):
        text += (
            f" In {counted(masked, 'response')}, words that could name the source were masked"
            " before rating."
        )
    if edited := record.counts.get("edited"):
        text += f" Staff edited the text that raters saw of {counted(edited, 'response')}."
    described = [system for system in record.systems if len(system["details"]) > 1]
    if record.systems and not described:
        text += " The responses were not generated here, and no model or prompt is on record."
    yield Paragraph(text)
    rows: list[list[Cell]] = []
    for system in record.systems if described else ():
        rows += [[system["name"]], *map(list, system["details"].items())]
    if rows:
        prompted = any(system["prompts"] for system in record.systems)
        notes = ["The prompts are given in full in the appendix."] * prompted
        yield Table("systems", "The systems, as recorded", ["Item", "Record"], rows, notes)


def scale_words(dimension: Dimension) -> str:
    if not dimension.levels:
        return WITHOUT_LEVELS[dimension.kind]
    levels = sorted(dimension.levels, key=lambda level: level.value)
    if not any(level.label for level in levels):
        return f"{levels[0].value} to {levels[-1].value}"
    return "; ".join(f"{level.value}\xa0{level.label}".strip() for level in levels)


def _conditions(protocol: Protocol, dimension: Dimension) -> str:
    notes = [f"{dimension.better.capitalize()} is better."] * dimension.ordered
    if dimension.critical is not None:
        further = dimension.critical != dimension.worst(dimension.values)
        notes.append(f"Critical: {dimension.critical}{' or worse' * further}.")
    if when := dimension.asked_when:
        parent = protocol.dimension(when.dimension).name.lower()
        notes.append(f"Asked if {parent} is {' or '.join(map(str, when.values))}.")
    notes += ["Several may be chosen."] * (dimension.kind == "multiple_choice")
    if dimension.kind == "preference":
        notes.append("Ties allowed." if dimension.allow_tie else "No ties.")
    notes += ["N/A allowed."] * dimension.allow_na
    notes += [f"Asked of: {listed(dimension.groups)}."] * bool(dimension.groups)
    return " ".join(notes)


def _rubric(protocol: Protocol) -> Iterator[Block]:
    dimensions = counted(len(protocol.dimensions), "dimension")
    yield Paragraph(f"The rubric has {dimensions}. Its full wording is in the appended protocol.")
    rows: list[list[Cell]] = []
    heading = ""
    for dimension in protocol.dimensions:
        rows += [[dimension.section]] * (dimension.section not in ("", heading))
        heading = dimension.section
        rows.append([dimension.name, scale_words(dimension), _conditions(protocol, dimension)])
    yield Table("rubric", "The rubric", ["Dimension", "Scale", "Notes"], rows)


def _rating(fates: Fates) -> Iterator[str]:
    dataset, record = fates.dataset, fates.dataset.record
    each = fates.responses.loc[fates.responses["ratings"] > 0, "ratings"]
    if each.empty:
        return
    spread = f"{each.min()}" if each.min() == each.max() else f"{each.min()} to {each.max()}"
    if not fates.only_pairs(dataset):
        yield (
            f"{counted(dataset.rated['rater'].nunique(), 'rater')} gave "
            f"{counted(each.sum(), 'rating')}, {spread} for each rated response."
        )
    if len(compared := dataset.compared):
        raters = counted(compared["rater"].nunique(), "rater")
        yield f"{raters} made {counted(len(compared), 'side-by-side comparison')}."
    if sampled := (dataset.cases["sampled"] == "yes").sum():
        drawn = counted((dataset.cases["sampled"] != "").sum(), "case")
        how = "drawn with the study's seed" if record else "as the analyst declared"
        yield f"Clinicians were given a random sample of {sampled:,} of {drawn}, {how}."
    if dataset.judges:
        judges = counted(len(dataset.judges), "model judge")
        yield f"Scores by {judges} were kept apart, and never counted as ratings."
    if not record:
        return
    if imported := record.counts.get("imported"):
        yield (
            f"{counted(imported, 'rating')} {was(imported)} made elsewhere and imported; the "
            "record does not show how that work was assigned or whether it was blinded."
        )
    if record.counts.get("rated_here"):
        yield from _rated_here(dataset.protocol, record)
    if "unblinded" in record.dates:
        yield f"The study was unblinded on {record.dates['unblinded']}."
    yield from _tallies(record, AFTER_RATING)


BEFORE_RATING = {
    "consented": "Consent was recorded for {raters}.",
    "declared": "Interests were declared by {raters}.",
    "trained": "Training was passed by {raters}.",
}
AFTER_RATING = {
    "by_key_holders": "People who knew which system wrote which response gave {ratings}.",
    "corrected": "Later corrections replaced {ratings}, and the last version counts.",
    "uncounted": "The record keeps, and the analysis leaves out, {ratings} that came late, "
    "had been withdrawn, proved not to be needed or concerned an excluded response.",
}


def _tallies(record: StudyRecord, sentences: dict[str, str]) -> Iterator[str]:
    for key, sentence in sentences.items():
        if n := record.counts.get(key):
            yield sentence.format(raters=counted(n, "rater"), ratings=counted(n, "rating"))


def _rated_here(protocol: Protocol, record: StudyRecord) -> Iterator[str]:
    design, n = protocol.design, record.counts["rated_here"]
    yield from _tallies(record, BEFORE_RATING)
    when = period(record.dates["first_rating"], record.dates["last_rating"])
    yield (
        f"{counted(n, 'rating')} {was(n)} made in ClinEval {when}, on pages that showed neither "
        "the system nor another rater's scores."
    )
    yield f"Each rater had their own seeded random order, {ORDERS[design.order]}."
    if protocol.preferences:
        most = design.pairs_per_case
        which = f"Up to {counted(most, 'pair')} of" if most else "All pairs of"
        yield (
            f"{which} a case's responses were given out, balanced over the pairs of systems and "
            "over left and right."
        )
    if design.routing == "specialty":
        yield "The protocol routed cases to raters by specialty."
    if not design.own_cases:
        yield "The protocol barred raters from cases recorded as their own."
    if design.show_reference:
        yield "Raters saw a case's reference answer where it had one."


def _adjudication(dataset: Dataset) -> Iterator[str]:
    rule = dataset.protocol.adjudication
    if not dataset.adjudicated:
        yield "Every rating was analysed as given, with no adjudication."
    else:
        yield "The protocol set these rules."
        if rule.rule == "two_then_third":
            yield (
                "Two ratings that matched on every dimension were final. "
                "Otherwise a third rater scored the response, and on each dimension the score "
                "given by two of the three was final."
            )
        else:
            final = "the median" if rule.final == "median" else "the majority's score"
            yield f"All of a response's raters scored it and {final} was final."
        if rule.tolerance:
            yield (
                f"Scores up to {counted(rule.tolerance, 'point')} apart counted as a match, "
                "except on harm, and the worse of them was final."
            )
        if rule.ties == "decision":
            yield "A dimension left unsettled went to a meeting, whose decision was recorded."
        else:
            enough = "all" if rule.consensus == "unanimous" else "a majority"
            yield (
                "A dimension left unsettled went to Delphi: its raters saw each other's scores and "
                f"reasons without names, and voted again until {enough} agreed. After "
                f"{counted(rule.delphi_days, 'day')}, or when the study closed, the worst "
                "independent score was final."
            )
    if rule.harm_panel and dataset.record:
        yield "One flag of harm from any rater referred a response to a panel."


def _amendments(record: StudyRecord) -> Iterator[Block]:
    if record.amendments:
        rows = [
            [str(each["number"]), each["date"], each["reason"], " ".join(each["changes"])]
            for each in record.amendments
        ]
        columns = ["Version", "Date", "Reason", "What changed"]
        yield Table("amendments", "Amendments to the protocol", columns, rows)
    elif "frozen" in record.dates:
        yield Paragraph("The protocol was not amended after it was frozen.")
