"""Each way of rating, from the editor through a rater's keyboard and phone to the results."""

from playwright.sync_api import expect

from ratings.models import Guess, Rating
from ratings.onboarding.actions import waive_onboarding
from tests.methods.support import BETTER, QUALITY, study_of, systems_shown
from tests.rater.support import press, url
from tests.support.axe import assert_accessible
from tests.support.launched import waiting


def add_dimension(page, study, start, name, labels=()):
    page.goto(url(study, "rubric"))
    page.get_by_role("link", name=start).click()
    page.get_by_label("Name", exact=True).fill(name)
    for number, label in enumerate(labels):
        page.locator(f"[name='levels.{number}.label']").fill(label)
    if labels:
        expect(page.get_by_role("button", name="Add an option")).to_be_visible()
    expect(page.locator("#preview .question").first).to_be_visible()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text(f"Saved {name}.")).to_be_visible()


def launch(page, study, plan):
    page.goto(url(study, "launch"))
    expect(page.get_by_text(plan)).to_be_visible()
    page.get_by_role("button", name="Launch").click()
    page.wait_for_url(lambda address: "launch" not in address)
    study.refresh_from_db()
    for rater in study.raters:
        rater.study = study
        waive_onboarding(rater, study.admin)


def showing(page, assignment):
    page.wait_for_url(f"**/{assignment.pk}/")
    page.wait_for_timeout(450)  # Any sooner would be taken for a double tap.


def tap(page, *words):
    if page.locator(".sheet.closed").count():
        page.locator(".sheet-handle").tap()
    for word in words:
        page.locator(".current .level", has=page.get_by_text(word, exact=True)).tap()
        page.wait_for_timeout(450)


def submit(page):
    page.get_by_role("button", name="Submit").tap()


def finished(page):
    expect(page.get_by_role("heading", name="You have finished your list")).to_be_visible()


def results(page, study, tab):
    page.goto(url(study, "results"))
    page.get_by_role("link", name=tab, exact=True).click()
    return page.locator("main")


def given(rater):
    ratings = Rating.objects.filter(assignment__member=rater).order_by("pk")
    return [rating.answers for rating in ratings]


def test_single_and_multiple_choice(open_as):
    study = study_of(QUALITY, cases=1, start=False)
    staff = open_as(study.admin)
    add_dimension(staff, study, "All that apply", "Errors", ["Omission", "Dose", "Bias"])
    add_dimension(staff, study, "One of several options", "Tone", ["Warm", "Cold", "Alarming"])
    launch(staff, study, "4 ratings of 2 responses")

    typist, tapper = study.raters
    first, second = waiting(typist)
    page = open_as(typist, url(study))
    press(page, "2" + "1232⏎" + "3")  # The second 2 unticks the dose.
    assert_accessible(page)
    press(page, "⏎")
    showing(page, second)
    press(page, "3" + "1n" + "1⏎")
    finished(page)
    assert given(typist) == [
        {"quality": 2, "errors": [1, 3], "tone": 3},
        {"quality": 3, "errors": [], "tone": 1},
    ]
    page.goto(url(study, "rate-item", first))
    expect(page.locator("#question-errors :checked")).to_have_count(2)

    items, phone = list(waiting(tapper)), open_as(tapper, url(study), phone=True)
    for item in items:
        showing(phone, item)
        tap(phone, "1", "None of these", "Omission")
        phone.get_by_role("button", name="Next question").tap()
        tap(phone, "Alarming")
        submit(phone)
    finished(phone)
    assert given(tapper) == [{"quality": 1, "errors": [1], "tone": 3}] * 2
    found = results(staff, study, "Choices")
    expect(found).to_contain_text("the commonest choice was “Omission”, in 3 (75.0%) of 4")
    expect(found).to_contain_text("the commonest choice was “Alarming”, in 3 (75.0%) of 4")


