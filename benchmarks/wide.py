"""Every page, API call, long action and command, on a half-rated study of three sizes."""

from functools import partial

from benchmarks import wide_actions, wide_pages, workload
from benchmarks.installation import seconds_of
from benchmarks.rating import Rater
from studies.cases.duplicates import find_duplicates
from tests.support.model_server import ModelServer
from tests.support.routes import our_routes

SIZES = (1_000, 10_000, 100_000)


def measure(site, scale):
    once = {"serve, until it answers": {"seconds": site.serve()}, "--help": site.command("--help")}
    neighbour = Rater(site, workload.launched(2_000, 2).raters[0])
    sizes, routes = {}, set()
    with ModelServer() as server:
        for size in (max(200, int(size * scale)) for size in SIZES):
            study = workload.half_rated(size, max(6, size // 500))
            sizes[str(size)] = measure_study(site, study, neighbour, server, routes)
    largest = [*sizes.values()][-1]
    largest["commands"] |= once
    return {
        "wide": {"sizes": sizes, "routes_left_out": sorted(our_routes().keys() - routes)},
        "beside_launch": largest["commands"]["study launch SLUG"],
    }


def measure_study(site, study, neighbour, server, routes):
    """From launch to the archive. The names of the routes that answer are added to `routes`."""
    commands = {}

    def run(*arguments):
        name = " ".join(arguments).replace(study.slug, "SLUG")
        commands[name] = site.command(*arguments)

    wide_pages.furnish(study, server)
    site.settle()
    pages = wide_pages.timed(site, study, wide_pages.before_launch(study), routes)
    waits = neighbour.during(partial(run, "study", "launch", study.slug))
    commands["study launch SLUG"] |= waits
    site.settle()
    # The first analyses the study; the others find that kept, and only write it.
    for format in ("pdf", "html", "docx", "xlsx", "json"):
        run("report", study.slug, "--out", f"report.{format}")
    pages |= wide_pages.timed(site, study, wide_pages.addresses(study), routes)
    run("export", study.slug, "--out", "ratings.csv")
    run("generate", study.slug, "--dry-run")
    run("judge", study.slug, "--dry-run")
    run("backup", f"{study.slug}.zip")
    if study.responses.count() < SIZES[-1]:  # Together they would add a minute and a half.
        run("export", study.slug, "--out", "bundle.zip")
        run("analyse", "ratings.csv", "--preset", "point-of-care")
        commands["restore SLUG.zip"] = _restore(site, f"{study.slug}.zip")
    texts = list(study.cases.values_list("pk", "text"))
    commands["duplicates, in a worker"] = {"seconds": seconds_of(lambda: find_duplicates(texts))}
    actions = wide_actions.timed(site, study, neighbour, routes)
    return {"pages": pages, "commands": commands, "actions": actions}


def _restore(site, backup):
    """Into a new store of the default mode, which takes a backup of either."""
    folder = site.installation.folder / backup.replace(".", "-")
    return site.command(
        "restore", backup, CLINEVAL_DATA_DIR=str(folder), DATABASE_URL="", REDIS_URL=""
    )
