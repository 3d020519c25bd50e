"""Adding, changing, testing and removing connections."""

import asyncio
import re
import time
from collections.abc import Iterable
from dataclasses import replace
from urllib.parse import urlsplit

from django.db import transaction
from django.utils import timezone

from clineval.accounts.models import User
from clineval.base.secrets import encrypt
from generation.models import Call, Connection, Run
from generation.providers import open_provider
from generation.providers.base import Endpoint, Reply, Request
from generation.providers.faults import Fault
from generation.providers.template import Template
from studies import audit
from studies.audit import Actor
from studies.errors import Refused
from studies.models import Study

LIMITS = {
    "concurrency": ("The number of calls at once", 512),
    "calls_per_minute": ("The number of calls a minute", 1_000_000),
    "timeout": ("The timeout in seconds", 7200),
}
# People paste the whole address from a provider's example; the SDKs add these parts themselves.
ADDED_BY_SDK = {
    "openai": r"/chat/completions$",
    "anthropic": r"/v1(/messages)?$",
    "azure": r"/openai(/.*)?$",
}
OPTIONS = {
    "openai": ("older_protocol",),
    "azure": ("older_protocol", "api_version"),
    "anthropic": (),
    "http": (
        *("request", "answer_path", "citations_path", "outcome_path", "version_path"),
        *("outcomes", "key_header"),
    ),
}
TEST_LIMIT = 16


def connection_named(name: str) -> Connection:
    if connection := Connection.objects.filter(name__iexact=name).first():
        return connection
    known = ", ".join(Connection.objects.order_by("name").values_list("name", flat=True))
    raise Refused(f"There is no connection called “{name}”. Here: {known or 'none yet'}.")


@transaction.atomic
def save_connection(
    connection: Connection, actor: Actor | User, key: str | None, studies: Iterable[Study] = ()
) -> Connection:
    """A `key` of None keeps the stored one, and "" removes it."""
    before = Connection.objects.select_for_update(no_key=True).filter(pk=connection.pk).first()
    _tidy(connection)
    _check(connection)
    if before:
        _check_change(before, connection, key)
        # A worker may have moved these since the form was filled in.
        connection.lease, connection.leased_until = before.lease, before.leased_until
        connection.not_before = before.not_before
        if connection.calls_per_minute != before.calls_per_minute:
            connection.not_before = timezone.now()
    if key is not None:
        connection.encrypted_key = encrypt(_checked_key(key)) if key.strip() else ""
    connection.save()
    connection.studies.set(studies)
    _stop_runs(connection, moved=before is not None and before.host != connection.host)
    action = "connection.changed" if before else "connection.added"
    audit.record(None, actor, action, connection, host=connection.host, new_key=bool(key))
    return connection


