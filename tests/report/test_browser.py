from django.urls import reverse
from playwright.sync_api import expect

from analysis.results import keeping
from tests.report.simulated import SYSTEMS, simulated_study
from tests.support.axe import assert_accessible_at_both_widths
from tests.support.factories import make_member


def test_an_admin_waits_for_results_looks_behind_a_bar_unblinds_and_downloads(
    open_as, worker, monkeypatch
):
    monkeypatch.setattr(keeping, "LIGHT", 0)
    study = simulated_study(cases=3, raters=2)
    page = open_as(make_member(study, "admin"), reverse("results", args=[study.slug]))
    expect(page.locator(".report-lead").first).to_contain_text("System A")
    assert_accessible_at_both_widths(page)

    page.locator('.report-wide a[href*="score="]').last.click()
    expect(page.locator(".response-card").first).to_contain_text("Answer to C0000")
    assert_accessible_at_both_widths(page)

    page.get_by_role("link", name="Back to the results").click()
    page.get_by_role("link", name="Unblind").click()
    page.get_by_role("button", name="Unblind").click()
    expect(page.locator(".report-lead").first).to_contain_text(SYSTEMS[0])

    page.get_by_role("link", name="Download", exact=True).click()
    assert_accessible_at_both_widths(page)
    with page.expect_download() as report:
        page.get_by_role("link", name="PDF").click()
    assert report.value.path().read_bytes().startswith(b"%PDF")
    page.get_by_label("Give people's names").check()
    with page.expect_download() as ratings:
        page.get_by_role("button", name="Ratings, a row for each score, CSV").click()
    assert study.raters[0].name in ratings.value.path().read_text(encoding="utf-8")
