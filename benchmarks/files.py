"""Files in and out over HTTP, what an import does to a rater, and a small study's report."""

import json
import re
import time
from statistics import median

from analysis.models import KeptResults
from benchmarks import workload
from benchmarks.installation import seconds_of
from benchmarks.rating import Rater
from tests.report.simulated import simulated_study

CASES = 10_000


def measure(site, scale):
    site.serve()
    rows = list(workload.records(CASES))
    cases = ("responses", "cases.json", json.dumps(rows).encode())
    ratings = ("ratings", "ratings.csv", workload.as_csv(_ratings_of(rows)))
    times = [seconds_of(_import(site, workload.draft(), *cases)) for _ in range(3)]
    found = {"import": {"seconds": median(times)}} | _other_ways(site, cases)

    rater, study = Rater(site, workload.launched(1_000, 2).raters[0]), workload.draft()
    found["beside_cases"] = rater.during(_import(site, study, *cases))
    found["beside_ratings"] = rater.during(_import(site, study, *ratings))
    if study.responses.count() != CASES:
        raise RuntimeError("not every response was saved")
    return found | _export(site, study) | ({} if site.production else _report(site))


def _ratings_of(rows):
    for seed, row in enumerate(rows * 2):
        who = {"case": row["case"], "system": row["system"], "rater": f"rater-{seed // CASES}"}
        yield who | workload.scores(seed)


def _import(site, study, kind, name, data):
    """Returns the request, ready to be timed."""
    http, address = site.browser(study.admin), f"/api/v1/studies/{study.slug}/imports/{kind}"
    workload.skip_duplicates()
    site.settle()

    def send():
        reply = http.post(address, files={"file": (name, data)}).raise_for_status()
        while reply.status_code == 202:
            time.sleep(0.2)
            reply = http.get(reply.headers["Location"]).raise_for_status()

    return send


def _other_ways(site, cases):
    """The same file by command, and on the page: up to the preview, then from pressing Import."""
    kind, name, data = cases
    (site.installation.folder / name).write_bytes(data)
    by_command, on_page = workload.draft(), workload.draft()
    http, address = site.browser(on_page.admin), f"/studies/{on_page.slug}/import/"
    form = _fields(http.get(address), "csrfmiddlewaretoken") | {"kind": kind}
    workload.skip_duplicates()
    site.settle()
    start = time.perf_counter()
    preview = http.post(address, data=form, files={"file": (name, data)}, follow_redirects=True)
    found = {"import_preview": {"seconds": time.perf_counter() - start}}
    form |= _fields(preview, "confirm")
    found["import_page"] = {"seconds": seconds_of(lambda: http.post(preview.url, data=form))}
    workload.skip_duplicates()
    site.settle()
    found["import_command"] = site.command("import", kind, by_command.slug, name)
    if any(study.responses.count() != CASES for study in (by_command, on_page)):
        raise RuntimeError("not every response was saved")
    return found


def _fields(page, name):
    return {name: re.search(rf'name="{name}" value="([^"]+)"', page.text)[1]}


def _export(site, study):
    http, address = site.browser(study.admin), f"/studies/{study.slug}/downloads/data/"

    def download():
        text = http.get(address, params={"file": "ratings-wide.csv"}).raise_for_status().text
        if text.count("\n") <= 2 * CASES:
            raise RuntimeError("not every rating was exported")

    workload.skip_duplicates()
    site.settle()
    return {
        "export": {"seconds": median(seconds_of(download) for _ in range(3))},
        "export_command": site.command("export", study.slug, "--out", "ratings.csv"),
    }


def _report(site):
    study = simulated_study("consultation", cases=40, systems=4, raters=6)

    def cold(format):
        KeptResults.objects.all().delete()
        return site.command("report", study.slug, "--format", format, "--out", f"report.{format}")

    site.settle()
    cold("pdf")  # Compiles what a first run after installing would.
    return {"report_html": cold("html"), "report_pdf": cold("pdf")}
