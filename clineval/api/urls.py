from functools import cache
from importlib import import_module
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import include, path, re_path
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from clineval.api import token_views
from clineval.api.base import ROOT, api, not_found

# Importing one of these adds its operations, in the order in which the description lists them.
for module in ("studies", "material", "imports", "systems", "runs", "results"):
    import_module(f"{__package__}.{module}")


@cache
def description() -> dict[str, Any]:
    return api.get_openapi_schema(path_prefix=ROOT)


@require_safe
def openapi(request: HttpRequest) -> HttpResponse:
    return JsonResponse(description())


# Without ninja's namespace, and without its home page, which only redirects to pages we lack.
operations = [route for route in api.urls[0] if getattr(route, "name", "") != "api-root"]

urlpatterns = [
    path("tokens/", token_views.token_list, name="tokens"),
    path("tokens/<int:pk>/revoke/", token_views.revoke, name="revoke-token"),
    path(f"{ROOT[1:]}openapi.json", openapi, name="api-openapi"),
    path(ROOT[1:], include(operations)),
    re_path("^api/", csrf_exempt(not_found), name="api-unknown"),
]
