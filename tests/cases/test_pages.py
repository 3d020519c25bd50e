import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from playwright.sync_api import expect

from studies.actions import freeze
from studies.cases import expanding, repeats
from studies.cases.actions import edit_case
from studies.cases.glossary import Entry
from studies.errors import Refused
from tests.importing.steps import everything, imported
from tests.support.axe import assert_accessible_at_both_widths
from tests.support.cast import client_for
from tests.support.factories import add_responses, make_member, make_study

CASES = """case,text,specialty,Thème,risk
A,"Mrs Sample, MRN 4829137, has Hb 9.1 at Example Clinic. Is Sample anaemic?",Haematology,Régime,5
B,What is the dose of apixaban in renal failure?,Cardiology; Nephrology,Drugs,10
C,What is the dose of apixaban in renal failure,Cardiology,Drugs,15
D,What's the dose of apixaban in renal failure with MS?,Neurology,Drugs,25
"""


class Staff:
    def __init__(self, study, member=None):
        self.study, self.client = study, client_for(member or study.admin)

    def get(self, route, *args, **query):
        return self.client.get(reverse(route, args=[self.study.slug, *args]), query)

    def post(self, route, *args, query="", **form):
        url = reverse(route, args=[self.study.slug, *args]) + query
        return self.client.post(url, form, follow=True, headers={"Referer": url})

    def case(self, code):
        return self.study.cases.get(code=code)

    def codes(self, **query):
        return "".join(row["code"] for row in self.get("cases", **query).context["rows"])


@pytest.fixture
def staff(db):
    study = make_study()
    imported(study, "cases", CASES)
    return Staff(study)


def test_cases_are_searched_and_filtered(staff):
    assert staff.codes(q="APIXABAN") == "BCD"
    assert staff.codes(status="review") == "A"
    assert staff.codes(by="specialty", value="nephrology") == "B"
    assert staff.codes(by="Thème", value="Régime") == "A"
    assert staff.codes(by="risk", value="5") == "A"
    assert staff.codes(q="100%") == staff.codes(by="no such column", value="5") == ""


def test_cases_are_excluded_with_a_reason_singly_or_in_bulk(staff):
    assert "Give a reason" in staff.post("cases", do="exclude", everything="on").text
    staff.post("case", staff.case("B").pk, do="exclude", everything="", reason="Fragment")
    staff.post("cases", query="?q=apixaban", do="exclude", everything="on", reason="Off topic")
    assert staff.get("cases").context["exclusions"] == [("Off topic", 2), ("Fragment", 1)]
    staff.post("cases", do="include", chosen=[staff.case("C").pk, "x"])
    assert staff.codes(status="excluded") == "BD"


def test_another_studys_rows_cannot_be_ticked(staff):
    other = make_study(cases=1)
    staff.post("cases", do="delete", chosen=[other.cases.get().pk])
    assert other.cases.exists()


def test_only_a_draft_lets_cases_be_deleted_or_reworded(staff):
    study = staff.study
    imported(study, "responses", "case,response\nB,x\nD,y")
    staff.post("cases", do="delete", chosen=[staff.case("D").pk])
    assert (staff.codes(), study.responses.count()) == ("ABC", 1)
    freeze(study, study.admin)
    assert "only before" in staff.post("cases", do="delete", everything="on").text
    with pytest.raises(Refused, match="its wording cannot change"):
        edit_case(staff.case("B"), study.admin, {"text": "Other?"})
    edit_case(staff.case("B"), study.admin, {"specialties": ["Renal"]})
    edit_case(staff.case("C"), study.admin, {"text": "Nobody has answered this yet."})


