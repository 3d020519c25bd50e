"""OpenAI, Azure OpenAI, and any server that speaks the Chat Completions protocol."""

from typing import Any

import openai

from generation.providers.base import (
    Json,
    Reply,
    Request,
    as_count,
    as_text,
    citation,
    unfinished,
)
from generation.providers.sdk import SdkProvider

AZURE_API_VERSION = "2024-12-01-preview"

OUTCOMES = {
    **dict.fromkeys(["stop", "eos", "end_turn", "stop_sequence"], "answered"),
    **dict.fromkeys(["length", "model_length", "max_tokens"], "truncated"),
    "content_filter": "filtered",
}


class OpenAIProvider(SdkProvider):
    sdk, path = openai, "/chat/completions"

    def connect(self, **options: Any) -> openai.AsyncOpenAI:
        return openai.AsyncOpenAI(base_url=self.endpoint.url, **options)

    def body(self, request: Request) -> Json:
        body = {"model": request.model, "messages": request.messages, **request.settings}
        if not self.endpoint.options.get("older_protocol"):
            body["store"] = False  # Left out, the account's setting decides whether cases are kept.
            if "max_tokens" in body:
                body["max_completion_tokens"] = body.pop("max_tokens")
        if request.schema:
            shape = {"name": "reply", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": shape}
        return body

    def read(self, data: Any) -> Reply:
        choice, usage = data["choices"][0], data.get("usage") or {}
        reason = choice.get("finish_reason")
        message = choice.get("message") or {} if reason == "content_filter" else choice["message"]
        refusal = as_text(message.get("refusal"))
        if not refusal and reason not in OUTCOMES:
            raise unfinished(reason)
        return Reply(
            text=refusal or _text(message.get("content")),
            outcome="refused" if refusal else OUTCOMES[reason],
            finish_reason=as_text(reason),
            model=as_text(data.get("model")),
            input_tokens=as_count(usage.get("prompt_tokens")),
            output_tokens=as_count(usage.get("completion_tokens")),
            reasoning=as_text(message.get("reasoning_content") or message.get("reasoning")),
            citations=_citations(data, message),
        )


class AzureProvider(OpenAIProvider):
    def connect(self, **options: Any) -> openai.AsyncOpenAI:
        version = self.endpoint.options.get("api_version") or AZURE_API_VERSION
        return openai.AsyncAzureOpenAI(
            azure_endpoint=self.endpoint.url, api_version=version, **options
        )

    def key_header(self) -> dict[str, str]:
        return {"api-key": self.endpoint.key}


def _text(content: Any) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    return "".join(part["text"] for part in content if part["type"] == "text")


def _citations(data: Json, message: Json) -> list[Json]:
    notes = [note.get("url_citation") for note in message.get("annotations") or []]
    found = [citation(note.get("title"), "", note.get("url")) for note in notes if note]
    return found or [citation(url=url) for url in data.get("citations") or [] if as_text(url)]
