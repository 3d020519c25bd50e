# ruff: noqa: E501
import json

import pytest

from studies.presets import load_preset
from studies.protocol import parse_protocol
from studies.tables.guess import guess_kind
from studies.tables.mapping import Use
from studies.tables.problems import BadFile
from studies.tables.ratings import read_ratings
from studies.tables.reader import read_tables
from studies.tables.scale import Rubric
from tests.tables.files import EDUCATION, answers, read, scores, workbook

POINT_OF_CARE = load_preset("point-of-care")
ANSWERS = {
    ("1", "GPT-4"): "Rest.",
    ("1", "Claude"): "None",
    ("2", "GPT-4"): "Yes",
    ("2", "Claude"): "NA",
}
HEAD = ["case", "text", "response"]
RESPONSE_LAYOUTS = {
    "long.csv": "Case ID,Question,Model,Answer\n1,Why?,GPT-4,Rest.\n1,Why?,Claude,None\n2,How?,gpt-4,Yes\n2,,CLAUDE,NA",
    "no ids.csv": "text,system,response\nWhy?,GPT-4,Rest.\nHow?,GPT-4,Yes\nHow?,Claude,NA\nWhy?,Claude,None",
    "wide.csv": "Question,GPT-4,Claude\nWhy?,Rest.,None\nHow?,Yes,NA",
    "worded.csv": "id,prompt,Answer of GPT-4,Claude_response\n1,Why?,Rest.,None\n2,How?,Yes,NA",
    "sheets.xlsx": workbook(
        {
            "Read me": [["About"], ["Our answers"]],
            "GPT-4": [HEAD, [1, "Why?", "Rest."], [2, "How?", "Yes"]],
            "Claude": [[h.upper() for h in HEAD], [2, "How?", "NA"], [1, "Why?", "None"]],
        }
    ),
    "nested.json": json.dumps(
        [
            {
                "id": case,
                "question": text,
                "responses": [
                    {"model": system, "answer": answer}
                    for (code, system), answer in ANSWERS.items()
                    if code == case
                ],
            }
            for case, text in (("1", "Why?"), ("2", "How?"))
        ]
    ),
}


@pytest.mark.parametrize("name", RESPONSE_LAYOUTS)
def test_each_layout_of_responses_is_guessed(name):
    data = RESPONSE_LAYOUTS[name]
    contents = read("responses", data, name)
    assert answers(contents) == ANSWERS
    assert {code: case.text for code, case in contents.cases.items()} == {"1": "Why?", "2": "How?"}
    tables = read_tables(data if isinstance(data, bytes) else data.encode(), name)
    assert guess_kind(tables, Rubric(EDUCATION)) == "responses"


SCORES = {
    ("1", "A", "Rater 1", "accuracy"): 5,
    ("1", "A", "Rater 1", "relevance"): 4,
    ("1", "A", "Rater 2", "accuracy"): 3,
    ("1", "A", "Rater 2", "relevance"): 2,
}
BEST = EDUCATION.dimension("accuracy").label(5)
PAIR = ["case", "system"]
RATING_LAYOUTS = {
    "long.csv": "case,system,rater,dimension,score\n"
    + "\n".join(",".join([*key, str(v)]) for key, v in SCORES.items()),
    "wide.csv": "Case;System;Rater;ACCURACY;Relevance\n1;A;Rater 1;5,0;4\n1.0;a;Rater 2;3;2",
    "labels.csv": f'case,system,rater,accuracy,relevance\n1,A,Rater 1,"{BEST.upper()}",4 - fine\n1,A,Rater 2,fair enough (3),2',
    "by rater.csv": "case,system,criterion,Rater 1,Rater 2\n1,A,Accuracy,5,3\n1,A,Relevance,4,2",
    "both.csv": "case,system,Accuracy (Rater 1),Relevance (Rater 1),Rater 2 accuracy,Rater 2 relevance\n1,A,5,4,3,2",
    "two rows.csv": ",,Rater 1,,Rater 2,\ncase,system,Accuracy,Relevance,Accuracy,Relevance\n1,A,5,4,3,2",
    "rater sheets.xlsx": workbook(
        {
            "Rater 1": [[*PAIR, "accuracy", "relevance"], [1, "A", 5, 4]],
            "Rater 2": [[*PAIR, "relevance", "accuracy"], [1, "A", 2, 3]],
        }
    ),
    "dimension sheets.xlsx": workbook(
        {
            "Accuracy": [[*PAIR, "Rater 1", "Rater 2"], [1, "A", 5, 3]],
            "Relevance": [[*PAIR, "Rater 1", "Rater 2"], [1, "A", 4, 2]],
        }
    ),
    "redcap.csv": "record_id,redcap_repeat_instrument,redcap_repeat_instance,system,rater,accuracy,relevance,rating_complete\n"
    "1,,,A,,,,\n1,rating,1,,Rater 1,5,4,2\n1,rating,2,,Rater 2,3,2,2",
    "qualtrics.csv": "Status,RecordedDate,ResponseId,ExternalReference,system,1_Q1,1_Q2\n"
    "Type,Recorded,Response ID,Reference,system,Rate the accuracy.,Relevance\n"
    + ",".join(['"{""ImportId"":""x""}"'] * 7)
    + "\n0,2020-01-01,R_1,Rater 1,A,5,4\n1,2020-01-01,R_2,Rater 1,A,1,1\n0,2020-01-01,R_3,Rater 2,A,3,2"
    + "\nOffline Survey Preview,2020-01-01,R_4,Rater 2,A,1,1",
    "label studio.csv": "id,annotation_id,annotator,lead_time,model,accuracy,relevance\n"
    '1,8,Rater 1,2.5,A,"[{""rating"": 5}]",4\n1,9,Rater 2,1.5,A,"[{""rating"": 3}]",2',
    "label studio.json": json.dumps(
        [
            {
                "id": 90,
                "data": {"case": 1, "model": "A"},
                "annotations": [
                    {
                        "completed_by": {"email": rater},
                        "was_cancelled": cancelled,
                        "result": [
                            {"from_name": "accuracy", "value": {"rating": first}},
                            {"from_name": "relevance", "value": {"choices": [str(second)]}},
                        ],
                    }
                    for rater, first, second, cancelled in (
                        ("Rater 1", 5, 4, False),
                        ("Rater 2", 3, 2, False),
                        ("Rater 3", 1, 1, True),
                    )
                ],
            }
        ]
    ),
}


