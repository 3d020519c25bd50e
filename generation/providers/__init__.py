"""One small interface to every model: a `Request` in, a `Reply` or a `Fault` out. No Django."""

from pkgutil import resolve_name

from generation.providers.base import Endpoint, Provider

PROVIDERS = {
    "openai": "generation.providers.openai:OpenAIProvider",
    "azure": "generation.providers.openai:AzureProvider",
    "anthropic": "generation.providers.anthropic:AnthropicProvider",
    "http": "generation.providers.http:HttpProvider",
}


def load_library(provider: str) -> type[Provider]:
    """The SDKs take a second to import, which only a process that calls a model should pay."""
    return resolve_name(PROVIDERS[provider])


def open_provider(endpoint: Endpoint) -> Provider:
    return load_library(endpoint.provider)(endpoint)
