import atexit
from contextlib import ExitStack
from functools import cache

from django.core.files.uploadedfile import SimpleUploadedFile

from clineval.api.tokens import create_token
from generation.judges.actions import save_judge
from generation.models import Judge, Recipe, Run
from ratings.importing import uploads
from tests.routes.results import rated
from tests.support.generation import make_connection, make_system
from tests.support.model_server import ModelServer
from tests.support.routes import ADMIN, EVERYONE, SIGNED_IN, STAFF, Route
from tests.support.sweep import MASKED

ACCOUNTS = SIGNED_IN - {"admin_by_link"}
# The others hold only a rating link.
SIGNED_IN_BY_ACCOUNT = STAFF | {"site_admin", "stranger"}
CASE = {"case": "new", "text": "A new question?"}
MODEL = {"name": "new", "connection": "local", "model": "m"}


def read(allowed, prepare=lambda cast: {}, **options):
    return Route(allowed, prepare, by_token=True, **options)


def send(allowed, data=None, prepare=lambda cast: {}, **options):
    return read(allowed, prepare, method="post", data=data or {}, **options)


def a_file_imported(cast):
    upload = uploads.start(cast.admin, "f.csv", b"text\nWhy?", {"kind": "cases", "token": 1})
    uploads.queue(upload)
    uploads.run_imports()
    return {"pk": upload.pk}


@cache
def server():
    running = ExitStack()
    atexit.register(running.close)
    return running.enter_context(ModelServer())


def connected(cast):
    make_system(cast.study, make_connection(server().url, name="local"))


def with_a_judge(cast):
    recipe = Recipe(connection=make_connection(server().url), model="m")
    save_judge(cast.study, cast.admin, Judge(name="judge"), recipe)


def a_run(cast):
    return {"run": Run.objects.create(study=cast.study, kind=Run.Kind.ANSWERS).pk}


def scored(**arguments):
    return lambda cast: rated(cast) or arguments


def admins_token(cast):
    return {"pk": create_token(cast.admin.user, cast.admin.user, "Theirs", ["read"])[0].pk}


ROUTES = {
    "tokens": Route(SIGNED_IN_BY_ACCOUNT),
    "revoke-token": Route(ADMIN, admins_token, "post"),
    "api-openapi": Route(EVERYONE),
    "api-unknown": read(set()),
    "api-list-studies": read(ACCOUNTS),
    "api-create-study": send(
        {"admin", "stranger", "site_admin"}, {"slug": "new", "preset": "impact"}
    ),
    "api-get-study": read(STAFF),
    "api-get-protocol": read(STAFF),
    "api-list-members": read(STAFF),
    "api-add-members": send(STAFF, {"members": [{"email": "new@example.org"}]}),
    "api-check-launch": read(STAFF),
    "api-launch": send(STAFF),
    "api-close": send(STAFF),
    "api-unblind": send(ADMIN),
    "api-list-cases": read(STAFF, reaches=MASKED),
    "api-add-cases": send(STAFF, {"cases": [CASE]}),
    "api-list-responses": read(ADMIN),
    "api-add-responses": send(
        STAFF, {"responses": [{"case": "C001", "system": "new", "response": "Rest."}]}
    ),
    "api-import-file": send(
        STAFF,
        {"file": SimpleUploadedFile("cases.csv", b"case,text\nnew,A new question?\n")},
        lambda cast: {"kind": "cases"},
    ),
    "api-get-upload": read(ADMIN, a_file_imported),
    "api-list-systems": read(ADMIN),
    "api-add-system": send(ADMIN, MODEL, connected),
    "api-list-judges": read(STAFF),
    "api-add-judge": send(STAFF, MODEL, connected),
    "api-judge": send(STAFF, {}, with_a_judge),
    "api-generate": send(STAFF, {}, connected),
    "api-list-runs": read(STAFF, lambda cast: a_run(cast) and {}),
    "api-get-run": read(STAFF, a_run),
    "api-steer-run": send(STAFF, {}, lambda cast: a_run(cast) | {"verb": "pause"}),
    "api-list-events": read(ADMIN),
    "api-get-progress": read(STAFF),
    "api-get-report": read(ADMIN, scored()),
    "api-get-table": read(ADMIN, scored(table="ratings")),
    "api-get-file": read(ADMIN, scored(file="bundle.zip")),
}
