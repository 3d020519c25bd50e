"""What is sent to a model, what comes back, and the steps that all providers share."""

import asyncio
import json
import re
import ssl
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

from generation.providers.faults import Cause, Fault, fault_from_status, is_filtered

Json = dict[str, Any]
Message = dict[str, str]


@dataclass(frozen=True)
class Endpoint:
    provider: str
    url: str
    key: str = field(default="", repr=False)
    timeout: float = 300
    options: Json = field(default_factory=dict)

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc

    @property
    def is_local(self) -> bool:
        return urlsplit(self.url).hostname in ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class Request:
    model: str
    messages: list[Message]
    settings: Json = field(default_factory=dict)
    schema: Json | None = None  # Asks for JSON of this shape. Some servers ignore it.


@dataclass(frozen=True)
class Reply:
    text: str
    outcome: str  # As on a response: answered, truncated, refused, filtered, empty...
    finish_reason: str = ""  # The provider's own word.
    model: str = ""  # The version that the provider reported.
    input_tokens: int | None = None
    output_tokens: int | None = None
    reasoning: str = ""
    citations: list[Json] = field(default_factory=list)


class Provider(ABC):
    """Makes one call at a time, on a connection that it keeps open."""

    library: str
    network_errors: tuple[type[Exception], ...]

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint

    @abstractmethod
    def body(self, request: Request) -> Json:
        """Exactly what is sent."""

    @abstractmethod
    async def post(self, body: Json) -> Any:
        """The HTTP response, whatever its status."""

    @abstractmethod
    def read(self, data: Any) -> Reply: ...

    @abstractmethod
    async def close(self) -> None: ...

    async def complete(self, request: Request) -> Reply:
        try:
            return await self._complete(request)
        except Fault as fault:
            # Some servers quote the key that they reject.
            fault.redact(self.endpoint.key)
            raise

    async def _complete(self, request: Request) -> Reply:
        host, seconds = self.endpoint.host, self.endpoint.timeout
        try:
            # A library's timeout restarts with every byte, so a trickle would never meet it.
            async with asyncio.timeout(seconds):
                response = await self.post(self.body(request))
        except TimeoutError:
            raise Fault(Cause.PASSING, f"{host} gave no answer in {seconds:g} s.") from None
        except self.network_errors as error:
            raise _network_fault(host, error) from None
        if not response.is_success:
            if is_filtered(response.status_code, response.text):
                return Reply("", "filtered", "content_filter")
            raise fault_from_status(
                response.status_code, response.headers, response.text, request.settings
            )
        try:
            reply = self.read(storable(json.loads(response.content)))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise Fault(
                Cause.PASSING,
                f"{host} replied, but not with a model's answer. Check the connection's address.",
            ) from None
        return _settled(reply)


def _network_fault(host: str, error: BaseException) -> Fault:
    causes: list[BaseException] = []
    cause: BaseException | None = error
    while cause and cause not in causes:
        causes.append(cause)
        cause = cause.__cause__ or cause.__context__
    if ours := [each for each in causes if isinstance(each, Fault)]:
        return ours[0]
    if any(isinstance(each, ssl.SSLCertVerificationError) for each in causes):
        return Fault(Cause.SETUP, f"The certificate of {host} is not trusted by this computer.")
    if any(type(each).__name__ in ("ConnectError", "ConnectTimeout") for each in causes):
        return Fault(
            Cause.PASSING,
            f"Could not reach {host}. Check the address, and that the server is running.",
        )
    return Fault(Cause.PASSING, f"{host} cut the connection before its answer was complete.")


def storable(value: Any) -> Any:
    """JSON can spell a null or half a surrogate pair; a database can store neither."""
    if isinstance(value, str):
        return _UNSTORABLE.sub("\ufffd", value)
    if isinstance(value, list):
        return [storable(each) for each in value]
    if isinstance(value, dict):
        return {key: storable(each) for key, each in value.items()}
    return value


_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_OPENS = r"(?:<(?:think|thinking|thought|reasoning)>|\[THINK\])"
_CLOSES = r"(?:</(?:think|thinking|thought|reasoning)>|\[/THINK\])"
_REASONING = re.compile(rf"\s*{_OPENS}(.*?)(?:{_CLOSES}|\Z)", re.DOTALL)


def split_reasoning(text: str) -> tuple[str, str]:
    """The answer, and the reasoning that some models write ahead of it."""
    thoughts = []
    if "</think>" in text and "<think>" not in text:
        text = "<think>" + text  # The server's chat template opened the block.
    while block := _REASONING.match(text):
        thoughts.append(block[1].strip())
        text = text[block.end() :]
    return text.strip(), "\n\n".join(thoughts)


def _settled(reply: Reply) -> Reply:
    text, reasoning = split_reasoning(reply.text)
    return replace(
        reply,
        text=text,
        reasoning="\n\n".join(filter(None, [reply.reasoning, reasoning])),
        outcome="empty" if reply.outcome == "answered" and not text else reply.outcome,
        finish_reason=reply.finish_reason[:100],
        model=reply.model[:200],
    )


def as_count(value: Any) -> int | None:
    return value if type(value) is int and 0 <= value < 10**9 else None


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def citation(title: Any = "", text: Any = "", url: Any = "") -> Json:
    return {"title": as_text(title), "text": as_text(text), "url": as_text(url)}


def unfinished(reason: Any) -> Fault:
    """For a reply that stopped to call a tool, or for a reason that we do not know."""
    said = f"“{reason[:100]}”" if as_text(reason) else "none given"
    return Fault(Cause.REQUEST, f"The model stopped without finishing an answer (reason: {said}).")
