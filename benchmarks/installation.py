"""A throwaway ClinEval in processes of its own, and ways to time it."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from statistics import quantiles

import django
import httpx
import psycopg

from tests.support import services

# Reports its own peak memory, which a child's rusage would mix up with its parent's.
_COMMAND = """
from pathlib import Path
from clineval.cli import main
main()
print(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
"""


def seconds_of(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def percentiles(times):
    cuts = quantiles(times, n=20, method="inclusive")
    return {"p50_ms": cuts[9], "p95_ms": cuts[18]}


class Site:
    def __init__(self, installation, production):
        self.installation, self.production = installation, production
        self.port = services.free_port()
        self.url = installation.environment["CLINEVAL_URL"] = f"http://127.0.0.1:{self.port}"
        self.log = (installation.folder / "server.log").open("w")

    def serve(self, *, tasks=True):
        """Start the site as its manual says, and return the seconds until it answers."""
        web = ["run", "web"] if self.production else ["serve"]
        start = time.perf_counter()
        self.start(*web, "--port", self.port)
        if self.production and tasks:
            self.start("run", "worker")
            self.start("run", "beat")
        services.wait_for(lambda: services.answers_on(self.port))
        self.browser().get("/accounts/login/").raise_for_status()
        return time.perf_counter() - start

    def start(self, *arguments):
        self.installation.start(*arguments, stdout=self.log, stderr=self.log)

    def stop(self):
        for process in self.installation.processes:
            process.terminate()  # Killed, the web server would leave its workers behind.
        for process in self.installation.processes:
            process.wait(120)
        self.log.close()

    @contextmanager
    def twin(self):
        """A second site, on a copy of this one's store. Call it before this one is served."""
        from django.db import connection

        folder = self.installation.folder / "twin"
        environment = self.installation.environment | {"CLINEVAL_DATA_DIR": str(folder / "data")}
        folder.mkdir()
        self.settle()
        connection.close()
        shutil.copytree(self.installation.folder / "data", folder / "data")
        if self.production:
            server, _, name = environment["DATABASE_URL"].rpartition("/")
            with psycopg.connect(server, autocommit=True) as admin:
                admin.execute(f"CREATE DATABASE twin TEMPLATE {name}")
            environment["DATABASE_URL"] = f"{server}/twin"
        twin = Site(services.Installation(folder, **environment), self.production)
        try:
            yield twin
        finally:
            twin.stop()

    def settle(self):
        """Wait for the tasks that setting up has left behind, so that they are not timed."""
        from django.db import connection

        from clineval.base import store

        store.checkpoint()
        if self.production:  # Autovacuum does this within a minute.
            connection.cursor().execute("VACUUM ANALYZE")

        def is_idle():
            before = self._ticks()
            time.sleep(0.5)
            return self._ticks() - before < 5

        services.wait_for(is_idle, 600)

    def _ticks(self):
        stats = (Path(f"/proc/{each.pid}/stat").read_text() for each in self.installation.processes)
        return sum(int(ticks) for stat in stats for ticks in stat.rpartition(")")[2].split()[11:13])

    def browser(self, member=None):
        """A client that is signed in as this member, and whose API calls carry their token."""
        from tests.support.api import secret_for
        from tests.support.cast import client_for

        http = httpx.Client(base_url=self.url, trust_env=False, timeout=600)
        if member:
            http.cookies.update({k: v.value for k, v in client_for(member).cookies.items()})
            http.headers["Authorization"] = f"Bearer {secret_for(member)}"
        return http

    def command(self, *arguments, **environment):
        """Run `clineval` as a user does. Returns its seconds and its peak memory."""
        start = time.perf_counter()
        output = subprocess.check_output(
            [sys.executable, "-c", _COMMAND, *arguments],
            env=self.installation.environment | environment,
            cwd=self.installation.folder,
            stderr=self.log,
        )
        return {"seconds": time.perf_counter() - start, "mb": int(output.split()[-1]) / 1024}


def measure(part, production, scale):
    with _new_site(production) as site:
        return import_module(f"benchmarks.{part}").measure(site, scale)


@contextmanager
def _new_site(production):
    """Once in a process: it sets Django up on the site's own store."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for name in list(os.environ):
            if name.startswith("CLINEVAL_") or name in ("DATABASE_URL", "REDIS_URL"):
                del os.environ[name]
        # Users' installations keep their compiled files, and start-up is timed here.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        installation = services.Installation(folder)
        if production:
            database = stack.enter_context(services.running(services.PostgreSQL(durable=True)))
            redis = stack.enter_context(services.running(services.Redis()))
            installation.environment.update(
                DATABASE_URL=database.new_database(), REDIS_URL=redis.url
            )
        site = Site(installation, production)
        stack.callback(site.stop)
        os.environ.update(installation.environment)
        django.setup()
        from clineval.base import store

        store.prepare()
        try:
            yield site
        except Exception:
            sys.stderr.write(Path(site.log.name).read_text()[-4000:])
            raise