@pytest.mark.parametrize("name", RATING_LAYOUTS)
def test_each_layout_of_ratings_is_guessed(name):
    assert scores(read("ratings", RATING_LAYOUTS[name], name)) == SCORES


def test_a_column_or_sheet_for_each_system_holds_scores():
    expected = {("1", "GPT-4", "R", "accuracy"): 5, ("1", "Claude", "R", "accuracy"): 3}
    assert scores(read("ratings", "case,rater,GPT-4 accuracy,Claude accuracy\n1,R,5,3")) == expected
    head = ["case", "rater", "accuracy"]
    sheets = workbook({"GPT-4": [head, [1, "R", 5]], "Claude": [head, [1, "R", 3]]})
    assert scores(read("ratings", sheets)) == expected


@pytest.mark.parametrize(
    "entries", [["case=k", "accuracy@Ann=x"], ["K=case", "x=score:Accuracy@Ann"]]
)
def test_what_a_person_says_overrules_the_guess(entries):
    contents = read("ratings", "id,k,x\n1,9,4", entries=entries, fixed={"system": "S"})
    assert scores(contents) == {("9", "S", "Ann", "accuracy"): 4}


@pytest.mark.parametrize(
    "target", ["text", "response:org/model:8b", "score:accuracy@a@b.org#3/x/y"]
)
def test_a_target_is_written_as_it_is_read(target):
    assert str(Use.parse(target)) == target


def test_other_columns_are_metadata_but_never_the_system_or_its_answer():
    contents = read(
        "cases", "case,text,specialty,Theme,model,answer\n1,Why?,Renal; Eyes,Diet,X,So."
    )
    case = contents.cases["1"]
    assert (case.metadata, case.specialties) == ({"Theme": "Diet"}, ["Renal", "Eyes"])
    contents = read("responses", "case,text,system,response,cost\n1,Why?,A,a,5\n1,Why?,B,b,9")
    assert contents.cases["1"].metadata == {}
    assert "Columns left out: “cost”." in contents.notes


def test_sections_are_found_by_their_headings():
    protocol = load_preset("consultation")
    first, second = protocol.case_sections[:2]
    contents = read("cases", f'case,"{first.name}",{second.key}\n1,Old,Fever', protocol=protocol)
    assert contents.cases["1"].sections == {first.key: "Old", second.key: "Fever"}


def test_an_empty_response_is_recorded_as_none():
    contents = read("responses", "case,system,response,outcome\n1,A,,\n2,A,,No sources\n3,A,x,")
    outcomes = [row.outcome for row in contents.responses.values()]
    assert outcomes == ["empty", "no_sources", "answered"]


def test_raters_may_be_pasted_from_a_mail_program():
    [rater] = read("raters", "E-mail,Specialty\nDemo rater <one@example.org>,Renal").raters
    assert (rater.email, rater.name, rater.specialties) == (
        "one@example.org",
        "Demo rater",
        ["Renal"],
    )


