import csv
import io
import json
import zipfile

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given
from hypothesis import strategies as st

from analysis.dataset import batches
from analysis.exports import files
from analysis.exports.codebook import DataTable, titles_for
from analysis.exports.downloads import Export
from analysis.render import plain_data
from analysis.report.bundle import read_bundle
from analysis.results.keeping import current_report
from analysis.standalone import analyse
from ratings.models import Assignment
from ratings.rater.actions import submit_rating
from studies.audit import COMMAND_LINE
from studies.errors import Refused
from studies.tables.formulas import unguarded
from tests.report.samples import csv_rows, sheets, unpacked, values_of
from tests.report.simulated import simulated_study
from tests.support.factories import best_answers, make_study
from tests.support.launched import launched, rate


def table(study, name, **options):
    return csv_rows(b"".join(Export(study, COMMAND_LINE, **{"named": True} | options).csv(name)))


def workbook_of(*rows):
    target = io.BytesIO()
    files.write_workbook([DataTable("cases", {"text": ""}, rows)], target)
    return target.getvalue()


@given(st.lists(st.text(st.sampled_from("=+-@'\"\t\r\n ,;a1é克")), min_size=2, max_size=2))
def test_any_text_survives_csv_and_cannot_run(texts):
    content = b"".join(files.csv_chunks(DataTable("t", dict.fromkeys("abn", ""), [[*texts, -2]])))
    (row,) = csv_rows(content)
    assert [unguarded(row[name]) for name in "ab"] == texts
    assert not any(row[name].lstrip().startswith(tuple("=+-@")) for name in "ab")
    assert row["n"] == "-2" and content.startswith(b"\xef\xbb\xbf")


def test_excel_keeps_odd_and_long_text_whole():
    odd = ["=1+1", "007", "https://example.org", "<r>x</r>", "a\x0bb", "_x000D_", " padded "]
    long = "😀" * 20_000 + "end"
    content = workbook_of(*([text] for text in [*odd, long]))
    book = sheets(content)
    assert [row[0] for row in book["cases"][1:-1]] == odd
    start, _, pointer = book["cases"][-1][0].partition(" [")
    assert start + "".join(book["long text"][1]) == long and "row 2" in pointer
    assert "<f>" not in unpacked(content) and "hyperlink" not in unpacked(content)


def test_rows_past_excels_limit_continue_on_another_sheet(monkeypatch):
    monkeypatch.setattr(files, "SHEET_ROWS", 3)
    assert sheets(workbook_of([1], [2], [3])) == {
        "cases": [["text"], [1], [2]],
        "cases 2": [["text"], [3]],
    }


def test_hard_responses_pass_through_the_data_files(db, shared_data):
    lines = (shared_data / "hard-responses.jsonl").read_text(encoding="utf-8").splitlines()
    texts = [json.loads(line)["response"] for line in lines]
    study = make_study(cases=len(texts), systems=1)
    for response, text in zip(study.responses.order_by("case__code"), texts, strict=True):
        study.responses.filter(pk=response.pk).update(text=text, original=text)
    assert [unguarded(row["text"]) for row in table(study, "responses")] == texts
    book = sheets(b"".join(Export(study, COMMAND_LINE, named=True).workbook(["responses"])))
    column = book["responses"][0].index("text")
    assert [row[column] for row in book["responses"][1:]] == texts


def test_only_what_counts_is_among_the_ratings_with_na_explicit(db):
    study = launched("point-of-care", cases=1, systems=1, raters=3)
    first, second = Assignment.objects.order_by("slot")
    rate(first, helpfulness=0)
    rate(second)
    submit_rating(first.member, first.pk, best_answers(study.protocol), version=1)
    ratings = table(study, "ratings")
    assert len(ratings) == 12
    assert {(r["score"], r["numeric"]) for r in ratings if r["dimension"] == "severity"} == {
        ("N/A", "")
    }
    wide = table(study, "ratings-wide")[0]
    assert (wide["helpfulness"], wide["severity"], wide["not_applicable"]) == ("2", "", "severity")
    other = next(row for row in table(study, "all-ratings") if row["dimension"] == "helpfulness")
    assert (other["status"], other["answer"], other["text"]) == (
        "corrected later",
        "0",
        "A reason.",
    )
    assert {row["how"] for row in table(study, "final-scores")} == {"agreement"}


