import io
import json
import zipfile
from dataclasses import replace
from datetime import datetime

import pytest
from django.core.management import CommandError, call_command
from django.db import IntegrityError, connection, transaction
from django.db.migrations.recorder import MigrationRecorder

from analysis.dataset.load import load_dataset
from analysis.render import render
from analysis.report.build import build_report
from analysis.results.keeping import current_report
from clineval.base import secrets
from clineval.demo.studies import add_demo_studies
from clineval.site import rotation
from clineval.site.backup import tables
from clineval.site.backup.restoring import restore
from clineval.site.backup.writing import applied_migrations, write_backup
from generation.models import Connection
from ratings.models import Rating
from studies.errors import Refused
from studies.models import Study, Upload, UploadContent
from studies.protocol import parse_protocol
from tests.faults.backups import report_of, restored
from tests.support.cast import client_for
from tests.support.factories import make_study
from tests.support.generation import KEY, make_connection
from tests.support.launched import launched, rate, waiting

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def own_folder(settings, tmp_path):
    settings.DATA_DIR = tmp_path


def backup(**options):
    write_backup(file := io.BytesIO(), **options)
    return file


def entries(file):
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(contents):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, data in contents.items():
            archive.writestr(name, data)
    return file


def everything():
    """But for the site's own audit trail, to which backing up and restoring add."""
    kept = filter(tables.is_kept, tables.tables_at(applied_migrations()))
    rows = {table.__name__: list(table._base_manager.order_by("pk").values()) for table in kept}
    return rows | {"AuditEvent": [row for row in rows["AuditEvent"] if row["study_id"]]}


def test_to_the_other_engine_and_back_changes_no_row_and_no_report(postgresql, tmp_path):
    add_demo_studies()
    Connection.objects.update(encrypted_key="")
    study = max(Study.objects.all(), key=lambda study: study.events.count())
    upload = Upload.objects.create(member=study.members.first(), filename="µ 例.xlsx")
    UploadContent.objects.create(upload=upload, data=bytes(range(256)))
    report, rows = json.loads(render(current_report(study, named=True), "json")), everything()
    call_command("backup", there := tmp_path / "there.zip")
    assert there.stat().st_mode & 0o077 == 0

    other = restored(there, postgresql.new_database() if connection.vendor == "sqlite" else "")
    other.run("backup", back := tmp_path / "back.zip")
    assert report_of(other, study.slug) == report
    call_command("restore", back, "--replace")
    assert everything() == rows


def test_replacing_keeps_what_was_there_signs_everyone_out_and_work_goes_on():
    study = launched(cases=1, raters=2)
    rate(waiting(study.raters[0])[0])
    file, later, browser = backup(), make_study(), client_for(study.admin)
    with pytest.raises(Refused, match="--replace"):
        restore(file)
    done = restore(file, replace=True)
    assert list(Study.objects.all()) == [study] and browser.get("/").status_code == 302
    assert later.slug.encode() in entries(done.earlier_data)["tables/studies_study.jsonl"]
    assert datetime.fromisoformat(done.taken_at) and rate(waiting(study.raters[0])[0])
    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
        Rating.objects.all().delete()


def test_a_damaged_backup_is_refused_and_changes_nothing():
    study = launched(cases=2, raters=2)
    whole, rows = backup().getvalue(), everything()
    parts, cases = entries(io.BytesIO(whole)), "tables/studies_case.jsonl"
    first, second = parts[cases].splitlines(keepends=True)
    manifest = json.loads(parts["manifest.json"])
    newer = json.dumps(manifest | {"migrations": [["studies", "9999_later"]]})
    damaged = [
        (io.BytesIO(whole[:-100]), "not a whole backup"),
        (zipped({"word/document.xml": ""}), "not a whole backup"),
        (zipped(parts | {cases: first}), "not a whole backup"),
        (zipped(parts | {cases: first + second[:-9]}), "not a whole backup"),
        (zipped(parts | {cases: first + first}), "refused studies_case"),
        (zipped(parts | {cases: first + b"[9" + second[1:]}), "links between tables"),
        (zipped(parts | {"manifest.json": newer}), "newer ClinEval"),
    ]
    for file, message in damaged:
        with pytest.raises(Refused, match=message):
            restore(file, replace=True)
    assert everything() == rows and study.cases.count() == 2


def test_secrets_travel_only_with_their_keys(settings):
    make_connection("http://127.0.0.1:1")
    plain, with_keys, [old] = backup(), backup(with_keys=True), secrets.keys()
    contents = b"".join(entries(plain).values()).decode()
    assert KEY not in contents and old not in contents
    settings.ENCRYPTION_KEYS = "the-new-sites"
    restore(plain, replace=True)
    assert rotation.unreadable() == {"connection keys": 1}
    for file, keys in ((plain, old), (with_keys, "")):
        restore(file, replace=True, old_keys=keys)
        assert Connection.objects.get().endpoint().key == KEY


def test_a_backup_from_before_an_upgrade_is_upgraded(tmp_path):
    study = make_study()
    with transaction.atomic():
        newest = MigrationRecorder(connection).migration_qs.filter(app="mfa").latest("name")
        newest.delete()
    try:
        call_command("backup", file := tmp_path / "old.zip")
    finally:
        newest.save()
    with pytest.raises(CommandError, match="older ClinEval"):
        call_command("restore", file, "--replace")
    site = restored(file)
    assert f"[X] {newest.name}" in site.run("showmigrations", "mfa").stdout
    assert study.slug.encode() in (site.folder / "data" / "clineval.sqlite3").read_bytes()


def test_a_backup_overwrites_no_other_file(tmp_path):
    (other := tmp_path / "notes.xlsx").write_bytes(zipped({"xl/workbook.xml": ""}).getvalue())
    for path in (other, tmp_path, tmp_path / "missing" / "backup.zip"):
        with pytest.raises(CommandError, match=r"not an earlier backup|no folder|is a folder"):
            call_command("backup", path)
    for _ in range(2):
        call_command("backup", tmp_path / "nightly.zip")


def test_a_report_does_not_depend_on_the_order_of_stored_keys():
    """PostgreSQL reorders them, and SQLite does not."""
    study, reports = launched("point-of-care", cases=2, raters=3), []
    for rater in study.raters:
        for assignment in list(waiting(rater)):
            rate(assignment)
    dataset = load_dataset(study, named=True)
    turned = json.loads(json.dumps(study.document), object_pairs_hook=lambda p: dict(p[::-1]))
    for document in (study.document, turned):
        report = build_report(replace(dataset, protocol=parse_protocol(document)))
        reports.append(json.dumps(json.loads(render(report, "json")), indent=1, sort_keys=True))
    assert reports[0].splitlines() == reports[1].splitlines()
