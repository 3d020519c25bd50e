import html
import re
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone
from playwright.sync_api import expect

from ratings.importing import uploads, views
from ratings.models import Rating
from studies.models import Upload, UploadContent
from tests.importing.steps import imported
from tests.support.axe import assert_accessible_at_both_widths
from tests.support.cast import client_for
from tests.support.factories import make_member, make_study
from tests.tables.files import workbook

ANSWERS = b"Question,Answer of Alpha-1\nWhy?,Because.\n"


@pytest.fixture
def study(db):
    return make_study()


def upload(client, study, data, name="f.csv"):
    file = SimpleUploadedFile(name, data)
    return client.post(reverse("import", args=[study.slug]), {"file": file}, follow=True)


def confirm(client, preview):
    form = {"kind": preview.context["mapping"].kind, "confirm": preview.context["signature"]}
    return client.post(preview.wsgi_request.path, form, follow=True)


def test_a_preview_saves_nothing_and_a_confirmed_file_is_not_kept(study):
    coordinator = make_member(study, "coordinator")
    client = client_for(coordinator)
    preview = upload(client, study, ANSWERS)
    coordinator.refresh_from_db()
    assert coordinator.holds_key and not study.cases.exists()
    assert "Added 1 case and 1 response." in confirm(client, preview).text
    assert not UploadContent.objects.exists()
    assert "Added 1 case and 1 response." in confirm(client, preview).text
    assert study.responses.count() == 1


def test_a_file_of_cases_alone_gives_no_key(study):
    coordinator = make_member(study, "coordinator")
    upload(client_for(coordinator), study, b"case,text\n1,Why?")
    coordinator.refresh_from_db()
    assert not coordinator.holds_key


def test_previewing_ratings_does_not_freeze_the_draft(study):
    preview = upload(client_for(study.admin), study, b"case,system,rater,accuracy\n1,A,R,5")
    study.refresh_from_db()
    assert "freeze the protocol" in preview.text and study.is_draft


def test_only_what_was_shown_is_confirmed(study):
    client = client_for(study.admin)
    preview = upload(client, study, ANSWERS)
    form = {"kind": "cases", "confirm": preview.context["signature"]}
    assert "Check it once more" in client.post(preview.wsgi_request.path, form, follow=True).text
    assert not study.cases.exists()


def test_an_unreadable_file_is_explained_and_dropped(study):
    page = upload(client_for(study.admin), study, b"%PDF-1.7", "<b>paper</b>.pdf")
    assert "This is not a table" in page.text and not Upload.objects.exists()


def test_redcaps_dictionary_is_added_on_the_preview(study):
    client = client_for(study.admin)
    preview = upload(client, study, b"record_id,rater,q1,form_complete\n1,A,4,2")
    codes = b"field_name,form_name,field_type,field_label,select_choices_or_calculations\n"
    for content in (b"a,b\n1,2", codes + b'q1,form,radio,Accuracy,"4, Fine"'):
        assert "summary" not in preview.context
        form = {"kind": "ratings", "dictionary": SimpleUploadedFile("d.csv", content)}
        address = preview.wsgi_request.path
        preview = client.post(address, form, follow=True, HTTP_REFERER=address)
    assert "4 (Fine)" in preview.text
    confirm(client, preview)
    assert Rating.objects.get().answers == {"accuracy": 4}


def test_ids_that_differ_between_sheets_can_be_paired_in_order(study):
    ids = {"Accuracy": ["1", "9", "10"], "Relevance": ["1", "b10", "b9"]}
    sheets = {name: [["case", "Rater 1"], *([n, 4] for n in each)] for name, each in ids.items()}
    client = client_for(study.admin)
    preview = upload(client, study, workbook(sheets), "f.xlsx")
    lines = html.unescape(re.search(r'name="pair" value="(.*?)"', preview.text)[1])
    assert lines == "case: b9 = 9\ncase: b10 = 10\n"
    paired = client.post(preview.wsgi_request.path, {"pair": lines}, follow=True)
    assert paired.context["summary"].counts["rating"] == (3, 0)


def test_a_large_file_goes_to_a_worker(study, monkeypatch):
    monkeypatch.setattr(uploads, "AT_ONCE", 0)
    monkeypatch.setattr(views, "REHEARSED", 0)
    client = client_for(study.admin)
    waiting = confirm(client, upload(client, study, ANSWERS))
    assert "This is a large file" in waiting.text and not study.cases.exists()
    uploads.run_imports()
    assert "Added 1 case" in client.get(waiting.wsgi_request.path, follow=True).text

    waiting = confirm(client, upload(client, study, ANSWERS.replace(b"Because", b"Since")))
    uploads.run_imports()
    assert "already has a different response" in client.get(waiting.wsgi_request.path).text


def test_a_file_that_nobody_confirms_is_forgotten(study):
    upload(client_for(study.admin), study, ANSWERS)
    uploads.run_imports()
    assert UploadContent.objects.exists()
    Upload.objects.update(created_at=timezone.now() - timedelta(hours=3))
    uploads.run_imports()
    assert not UploadContent.objects.exists()


def test_a_coordinator_corrects_the_guess_in_a_browser(open_as):
    study = make_study()
    imported(study, "responses", "case,text,system,response\n1,Why?,Alpha,a\n2,How?,Alpha,b")
    page = open_as(study.admin, reverse("import", args=[study.slug]))
    assert_accessible_at_both_widths(page)
    file = {"name": "scores.csv", "mimeType": "text/csv", "buffer": b"Nr;Note\n1;5\n2;sehr gut\n"}
    page.get_by_label("File").set_input_files(file)
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name="Ratings").click()
    expect(page.get_by_role("alert")).to_contain_text("Say which column holds the scores")
    page.get_by_label("Note").select_option(label="Score: Accuracy")
    page.get_by_role("textbox", name="by rater").fill("Demo rater")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Row 3, column “Note”: “sehr gut” is not")
    assert_accessible_at_both_widths(page)
    page.get_by_label("Score “sehr gut”").fill("4")
    page.get_by_role("button", name="Update the preview").first.click()
    expect(page.get_by_role("cell", name="Accuracy 4")).to_be_visible()
    assert_accessible_at_both_widths(page)
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Added 1 rater and 2 ratings.")).to_be_visible()
    assert sorted(each.answers["accuracy"] for each in Rating.objects.all()) == [4, 5]
