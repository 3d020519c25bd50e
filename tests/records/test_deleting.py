"""Archiving and deleting a study, and erasing a person."""

import pytest
from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from django.apps import apps
from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import IntegrityError, connection, transaction
from django.urls import reverse
from django.utils import timezone

from analysis.results.keeping import current_report
from clineval.accounts.models import Mail, User
from clineval.demo.studies import RUNNING, add_demo_studies
from clineval.site.records import deleting
from clineval.site.records.archiving import archive
from clineval.site.records.erasing import erase_account, erase_member
from generation.models import Run
from ratings.importing import uploads
from ratings.lifecycle.actions import close
from ratings.models import Rating, Snapshot, Standing
from studies.access import OPEN_WHEN_ARCHIVED
from studies.audit import COMMAND_LINE
from studies.errors import Refused
from studies.links import read_link
from studies.models import AuditEvent, Member, Study
from studies.team.actions import Person, add_members, restore_member
from studies.team.invitations import invite
from tests.support.api import Program
from tests.support.cast import client_for
from tests.support.factories import make_member, make_study, make_user
from tests.support.generation import make_connection, make_system, run_to_end
from tests.support.routes import our_routes

NAME, ADDRESS = "Plantedname Numbat", "plantedaddress@example.org"


def rows_by_table():
    models = apps.get_models(include_auto_created=True)
    return {m._meta.label: list(m._base_manager.order_by("pk").values_list()) for m in models}


def tables_holding(word):
    return {name for name, rows in rows_by_table().items() if word.lower() in repr(rows).lower()}


def delete(study):
    if study.is_running:
        close(study, COMMAND_LINE)
    deleting.delete_study(study, COMMAND_LINE)
    deleting.purge_studies()


def test_deleting_the_demo_leaves_no_row_of_it_and_touches_no_other_study(cast):
    before = rows_by_table()
    add_demo_studies()
    current_report(Study.objects.get(slug=RUNNING), named=False)
    for study in Study.objects.filter(is_demo=True):
        delete(study)
    changed = {name for name, rows in rows_by_table().items() if rows != before[name]}
    assert changed <= {"accounts.User", "studies.AuditEvent", "generation.Connection"}
    new = AuditEvent.objects.filter(pk__gt=before["studies.AuditEvent"][-1][0])
    assert not new.exclude(study=None).exists()
    assert new.filter(action="study.deleted", detail__slug=RUNNING).exists()
    with pytest.raises(IntegrityError), transaction.atomic():
        Rating.objects.all().delete()


def test_deleted_text_is_in_no_table_and_no_file(transactional_db, mail_server, model_server):
    study = make_study(cases=2, systems=[])
    Study.objects.update(title="Planted title")
    study.refresh_from_db()
    study.cases.update(text="Planted question?")
    make_system(study, make_connection(model_server.url))
    assert run_to_end(study).state == "finished"
    uploads.start(study.admin, "planted.csv", b"text\nPlanted upload", {"kind": "cases"})
    invite([make_member(study, "rater", name=NAME, user=make_user(email=ADDRESS))], study.admin)
    Program(study.admin, study=study)
    assert {"accounts.Mail", "generation.Exchange", "studies.Upload"} <= tables_holding("planted")

    delete(study)
    assert tables_holding("planted") == set()
    if connection.vendor == "sqlite":
        files = list(settings.DATA_DIR.glob("t.db*"))
        assert files and not [f.name for f in files if b"planted" in f.read_bytes().lower()]


def test_a_study_is_shut_before_its_rows_go_and_a_broken_purge_goes_on(cast, monkeypatch):
    admin, link = client_for(cast.admin), cast.rater.link_token
    url = reverse("delete-study", args=["cast"])
    assert b"Close it first" in admin.post(url, {"typed": "cast"}).content
    close(cast.study, cast.admin)
    assert b"This is not" in admin.post(url, {"typed": "other"}).content
    assert admin.post(url, {"typed": "cast"}).url == "/"

    assert admin.get("/studies/cast/").status_code == 404 and read_link(link) is None
    assert b"Take over" not in client_for(cast.site_admin).get("/").content
    make_study(slug="cast")

    def broken(study, whole=deleting._bulk_of):
        yield from list(whole(study))[:-1]
        raise OSError

    with monkeypatch.context() as patch, pytest.raises(OSError):
        patch.setattr(deleting, "_bulk_of", broken)
        deleting.purge_studies()
    assert cast.study.cases.exists()
    deleting.purge_studies()
    assert sorted(Study.objects.values_list("slug", flat=True)) == ["cast", "other"]


