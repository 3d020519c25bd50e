"""How every provider's HTTP client is built."""

import ssl
from collections.abc import AsyncIterator
from functools import cache
from typing import Any

import httpx2

from generation.providers.base import Endpoint, Json
from generation.providers.faults import Cause, Fault

MAX_REPLY_BYTES = 2_000_000


def client_options(endpoint: Endpoint) -> Json:
    """A redirect would take the case to another host."""
    return {
        "follow_redirects": False,
        "verify": _tls(),
        "timeout": endpoint.timeout + 5,
        # Nor may a proxy see what is meant to stay on this computer.
        "trust_env": not endpoint.is_local,
        "event_hooks": {"response": [_limit_size]},
    }


@cache
def _tls() -> ssl.SSLContext:
    # Building one takes longer than a call does.
    context = httpx2.create_ssl_context()
    context.load_default_certs()  # A hospital's own authority is in the system's store.
    return context


async def _limit_size(response: Any) -> None:
    """Makes the client give up on a body, as decompressed, once it passes the limit."""
    chunks = response.aiter_bytes

    async def limited(*args: Any) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in chunks(*args):
            size += len(chunk)
            if size > MAX_REPLY_BYTES:
                raise Fault(Cause.REQUEST, f"The reply is over {MAX_REPLY_BYTES // 10**6} MB.")
            yield chunk

    response.aiter_bytes = limited
