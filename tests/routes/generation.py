from generation.knowledge.actions import add_documents, read_documents
from generation.models import Call, Connection, Recipe, Run
from generation.prompts import PLAIN
from studies.audit import COMMAND_LINE
from tests.support.routes import ADMIN, SITE_ADMIN, STAFF, Route


def a_connection(cast=None):
    # Never called: the Test button is refused without a model, and no worker runs.
    connection = Connection.objects.create(
        name="c", provider="openai", url="http://127.0.0.1/v1", for_every_study=True
    )
    return {"pk": connection.pk}


def recipe_of(cast, **fields):
    fields = fields or {"connection_id": a_connection()["pk"], "model": "m"}
    return Recipe.objects.create(
        study=cast.study, system=cast.response.system, prompt_document=PLAIN.model_dump(), **fields
    )


def a_system(cast):
    return {"pk": recipe_of(cast).pk}


def a_pasted_system(cast):
    return {"pk": recipe_of(cast, source="pasted").pk}


def with_a_system(cast):
    recipe_of(cast, source="api", connection_id=a_connection()["pk"], repeats=2)


def a_call(cast):
    memory = {"replies": [cast.response.text]}
    return {"pk": Call.objects.create(recipe=recipe_of(cast), case=cast.case, memory=memory).pk}


def a_run(cast):
    return {"pk": Run.objects.create(study=cast.study, kind="answers").pk}


def a_document(cast):
    documents = read_documents([("a.txt", b"Rest helps.")])
    return {"pk": add_documents(cast.study, COMMAND_LINE, "k", documents).documents.get().pk}


def a_mask(cast):
    cast.study.responses.update(original="I'm Claude.")


def posts_the_case(route):
    def prepare(cast):
        recipe = recipe_of(cast)
        call = Call.objects.create(recipe=recipe, case=cast.case)
        route.data.update(case=cast.case.pk, call=call.pk)
        return {"pk": recipe.pk}

    route.prepare = prepare
    return route


ROUTES = {
    "connections": Route(SITE_ADMIN),
    "new-connection": Route(SITE_ADMIN),
    "connection": Route(SITE_ADMIN, a_connection),
    "test-connection": Route(SITE_ADMIN, a_connection, "post"),
    "remove-connection": Route(SITE_ADMIN, a_connection, "post"),
    "systems": Route(STAFF, with_a_system),
    "generate": Route(STAFF, with_a_system),
    "steer-run": Route(STAFF, a_run, "post", {"do": "pause"}),
    "new-system": Route(STAFF),
    "system": Route(STAFF, a_system),
    "change-system": Route(STAFF, a_system),
    "system-repeats": Route(STAFF, a_system, "post", {"repeats": 2}),
    "remove-system": Route(STAFF, a_system, "post"),
    "try-system": posts_the_case(Route(STAFF, method="post")),
    "worklist": Route(STAFF, a_pasted_system),
    "undo-paste": posts_the_case(Route(STAFF, method="post")),
    "paste-preview": Route(STAFF, method="post", data={"text": "Rest."}),
    "system-calls": Route(ADMIN, a_system),
    "call": Route(ADMIN, a_call),
    "download-calls": Route(ADMIN),
    "knowledge": Route(STAFF),
    "remove-document": Route(STAFF, a_document, "post"),
    "masks": Route(STAFF, a_mask),
}
