"""What someone needs to repeat the study: the protocol, the prompts, the seed and versions."""

import platform
from importlib import metadata
from typing import Any

import yaml

from analysis.report.data import Dataset
from analysis.report.tree import Block, Paragraph, Quotation, Section, Table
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
    prompts = [
        Quotation(f"{system['name']}: {label}", text)
        for system in ([*record.systems, *record.judges] if record else ())
        for label, text in system["prompts"].items()
    ]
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