RATED = "case,system,rater,accuracy\n"
WORST = EDUCATION.dimension("accuracy").label(1)
FAULTS = [
    ("ratings", RATED + "1,A,R,5\n2,A,R,6", "Row 3, column “accuracy”: “6” is not a level"),
    ("ratings", RATED + "1,A,R,6\n2,A,R,6\n3,A,R,7", "(1 more like it.)\nRow 4"),
    ("ratings", RATED + "1,A,R,4.5", "“4.5” is not a level"),
    ("ratings", RATED + "1,A,R,0_1", "“0_1” is not a level"),
    ("ratings", RATED + "1,A,R,3 or 4", "“3 or 4” is not a level"),
    ("ratings", RATED + f'1,A,R,"5 - {WORST}"', "is not a level"),
    ("ratings", RATED + "1,A,R,N/A", "Row 2, column “accuracy”: “Not applicable” is not allowed"),
    (
        "ratings",
        RATED + "1,A,R,5\n1,A,r,4",
        "4 for accuracy here, and 5 in the rating that starts in row 2",
    ),
    ("ratings", RATED + "1,A,,5", "Row 2, column “rater”: The rater is empty"),
    ("ratings", RATED + "1,A,R,", "The score columns are empty"),
    ("ratings", "case,system,rater,accuracy,Accuracy\n1,A,R,5,4", "Two columns have this heading"),
    ("ratings", "case,system,rater,dimension,score\n1,A,R,tone,5", "no dimension “tone”"),
    ("ratings", "case,system,rater,stage,accuracy\n1,A,R,final,5", "“final” is not one of"),
    ("ratings", "case,system,rater,slot,accuracy\n1,A,R,0,5", "“0” is not a whole number from 1"),
    ("ratings", "case,system,accuracy\n1,A,5", "Say which column holds the rater"),
    ("cases", "case,text\n1,Why?\n1,How?", "Row 3, column “text”: Case “1” has “How?” here"),
    ("cases", "case,text\n1,Why?\n2,", "Row 3, column “case”: Case “2” has no text"),
    ("cases", "a,b\n1,2", "Say which column holds the question"),
    (
        "responses",
        "case,system,response\n1,A,x\n1,A,y",
        "has a different response to case “1” in row 2",
    ),
    ("responses", "case,system,response\n1,A,#NAME?", "spreadsheet error #NAME?"),
    ("raters", "email,name\na@example.org; b@example.org,x", "is not one e-mail address"),
]


@pytest.mark.parametrize("kind, data, message", FAULTS)
def test_a_fault_is_named_with_its_place(kind, data, message):
    with pytest.raises(BadFile) as refusal:
        read(kind, data)
    assert message in str(refusal.value)


def test_a_score_that_its_parent_rules_out_is_a_fault():
    data = "case,system,rater,harm,severity\n1,A,R,0,2\n2,A,R,0,"
    with pytest.raises(BadFile, match="Row 2, column “severity”: This is not asked"):
        read("ratings", data, protocol=POINT_OF_CARE)
    contents = read("ratings", data, protocol=POINT_OF_CARE, skip_invalid=True)
    assert [row.answers for row in contents.ratings] == [{"harm": 0, "severity": "N/A"}] * 2


def test_values_can_be_replaced_or_left_out():
    data = RATED + "1,A,R,top\n2,A,R,9"
    contents = read("ratings", data, replace={"score": {"Top": "5"}}, skip_invalid=True)
    assert scores(contents) == {("1", "A", "R", "accuracy"): 5}
    assert "1 unusable score left out: “9” (1)." in contents.notes


def test_scores_are_read_without_a_protocol():
    data = b"case;system;rater;rater_group;run;Bedside manner\n007;A;J;LLM;2;3,5\n7;A;R;;;NA"
    [rating] = read_ratings(data, "f.csv").ratings
    assert (rating.case, rating.answers) == ("007", {"bedside_manner": 3.5})
    assert (rating.is_judge, rating.run) == (True, 2)
    with pytest.raises(BadFile, match="outside the scale of 1 to 3"):
        read_ratings(data, "f.csv", scale=(1, 3))


def test_names_that_differ_only_in_punctuation_are_pointed_out():
    contents = read("ratings", RATED + "1,GPT-4,R,5\n2,gpt4,R,4.0E+00")
    assert "“GPT-4”, “gpt4” look alike, and are taken as different systems." in contents.notes


