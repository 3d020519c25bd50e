"""The web server, with the worker and beat beside it when there is no Redis."""

import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import ifaddr
import waitress
from celery.beat import EmbeddedService
from django.conf import settings
from django.core.wsgi import get_wsgi_application

from clineval.accounts.pulse import pulsing
from clineval.base import address
from clineval.celery import app
from studies.errors import Refused

# Workers need not hear of each other: they share out the work through the database.
WORKER = {
    "pool_cls": "threads",
    "concurrency": 8,
    **dict.fromkeys(("without_heartbeat", "without_mingle", "without_gossip"), True),
}
# It keeps no file: every task looks in the database for what is due.
BEAT = {"scheduler_cls": "celery.beat:Scheduler", "max_interval": 1}
WEB_THREADS = 8


@contextmanager
def embedded_worker(*, beat: bool = True) -> Iterator[None]:
    worker = app.WorkController(**WORKER)
    threading.Thread(target=worker.start, daemon=True).start()
    clock = EmbeddedService(app, thread=True, **BEAT)
    if beat:
        clock.start()
    try:
        yield
    finally:
        if beat:
            clock.stop()
        worker.stop()


def serve(port: int, *, share: bool, ready: Callable[[str], None]) -> None:
    """Run until interrupted. `ready` is given the site's address once it answers."""
    listener = listen("0.0.0.0" if share else "127.0.0.1", port)
    host = _network_address() if share else "127.0.0.1"
    address.remember(f"http://{host}:{listener.getsockname()[1]}")
    server = waitress.create_server(
        get_wsgi_application(),
        sockets=[listener],
        threads=WEB_THREADS,
        connection_limit=500,
        max_request_body_size=settings.MAX_UPLOAD_BYTES,
        # Django weighs these itself, by CLINEVAL_URL and CLINEVAL_PROXIES.
        clear_untrusted_proxy_headers=False,
        ident="ClinEval",
    )
    # After each query a request waits this long for any thread that computes; by default, 5 ms.
    sys.setswitchinterval(0.001)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as beside:
        if not settings.REDIS_URL:
            beside.enter_context(pulsing("embedded"))
            beside.enter_context(embedded_worker())
        ready(address.site_url())
        server.run()


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port))
    except (OSError, OverflowError) as error:
        raise Refused(
            f"Cannot listen on port {port}: {error}. Choose another with --port."
        ) from None


def _network_address() -> str:
    """This computer's address on its network, preferring a home or office range to a VPN's."""
    found = [ip.ip for adapter in ifaddr.get_adapters() for ip in adapter.ips if ip.is_IPv4]
    usable = [str(ip) for ip in found if not str(ip).startswith(("127.", "169.254."))]
    if not usable:
        raise Refused("This computer is on no network, so there is nobody to share with.")
    settings.ALLOWED_HOSTS.extend(usable)
    return min(usable, key=lambda ip: (not ip.startswith("192.168."), not ip.startswith("10.")))
