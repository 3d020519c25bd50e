"""What the providers that are called through their maker's SDK share."""

from abc import abstractmethod
from types import ModuleType
from typing import Any

import httpx2

from generation.providers.base import Endpoint, Json, Provider
from generation.providers.clients import client_options

_SDK_HEADERS = {
    *("host", "accept", "accept-encoding", "connection", "content-length", "content-type"),
    *("user-agent", "anthropic-version"),
}


class SdkProvider(Provider):
    """Leaves the SDK nothing to take from the environment, and no retrying to do."""

    sdk: ModuleType
    path: str

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self.library = f"{self.sdk.__name__} {self.sdk.__version__}"
        self.network_errors = (self.sdk.APIConnectionError, httpx2.HTTPError)
        options = client_options(endpoint)
        options["event_hooks"]["request"] = [self._own_headers_only]
        self.client = self.connect(
            api_key=endpoint.key or "none",  # Given no key, an SDK sends the environment's.
            timeout=options["timeout"],
            max_retries=0,
            http_client=self.sdk.DefaultAsyncHttpxClient(**options),
        )

    @abstractmethod
    def connect(self, **options: Any) -> Any:
        """The SDK's client for this endpoint."""

    def key_header(self) -> dict[str, str]:
        return {"authorization": f"Bearer {self.endpoint.key}"}

    async def _own_headers_only(self, request: httpx2.Request) -> None:
        for name in list(request.headers):
            if name not in _SDK_HEADERS and not name.startswith("x-stainless-"):
                del request.headers[name]
        if self.endpoint.key:
            request.headers.update(self.key_header())

    async def post(self, body: Json) -> httpx2.Response:
        # The SDKs' own `create` would take any 200, even a web page, for an answer.
        try:
            return await self.client.post(self.path, body=body, cast_to=httpx2.Response)
        except self.sdk.APIStatusError as error:
            return error.response

    async def close(self) -> None:
        await self.client.close()
