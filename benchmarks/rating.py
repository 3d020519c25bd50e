"""The rating page, over HTTP and in Chromium."""

import gzip
import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median
from uuid import uuid4

from django.db.models import Count
from django.urls import reverse

from benchmarks import workload
from benchmarks.installation import percentiles
from ratings.models import Rating

WARM_UP, CYCLES, TURN = 10, 100, 10
RATERS, RATER_SECONDS = 20, 20
SUBMITS = 20
PROGRESS_EVERY_SECONDS = 20  # As in static/js/rate.js.

# From the click to the first frame that shows another case, and to the first that says "saved".
STOPWATCH = """() => new Promise((resolve) => addEventListener("click", () => {
  const shown = () => document.querySelector("#reading .case").innerText;
  const [start, before, times] = [performance.now(), shown(), {}];
  requestAnimationFrame(function watch() {
    if (shown() !== before) times.next ??= performance.now() - start;
    if (outbox.status.dataset.state !== "saved") requestAnimationFrame(watch);
    else resolve({...times, saved: performance.now() - start});
  });
}, {capture: true, once: true}))"""


class Rater:
    """Opens a link, then sends the requests that the page's script sends."""

    def __init__(self, site, member):
        self.http, self.path = site.browser(), reverse("rate", args=[member.study.slug])
        link = reverse("join", args=[member.link_token])
        self.http.get(link).raise_for_status()
        page = self.http.post(link, data=self.token, follow_redirects=True).text
        data = re.search(r'id="rating-data"[^>]*>(.*?)</script>', page)
        if not data:
            raise RuntimeError("the link did not lead to a response")
        self.queue = json.loads(data[1])["queue"]
        self.counted_at = time.monotonic()

    @property
    def token(self):
        return {"csrfmiddlewaretoken": self.http.cookies["csrftoken"]}

    def cycle(self, seed):
        """Save a rating and receive one more response. Returns the milliseconds taken."""
        current, *held = self.queue
        fields = {
            f"answer-{key}": score for key, score in workload.scores(seed).items()
        } | self.token
        fields |= {"submission": uuid4().hex, "seconds": "30", "held": ",".join(held)}
        if time.monotonic() - self.counted_at > PROGRESS_EVERY_SECONDS:
            fields["progress"], self.counted_at = "1", time.monotonic()
        start = time.perf_counter()
        answer = self.http.post(
            f"{self.path}{current}/", data=fields, headers={"Accept": "application/json"}
        )
        reply = answer.raise_for_status().json()
        taken = (time.perf_counter() - start) * 1000
        if reply["outcome"] != "saved" or not reply["items"]:
            raise RuntimeError(f"outcome {reply['outcome']}, {len(reply['items'])} new responses")
        self.queue = reply["queue"]
        return taken

    def during(self, work):
        """Rate five times a second until `work` is done. Returns how long the ratings took."""
        with ThreadPoolExecutor(1) as pool:
            running, times = pool.submit(work), []
            while not running.done() or len(times) < 2:
                times.append(self.cycle(len(times)))
                time.sleep(0.2)
        running.result()
        return percentiles(times) | {"worst_ms": max(times)}


def measure(site, scale):
    small = workload.launched(1_000, 2)
    with site.twin() as twin:
        return _measure(site, twin, small, scale)


def _measure(site, twin, small, scale):
    site.serve()
    found = {"cycle": cycle(site, small)}
    if not site.production:  # The page is the same in both modes.
        found["page"] = page(site, workload.launched(1_000, 2))
    found["raters"] = raters(site, workload.launched(10_000, RATERS))
    large = workload.launched(max(1_000, int(100_000 * scale)), 2)
    found["cycle_large"] = cycle(site, large)
    twin.serve(tasks=False)
    twin.settle()
    found["cycle_growth"] = in_turns(Rater(site, large.raters[0]), Rater(twin, small.raters[0]))
    return found


def in_turns(first, second):
    """How many times as long the first takes. Turns cancel the drift of a shared machine."""
    times = {first: [], second: []}
    for _ in range(2 * CYCLES // TURN):  # The first half warms up a site that has just started.
        for rater, taken in times.items():
            taken += [rater.cycle(seed) for seed in range(TURN)]
    return {"ratio": median(times[first][CYCLES:]) / median(times[second][CYCLES:])}


def _ratings_per_response(study, sent):
    ratings = Rating.objects.filter(assignment__review__study=study)
    counts = [n for _, n in ratings.values_list("assignment__review").annotate(Count("pk"))]
    if sum(counts) != sent:
        raise RuntimeError(f"{sent} ratings were sent, but {sum(counts)} stored")
    return counts


def cycle(site, study):
    site.settle()
    rater = Rater(site, study.raters[0])
    times = [rater.cycle(seed) for seed in range(WARM_UP + CYCLES)]
    _ratings_per_response(study, len(times))
    return percentiles(times[WARM_UP:])


def raters(site, study):
    """Any error stops the benchmark."""
    site.settle()
    team, times = [Rater(site, member) for member in study.raters], []
    start = time.monotonic()

    def work(rater):
        while time.monotonic() - start < RATER_SECONDS:
            times.append(rater.cycle(len(times)))

    with ThreadPoolExecutor(len(team)) as pool:
        list(pool.map(work, team))
    rate = len(times) / (time.monotonic() - start)
    surplus = sum(count > 2 for count in _ratings_per_response(study, len(times)))
    return percentiles(times) | {"cycles_per_s": rate, "errors": 0, "items_over_rated": surplus}


def page(site, study):
    from playwright.sync_api import sync_playwright

    from tests.support.browser import QUIET, chromium_path

    rater, responses, times = Rater(site, study.raters[0]), [], []
    cookies = [{"name": k, "value": v, "url": site.url} for k, v in rater.http.cookies.items()]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=QUIET)
        context = browser.new_context(viewport={"width": 1400, "height": 1400})
        context.add_cookies(cookies)
        tab = context.new_page()
        tab.on("response", lambda response: responses.append(response))
        tab.goto(site.url + rater.path)
        tab.wait_for_timeout(2000)
        bodies = [response.body() for response in responses]
        for _ in range(SUBMITS):
            tab.keyboard.type("12321")
            tab.wait_for_timeout(1000)  # The draft is saved meanwhile, as it would be for a person.
            tab.evaluate(f"() => {{ window.timed = ({STOPWATCH})() }}")
            tab.get_by_role("button", name="Submit").click()
            times.append(tab.evaluate("() => window.timed"))
        browser.close()
    _ratings_per_response(study, SUBMITS)
    if any(workload.SYSTEM_PREFIX.encode() in body for body in bodies):
        raise RuntimeError("a system's name was sent to the browser")
    return {
        "requests": len(bodies),
        "gzip_bytes": sum(len(gzip.compress(body, 6)) for body in bodies),
        **{f"submit_to_{end}_ms": median(t[end] for t in times) for end in ("next", "saved")},
    }
