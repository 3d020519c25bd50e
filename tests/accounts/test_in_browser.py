from playwright.sync_api import expect

from clineval.accounts import pulse
from clineval.accounts.links import sign_in_link
from tests.accounts.people import PASSWORD, code
from tests.support.axe import assert_accessible
from tests.support.factories import make_user


def test_an_admin_enrols_sees_the_status_and_comes_back_with_a_recovery_code(
    open_as, settings, mail_server
):
    settings.REQUIRE_TWO_FACTOR = True
    admin = make_user(is_site_admin=True)
    page = open_as(None, sign_in_link(admin), phone=True)
    page.get_by_label("Choose a password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    assert_accessible(page)
    page.get_by_label("Code from your authenticator").fill(
        code(page.get_by_label("Key", exact=True).input_value())
    )
    page.get_by_role("button", name="Turn it on").click()
    recovery = page.locator("textarea").input_value().split()[0]
    assert_accessible(page)
    pulse.note("embedded")
    page.goto("/site/status/")
    expect(page.get_by_text("1 running.")).to_be_visible()
    assert_accessible(page)

    page = open_as(None, sign_in_link(admin), phone=True)
    page.get_by_label("Code from your authenticator").fill(recovery)
    assert_accessible(page)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("heading", name="My studies")).to_be_visible()
