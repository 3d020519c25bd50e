"""The methods. Each sentence rests on the record or the data, or it is left out."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from analysis.report import conduct, records
from analysis.report.data import Dataset, StudyRecord
from analysis.report.flow import Fates
from analysis.report.judges import methods as judge_methods
from analysis.report.tree import Block, Cell, Paragraph, Section, Table
from studies.protocol import Dimension, Protocol
from studies.words import counted, listed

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
        ("rating", "Raters, assignment and blinding"): [
            block for each in conduct.paragraphs(fates) for block in _prose(each)
        ],
        ("adjudication", "Disagreement and harm"): _prose(_adjudication(dataset)),
        ("judges", "Model judges"): judge_methods.blocks(dataset),
        ("amendments", "Amendments"): _amendments(record) if record else [],
        ("statistics", "Statistics"): map(Paragraph, statistics),
    }
    sections = [Section(f"methods-{key}", title, list(b)) for (key, title), b in parts.items()]
    return Section("methods", "Methods", [each for each in sections if each.blocks])


def _prose(sentences: Iterable[str]) -> list[Block]:
    text = " ".join(sentences)
    return [Paragraph(text)] if text else []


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
    yield from _case_sections(dataset.protocol)
    if "frozen" not in record.dates:
        yield "The protocol is a draft, and may still change."
    yield from dataset.notes


def _case_sections(protocol: Protocol) -> Iterator[str]:
    for withheld, opening in (
        (False, "The protocol sets cases out in these sections"),
        (True, "It withholds these from models and raters"),
    ):
        if names := [f"“{s.name}”" for s in protocol.case_sections if s.withheld == withheld]:
            yield f"{opening}: {listed(names)}."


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
    if any(system.get("generated") for system in record.systems):
        text += (
            " Where ClinEval called a model, each response began a new conversation, and the cases"
            " were queued in a seeded random order."
        )
    yield Paragraph(text)
    if described:
        prompted = any(system["prompts"] for system in record.systems)
        note = "The prompts are given in full in the appendix." * prompted
        yield from records.table(
            "systems", "The systems, as recorded", "system", record.systems, note
        )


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
    yield Paragraph(f"The rubric has {dimensions}. Its full wording is in the appendix.")
    rows: list[list[Cell]] = []
    for section, members in groupby(protocol.dimensions, lambda each: each.section):
        rows += [[section]] * bool(section)
        # Neighbours that are scored alike share a row, or 25 items would repeat one scale.
        for scale, alike in groupby(members, lambda d: (scale_words(d), _conditions(protocol, d))):
            rows.append(["; ".join(dimension.name for dimension in alike), *scale])
    yield Table("rubric", "The rubric", ["Dimension", "Scale", "Notes"], rows)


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
        if members := dataset.record.counts.get("panel"):
            yield f"The panel had {counted(members, 'member')}."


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
