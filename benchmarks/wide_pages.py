"""Every page and API list, with searches, filters, last pages and one page of each kind of row."""

from functools import partial
from statistics import median

from django.urls import resolve, reverse

from benchmarks.installation import seconds_of
from generation.knowledge.actions import add_documents, read_documents
from generation.models import Recipe
from generation.prompts import PLAIN
from ratings.importing import uploads
from ratings.models import Assignment, Referral, Review, Standing
from ratings.rater.problems import report_problem
from studies.audit import COMMAND_LINE, SCHEDULER
from studies.bulk import insert
from studies.models import AuditEvent
from tests.support.factories import make_member
from tests.support.generation import make_connection
from tests.support.judges import make_judge
from tests.support.routes import our_routes

# These make a whole file, and are timed as actions.
FILES = {"download-report", "download-data", "api-get-report"}
_STATUSES = ("To be rated", "No answer", "Excluded", "Reformatted", "Name hidden")
_PARTS = ("agreement", "harm", "flow", "methods")
_TABLES = ("ratings", "responses", "cases", "final-scores", "raters")
VARIANTS = [
    *("cases/?q=urgent+refer", "cases/?q=nowhere", "cases/?page=100000"),
    *("responses/?q=urgent+refer", "responses/?q=nowhere", "responses/?page=100000"),
    *(f"responses/?status={status}" for status in _STATUSES),
    *(f"desk/?kind={kind}" for kind in ("rating", "third", "resolved")),
    *("audit/?action=staff", "audit/?action=looks", "audit/?who=scheduler"),
    *("audit/?who=scheduler&action=looks", "audit/?who=rater-1&action=staff"),
    *(f"results/?part={part}" for part in _PARTS),
    "results/responses/?dimension=correctness&score=3&page=100",
    "downloads/figure/?figure=flow-diagram",
]


def furnish(study, server):
    """Adds what the pages of generation, judges, the panel and the site need."""
    study.admin.user.is_site_admin = True
    study.admin.user.save()
    study.panel = make_member(study, "panel")
    study.connection = make_connection(server.url)
    called, pasted = study.systems.order_by("pk")[:2]
    recipe = partial(Recipe.objects.create, study=study, prompt_document=PLAIN.model_dump())
    # A second repeat leaves a response to be made for every case.
    study.called = recipe(system=called, connection=study.connection, model="m", repeats=2)
    study.pasted = recipe(system=pasted, source="pasted", repeats=2)
    study.judge = make_judge(study, study.connection)
    add_documents(study, COMMAND_LINE, "Guide", read_documents([("guide.txt", b"Rest helps.")]))
    # Ratings given here leave an audit row each, which imported ones do not.
    given = Assignment.objects.filter(member__study=study).values_list("member", flat=True)
    events = [(member, "", "rating.submitted") for member in given]
    events += [(None, SCHEDULER, "delphi.deadline_passed")] * (len(events) // 10)
    columns = ("study_id", "member_id", "agent", "action")
    insert(AuditEvent, [dict(zip(columns, (study.pk, *row), strict=True)) for row in events])


def before_launch(study):
    return {"/studies/SLUG/rating/launch/": reverse("launch", args=[study.slug])}


def addresses(study):
    """By name, in which `SLUG` stands for the study, and a route's pattern for one of its rows."""
    patterns, base = our_routes(), f"studies/{study.slug}/"
    found = {
        f"/{pattern}".replace("<slug:slug>", study.slug)
        for name, pattern in patterns.items()
        if name not in FILES
        and "<" not in pattern.replace("<slug:slug>", "")
        and "^" not in pattern
    }
    found |= {f"/{base}{path}" for path in VARIANTS}
    found |= {f"/api/v1/{base}tables/{table}" for table in _TABLES}
    named = {path.replace(study.slug, "SLUG"): path for path in sorted(found)}
    for names, argument in _rows(study).items():
        for name in names.split():
            slug = [study.slug] * ("<slug:slug>" in patterns[name])
            label = f"/{patterns[name]}".replace("<slug:slug>", "SLUG")
            named[label] = reverse(name, args=[*slug, argument])
    return named


def _rows(study):
    """Under the names of routes, the one argument that they take besides the study."""
    rater = study.raters[0]
    Standing.objects.update_or_create(
        member=rater,
        defaults={"cleared_for": f"{study.protocol_hash} 0"},  # Past the first steps.
    )
    own = Assignment.objects.filter(member=rater, round=0)
    waiting, done = own.waiting().first(), own.filter(state="done").first()
    rows = {
        "case edit-case": study.cases.last().pk,
        "response": study.responses.last().pk,
        "member rater-progress erase-member": rater.pk,
        "account erase-account": rater.user_id,
        "rate-item rate-decline rate-problem": waiting.pk,
        "amend-rating": done.pk,
        "problem": report_problem(done, "broken").pk,
        "desk-item": Review.objects.filter(study=study, state="delphi").values_list("ref").last(),
        "panel-item": Referral.objects.filter(study=study).values_list("ref").last(),
        "delphi-vote": Assignment.objects.filter(member=rater, round=1).values_list("pk").first(),
        "system change-system system-calls": study.called.pk,
        "worklist": study.pasted.pk,
        "judge change-judge judge-calls": study.judge.pk,
        "connection": study.connection.pk,
        "import-preview": uploads.start(study.admin, "cases.csv", b"text\nWhy?", {"kind": ""}).pk,
        "dimension": "correctness",
        "version download-version": 1,
        "preset": "impact",
    }
    return {names: row[0] if isinstance(row, tuple) else row for names, row in rows.items() if row}


def timed(site, study, paths, routes):
    """Median milliseconds, for the first of the admin, a rater and the panel who is let in."""
    people = [site.browser(member) for member in (study.admin, study.raters[0], study.panel)]
    opened = {}
    for name, path in paths.items():
        for http in people:
            reply = http.get(path)  # Loads its templates, and starts any task that it shows.
            if reply.is_server_error:
                reply.raise_for_status()
            if reply.is_success:
                opened[name] = partial(http.get, path)
                routes.add(resolve(reply.url.path).url_name)
                break
    site.settle()
    return {name: 1000 * median(seconds_of(get) for _ in range(3)) for name, get in opened.items()}