def _tidy(connection: Connection) -> None:
    connection.name = connection.name.strip()
    try:
        parts = urlsplit(connection.url.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or re.search(r"[\s\x00-\x1f]", connection.url.strip()):
        raise Refused("The address must begin with https:// or http://, followed by a host.")
    if parts.username or parts.password or re.search(r"(?i)(key|token|secret)=", parts.query):
        raise Refused("An address is not encrypted. Take the secret out, and give it as the key.")
    if connection.provider == "http":
        connection.url = parts.geturl()
        return
    if version := re.fullmatch(r"api-version=([\w-]+)", parts.query):
        connection.options = connection.options | {"api_version": version[1]}
    elif parts.query:
        raise Refused("This provider's address cannot have a part after “?”.")
    path = re.sub(ADDED_BY_SDK.get(connection.provider, "$"), "", parts.path.rstrip("/"))
    connection.url = f"{parts.scheme}://{parts.netloc}{path}"
    # Ollama ignores the newer name for the token limit, and Gemini rejects `store`.
    if parts.port == 11434 or parts.hostname == "generativelanguage.googleapis.com":
        connection.options = {"older_protocol": True} | connection.options


def _check(connection: Connection) -> None:
    if not 0 < len(connection.name) <= 100 or len(connection.url) > 500:
        raise Refused("A connection's name has 1 to 100 characters, and its address up to 500.")
    if Connection.objects.filter(name__iexact=connection.name).exclude(pk=connection.pk).exists():
        raise Refused(f"There is already a connection called “{connection.name}”.")
    for field, (label, most) in LIMITS.items():
        value = getattr(connection, field)
        if value is not None and not 1 <= value <= most:
            raise Refused(f"{label} must be from 1 to {most:,}.")
    if connection.provider == "http":
        Template(**connection.options).check()


def _check_change(before: Connection, connection: Connection, key: str | None) -> None:
    elsewhere = urlsplit(before.url)[:2] != urlsplit(connection.url)[:2]
    if elsewhere and before.encrypted_key and key is None:
        raise Refused(
            "A stored key is never sent to a new host. Enter the key again, or remove it."
        )
    recipes = list(before.recipes.all())
    if recipes and connection.provider != before.provider:
        raise Refused("Systems use this connection, so its provider stays. Add another connection.")
    if recipes and connection.provider == "http":
        template, earlier = Template(**connection.options), Template(**before.options)
        answered = Call.objects.filter(recipe__in=recipes, state=Call.State.DONE, part="")
        if template.request != earlier.request and answered.exists():
            raise Refused("Responses were made with this request. Add another connection instead.")
        for recipe in recipes:
            template.check_carries(recipe.prompt, recipe.settings)


def _checked_key(key: str) -> str:
    if not re.fullmatch(r"[ -~]{1,4000}", key.strip()):
        raise Refused("The key has a line break or a character that no key has. Copy it again.")
    return key.strip()


def _stop_runs(connection: Connection, moved: bool) -> None:
    """No case goes to a host that its study has not been told of, or may no longer use."""
    waiting = Call.objects.filter(connection=connection, state__in=Call.OPEN)
    runs = Run.objects.filter(state=Run.State.RUNNING, pk__in=waiting.values("run"))
    for run in runs.select_for_update(no_key=True).order_by("pk"):
        if connection not in Connection.objects.open_to(run.study):
            run.stop(f"This study may no longer use “{connection}”. A site admin can allow it.")
        elif moved:
            run.stop(
                f"“{connection}” now sends cases to {connection.host}. Resume if that is right."
            )


@transaction.atomic
def remove_connection(connection: Connection, actor: Actor | User) -> None:
    if connection.recipes.exists():
        raise Refused(
            "Systems use this connection, so it stays on record. "
            "Remove its key and its studies to retire it."
        )
    audit.record(None, actor, "connection.removed", connection, host=connection.host)
    connection.delete()


def check_connection(connection: Connection, model: str) -> str:
    """Asks the model for a few words, with no case text. Refuses with what is wrong."""
    if not model and connection.provider != "http":
        raise Refused("Name a model to test the connection with.")
    question = [{"role": "user", "content": "Count from one to thirty, in words."}]
    started = time.monotonic()
    try:
        endpoint = replace(connection.endpoint(), timeout=min(connection.timeout, 25))
        reply = asyncio.run(_ask(endpoint, Request(model, question, {"max_tokens": TEST_LIMIT})))
    except Fault as fault:
        raise Refused(fault.message) from None
    if connection.provider == "openai" and (reply.output_tokens or 0) > 3 * TEST_LIMIT:
        raise Refused(
            f"{connection.host} answered, but ignored the token limit. "
            "Switch “older protocol” on or off, and test again."
        )
    as_model = f" as {reply.model}" if reply.model else ""
    return f"It works: {connection.host} answered{as_model} in {time.monotonic() - started:.1f} s."


async def _ask(endpoint: Endpoint, request: Request) -> Reply:
    provider = open_provider(endpoint)
    try:
        return await provider.complete(request)
    finally:
        await provider.close()
