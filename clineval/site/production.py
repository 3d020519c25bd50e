"""The three kinds of process of a server: web, worker and beat. Any number of each may run."""

import logging
import signal
from copy import deepcopy

from django import db
from django.conf import settings

from clineval.accounts import links
from clineval.accounts.pulse import pulsing
from clineval.celery import app
from clineval.site.serving import BEAT, WORKER, listen
from studies.errors import Refused
from studies.words import listed

logger = logging.getLogger(__name__)

WEB_THREADS = 4
# Model calls in flight are saved before a worker stops; docker-compose.yml allows a little longer.
STOP_SECONDS = 20


def require_services() -> None:
    missing = {
        "DATABASE_URL": db.connection.vendor != "postgresql",
        "REDIS_URL": not settings.REDIS_URL,
        "CLINEVAL_URL": not settings.SITE_URL,
    }
    if names := [name for name, is_missing in missing.items() if is_missing]:
        raise Refused(f"Set {listed(names)}, or run “clineval serve”, which needs none.")


def web(host: str, port: int, workers: int) -> None:
    from granian import Granian
    from granian.constants import Interfaces

    listen(host, port).close()  # Granian would share a port that is in use without a word.
    if links.needs_setup():
        logger.warning("There is no site admin yet. “clineval link” prints a link to set one up.")
    db.connections.close_all()  # A forked worker must not share one.
    Granian(
        "clineval.wsgi:application",
        address=host,
        port=port,
        interface=Interfaces.WSGI,
        workers=workers,
        blocking_threads=WEB_THREADS,
        websockets=False,
        respawn_failed_workers=True,
        workers_kill_timeout=STOP_SECONDS,
        log_dictconfig=deepcopy(settings.LOGGING),
    ).serve()


def worker() -> None:
    logging.captureWarnings(True)
    with pulsing("worker"):
        app.Worker(**WORKER, quiet=True, redirect_stdouts=False).start()


def beat() -> None:
    from celery.beat import Service

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with pulsing("beat"):
        Service(app, **BEAT).start()