def test_the_codebook_explains_every_column_and_level(db):
    study = simulated_study(cases=2)
    codebook = table(study, "codebook")
    explained = {(row["table"], row["column"]) for row in codebook if row["meaning"]}
    book = sheets(b"".join(Export(study, COMMAND_LINE, named=True).workbook()))
    assert {
        (name, column) for name in titles_for(study.protocol) for column in book[name][0]
    } <= explained
    assert [row["value"] for row in codebook if row["table"] == "dimensions"][:6] == ["", *"12345"]


def test_raters_are_codes_unless_names_are_asked_for(db):
    study = simulated_study(cases=2)
    rater = study.raters[0]
    bundle = unpacked(b"".join(Export(study, COMMAND_LINE, named=True).bundle()))
    assert rater.name not in bundle and rater.email not in bundle
    assert table(study, "raters", rater_names=True)[0]["rater_name"] == rater.name


def test_an_export_reads_in_batches_and_only_as_it_is_sent(db, monkeypatch):
    study = simulated_study(cases=6)
    whole = table(study, "ratings")
    monkeypatch.setattr(batches, "RESPONSES_AT_ONCE", 4)
    monkeypatch.setattr(files, "ROWS_AT_ONCE", 10)
    chunks = Export(study, COMMAND_LINE, named=True).csv("ratings")
    with CaptureQueriesContext(connection) as early:
        start = next(chunks) + next(chunks)
    with CaptureQueriesContext(connection) as late:
        rest = b"".join(chunks)
    assert csv_rows(start + rest) == whole
    assert len(early) <= 5 and len(late) == 4


@pytest.mark.parametrize(
    ("preset", "options"),
    [("point-of-care", []), ("patient-education", ["--blind"]), ("consultation", ["--no-text"])],
)
def test_a_bundle_gives_the_reports_numbers_again(db, tmp_path, preset, options):
    study = simulated_study(preset, cases=6, raters=4)
    study.systems.filter(name__startswith="Zebra").update(name="+RAG")
    study.cases.filter(code="C00001").update(code="007")
    study.cases.filter(code="C00002").update(code="NA")
    call_command("export", study.slug, "--out", tmp_path / "study.zip", *options)
    report = current_report(study, named="--blind" not in options)
    again = analyse(tmp_path / "study.zip")
    assert values_of(plain_data.read(plain_data.write(again))) == values_of(report)


def test_a_bundle_that_a_spreadsheet_saved_again_reads_the_same(db, tmp_path):
    call_command("export", simulated_study(cases=2).slug, "--out", tmp_path / "a.zip")
    with (
        zipfile.ZipFile(tmp_path / "a.zip") as whole,
        zipfile.ZipFile(tmp_path / "b.zip", "w") as b,
    ):
        for member in whole.namelist():
            data = whole.read(member)
            if member.endswith(".csv"):
                head, *rows = csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""))
                head = [name.upper() if member == "ratings.csv" else name for name in head]
                csv.writer(out := io.StringIO(), delimiter=";").writerows([head, [" "], *rows])
                data = out.getvalue().encode("utf-16")
            b.writestr(member, data)
    first, again = (read_bundle(tmp_path / name) for name in ("a.zip", "b.zip"))
    for name in ("ratings", "responses", "cases", "raters"):
        assert getattr(again, name).equals(getattr(first, name))


def test_a_bundle_tells_a_row_of_totals_from_a_rater_or_case_so_named(db, tmp_path):
    study = simulated_study(cases=2)
    rater = study.members.filter(is_rater=True).first()
    blank = {"group": "", "profession": "", "specialties": []}
    study.members.filter(pk=rater.pk).update(code="SD", **blank)
    study.cases.update(metadata={}, specialties=[], age_group="")
    study.cases.filter(code="C00001").update(code="Sum")
    export = Export(study, COMMAND_LINE, named=True, clinical_text=False)
    whole = zipfile.ZipFile(io.BytesIO(b"".join(export.bundle())))
    with zipfile.ZipFile(tmp_path / "b.zip", "w") as totalled:
        for name in whole.namelist():
            totalled.writestr(name, whole.read(name) + b"Total,2\r\n" * name.endswith(".csv"))
    dataset = read_bundle(tmp_path / "b.zip")
    assert set(dataset.cases["case"]) == set(study.cases.values_list("code", flat=True))
    assert set(dataset.raters["rater"]) & {"SD", "Total"} == {"SD"}


