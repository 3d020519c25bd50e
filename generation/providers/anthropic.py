"""Anthropic's Messages protocol."""

from typing import Any

import anthropic

from generation.providers.base import (
    Json,
    Reply,
    Request,
    as_count,
    as_text,
    unfinished,
)
from generation.providers.sdk import SdkProvider

OUTCOMES = {
    "end_turn": "answered",
    "stop_sequence": "answered",
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "refusal": "refused",
}


class AnthropicProvider(SdkProvider):
    sdk, path = anthropic, "/v1/messages"

    def connect(self, **options: Any) -> anthropic.AsyncAnthropic:
        return anthropic.AsyncAnthropic(base_url=self.endpoint.url, **options)

    def body(self, request: Request) -> Json:
        turns = [each for each in request.messages if each["role"] != "system"]
        body = {"model": request.model, "messages": turns, **request.settings}
        if request.messages[0]["role"] == "system":
            body["system"] = request.messages[0]["content"]
        output: Json = {}
        if effort := body.pop("reasoning_effort", None):
            output["effort"] = effort
        if request.schema:
            output["format"] = {"type": "json_schema", "schema": request.schema}
        return body | ({"output_config": output} if output else {})

    def read(self, data: Any) -> Reply:
        blocks, reason, usage = data["content"], data["stop_reason"], data.get("usage") or {}
        if reason not in OUTCOMES:
            raise unfinished(reason)
        return Reply(
            text="".join(block["text"] for block in blocks if block["type"] == "text"),
            outcome=OUTCOMES[reason],
            finish_reason=reason,
            model=as_text(data.get("model")),
            input_tokens=as_count(usage.get("input_tokens")),
            output_tokens=as_count(usage.get("output_tokens")),
            reasoning="\n\n".join(b["thinking"] for b in blocks if b["type"] == "thinking"),
        )
