"""Any product behind HTTP: a JSON template for the request, and paths into the reply."""

from typing import Any

import httpx2

from generation.providers.base import (
    Endpoint,
    Json,
    Provider,
    Reply,
    Request,
    as_text,
    citation,
)
from generation.providers.clients import client_options
from generation.providers.faults import Cause, Fault
from generation.providers.template import OUTCOMES, Template, fill


class HttpProvider(Provider):
    library = f"httpx2 {httpx2.__version__}"
    network_errors = (httpx2.HTTPError,)

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self.template = Template(**endpoint.options)
        name, key = self.template.key_header, endpoint.key
        headers = {name: f"Bearer {key}" if name.lower() == "authorization" else key} if key else {}
        self.client = httpx2.AsyncClient(headers=headers, **client_options(endpoint))

    def body(self, request: Request) -> Json:
        first = request.messages[0]
        values = {
            "prompt": request.messages[-1]["content"],
            "system": first["content"] if first["role"] == "system" else None,
            "messages": request.messages,
            "model": request.model or None,
            **request.settings,
        }
        return fill(self.template.request, values)

    async def post(self, body: Json) -> httpx2.Response:
        return await self.client.post(self.endpoint.url, json=body)

    def read(self, data: Any) -> Reply:
        template = self.template
        word, outcome = self._outcome(data)
        answer = follow(data, template.answer_path)
        if not isinstance(answer, str) and outcome == "answered":
            raise _missing("text", template.answer_path, data)
        sources = follow(data, template.citations_path) or []
        return Reply(
            text=as_text(answer),
            outcome=outcome,
            finish_reason=word,
            model=as_text(follow(data, template.version_path)),
            citations=[_citation(s) for s in (sources if isinstance(sources, list) else [sources])],
        )

    def _outcome(self, data: Any) -> tuple[str, str]:
        path = self.template.outcome_path
        if not path:
            return "", "answered"
        value = follow(data, path)
        if value is None:
            raise _missing("outcome", path, data)
        word = str(value)
        known = {_plain(name): name for name in OUTCOMES} | {"ok": "answered"}
        known |= {_plain(theirs): ours for theirs, ours in self.template.outcomes.items()}
        if _plain(word) not in known:
            raise Fault(
                Cause.REQUEST,
                f"The product reported the outcome “{word[:100]}”. "
                "Say on the connection what that means.",
            )
        return word, known[_plain(word)]

    async def close(self) -> None:
        await self.client.aclose()


def follow(data: Any, path: str) -> Any:
    """The value at a path such as `results.0.answer`, or None."""
    if not path:
        return None
    for step in path.removeprefix("$.").replace("[", ".").replace("]", "").strip(".").split("."):
        if isinstance(data, list) and step.isdecimal() and int(step) < len(data):
            data = data[int(step)]
        else:
            data = data.get(step) if isinstance(data, dict) else None
    return data


def _plain(word: str) -> str:
    return word.strip().lower().replace("_", " ").replace("-", " ")


def _missing(what: str, path: str, data: Any) -> Fault:
    keys = ", ".join(ascii(key)[1:-1] for key in list(data)[:12]) if isinstance(data, dict) else ""
    return Fault(
        Cause.REQUEST, f"The reply has no {what} at “{path}”. It has: {keys or 'no keys'}."
    )


def _citation(source: Any) -> Json:
    if not isinstance(source, dict):
        words = str(source)
        return citation(url=words) if words.startswith(("http://", "https://")) else citation(words)

    def first(*names: str) -> str:
        return next((source[name] for name in names if as_text(source.get(name))), "")

    found = citation(
        first("title", "name", "source", "document"),
        first("text", "passage", "snippet", "excerpt", "content", "quote"),
        first("url", "link", "href", "uri"),
    )
    return found if any(found.values()) else citation(text=", ".join(map(str, source.values())))
