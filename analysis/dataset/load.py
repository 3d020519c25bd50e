from collections.abc import Iterator
from dataclasses import replace

from analysis.dataset.batches import Batch
from analysis.dataset.record import study_record
from analysis.dataset.source import Source
from analysis.exports.codebook import DataTable, Row
from analysis.report.assembling import assemble, files_of
from analysis.report.data import Dataset
from studies.models import Study


def load_dataset(study: Study, *, named: bool) -> Dataset:
    """Unless `named`, no system's name, model or prompt is in it."""
    source = Source(study, named=named)
    by_case = set(files_of(study.protocol).values()) - {"raters"}
    rows: dict[str, list[Row]] = {name: [] for name in sorted(by_case)}

    def batches() -> Iterator[Batch]:
        """One pass fills every table, so each batch's ratings are fetched once."""
        for batch in source.batches():
            for name, found in rows.items():
                found.extend(source.rows(name, batch))
            yield batch

    def table(name: str) -> DataTable:
        whole = source.table(name)
        return replace(whole, rows=rows.pop(name)) if name in rows else whole

    record = study_record(source, batches())
    return assemble(table, study.protocol, study.seed, record)
