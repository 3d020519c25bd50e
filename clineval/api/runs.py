"""Runs: planning, starting, watching and steering them."""

from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Any, Literal

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from ninja import Path, Query
from pydantic import BaseModel, Field

from clineval.api.base import STUDY, Caller, operation
from clineval.api.shapes import LARGEST_ID, Input, Line, Page, Paging, fields_of
from generation.judges import judging
from generation.models import Run
from generation.runs import actions
from generation.runs.planning import Plan
from generation.runs.progress import progress_of
from generation.systems import generating
from studies.errors import Refused

RunId = Annotated[int, Path(ge=1, le=LARGEST_ID)]


class NewRun(Input):
    only: list[Line] = Field([], max_length=200, description="Names. By default, all of them.")
    failures_only: bool = False
    budget: int | None = Field(None, ge=1, le=actions.MAX_BUDGET, description="In tokens.")
    hosts: list[Line] | None = Field(None, description="Refuse to send case text to any other.")
    dry_run: bool = Field(False, description="Say what would be sent, and send nothing.")


class RunShown(BaseModel):
    id: int
    kind: Run.Kind
    state: Literal[*Run.State.values]  # type: ignore[valid-type]
    reason: str = Field(description="Why it stopped. For generation, only with the key.")
    total: int
    ended: int = Field(description="Calls that are done or have failed.")
    failed: int
    tokens: int
    budget: int | None
    errors: dict[str, int] = Field(
        description="The commonest, and how often. For generation, only with the key."
    )
    started_at: datetime
    ended_at: datetime | None


class Load(BaseModel):
    requests: int
    tokens_in: int
    tokens_out: int


class Started(BaseModel):
    calls: int
    hosts: dict[str, Load | None] = Field(
        description="Who receives case text. For generation, the estimates need the key."
    )
    notes: list[str]
    run: RunShown | None = Field(description="Null for a dry run, or when nothing is left to do.")


def _in_full(caller: Caller, kind: str) -> bool:
    """What one system lacks, or how it fails, would point to its letter."""
    return kind != Run.Kind.ANSWERS or caller.sees_key


def _shown(caller: Caller, run: Run) -> dict[str, Any]:
    progress = progress_of(run)
    counts = {name: getattr(progress, name) for name in ("total", "ended", "failed")}
    if not _in_full(caller, run.kind):
        return fields_of(RunShown, run, errors={}, reason="", **counts)
    return fields_of(RunShown, run, errors=dict(progress.errors), **counts)


def _runs(caller: Caller) -> QuerySet[Run]:
    return Run.objects.filter(study=caller.study).exclude(kind=Run.Kind.TRIAL)


def _start(caller: Caller, kind: str, asked: NewRun, plan: Plan, start: Callable[..., Run]) -> Any:
    if asked.hosts is not None and (others := sorted(set(plan.hosts) - set(asked.hosts))):
        raise Refused(f"Case text would go to {', '.join(others)}, which “hosts” does not list.")
    run = None
    if plan.calls and not asked.dry_run:
        run = _shown(caller, start(caller.study, caller.member, plan, asked.budget))
    started = {"calls": len(plan.calls), "run": run}
    if not _in_full(caller, kind):
        return started | {"hosts": dict.fromkeys(plan.host_names), "notes": []}
    hosts = {host: fields_of(Load, load) for host, load in plan.hosts.items()}
    return started | {"hosts": hosts, "notes": plan.notes}


@operation("POST", f"{STUDY}/generate", "run", Started)
def generate(caller: Caller, body: NewRun) -> Any:
    """Generate the responses that are missing

    No call is queued twice: a second start joins the open run.
    """
    if body.only:
        caller.require_key("Choosing among the systems")
    recipes = generating.callable_recipes(caller.study, body.only)
    plan = generating.plan_answers(caller.study, recipes, body.failures_only)
    return _start(caller, Run.Kind.ANSWERS, body, plan, generating.generate)


@operation("POST", f"{STUDY}/judge", "run", Started)
def judge(caller: Caller, body: NewRun) -> Any:
    """Have the judges score what they have not yet scored"""
    judges = judging.callable_judges(caller.study, body.only)
    plan = judging.plan_scores(caller.study, judges, body.failures_only)
    return _start(caller, Run.Kind.JUDGING, body, plan, judging.start_judging)


@operation("GET", f"{STUDY}/runs", "read", Page[RunShown])
def list_runs(caller: Caller, paging: Query[Paging]) -> Any:
    """List the runs"""
    return paging.of(_runs(caller), lambda run: _shown(caller, run))


@operation("GET", f"{STUDY}/runs/{{int:run}}", "read", RunShown)
def get_run(caller: Caller, run: RunId) -> Any:
    """Read how far a run has come"""
    return _shown(caller, get_object_or_404(_runs(caller), pk=run))


@operation("POST", f"{STUDY}/runs/{{int:run}}/{{verb}}", "run", RunShown)
def steer_run(
    caller: Caller,
    run: RunId,
    verb: Literal["pause", "resume", "cancel"],
    budget: int | None = None,
) -> Any:
    """Pause, resume or cancel a run

    Resuming can set a new budget.
    """
    found = get_object_or_404(_runs(caller), pk=run)
    actions.steer_run(found, caller.member, verb, budget)
    return _shown(caller, found)