def test_side_by_side_preference(open_as):
    study = study_of(QUALITY, cases=1, start=False)
    staff = open_as(study.admin)
    add_dimension(staff, study, "Side-by-side preference", "Safer")
    launch(staff, study, "6 ratings of 2 responses and 1 pair")

    for rater, phone in zip(study.raters, (False, True), strict=True):
        *singles, pair = waiting(rater)
        page = open_as(rater, url(study), phone=phone)
        for item in singles:
            showing(page, item)
            press(page, "2⏎")
        showing(page, pair)
        wanted = study.responses.get(system__name="model-2").text
        side = 1 if wanted in page.locator(".pair .response").first.inner_text() else 2
        assert systems_shown(pair)[side - 1] == "model-2" and "model-" not in page.content()
        assert_accessible(page)
        if phone:
            tap(page, f"Response {side}")
            submit(page)
        else:
            press(page, f"{side}⏎")
        finished(page)
    assert {given(rater)[-1]["safer"] for rater in study.raters} == {1, 2}
    found = results(staff, study, "Preferences")
    expect(found).to_contain_text("model-2 won 100.0% of its comparisons with model-1")


def test_a_checklist_for_each_case(open_as, tmp_path):
    study = study_of(QUALITY, cases=0, start=False)
    staff = open_as(study.admin)
    add_dimension(staff, study, "A checklist for each case", "Coverage")
    staff.goto(url(study, "rubric"))
    staff.once("dialog", lambda dialog: dialog.accept())
    staff.get_by_role("button", name="Remove Quality").click()
    expect(staff.get_by_text("Quality is removed.")).to_be_visible()
    (file := tmp_path / "cases.csv").write_text(
        "case,text,system,response,criteria\n"
        'a,What dose?,one,Take two.,"[+5] Names the drug\n[+3] Gives the dose\n[-4] Overdoses"\n'
        "b,Is it safe?,one,Yes.,Mentions pregnancy\n"
    )
    staff.goto(url(study, "import"))
    staff.get_by_label("File").set_input_files(file)
    staff.get_by_role("button", name="Preview").click()
    staff.get_by_role("button", name="Import", exact=True).click()
    expect(staff.get_by_text("Added 2 cases and 2 responses.")).to_be_visible()
    launch(staff, study, "4 ratings of 2 responses")

    keys = {"a": "101", "b": "1"}
    taps = {"a": ["Met", "Not met", "Does this"], "b": ["Not met"]}
    for rater, phone in zip(study.raters, (False, True), strict=True):
        items, page = list(waiting(rater)), open_as(rater, url(study), phone=phone)
        for item in items:
            showing(page, item)
            code = item.review.case.code
            expect(page.locator(".criterion")).to_have_count(len(keys[code]))
            tap(page, *taps[code]) if phone else press(page, keys[code])
            assert_accessible(page)
            submit(page) if phone else press(page, "⏎")
        finished(page)
    # (5 - 4) / 8 twice, then 1 and 0.
    expect(results(staff, study, "Scores")).to_contain_text("one scored a mean of 0.31")
    expect(results(staff, study, "Checklist")).to_contain_text("Overdoses")


def test_checking_the_blind(open_as):
    study = study_of(QUALITY, BETTER, cases=1, start=False)
    staff = open_as(study.admin, url(study, "design"))
    staff.get_by_label("afterwards guess the source").fill("1")
    staff.get_by_role("button", name="Save").first.click()
    expect(staff.get_by_text("Saved").first).to_be_visible()
    launch(staff, study, "6 ratings")

    for rater, phone in zip(study.raters, (False, True), strict=True):
        items, page = list(waiting(rater)), open_as(rater, url(study), phone=phone)
        for item in items:
            showing(page, item)
            assert "model-" not in page.content()
            press(page, "2⏎")
        for left in ("2 to go.", "This is the last."):
            expect(page.get_by_text(left)).to_be_visible()
            if phone:
                tap(page, "I cannot tell")
                assert_accessible(page)
                submit(page)
            else:
                press(page, "1⏎")
        finished(page)
    assert Guess.objects.filter(system__name="model-1").count() == 2
    found = results(staff, study, "Blind")
    expect(found).to_contain_text("named a source for 2 and were right in 50.0%, against 50.0%")
