"""In Chromium: reading and scoring, by keyboard, mouse and thumb."""

import json

import pytest
from playwright.sync_api import expect

from ratings.models import ProblemReport, Rating
from tests.rater.support import (
    all_sent,
    chosen,
    list_of,
    press,
    running_study,
    saved,
    shows,
    status_is,
    url,
)
from tests.support.axe import assert_accessible, assert_accessible_at_both_widths

LONG = (
    "## Plan\n\n| Drug | Dose |\n|---|---|\n| A | 2 g |\n\n"
    + "Review in a week [1].\n\n"
    + "Rest.\n" * 60
)
SOURCE = {"title": "Guideline", "text": "Seven days is enough.", "url": "https://example.org/g"}


def question(page, key):
    return page.locator(f"#question-{key}")


def scale(key, values, **more):
    return {"key": key, "name": key, "levels": [{"value": value} for value in values], **more}


def study_with(*dimensions):
    plan = {"primary_outcome": None, "published": "none"}
    return running_study(dimensions=list(dimensions), composites=[], analysis=plan)


@pytest.mark.parametrize(
    ("preset", "keys"), [("patient-education", "432"), ("impact", "43210" * 5)]
)
def test_a_laptop_needs_only_the_keyboard(open_as, preset, keys):
    study = running_study(preset, cases=2, design={"citations": "always"})
    study.responses.update(text=LONG, citations=[SOURCE])
    page = open_as(study.rater, url(study))
    assert chosen(page) == ""
    page.evaluate("scrollTo(0, 99999)")
    expect(page.get_by_role("button", name="Submit")).to_be_in_viewport(ratio=1)

    press(page, keys[:-1] + "⏎")
    last = page.locator(".question").last
    expect(last).to_contain_text("This needs an answer.")
    expect(last).to_be_focused()
    expect(last).to_be_in_viewport(ratio=0.95)
    assert_accessible_at_both_widths(page)

    press(page, keys[-1] + "⏎")
    shows(page, 2)
    assert chosen(page) == "" and page.evaluate("scrollY") == 0
    # A screen reader goes on from the focus, which must therefore stand before the text.
    expect(page.get_by_role("heading", name="Rate a response")).to_be_focused()
    press(page, keys + "⏎")
    expect(page.get_by_role("heading", name="You have finished your list")).to_be_visible()
    assert [saved(assignment) for assignment in study.list] == [[keys], [keys]]


@pytest.mark.parametrize("preset", ["patient-education", "impact"])
def test_a_phone_needs_one_tap_for_each_question(open_as, preset):
    study = running_study(preset)
    study.responses.update(text=LONG)
    page = open_as(study.rater, url(study), phone=True)
    assert_accessible(page)
    page.get_by_role("button", name="Rate", exact=False).tap()
    assert_accessible(page)
    for number, dimension in enumerate(study.protocol.dimensions):
        # In turn two levels, since a second tap in the same place would be taken for a double tap.
        level = question(page, dimension.key).locator(f".level:has([value='{number % 2 * 2 + 1}'])")
        expect(level).to_be_in_viewport(ratio=0.95)
        level.tap(force=True)
    submit = page.get_by_role("button", name="Submit")
    expect(submit).to_be_in_viewport(ratio=1)
    submit.tap()
    status_is(page, "saved")
    expect(page.locator("#reading .case")).to_be_in_viewport()
    expect(page.locator(".rubric")).to_be_hidden()
    assert saved(study.list[0]) == [("13" * 13)[: len(study.protocol.dimensions)]]


def test_a_double_tap_on_a_level_does_not_score_the_next_question(open_as):
    study = running_study()
    page = open_as(study.rater, url(study), phone=True)
    page.evaluate("""() => {
        const at = {bubbles: true, cancelable: true, detail: 1, clientX: 99, clientY: 600};
        const taps = [...document.querySelectorAll(".level:first-child")].slice(0, 2);
        taps.forEach((level) => level.dispatchEvent(new MouseEvent("click", at)));
    }""")
    assert len(chosen(page)) == 1


def test_first_impression_dependent_questions_and_harm(open_as):
    study = running_study("point-of-care", raters=2)
    page = open_as(study.rater, url(study))
    expect(page.locator(".question:visible")).to_have_count(1)
    press(page, "1")
    expect(page.locator(".question:visible")).to_have_count(3)
    press(page, "23")
    question(page, "comprehension").get_by_text("Not understood").click()
    expect(question(page, "correctness")).to_be_hidden()
    expect(question(page, "harm")).to_be_focused()

    press(page, "1")
    reason = question(page, "harm").get_by_label("Your reason")
    expect(reason).to_be_focused()
    page.keyboard.press("Control+Enter")
    expect(question(page, "harm")).to_contain_text("Give a reason")
    assert_accessible_at_both_widths(page)
    page.keyboard.type("10 times the dose")
    press(page, "⏎1⏎")
    status_is(page, "saved")
    assert saved(study.list[0]) == ["10N/AN/A11"]
    assert Rating.objects.get().comments == {"harm": "10 times the dose"}
    expect(page.locator(".question:visible")).to_have_count(1)


def test_keys_reach_ten_negative_scores_not_applicable_reasons_and_free_text(open_as):
    study = study_with(
        scale("pain", range(11)),
        scale("fear", range(11)),
        scale("change", range(-2, 3), comment="optional"),
        scale("tone", [1, 2], allow_na=True),
        {"key": "note", "name": "Note", "kind": "text"},
    )
    page = open_as(study.rater, url(study))
    page.clock.install(time=0)
    page.clock.pause_at(10_000)
    press(page, "101-2rok⏎9n5 mg")
    page.clock.resume()
    assert_accessible_at_both_widths(page)
    press(page, "⏎⏎")
    status_is(page, "saved")
    rating = Rating.objects.get()
    assert rating.answers == {"pain": 10, "fear": 1, "change": -2, "tone": "N/A", "note": "5 mg"}
    assert rating.comments == {"change": "ok"}


