"""The figures as the tables of docs/speed.md. They are held as {column: {measure: {field: n}}}."""

import re
from typing import NamedTuple

from benchmarks import wide_tables
from benchmarks.markdown import markdown, number

MODES = ("default", "production")


class Row(NamedTuple):
    work: str
    measure: str
    field: str
    goal: str = ""
    unit: float = 1


BESIDE_PEERS = [
    Row("Save a rating and get the next, 1,000 responses (ms)", "cycle", "p50_ms", "2x"),
    Row("The same, 100,000 responses (ms)", "cycle_large", "p50_ms", "10x"),
    Row("20 raters at once (ratings a second)", "raters", "cycles_per_s", "4x"),
    Row("From the click to reading the next response (ms)", "page", "submit_to_next_ms", "3x"),
    Row("Rating page, cold (KB compressed)", "page", "gzip_bytes", "60 KB", 1000),
    Row("Rating page, cold (requests)", "page", "requests", "6"),
    Row("Import 10,000 cases with answers (s)", "import", "seconds", "3x"),
    Row("Export 20,000 ratings (s)", "export", "seconds", "15x"),
    Row("Agreement, 2,000-draw bootstrap, 300,000 ratings (s)", "bootstrap", "seconds", "100x"),
    Row("Mixed model and its tests, 20,000 ratings (s)", "mixed", "seconds", "2x"),
]
ALONE = [
    Row("A save at 100,000 responses over one at 1,000, in turns", "cycle_growth", "ratio", "1.5"),
    Row("20 raters at once: 95th percentile (ms)", "raters", "p95_ms"),
    Row("20 raters at once: responses with a surplus rating", "raters", "items_over_rated", "0"),
    Row("From the click to “saved” (ms)", "page", "submit_to_saved_ms"),
    Row("Generation, 64 in flight (% of the ideal rate)", "generation", "percent", "90"),
    Row("Two connections, one worker (calls a second)", "one_worker", "calls_per_s"),
    Row("Two connections, two workers (calls a second)", "two_workers", "calls_per_s"),
    Row("`clineval report`, 960 ratings, HTML (s)", "report_html", "seconds", "3"),
    Row("`clineval report`, 960 ratings, PDF (s)", "report_pdf", "seconds", "3"),
    Row("10,000 cases with answers: from upload to preview (s)", "import_preview", "seconds"),
    Row("The same: from pressing Import (s)", "import_page", "seconds"),
    Row("The same by `clineval import`, with start-up (s)", "import_command", "seconds"),
    Row("`clineval export`, 20,000 ratings: peak memory (MB)", "export_command", "mb"),
    Row("Slowest save during generation (ms)", "beside_run", "worst_ms"),
    Row("Slowest save during the large study's launch (ms)", "beside_launch", "worst_ms"),
    Row("Slowest save during an import of 10,000 cases (ms)", "beside_cases", "worst_ms"),
    Row("Slowest save during an import of 20,000 ratings (ms)", "beside_ratings", "worst_ms"),
]


def tables(figures):
    """Those that have any figure, by the name of their place in the page."""
    made = {"peers": _beside_peers(figures), "alone": _alone(figures)}
    made |= wide_tables.tables(figures)
    return {name: text for name, text in made.items() if text}


def fill_in(page, made):
    for name, text in made.items():
        start, end = f"<!-- {name} -->", f"<!-- /{name} -->"
        before, _, after = re.split(f"{start}|{end}", page)
        page = f"{before}{start}\n{text}\n{end}{after}"
    return page


def _values(figures, row):
    found = {name: each.get(row.measure, {}).get(row.field) for name, each in figures.items()}
    return {name: value / row.unit for name, value in found.items() if value is not None}


def _beside_peers(figures):
    rows = []
    for row in BESIDE_PEERS:
        peers = _values(figures, row)
        ours = [peers.pop(mode, None) for mode in MODES]
        if any(ours):
            ratios = [_lead(row, value, peers.values()) for value in ours if value and peers]
            theirs = "; ".join(f"{name} {number(value)}" for name, value in peers.items())
            rows.append([row.work, *map(number, ours), theirs, "; ".join(ratios), row.goal])
    return markdown(["Work", "Default", "Production", "Peers", "Lead on the best", "Goal"], rows)


def _lead(row, ours, theirs):
    lead = ours / max(theirs) if row.field.endswith("_per_s") else min(theirs) / ours
    return f"{lead:,.0f}x" if lead >= 20 else f"{lead:.1f}x"


def _alone(figures):
    found = ((row, [number(_values(figures, row).get(mode)) for mode in MODES]) for row in ALONE)
    rows = [[row.work, *cells, row.goal] for row, cells in found if any(cells)]
    return markdown(["Work", "Default", "Production", "Goal"], rows)
