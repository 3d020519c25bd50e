"""The Celery app. The database records what work remains; beat finds what a lost message left."""

import os
from datetime import UTC, datetime

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "clineval.settings")

# Modules that hold tasks.
IMPORTS = [
    "analysis.results.tasks",
    "clineval.base.tasks",
    "clineval.accounts.mail",
    "clineval.accounts.pulse",
    "clineval.site.records.deleting",
    "ratings.adjudication.tasks",
    "generation.runs.tasks",
    "ratings.lifecycle.reconciling",
    "ratings.progress.snapshots",
    "ratings.importing.uploads",
    "studies.cases.repeats",
    "studies.jobs.work",
]

# Task name: seconds between runs.
SCHEDULE = {
    "analysis.results.tasks.compute_results": 30,
    "clineval.base.tasks.checkpoint": 5,
    "clineval.base.tasks.clear_sessions": 3600,
    "clineval.accounts.mail.deliver": 30,
    "clineval.accounts.pulse.note_schedule": 15,
    "clineval.accounts.pulse.forget_old": 3600,
    "clineval.site.records.deleting.purge_studies": 300,
    "ratings.importing.uploads.run_imports": 60,
    "studies.cases.repeats.search_for_duplicates": 60,
    "studies.jobs.work.tend_jobs": 15,
    "ratings.adjudication.tasks.tend": 30,
    "ratings.lifecycle.reconciling.reconcile_studies": 15,
    "generation.runs.tasks.make_calls": 3,
}

app = Celery("clineval")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.conf.imports = IMPORTS
app.conf.beat_schedule = {
    name: {
        "task": name,
        "schedule": seconds,
        # A run that no worker took in time is dropped, so that a stopped worker finds no backlog.
        "options": {"expires": seconds},
        # Everything is due at once after a start, to catch up with what was missed.
        "last_run_at": datetime(2000, 1, 1, tzinfo=UTC),
    }
    for name, seconds in SCHEDULE.items()
}
app.set_default()