def test_the_long_ratings_file_can_be_analysed_by_itself(db, tmp_path):
    study = simulated_study("consultation", cases=5, raters=4)
    call_command("export", study.slug, "--out", tmp_path / "ratings.csv")
    again = analyse(tmp_path / "ratings.csv", preset="consultation")
    report = current_report(study, named=True)
    assert again.find("results").blocks[0].text == report.find("results").blocks[0].text


def test_a_bundle_without_text_holds_none(db):
    study = simulated_study("point-of-care", cases=6)
    for case in study.cases.all():
        case.metadata |= {"history": f"Synthetic history {case.pk}", "mrn": f"99887{case.pk}"}
        case.reference = "Synthetic reference"
        case.save()
    export = Export(study, COMMAND_LINE, named=True, clinical_text=False)
    bundle = unpacked(b"".join(export.bundle()))
    assert not any(text in bundle for text in ("Synthetic", "Simulated reason", "99887"))
    assert "Medicines" in bundle


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("study.json", None, "no study.json"),
        ("study.json", lambda text: b"{}", "study.json is damaged"),
        ("ratings.csv", None, "no ratings.csv"),
        ("ratings.csv", lambda text: text.replace(b"case,", b"kase,"), "no column “case”"),
        ("responses.csv", lambda text: text.replace(b"answered", b"Done"), "outcome “Done”"),
        ("ratings.csv", lambda text: text + b"a,b\r\n", "Row 38 of ratings.csv has 2 cells"),
        ("ratings.csv", lambda text: text.replace(b"accuracy,5", b"accuracy,9"), "“accuracy” 9"),
        (
            "ratings.csv",
            lambda text: text.replace(b"accuracy,5", b"accuracy,x"),
            "column “score”: “x”",
        ),
        ("ratings.csv", lambda text: text.replace(b"C00001", b"C9"), "C9.*responses.csv"),
        ("ratings.csv", lambda text: text + text.splitlines(True)[-1], "twice"),
        ("cases.csv", lambda text: text + b"\x81\x8d", "encoding of cases.csv"),
    ],
)
def test_a_damaged_bundle_is_refused_with_the_cause(db, tmp_path, name, change, message):
    export = Export(simulated_study(cases=2), COMMAND_LINE, named=True)
    whole = zipfile.ZipFile(io.BytesIO(b"".join(export.bundle())))
    with zipfile.ZipFile(tmp_path / "b.zip", "w") as damaged:
        for member in whole.namelist():
            if member != name:
                damaged.writestr(f"folder/{member}", whole.read(member))
            elif change:
                damaged.writestr(f"folder/{member}", change(whole.read(member)))
    with pytest.raises(Refused, match=message):
        read_bundle(tmp_path / "b.zip")


def test_commands_write_whole_files_and_are_audited(db, tmp_path, capsysbinary, monkeypatch):
    study = simulated_study(cases=2)
    monkeypatch.chdir(tmp_path)
    call_command("report", study.slug, "--format", "json")
    assert json.loads(capsysbinary.readouterr().out)["facts"]["ratings"] == 12
    call_command("report", study.slug, "--format", "pdf")
    call_command("export", study.slug, "--out", "data.xlsx")
    assert {path.name for path in tmp_path.iterdir()} == {f"{study.slug}-report.pdf", "data.xlsx"}
    downloads = study.events.filter(action__endswith="downloaded", agent=COMMAND_LINE)
    assert [e.detail["format"] for e in downloads.order_by("pk")] == ["json", "pdf", "xlsx"]


@pytest.mark.parametrize(("out", "message"), [("a.txt", "End --out"), ("no/a.zip", "no folder")])
def test_export_refuses_a_place_it_cannot_write(db, tmp_path, out, message):
    with pytest.raises(CommandError, match=message):
        call_command("export", make_study().slug, "--out", tmp_path / out)
