"""What every operation shares: its guard, its errors and the reading of its body."""

import codecs
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

from django.core.exceptions import RequestDataTooBig, SuspiciousOperation
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.http.multipartparser import MultiPartParserError
from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationError
from ninja.parser import Parser
from ninja.security import HttpBearer
from pydantic_core import from_json

from clineval.api.shapes import Error
from clineval.api.tokens import lacks_second_factor, token_with
from studies import audit, key
from studies.access import members_for, refuse_if_archived
from studies.errors import Refused
from studies.models import Member, Study, Token
from studies.models.members import MemberQuerySet

ROOT = "/api/v1/"
STUDY = "/studies/{slug:slug}"
MOST_PROBLEMS = 20
_NULL = re.compile(rb"(?<!\\)(?:\\\\)*+\\u0000")

View = Callable[..., Any]


@dataclass
class Caller:
    """The first argument of every operation."""

    request: HttpRequest
    token: Token

    @property
    def member(self) -> Member:
        return self.request.viewer  # type: ignore[attr-defined]

    @property
    def study(self) -> Study:
        return self.member.study

    @property
    def sees_key(self) -> bool:
        return Token.Scope.KEY in self.token.scopes and key.sees_key(self.study, self.member)

    def require_key(self, what: str) -> None:
        if not self.sees_key:
            raise HttpError(403, f"{what} needs the key, and a token with the scope “key”.")

    def memberships(self) -> MemberQuerySet:
        members = members_for(self.token.user)
        return members.filter(study=self.token.study_id) if self.token.study_id else members


class Bearer(HttpBearer):
    """Runs before the body is read. A browser's session counts for nothing here."""

    def __init__(self, scope: str, role: str) -> None:
        super().__init__()
        self.scope, self.role = scope, role

    def authenticate(self, request: HttpRequest, secret: str) -> Caller | None:
        if not (token := token_with(secret.strip())):
            return None
        if lacks_second_factor(token.user, token.created_at):
            raise HttpError(
                403, "Set up two-factor sign-in, as this site asks, then make a new token."
            )
        caller = Caller(request, token)
        assert request.resolver_match
        if slug := request.resolver_match.kwargs.get("slug"):
            member = caller.memberships().staff().filter(study__slug=slug).first()
            if member is None:
                raise Http404
            if self.role not in member.roles:
                raise HttpError(403, "Only a study admin may do this.")
            request.viewer = member  # type: ignore[attr-defined]
        if self.scope not in token.scopes:
            raise HttpError(403, f"This token lacks the scope “{self.scope}”.")
        if slug:
            refuse_if_archived(request, caller.study)
        return caller


class _Parser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        # Unlike `json`, this refuses NaN, half a surrogate pair and deep nesting.
        if _NULL.search(request.body):
            raise ValueError("it holds a null character")
        return from_json(request.body.removeprefix(codecs.BOM_UTF8), allow_inf_nan=False)


api = NinjaAPI(
    title="ClinEval",
    version="1",
    description="Make a token under API tokens in your menu. It never has more than your roles.",
    parser=_Parser(),
    openapi_url=None,
    docs_url=None,
)


def operation(
    method: str, path: str, scope: str, response: Any, *, role: str = "coordinator", **options: Any
) -> Callable[[View], View]:
    """Route to a view that takes a `Caller`, then ninja's parameters other than the slug.

    Its docstring's first line is the summary, and its route is named `api-` and its own name.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def called(request: HttpRequest, slug: str = "", **arguments: Any) -> Any:
            caller: Caller = request.auth  # type: ignore[attr-defined]
            with audit.through(f"token {caller.token.pk}"):
                return view(caller, **arguments)

        names = ["request", "slug"] if path.startswith(STUDY) else ["request"]
        first = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in names]
        rest = list(inspect.signature(view).parameters.values())[1:]
        called.__signature__ = inspect.Signature([*first, *rest])  # type: ignore[attr-defined]
        summary, _, more = (inspect.getdoc(view) or "").partition("\n\n")
        needs = f"Needs the scope `{scope}`" + (f" and the role {role}." if names[1:] else ".")
        responses = response if isinstance(response, dict) else {200: response}
        api.api_operation(
            [method],
            path,
            auth=Bearer(scope, role),
            response=responses | dict.fromkeys((400, 401, 403, 404, 413, 422), Error),
            operation_id=view.__name__,
            url_name=f"api-{view.__name__.replace('_', '-')}",
            summary=summary,
            description=f"{more}\n\n{needs}".strip(),
            tags=[view.__module__.rpartition(".")[2]],
            **options,
        )(called)
        return view

    return decorate


def error(status: int, detail: str) -> HttpResponse:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    options = {"ensure_ascii": False}
    return JsonResponse(
        {"detail": detail}, status=status, headers=headers, json_dumps_params=options
    )


@api.exception_handler(Refused)
def _refused(request: HttpRequest, refusal: Refused) -> HttpResponse:
    return error(422, str(refusal))


@api.exception_handler(ValidationError)
def _invalid(request: HttpRequest, invalid: ValidationError) -> HttpResponse:
    lines = [f"{_place(each['loc'])}: {each['msg']}." for each in invalid.errors]
    if len(lines) > MOST_PROBLEMS:
        lines[MOST_PROBLEMS:] = [f"… and {len(lines) - MOST_PROBLEMS:,} more."]
    return error(422, "\n".join(lines))


def _place(location: tuple[str | int, ...]) -> str:
    """`("body", "body", "cases", 3, "text")` reads `cases[3].text`."""
    steps = location[2:] if location[0] == "body" else location[-1:]
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step[:60]}" for step in steps)
    return path.removeprefix(".") or "The body"


@api.exception_handler(HttpError)
def _turned_away(request: HttpRequest, fault: HttpError) -> HttpResponse:
    if fault.status_code == 401:
        return error(401, "Send an active token, in the header “Authorization: Bearer TOKEN”.")
    if fault.status_code == 400 and fault.__cause__:
        return error(400, f"The body is not JSON in UTF-8: {fault.__cause__}.")
    return error(fault.status_code, str(fault))


@api.exception_handler(Http404)
def not_found(request: HttpRequest, missing: Http404 | None = None) -> HttpResponse:
    return error(404, "There is no such thing, or this token does not reach it.")


@api.exception_handler(RequestDataTooBig)
def _too_big(request: HttpRequest, fault: RequestDataTooBig) -> HttpResponse:
    return error(413, "A JSON body is at most 2.5 MB. Send it in parts, or import it as a file.")


def _unreadable(request: HttpRequest, fault: Any) -> HttpResponse:
    return error(400, "The upload cannot be read. Send one file, as multipart/form-data.")


api.add_exception_handler(MultiPartParserError, _unreadable)
api.add_exception_handler(SuspiciousOperation, _unreadable)
