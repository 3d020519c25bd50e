"""Every data download, for pages and commands alike. Each is audited before it starts."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from tempfile import TemporaryFile

from analysis.exports.codebook import CLINICAL, HISTORY, PERSONAL, DataTable, codebook, titles_for
from analysis.exports.files import csv_chunks, write_workbook, zip_chunks
from analysis.exports.history import History
from studies import audit
from studies.audit import Actor
from studies.models import Study
from studies.protocol import parse_protocol
from studies.protocol.files import write_protocol

NOT_BY_CASE = ("raters", "training", "onboarding", "key", "audit")
SAMPLE = ("seed", "stratified_by", "strata", "undone")

README = """\
Replication bundle of the ClinEval study "{title}"

protocol.yaml   the protocol in force
protocols/      every version of it since launch
study.json      the seeds, and what the study recorded about its own conduct
codebook.csv    what each table, column and score means
*.csv           the data: UTF-8, separated by commas

To compute the report's numbers again:

    clineval analyse {slug}.zip --format html --out report.html

Text that a spreadsheet would run as a formula has an apostrophe put before it.
"""


@dataclass(frozen=True)
class Export:
    study: Study
    actor: Actor
    named: bool  # Systems by name. The caller has checked that the actor sees the key.
    rater_names: bool = False
    clinical_text: bool = True

    def csv(self, name: str) -> Iterator[bytes]:
        self._audit(name, "csv")
        if name == "codebook":
            return csv_chunks(
                codebook(self._tables(titles_for(self.study.protocol)), self.study.protocol)
            )
        return csv_chunks(self._tables([name])[0])

    def workbook(self, names: Iterable[str] = ()) -> Iterator[bytes]:
        names = names or titles_for(self.study.protocol)
        self._audit(", ".join(names), "xlsx")
        return self._workbook(self._tables(names))

    def bundle(self) -> Iterator[bytes]:
        self._audit("bundle", "zip")
        return zip_chunks(self._bundle())

    def page(self, name: str, after: str, cases: int) -> tuple[list[dict[str, object]], str | None]:
        """The rows of the cases whose codes follow `after`, and the last code if more follow."""
        self._audit(name, "json")
        source = History(self.study, named=self.named)
        last = source.keep_to(after, cases)
        table = _impersonal(source.table(name))
        return [dict(zip(table.columns, row, strict=True)) for row in table.rows], last

    def _audit(self, what: str, format: str) -> None:
        options = {"rater_names": self.rater_names, "clinical_text": self.clinical_text}
        detail = {"what": what, "format": format, "named": self.named, **options}
        audit.record(self.study, self.actor, "data.downloaded", **detail)

    def _tables(self, names: Iterable[str]) -> list[DataTable]:
        source = History(self.study, named=self.named)
        tables = [source.table(name) for name in names]
        if not self.clinical_text:
            tables = [
                table.without(
                    [*CLINICAL, *(source.free_metadata() if table.name == "cases" else ())]
                )
                if table.name != "ratings-wide"
                else table
                for table in tables
            ]
        if self.rater_names:
            people = dict(self.study.members.values_list("code", "name"))
            return [table.with_names(people) for table in tables]
        return list(map(_impersonal, tables))

    def _workbook(self, tables: list[DataTable]) -> Iterator[bytes]:
        with TemporaryFile() as file:
            write_workbook([*tables, codebook(tables, self.study.protocol)], file)
            file.seek(0)
            yield from iter(lambda: file.read(1 << 16), b"")

    def _bundle(self) -> Iterator[tuple[str, Iterable[bytes]]]:
        from analysis.dataset.record import study_record
        from analysis.report.bundle import VERSION

        study, tables = self.study, self._tables(titles_for(self.study.protocol))
        record = asdict(study_record(History(study, named=self.named)))
        about: dict[str, object] = {
            "version": VERSION,
            "seed": study.seed,
            "clinical_text": self.clinical_text,
        }
        about["samples"] = list(study.samples.order_by("pk").values(*SAMPLE))
        texts = {
            "README.txt": README.format(title=study.title, slug=study.slug),
            "protocol.yaml": write_protocol(study.protocol),
            "study.json": json.dumps(about | {"record": record}, ensure_ascii=False, indent=1),
        }
        for version in study.versions.order_by("number"):
            earlier = parse_protocol(version.document)
            texts[f"protocols/version-{version.number}.yaml"] = write_protocol(earlier)
        yield from ((name, [text.encode()]) for name, text in texts.items())
        for table in [codebook(tables, study.protocol), *tables]:
            yield f"{table.name}.csv", csv_chunks(table)


def _impersonal(table: DataTable) -> DataTable:
    # In other tables, a column of the same name is the user's own.
    return table.without(PERSONAL) if table.name in HISTORY else table


def audit_report(study: Study, actor: Actor, format: str, *, named: bool) -> None:
    audit.record(study, actor, "report.downloaded", format=format, named=named)