DICTIONARY = """field_name,form_name,field_type,field_label,select_choices_or_calculations,identifier
sid,form,text,Case id,,
q1,form,dropdown,Model,"1, GPT-4 | 2, Llama, tuned",
who,form,text,Reviewer,,y
author,form,text,Patient,,y
q2,form,radio,<b>Accuracy</b>,"1, {best} | 5, {worst}",
q3,form,radio,Relevance,"4, Quite | 5, Very",
"""
CODED = "sid,q1,who,author,q2,q3,form_complete\n7,2,Ann,Jo Bloggs,{},4,2\n"


def coded(code, dictionary=DICTIONARY):
    levels = sorted(EDUCATION.dimensions[0].levels, key=lambda level: level.value)
    dictionary = dictionary.format(best=levels[-1].label, worst=levels[0].label)
    return read("ratings", CODED.format(code), dictionary=dictionary.encode())


def test_redcaps_codes_are_read_by_their_labels():
    contents = coded(1)
    said = {"accuracy": 5, "relevance": 4}
    assert scores(contents) == {("7", "Llama, tuned", "Ann", key): n for key, n in said.items()}
    assert contents.cases["7"].author == ""


def test_a_code_is_no_score_where_the_labels_show_another_order():
    with pytest.raises(BadFile, match=r"Row 2, column “q2”: Code “5” stands for “Awful”"):
        coded(5, DICTIONARY.replace("{worst}", "Awful"))


def test_redcaps_tick_boxes_become_one_answer():
    options = [{"value": 1, "label": "Dose"}, {"value": 2, "label": "Drug"}]
    errors = {"key": "errors", "name": "Errors", "kind": "multiple_choice", "levels": options}
    protocol = parse_protocol({"dimensions": [EDUCATION.dimensions[0].model_dump(), errors]})
    dictionary = DICTIONARY + 'errors,form,checkbox,Errors,"a, Drug | b, Dose",\n'
    data = (
        "case,rater,errors___a,errors___b,form_complete\n1,A,1,0,2\n2,A,1,1,2\n3,A,0,0,2\n4,A,0,0,0"
    )
    contents = read("ratings", data, protocol=protocol, dictionary=dictionary.encode())
    assert [row.answers["errors"] for row in contents.ratings] == [[2], [1, 2], []]


@pytest.mark.parametrize(
    "data, dictionary, message",
    [
        (DICTIONARY, "", "This is REDCap's data dictionary"),
        (CODED, CODED, "This is not REDCap's data dictionary"),
        ("Record ID,Complete?\n1,Complete", DICTIONARY, "describes none"),
    ],
)
def test_a_misplaced_dictionary_is_explained(data, dictionary, message):
    with pytest.raises(BadFile, match=message):
        read("ratings", data, dictionary=dictionary.encode())


def test_excel_ids_read_as_the_sheet_shows_them():
    shown = {"000": "007", '"P-"00': "P-07", r"\Q000\-0": "Q000-7", "0.00": "7", "#,#00": "7"}

    def formatted(book):
        for row, code in enumerate(shown, 3):
            book.worksheets()[1].write_row(row, 1, [7, 1234], book.add_format({"num_format": code}))

    data = workbook({"First": [["a"], [7]], "Second": [[], [], ["", "case", "n"]]}, formatted)
    first, second = read_tables(data, "f.xlsx")
    assert first.values("a") == ["7"]
    assert second.values("case") == list(shown.values())
    assert second.values("n")[:3] == ["1234", "P-1234", "Q123-4"]


def test_a_list_of_raters_brings_what_routing_and_the_report_use():
    (rater,) = read(
        "raters", "Email,Degree,Years in practice,Cap\na@b.org,PharmD,7.5 yrs,40"
    ).raters
    assert (rater.profession, rater.years, rater.cap) == ("PharmD", 7, 40)
    (rater,) = read("raters", "Email,Role,Experience\na@b.org,Rater,5-10").raters
    assert (rater.profession, rater.years) == ("", None)


def test_qualtrics_is_known_in_any_letter_case():
    data = "RECORDEDDATE,RESPONSEID,IPADDRESS,case,accuracy\nDate,Id,IP,Case,Accuracy\nx,R_1,192.0.2.1,1,4"
    contents = read("ratings", data)
    assert list(scores(contents).values()) == [4] and not contents.cases["1"].metadata


def test_several_columns_make_one_section_and_the_rest_is_pointed_out():
    data, protocol = (
        "case,Admission,Impression,Plan\n1,Fever,Sepsis,Fluids",
        load_preset("consultation"),
    )
    assert (
        "Kept as metadata, not as part of the case: “Plan”."
        in read("cases", data, protocol=protocol).notes
    )
    contents = read(
        "cases",
        data,
        protocol=protocol,
        entries=["section:impression=Plan", "section:impression=Impression"],
    )
    assert contents.cases["1"].sections["impression"] == "Impression: Sepsis\n\nPlan: Fluids"
