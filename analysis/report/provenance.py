"""What someone needs to repeat the study: the protocol, the prompts, the seed and versions."""

import platform
from importlib import metadata
from itertools import groupby
from typing import Any

import yaml

from analysis.report import records
from analysis.report.data import Dataset
from analysis.report.methods import scale_words
from analysis.report.tree import Block, Cell, Paragraph, Quotation, Section, Table
from studies.protocol import Protocol

PACKAGES = {"ClinEval": "clineval", "NumPy": "numpy", "pandas": "pandas", "SciPy": "scipy"}


def versions() -> dict[str, str]:
    found = {"Python": platform.python_version()}
    for name, package in PACKAGES.items():
        found[name] = next(
            (d.version for d in metadata.distributions(name=package)), "Run from source"
        )
    return found


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.Node:
        return self.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_text)


def compact_yaml(protocol: Protocol) -> str:
    """In full, a rubric of 25 items would print on 15 pages."""
    dimensions = [d.model_dump(mode="json", exclude_defaults=True) for d in protocol.dimensions]
    scales: dict[str, object] = {}
    for dimension in (each for each in dimensions if "levels" in each):
        dimension["levels"] = scales.setdefault(repr(dimension["levels"]), dimension["levels"])
    document = protocol.document() | {"dimensions": dimensions}
    layout: dict[str, Any] = {"sort_keys": False, "allow_unicode": True, "width": 90}
    return yaml.dump(document, Dumper=_Dumper, **layout)


def _wording(protocol: Protocol) -> list[Block]:
    """Neighbours on one scale are listed together, and the scale is given once."""
    rows: list[list[Cell]] = []
    for _, neighbours in groupby(protocol.dimensions, lambda each: (each.kind, each.levels)):
        first, *others = alike = list(neighbours)
        if others:
            rows.append([f"{len(alike)} questions"])
            rows += [[each.name, each.question] for each in alike]
            rows.append(["Their scale"])
        else:
            rows.append([first.name])
            if first.question:
                rows.append(["Question", first.question])
        if any(level.description for level in first.levels):
            rows += [[f"{v.value} {v.label}".strip(), v.description] for v in first.levels]
        else:
            rows.append(["Answer", scale_words(first)])
    told = [Quotation("Instructions", protocol.instructions)] * bool(protocol.instructions)
    return [*told, Table("rubric_in_full", "The rubric in full", ["Item", "Wording"], rows)]


def section(dataset: Dataset) -> Section:
    record = dataset.record
    rows = [
        ["Protocol hash (SHA-256)", record.protocol_hash if record else dataset.protocol.hash()],
        ["Seed of samples and intervals", str(dataset.seed)],
    ]
    if record:
        rows.append(["Seed of the raters' lists", record.plan_seed or "Withheld while blinded"])
    rows += map(list, versions().items())
    blocks: list[Block] = [Table("provenance", "Hash, seed and software", ["Item", "Value"], rows)]
    blocks.append(Section("rubric-wording", "What raters were asked", _wording(dataset.protocol)))
    prompts = [*records.prompts(record.systems), *records.prompts(record.judges)] if record else []
    if prompts:
        blocks.append(Section("prompts", "Prompts", prompts))
    document = Quotation("As YAML", compact_yaml(dataset.protocol), code=True)
    note = (
        "A dimension's settings are left out where they have their default, and a scale that "
        "repeats is given once. The replication bundle holds the document in full."
    )
    blocks.append(
        Section("protocol-text", "The protocol in force", [Paragraph(note, "note"), document])
    )
    return Section("protocol", "Appendix: protocol and software", blocks)
