"""From no judge to its validation, in Chromium, with a real worker."""

from playwright.sync_api import expect

from ratings.models import Assignment
from tests.support.axe import assert_accessible_at_both_widths as check
from tests.support.generation import make_connection, make_system
from tests.support.judges import scoring
from tests.support.launched import launched, rate
from tests.support.model_server import Say


def test_a_coordinator_adds_runs_and_validates_a_judge(open_as, model_server, worker):
    study = launched(cases=3, raters=2)
    for number, assignment in enumerate(Assignment.objects.order_by("review__response")):
        rate(assignment, accuracy=1 + number % 5)
    make_system(study, make_connection(model_server.url, concurrency=1), name="Plain")
    model_server.script = scoring(lambda response: 2 + int(response[-2]))
    model_server.queue(Say("", finish="content_filter"))
    page = open_as(study.admin, f"/studies/{study.slug}/judges/")

    def press(name):
        link = page.get_by_role("link", name=name, exact=True)
        page.get_by_role("button", name=name).or_(link).click()

    press("Add a judge")
    page.get_by_label("Name", exact=True).fill("Strict")
    page.get_by_label("Bottom-up").check()
    press("Save and preview")
    expect(page.get_by_role("alert")).to_contain_text("Name the model")
    check(page)
    page.get_by_label("Model", exact=True).fill("<i>judge</i>")
    press("Save and preview")
    expect(page.get_by_text("start at its worst score")).to_be_visible()
    check(page)

    press("Score the responses")
    press("Make 18 calls")
    expect(page.get_by_text("Finished")).to_be_visible(timeout=60_000)
    expect(page.get_by_role("row", name="Strict")).to_contain_text("<i>judge</i>")
    check(page)
    press("1")
    expect(page.get_by_text("content filter stopped")).to_be_visible()
    page.go_back()
    press("Retry the failures")
    press("Make 1 call")
    expect(page.get_by_role("row", name="Strict")).to_contain_text("18 of 18", timeout=60_000)

    press("Validation")
    expect(page.get_by_text("Strict has too few cases to tell")).to_be_visible()
    check(page)
    press("Further results")
    expect(page.get_by_text("Why accuracy.").first).to_be_visible()

    page.go_back()
    page.go_back()
    press("Strict")
    page.get_by_label("Worst score that passes").fill("4")
    press("Add the gated system")
    expect(page.get_by_role("heading", name="Plain (gated)")).to_be_visible()