def test_a_case_is_added_with_sections_and_edited(db):
    staff = Staff(make_study("consultation"))
    form = {"section-admission": "Fièvre\r\nsince May", "section-impression": "Secret sepsis"}
    staff.post("new-case", **form, author="Demo author", more="Ward: 5", names="[]")
    case = staff.case("1")
    assert (case.sections, case.withheld) == (
        {"admission": "Fièvre\nsince May"},
        {"impression": "Secret sepsis"},
    )
    assert (case.metadata, staff.codes(q="Fièvre")) == ({"Ward": "5"}, "1")

    rating_staff = Staff(staff.study, make_member(staff.study, "coordinator", "rater"))
    freeze(staff.study, staff.study.admin)
    for route in ("case", "edit-case"):
        assert "Secret sepsis" in staff.get(route, case.pk).text
        page = rating_staff.get(route, case.pk).text
        assert "Secret sepsis" not in page and "Demo author" not in page
    edit = {"section-admission": "Seen by Dr Sample", "names": '["Ward"]', "meta-0": "6"}
    rating_staff.post("edit-case", case.pk, **edit)
    case.refresh_from_db()
    assert case.needs_review and case.metadata == {"Ward": "6"}
    assert (case.withheld, case.author) == ({"impression": "Secret sepsis"}, "Demo author")


def test_a_case_is_held_until_each_identifier_is_removed_or_dismissed(staff):
    study, pk = staff.study, staff.case("A").pk
    imported(study, "responses", "case,response\nA,Mrs Sample (4829137) is anaemic.")
    staff.post("identifiers", list="", names="example clinic")
    staff.post(
        "review-case", pk, finding=["Sample", "4829137"], **{"fate-0": "remove", "fate-1": "remove"}
    )
    assert not study.responses.ratable().exists()
    staff.post("review-case", pk, finding=["Example Clinic"], **{"fate-0": "keep"})
    assert study.responses.ratable().get().text == "Mrs [name] ([number]) is anaemic."
    assert (
        staff.case("A").text
        == "Mrs [name], MRN [number], has Hb 9.1 at Example Clinic. Is [name] anaemic?"
    )
    edit_case(staff.case("A"), study.admin, {"text": "Anaemic?"})
    stored = str([everything(), list(study.events.values())])
    assert not any(word in stored for word in ("Sample", "4829137", "Example Clinic"))


def test_the_studys_list_holds_and_frees_cases(staff):
    staff.post("identifiers", list="", names="apixaban")
    assert not staff.study.cases.usable().exists()
    staff.post("identifiers", list="", names="")
    assert staff.study.cases.usable().count() == 3


def test_duplicates_are_excluded_or_kept(staff):
    def pairs():
        shown = staff.get("duplicates").context["pairs"]
        return [(sides[0][0].code, sides[1][0].code) for _, sides in shown]

    assert pairs() == [("B", "C"), ("B", "D")]
    staff.post("duplicates", exact="")
    assert (staff.case("C").excluded_reason, pairs()) == ("Duplicate", [("B", "D")])
    staff.post("duplicates", keep=staff.case("D").pk)
    imported(staff.study, "cases", "text\nSomething else?")
    assert pairs() == []


def test_many_cases_are_compared_by_a_worker(staff, monkeypatch):
    monkeypatch.setattr(repeats, "SEARCHED_AT_ONCE", 1)
    assert "being compared" in staff.get("duplicates").text
    repeats.search_for_duplicates()
    assert len(staff.get("duplicates").context["pairs"]) == 2


def test_glossary_changes_are_made_only_as_accepted(staff):
    page = staff.post(
        "glossary", save="", terms="Hb\thaemoglobin\nMS = mitral stenosis", units="Hb = g/dL"
    )
    first, second = (proposal for proposal, _ in page.context["proposals"])
    assert "has Hb 9.1 at" in staff.case("A").text
    stamps = {f"stamp-{each.case.pk}": each.stamp for each in (first, second)}
    ticks = {f"change-{first.case.pk}": ["1"], "case": [first.case.pk, second.case.pk]}
    page = staff.post("glossary", accept="ticked", **stamps, **ticks)
    assert "has Hb 9.1 g/dL at" in staff.case("A").text and staff.case("D").text.endswith("MS?")
    assert page.context["proposals"] == []
    assert "changed meanwhile" in staff.post("glossary", accept="ticked", **stamps, **ticks).text

    expanding.set_glossary(staff.study, staff.study.admin, [Entry("MS", "multiple sclerosis")])
    staff.post("glossary", accept="all")
    assert staff.case("D").text.endswith("with multiple sclerosis?")
    assert "Line 1 is not of the form" in staff.post("glossary", save="", terms="Hb").text


