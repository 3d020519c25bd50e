"""TRIPOD-LLM and CHART: answered where the record answers, and otherwise left to the authors."""

from importlib.resources import files

import yaml

from analysis.report.flow import Fates
from analysis.report.tree import Block, Paragraph, Report, Section, Table
from studies.words import counted, listed

RECORDED, PARTLY, OPEN = "Recorded", "In part", "Open"
Answer = tuple[str, str]


def section(fates: Fates, report: Report) -> Section:
    """`report` holds the sections that come before this one, so its numbering is final."""
    labels = report.labels()

    def place(key: str) -> str:
        block = report.find(key)
        return f"“{block.title}”" if isinstance(block, Section) else labels.get(id(block), "")

    answers = _pointers(fates, {key: place(key) for key in PLACES}) | _from_record(
        fates, place("systems")
    )
    blocks: list[Block] = [
        Paragraph(
            "Topics are our own short labels, not the official wording. Use these tables to fill "
            "in the current official form. An open item is for the authors to answer, or to mark "
            "as not applicable."
        )
    ]
    source = files(__package__).joinpath("checklists.yaml").read_text(encoding="utf-8")
    for checklist in yaml.safe_load(source):
        rows = [
            [item, topic, *answers.get("".join(answer), (OPEN, ""))]
            for item, topic, *answer in checklist["items"]
        ]
        caption = f"{checklist['name']} ({checklist['source']})"
        blocks.append(Table(checklist["key"], caption, ["Item", "Topic", "Status", "Answer"], rows))
    return Section("checklists", "Appendix: reporting checklists", blocks)


PLACES = (
    *("cases", "raters", "rubric", "flow-diagram", "provenance"),
    *("results", "agreement", "harm", "limitations", "methods-statistics", "methods-rating"),
)


def _pointers(fates: Fates, at: dict[str, str]) -> dict[str, Answer]:
    """Answers that point into the report, each given only if its place exists."""
    dataset = fates.dataset
    described = (dataset.raters[["profession", "specialty"]] != "").any(axis=None)
    traits = "demographics" if described else "qualifications and demographics"
    analysed = f"{counted(len(fates.analysed), 'response')} analysed"
    answers = {
        "cases": ("cases", RECORDED if dataset.metadata else PARTLY, "{}."),
        "flow": ("flow-diagram", RECORDED, f"{{}}: {analysed}."),
        "rubric": ("rubric", RECORDED, "{}; the full wording is in the appendix."),
        "outcome": ("rubric", PARTLY, "{}. Add the date of inference if it is not in the methods."),
        "raters": ("raters", PARTLY, f"{{}}. Add {traits}."),
        "protocol": (
            "provenance",
            PARTLY,
            "Appended, with its hash in {}. Say where it is public.",
        ),
        "software": ("provenance", RECORDED, "ClinEval, which is open source; versions in {}."),
        "limitations": ("limitations", PARTLY, "See {}. Add those that data cannot show."),
        "harm": ("harm", PARTLY, "See {}. Add any finding on bias."),
    }
    if len(fates.analysed):
        answers |= {
            "overlap": ("agreement", RECORDED, f"See {at['methods-rating']} and {{}}."),
            "results": ("results", RECORDED, "See {}."),
            "statistics": ("methods-statistics", RECORDED, "See {} in the methods."),
        }
    return {
        name: (status, text.format(at[key]))
        for name, (key, status, text) in answers.items()
        if at[key]
    }


def _from_record(fates: Fates, systems_table: str) -> dict[str, Answer]:
    dataset, record = fates.dataset, fates.dataset.record
    assert record is not None
    answers = {"bundle": (PARTLY, "The replication bundle holds them. Say where it is deposited.")}
    if dataset.protocol.purpose:
        answers["purpose"] = (RECORDED, "The purpose is quoted under “Design”.")
    if len(dataset.systems) > 1:
        answers["comparators"] = (RECORDED, f"{listed(dataset.systems)}.")
    masked = counted(record.counts.get("masked", 0), "response")
    answers["processing"] = (PARTLY, f"Masked before rating: {masked}. Add any earlier editing.")
    if record.counts.get("rated_here"):
        doubts = record.counts.get("imported") or record.counts.get("by_key_holders")
        text = "Rating pages showed no system." + " See the exceptions in the methods." * bool(
            doubts
        )
        answers["blinding"] = (PARTLY if doubts else RECORDED, text)
    generated = [system for system in record.systems if system.get("generated")]
    if generated:
        status = RECORDED if len(generated) == len(record.systems) else PARTLY
        answers |= {
            "models": (PARTLY, f"{systems_table}. Add training cut-off and release dates."),
            "prompts": (status, f"Settings in {systems_table}; prompts in the appendix."),
            "access": (status, f"By API: {systems_table}."),
            "queries": (PARTLY, f"Dates in {systems_table}. Add city and country."),
            "sessions": (
                status,
                "ClinEval began a new conversation for each response it generated.",
            ),
            "cost": (PARTLY, f"Usage, where the provider reported it, is in {systems_table}."),
        }
    return answers
