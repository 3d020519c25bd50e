"""The report of the simulated point-of-care study holds the paper's Tables 2, 3 and 4."""

import json

from django.core.management import call_command

from analysis.results.keeping import current_report
from studies.models import Study
from tests.report.samples import prose, rows_of


def test_the_replay_gives_the_papers_counts_and_tables(db, shared_data):
    replay = shared_data / "replay"
    call_command("study", "create", "replay", "--preset", "point-of-care")
    for kind in ("cases", "responses", "ratings"):
        call_command("import", kind, "replay", replay / f"{kind}.csv")
    call_command("study", "close", "replay")
    report = current_report(Study.objects.get(), named=True)

    expected = json.loads((replay / "expected.json").read_text(encoding="utf-8"))
    differed = expected.pop("first_two_differ_on_completeness")
    assert {name: report.facts[name] for name in expected} == expected
    assert ["Completeness", f"{differed} (27.5%)"] in [
        r[:2] for r in rows_of(report, "ended-by-dimension")
    ]
    assert (
        "258 (60.6%) ended in agreement and 168 (39.4%) needed a third rater. "
        "Delphi ended 17, of which 5 fell back"
    ) in prose(report, "disagreements")

    assert ["Internal Medicine", "207 (32.7%)", "105 (24.6%)", "25.5%"] in rows_of(report, "cases")
    assert ["2 Helpful", "402 (94.4%; 91.6 to 96.3)"] in rows_of(report, "level_shares")
    assert rows_of(report, "panel") == [
        ["2 of 2 raters", "2", "0", "2"],
        ["1 of 3 raters", "25", "2", "23"],
        ["1 of 1 rater", "8", "0", "8"],
        ["All flagged", "35", "2", "33"],
    ]
    assert rows_of(report, "panel-and-raters")[:2] == [
        ["Harmful", "2", "0", "2"],
        ["Not harmful", "25", "2", "23"],
    ]
    assert len(rows_of(report, "flagged-list")) == 35 == len(report.find("flagged").blocks) - 2
    assert ["2 Helpful", "402 (94.4%)"] in [r[::2] for r in rows_of(report, "ratings_and_finals")]
    # Severity is graded only where there is harm, so its N/A is no agreement and it has no mean.
    assert "Severity" not in str(rows_of(report, "scores"))
    graded = [int(r[-1]) for r in rows_of(report, "agreement_summary") if "Severity" in r[0]]
    assert graded == [2]
    assert "flagged 35 responses, and the panel upheld 2." in prose(report, "results")