def test_a_stratified_sample_is_drawn_again_and_undone(staff):
    form = {"draw": "", "by": "risk", "cuts": "10; 20", "shares": "equal", "seed": 101}
    page = staff.post("sample", size=3, **form)
    assert "3 of 4 cases were drawn at random (stratified by risk, seed 101)" in page.text
    drawn = staff.codes(status="included")
    assert drawn in ("ABD", "ACD")
    assert "Under 10: the sample needs 2 cases" in staff.post("sample", size=4, **form).text
    assert staff.codes(status="included") == drawn
    staff.post("sample", size=3, **form)
    assert (staff.codes(status="included"), staff.study.samples.count()) == (drawn, 2)
    staff.post("sample", undo="")
    assert staff.codes(status="included") == "ABCD"


def test_the_mix_is_set_against_targets_which_can_shape_the_sample(staff):
    page = staff.post("sample", query="?by=Th%C3%A8me", set="", targets="drugs = 50\nRégime = 50%")
    shares = [(each.name, each.percent, each.gap) for each in page.context["shares"]]
    assert shares == [("Drugs", 75, 25), ("Régime", 25, -25)]
    page = staff.post(
        "sample", query="?by=Th%C3%A8me", draw="", size=2, by="Thème", shares="targets", seed=1
    )
    assert [each.gap for each in page.context["shares"]] == [0, 0]


def test_a_key_holder_reformats_and_excludes_responses(staff):
    study = staff.study
    imported(study, "responses", "case,system,response\nB,Alpha,## Dose")
    response = study.responses.get()
    staff.post("response", response.pk, text="Dose, says ChatGPT")
    response.refresh_from_db()
    assert (response.original, response.text, response.reformatted) == (
        "## Dose",
        "Dose, says [name hidden]",
        True,
    )
    assert len(staff.get("responses", status="Reformatted").context["rows"]) == 1
    staff.post("response", response.pk, restore="")
    assert not study.responses.get().reformatted

    blind = Staff(study, make_member(study, "coordinator"))
    assert "Dose" not in blind.post("responses", do="exclude", everything="on", reason="x").text
    freeze(study, study.admin)
    assert "only before" in staff.post("response", response.pk, text="Late").text
    staff.post("responses", do="exclude", chosen=[response.pk], reason="Wrong language")
    assert study.responses.get().excluded_reason == "Wrong language"


@pytest.mark.parametrize(
    "route", ["cases", "responses", "identifiers", "duplicates", "glossary", "sample"]
)
def test_more_rows_cost_no_more_queries(staff, route):
    def queries(more):
        add_responses(staff.study, more, ["model"])
        staff.study.cases.update(text="Dr Sample asks about MS", needs_review=True)
        expanding.set_glossary(staff.study, staff.study.admin, [Entry("MS", "mitral stenosis")])
        staff.get(route)
        with CaptureQueriesContext(connection) as captured:
            staff.get(route)
        return len(captured)

    assert queries(1) == queries(30)


def test_cases_are_prepared_in_a_browser(open_as):
    study = make_study()
    imported(study, "cases", CASES)
    imported(study, "responses", "case,response\nB,<script>x</script> **Halve** it.")
    expanding.set_glossary(study, study.admin, [Entry("Hb", "haemoglobin", "g/dL")])
    page = open_as(study.admin, reverse("cases", args=[study.slug]))

    def press(role, name):
        assert_accessible_at_both_widths(page)
        page.get_by_role(role, name=name, exact=True).click()

    press("link", "Review identifiers")
    press("button", "Apply to case A")
    page.get_by_role("link", name="Duplicates").click()
    press("button", "Exclude 1 exact copy")
    page.get_by_role("link", name="Glossary").click()
    press("button", "Accept the ticked changes")
    page.get_by_role("link", name="Mix and sample").click()
    page.get_by_label("How many cases?").fill("3")
    press("button", "Draw the sample")
    page.goto(reverse("case", args=[study.slug, study.cases.get(code="A").pk]))
    expect(page.get_by_text("Mrs [name], MRN [number], has haemoglobin 9.1 g/dL")).to_be_visible()
    press("link", "Edit")
    press("button", "Save")
    page.goto(reverse("responses", args=[study.slug]))
    press("link", "Imported system")
    expect(page.get_by_text("<script>x</script> Halve it.")).to_be_visible()
    assert_accessible_at_both_widths(page)