def test_an_archived_study_refuses_changes_until_it_is_brought_back(cast):
    admin, url = client_for(cast.admin), reverse("archive", args=["cast"])
    assert b"Only a closed study" in admin.post(url).content
    close(cast.study, cast.admin)
    run = Run.objects.create(study=cast.study, kind=Run.Kind.JUDGING)
    admin.post(url)
    run.refresh_from_db()
    assert run.state == "cancelled"
    assert b"Archived studies (1)" in admin.get("/").content
    assert admin.get(reverse("download-data", args=["cast"])).status_code == 200

    before, routes = rows_by_table(), our_routes()
    assert set(routes) >= OPEN_WHEN_ARCHIVED
    for name, pattern in routes.items():
        needs_only_slug = pattern.startswith("studies/") and pattern.count("<") == 1
        if needs_only_slug and name not in OPEN_WHEN_ARCHIVED:
            reply = admin.post(reverse(name, args=["cast"]))
            assert reply.status_code in (404, 405) or b"is archived" in reply.content, name
    assert rows_by_table() == before
    assert "archived" in Program(cast.admin).post("/api/v1/studies/cast/unblind").json()["detail"]
    with pytest.raises(CommandError, match="archived"):
        call_command("study", "unblind", "cast")

    admin.post(url, {"undo": ""})
    call_command("study", "unblind", "cast")


def test_the_commands_ask_before_what_cannot_be_undone(cast):
    close(cast.study, cast.admin)
    call_command("study", "archive", "cast")
    for command in (["erase", cast.panel.email], ["study", "delete", "cast"]):
        before = rows_by_table()
        with pytest.raises(CommandError, match="--yes"):
            call_command(*command)
        assert rows_by_table() == before
        call_command(*command, "--yes")
    assert not User.objects.filter(email=cast.panel.email).exists()
    assert not Study.objects.filter(pk=cast.study.pk).exists()


def planted(cast):
    member = cast.other_rater
    User.objects.filter(pk=member.user_id).update(email=ADDRESS, name=NAME)
    Member.objects.filter(pk=member.pk).update(name=NAME)
    member = Member.objects.get(pk=member.pk)
    Standing.objects.create(member=member, interests=f"{NAME} holds shares")
    Snapshot.objects.create(study=cast.study, name="plan", figures={"name": NAME})
    EmailAddress.objects.create(user=member.user, email=ADDRESS)
    Authenticator.objects.create(user=member.user, type="totp", data={"secret": "plantedname"})
    cast.study.cases.filter(code="C001").update(author=ADDRESS.upper())
    cast.study.responses.update(author=NAME)
    invite([member], cast.admin)
    return member


def traces():
    return tables_holding("plantedname") | tables_holding("plantedaddress")


def data_of(cast):
    tables = Program(cast.admin).get("/api/v1/studies/cast/tables/ratings")
    return tables.json()["items"]


def test_an_erased_member_leaves_no_trace_but_their_ratings(cast, mail_server):
    member = planted(cast)
    close(cast.study, cast.admin)
    archive(cast.study, cast.admin)
    ratings, link, browser = data_of(cast), member.link_token, client_for(member.user)
    assert ratings and len(traces()) == 9

    url = reverse("erase-member", args=["cast", member.pk])
    assert client_for(cast.admin).post(url, {"typed": member.code}).status_code == 302
    assert traces() == set()
    assert data_of(cast) == ratings
    assert set(cast.study.responses.values_list("author", flat=True)) == {member.code}
    assert read_link(link) is None and browser.get("/").status_code == 302
    with pytest.raises(Refused, match="erased"):
        restore_member(member, cast.admin)
    with pytest.raises(Refused, match="erased"):
        add_members(cast.study, cast.admin, [Person(code=member.code)])


def test_a_study_admin_erases_from_their_study_and_a_site_admin_from_all(cast, mail_server):
    member = planted(cast)
    user = member.user
    elsewhere = make_member(cast.stranger.study, "rater", user=user, name=NAME)
    invite([elsewhere], cast.stranger)
    Member.objects.filter(pk=elsewhere.pk).update(code=NAME)  # As a file of ratings can give.
    assert erase_member(member, cast.admin) is False
    assert Mail.objects.get().study == elsewhere.study_id
    assert User.objects.get(pk=user.pk).email == ADDRESS

    site = client_for(cast.site_admin)
    site.post(reverse("erase-account", args=[user.pk]), {"typed": ADDRESS})
    elsewhere.refresh_from_db()
    assert elsewhere.code == "erased-1"
    assert traces() == set()
    assert site.get(reverse("account", args=[user.pk])).status_code == 404


def test_nobody_erases_themselves_or_the_last_site_admin(cast):
    for refused in (
        lambda: erase_member(cast.admin, cast.admin),
        lambda: erase_member(cast.rater, cast.coordinator),
        lambda: erase_account(cast.site_admin, cast.site_admin),
        lambda: erase_account(cast.site_admin, COMMAND_LINE),
    ):
        with pytest.raises(Refused):
            refused()


def test_a_namesake_stays_barred_from_their_own_text(cast):
    Member.objects.filter(pk__in=[cast.rater.pk, cast.other_rater.pk]).update(name=NAME)
    cast.study.responses.update(author=NAME)
    erase_member(cast.other_rater, cast.admin)
    assert not cast.study.responses.exclude(author=NAME).exists()


def test_a_demo_study_cannot_erase_a_real_account(cast):
    Study.objects.update(is_demo=True)
    user = make_user(last_login=timezone.now())
    erase_member(make_member(cast.study, "rater", user=user), cast.admin)
    assert User.objects.filter(email=user.email, is_active=True).exists()