def test_arrow_keys_do_not_move_on_and_shortcuts_can_be_turned_off(open_as):
    study = running_study()
    page = open_as(study.rater, url(study))
    page.get_by_text("Keyboard").click()
    page.get_by_label("Use digit and letter keys").uncheck()
    press(page, "3")
    assert chosen(page) == ""
    for key in ("Tab", "ArrowDown", "ArrowDown", "Tab", "Space", "Tab", "Space", "Enter"):
        page.keyboard.press(key)
    status_is(page, "saved")
    first, _, third, *_ = (level.value for level in study.protocol.dimensions[0].shown_levels)
    assert saved(study.list[0]) == [f"{third}{first}{first}"]


def test_a_page_zoomed_to_400_percent_needs_only_tab_and_space(open_as):
    study = running_study()
    page = open_as(study.rater, url(study), viewport={"width": 320, "height": 256})
    page.locator(".sheet-handle").press("Space")
    question(page, "accuracy").focus()
    for _ in study.protocol.dimensions:
        for key in ("Tab", "Space", "Tab", "Space"):
            page.keyboard.press(key)
    submit = page.get_by_role("button", name="Submit")
    expect(submit).to_be_focused()
    expect(submit).to_be_in_viewport()
    assert_accessible(page)
    page.keyboard.press("Space")
    status_is(page, "saved")


def test_time_with_the_tab_left_open_is_not_counted(open_as):
    study = running_study()
    page = open_as(study.rater, "/")
    page.clock.install(time=0)
    page.clock.pause_at(10_000)
    page.goto(url(study))
    page.clock.fast_forward(20_000)
    press(page, "4")
    page.clock.fast_forward(3_600_000)
    press(page, "3")
    hide = """hidden => {
        Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
        document.dispatchEvent(new Event("visibilitychange"));
    }"""
    page.evaluate(hide, True)
    page.clock.fast_forward(60_000)
    page.evaluate(hide, False)
    press(page, "2⏎")
    page.clock.resume()
    status_is(page, "saved")
    assert Rating.objects.get().seconds == 20 + 90


def test_citations_open_in_place_and_a_case_is_read_once(open_as):
    study = running_study(systems=2, design={"citations": "always"})
    study.cases.update(text="A long history. " * 50)
    study.responses.update(text="**Review** in a week [1].", citations=[SOURCE])
    page = open_as(study.rater, url(study))
    page.get_by_role("link", name="[1]").click()
    expect(page.locator(".response .formatted")).to_contain_text("Seven days is enough.")
    page.locator(".response").get_by_label("As written").check()
    expect(page.get_by_text("**Review** in a week [1].")).to_be_visible()
    press(page, "432⏎")
    expect(page.get_by_text("the same as before")).to_be_visible()
    expect(page.locator(".case .formatted")).to_be_hidden()


def test_putting_off_declining_and_reporting(open_as):
    study = running_study(cases=3)
    page = open_as(study.rater, url(study))
    press(page, "4")
    page.get_by_role("button", name="Put off").click()
    shows(page, 2)
    all_sent(page)
    page.get_by_role("link", name="This is outside my expertise").click()
    assert_accessible(page)
    page.get_by_role("button", name="Decline this response").click()
    shows(page, 3)
    page.get_by_role("link", name="Report a problem").click()
    page.get_by_label("It could identify a patient").check()
    assert_accessible(page)
    page.get_by_role("button", name="Send and put it off").click()
    shows(page, 1)
    assert chosen(page) == "4"
    assert ProblemReport.objects.get().assignment == study.list[2] == list_of(study.rater)[-1]
    page.goto(url(study, "my-ratings"))
    expect(page.get_by_text("Not submitted")).to_be_visible()
    assert_accessible_at_both_widths(page)


def test_every_hard_response_shows_what_the_model_wrote(open_as, shared_data):
    lines = (shared_data / "hard-responses.jsonl").read_text(encoding="utf-8").splitlines()
    hard = [json.loads(line) for line in lines]
    study = running_study(cases=len(hard))
    for response, case in zip(study.responses.order_by("pk"), hard, strict=True):
        study.responses.filter(pk=response.pk).update(text=case["response"])
    page = open_as(study.rater, url(study))
    title, requests = page.title(), []
    page.on("request", lambda request: requests.append(request.url))
    shown = page.locator(".response .formatted")
    notes = {
        "numbering": "e => [...e.querySelectorAll('li')].map(li => li.value).join() == '1,3,7'",
        "superscript-tag": "e => e.querySelector('sup') && !e.innerText.includes('109')",
        "line-breaks": "e => e.innerText.trim().split('\\n').length == 3",
        "table": "e => e.querySelector('table').rows[2].cells.length == 4",
        "formatting": "e => e.querySelectorAll('h3, strong, em, ul').length == 4"
        " && !/[#*-]/.test(e.innerText)",
        "arabic": "e => getComputedStyle(e.firstElementChild).direction == 'rtl'",
    }
    for number, case in enumerate(hard, 1):
        shows(page, number)
        text = shown.inner_text()
        assert [part for part in case["must_show"] if part not in text] == [], case["id"]
        assert shown.evaluate(notes.pop(case["id"], "() => true")), case["id"]
        assert page.locator(".response .as-written").text_content() == case["response"]
        assert page.title() == title
        press(page, "333⏎")
    assert not notes and not [address for address in requests if "example.org" in address]
    expect(page.get_by_role("heading", name="You have finished your list")).to_be_visible()
