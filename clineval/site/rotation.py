"""Changing the key under which secrets are stored."""

from collections import Counter
from collections.abc import Callable, Iterator

from allauth.mfa.models import Authenticator
from cryptography.fernet import InvalidToken
from django.conf import settings
from django.db import models, transaction

from clineval.accounts.models import Mail
from clineval.base import secrets
from clineval.base.files import locked_file, written_whole
from clineval.base.keys import new_key
from generation.models import Connection
from studies import audit
from studies.errors import Refused

# Everything that is encrypted: its name, model and field, and its key if the field is JSON.
STORED: list[tuple[str, type[models.Model], str, str | None]] = [
    ("connection keys", Connection, "encrypted_key", None),
    ("unsent messages", Mail, "body", None),
    ("authenticators", Authenticator, "data", "secret"),
    ("sets of recovery codes", Authenticator, "data", "seed"),
]


def _tokens(*, lock: bool) -> Iterator[tuple[str, str, Callable[[str], object]]]:
    """Each secret's kind, its ciphertext, and a function that replaces it."""
    for kind, model, field, inside in STORED:
        manager = model._default_manager
        rows = (
            manager.filter(**{f"{field}__has_key": inside})
            if inside
            else manager.exclude(**{field: ""})
        )
        for pk, value in (rows.select_for_update() if lock else rows).values_list("pk", field):
            yield (
                kind,
                value[inside] if inside else value,
                _writer(manager.filter(pk=pk), field, value, inside),
            )


def _writer(
    row: models.QuerySet, field: str, value: dict[str, object], inside: str | None
) -> Callable[[str], object]:
    return lambda token: row.update(**{field: value | {inside: token} if inside else token})


def unreadable() -> Counter[str]:
    cipher, lost = secrets.cipher(), Counter[str]()
    for kind, token, _ in _tokens(lock=False):
        try:
            cipher.decrypt(token)
        except InvalidToken:
            lost[kind] += 1
    return lost


def describe(lost: Counter[str]) -> str:
    return ", ".join(f"{kind}: {count}" for kind, count in lost.items())


@transaction.atomic
def reencrypt(*old_keys: str) -> int:
    """Put every secret that can be read under the first key, and say how many they are."""
    cipher, done = secrets.cipher(*old_keys), 0
    for _, token, replace in _tokens(lock=True):
        try:
            replace(cipher.rotate(token.encode()).decode())
        except InvalidToken:
            continue
        done += 1
    return done


def rotate() -> int:
    """The old keys stay, for older backups and for what is being encrypted at this moment."""
    with locked_file(settings.DATA_DIR / "rotate.lock"):
        if not settings.ENCRYPTION_KEYS:
            _store([new_key(), *secrets.keys()])
        done = reencrypt()
    audit.record(None, audit.COMMAND_LINE, "site.keys_rotated", secrets=done)
    return done


def retire() -> int:
    """Forget every key but the first, and say how many went."""
    if settings.ENCRYPTION_KEYS:
        raise Refused("The keys are in CLINEVAL_ENCRYPTION_KEYS. Take the old ones out there.")
    with locked_file(settings.DATA_DIR / "rotate.lock"):
        reencrypt()
        first, *old = secrets.keys()
        _store([first])
    audit.record(None, audit.COMMAND_LINE, "site.keys_retired", keys=len(old))
    return len(old)


def _store(keys: list[str]) -> None:
    with written_whole(secrets.key_file()) as file:
        file.write("\n".join(keys).encode())
