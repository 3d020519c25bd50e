"""Whatever staff can ask for that touches a whole study, and what it does to a rater elsewhere."""

import re
import time

from django.urls import resolve

from benchmarks import workload
from generation.models import Run
from ratings.models import Assignment
from studies.models import Study
from tests.support.services import wait_for

POLL = 0.2


class Staff:
    def __init__(self, site, member, neighbour, routes):
        self.http, self.neighbour, self.routes = site.browser(member), neighbour, routes
        self.http.get("/tokens/").raise_for_status()  # Any form sets the cookie.
        self.found = {}

    def ask(self, name, path, form=None, *, files=None, until=lambda: True):
        """A POST if there is a form. Waits for its job, if it has one, and then for `until`."""
        found = self.found[name] = {}

        def work():
            start = time.perf_counter()
            reply = self._send(path, form, files, found)
            self._follow(name, reply)
            wait_for(until, 600)
            found["seconds"] = time.perf_counter() - start

        found["worst_ms"] = self.neighbour.during(work)["worst_ms"]

    def _send(self, path, form, files, found):
        headers = {"X-CSRFToken": self.http.cookies["csrftoken"]}
        method = "GET" if form is None else "POST"
        body = {"json" if path.startswith("/api/") else "data": form}
        request = self.http.build_request(method, path, files=files, headers=headers, **body)
        start = time.perf_counter()
        reply = self.http.send(request, stream=True)
        found["request_ms"] = 1000 * (time.perf_counter() - start)
        reply.read()
        self.routes.add(resolve(request.url.path).url_name)
        return reply

    def _follow(self, name, reply):
        if reply.is_redirect:
            reply = self.http.get(reply.headers["Location"], follow_redirects=True)
        while b'id="job-' in reply.content:
            time.sleep(POLL)
            reply = self.http.get(reply.url, follow_redirects=True)
        reply.raise_for_status()
        if error := re.search(rb'(?:error" role="alert"|class="errorlist).*', reply.content):
            raise RuntimeError(f"{name}: {error[0][:300]}")


def timed(site, study, neighbour, routes):
    """It ends by archiving the study."""
    site.settle()
    staff, base = Staff(site, study.admin, neighbour, routes), f"/studies/{study.slug}/"
    _downloads(staff, base)
    _runs(staff, study, base)
    staff.ask("Clone", f"{base}protocol/clone/", {"title": study.slug * 2, "parts": "cases"})
    _draft(staff, Study.objects.get(title=study.slug * 2))
    _running(staff, study, base)
    return staff.found


def _downloads(staff, base):
    staff.ask("Download the report as PDF", f"{base}downloads/report/?format=pdf")
    staff.ask("Fetch the report by API", f"/api/v1{base}report?format=json")
    staff.ask("Download the responses", f"{base}downloads/data/?file=responses.csv")
    staff.ask("Fetch the final scores by API", f"/api/v1{base}files/final-scores.csv")


def _runs(staff, study, base):
    staff.ask("Test a connection", f"/connections/{study.connection.pk}/test/", {"model": "m"})
    text = "\n\n".join(row["response"] for row in workload.records(study.cases.count() // 10))
    guide = {"files": ("guide.md", text.encode())}
    staff.ask("Upload documents", f"{base}knowledge/", {"name": "Long guide"}, files=guide)
    form = {"hosts": study.connection.host, "budget": 1}  # It stops before its first call.
    for name, path in {"generation": "systems/generate/", "judging": "judges/start/"}.items():
        staff.ask(f"Plan {name}", base + path)
        staff.ask(f"Start {name}", base + path, form)
        run = Run.objects.filter(study=study).latest("pk")
        staff.ask(f"Cancel {name}", f"{base}systems/runs/{run.pk}/", {"do": "cancel"})
    for verb in ("generate", "judge"):
        staff.ask(f"Plan to {verb}, by API", f"/api/v1{base}{verb}", {"dry_run": True})


def _draft(staff, clone):
    base = f"/studies/{clone.slug}/cases/"
    staff.ask("List a name to look for", f"{base}identifiers/", {"list": 1, "names": "fever pain"})
    staff.ask("Remove every identifier", f"{base}identifiers/", {"remove_all": 1})
    staff.ask("Save a glossary", f"{base}glossary/", {"save": 1, "terms": "mg = milligrams"})
    staff.ask("Accept all its changes", f"{base}glossary/", {"accept": "all"})
    sample = {"draw": 1, "size": clone.cases.count() // 2, "shares": "equal", "seed": 1}
    staff.ask("Draw a sample", f"{base}sample/", sample)
    staff.ask("Undo it", f"{base}sample/", {"undo": 1})
    staff.ask("Delete a search's cases", f"{base}?q=renal", {"do": "delete", "everything": 1})
    left, path = Study.objects.filter(pk=clone.pk), f"/studies/{clone.slug}/archive/delete/"
    staff.ask("Delete the clone", path, {"typed": clone.slug}, until=lambda: not left.exists())


def _running(staff, study, base):
    leaver = study.raters[-1]
    waiting = Assignment.objects.waiting().filter(round=0)
    staff.ask(
        "Remove a rater, and give out their work",
        f"{base}team/{leaver.pk}/act/",
        {"do": "remove"},
        until=lambda: not waiting.filter(member=leaver).exists(),
    )
    staff.ask("Erase a rater", f"{base}team/{leaver.pk}/erase/", {"typed": leaver.code})
    chosen = {"do": "exclude", "everything": 1, "reason": "Measured"}
    staff.ask("Exclude a search's responses", f"{base}responses/?q=urgent+referral+of", chosen)
    staff.ask("Exclude a search's cases", f"{base}cases/?q=renal+pain", chosen)
    staff.ask(
        "Close",
        f"{base}rating/close/",
        {},
        until=lambda: not waiting.filter(member__study=study).exists(),
    )
    staff.ask("Unblind", f"{base}results/unblind/", {})
    staff.ask("Archive", f"{base}archive/", {})
