import os
from pathlib import Path

import pytest
from django.core.cache import caches
from django.db import connection
from hypothesis import settings as hypothesis_settings

from clineval.base import evidence

pytest_plugins = [
    "tests.support.generation",
    "tests.support.cast",
    "tests.support.browser",
    "tests.support.services",
]

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"
ON_POSTGRESQL = os.environ.get("TEST_DB") == "postgresql"
DATABASE_FIXTURES = {"db", "transactional_db", "live_server"}
SLOW_FIXTURES = {"installation", "browser", "swept"}


def belongs_in_this_pass(item):
    """The pass on PostgreSQL repeats only the tests that the database makes a difference to."""
    if item.get_closest_marker("postgresql"):
        return ON_POSTGRESQL
    if "browser" in item.fixturenames or item.get_closest_marker("one_database"):
        return not ON_POSTGRESQL
    uses_database = item.get_closest_marker("django_db") or DATABASE_FIXTURES & {*item.fixturenames}
    return bool(uses_database) or not ON_POSTGRESQL


def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if not belongs_in_this_pass(item)])
    items[:] = filter(belongs_in_this_pass, items)
    # The longest files go first, so that no core is idle at the end.
    slow = {item.path for item in items if SLOW_FIXTURES & {*item.fixturenames}}
    items.sort(key=lambda item: item.path not in slow)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Nothing may skip in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    if ON_POSTGRESQL:
        connection.settings_dict.update(request.getfixturevalue("postgresql").django_settings)


@pytest.fixture(scope="session", autouse=True)
def flush_may_delete_evidence():
    """Django empties SQLite between tests with DELETE, which the triggers refuse."""
    operations = type(connection.ops)
    flush = operations.execute_sql_flush

    def purge(self, statements):
        with evidence.purging():
            flush(self, statements)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(operations, "execute_sql_flush", purge)
        yield


@pytest.fixture(autouse=True)
def nothing_remembered():
    caches["local"].clear()


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the public data is not beside the checkout")
    return SHARED_DATA


@pytest.fixture
def mail_server(settings, mailoutbox):
    """Mail counts as set up. Call `clineval.accounts.mail.deliver()`, then read this list."""
    settings.EMAIL_HOST = "localhost"
    return mailoutbox
