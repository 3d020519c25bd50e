"""Starting, pausing, resuming and cancelling a run, of whatever kind."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Q

from clineval.base.doorbell import ring
from generation.models import Call, Connection, Run
from generation.models.runs import OPEN_STATES
from generation.runs.locking import lock_for
from generation.runs.planning import Planned
from generation.runs.tasks import make_calls
from studies import audit
from studies.audit import Actor
from studies.bulk import insert
from studies.errors import Refused
from studies.jobs.work import report_progress
from studies.models import Study

MAX_BUDGET = 10**12
QUEUED_AT_ONCE = 4_000


def latest_run(study: Study, kind: Run.Kind) -> Run | None:
    return Run.objects.filter(study=study, kind=kind).order_by("pk").last()


def open_run(study: Study, kind: Run.Kind) -> Run | None:
    return Run.objects.filter(study=study, kind=kind, state__in=OPEN_STATES).first()


def start_run(
    study: Study, actor: Actor, kind: Run.Kind, calls: Sequence[Planned], budget: int | None = None
) -> Run:
    """Queue the calls in the order given, in short writes so that no rater waits.

    A study has one open run of a kind, which a second start joins: no call is ever queued twice.
    If this process dies part of the way, starting again queues the rest.
    """
    with transaction.atomic():
        lock_for(study, kind)
        runs = Run.objects.filter(study=study, kind=kind, state__in=OPEN_STATES)
        run = runs.select_for_update(no_key=True).first()
        run = run or Run.objects.create(study=study, kind=kind)
        if run.state != Run.State.RUNNING:
            # The user has approved these calls and their hosts, not what was left waiting.
            run.calls.filter(state=Call.State.WAITING).update(state=Call.State.CANCELLED)
        _queue(run, calls[:QUEUED_AT_ONCE], 0)
        _set_going(run, actor, budget, "run.started", calls[QUEUED_AT_ONCE:])
    for first in range(QUEUED_AT_ONCE, len(calls), QUEUED_AT_ONCE):
        report_progress(f"{first:,} of {len(calls):,} calls are queued.", first / len(calls))
        if not _queue_more(run, calls[first : first + QUEUED_AT_ONCE], first):
            break
    return run


@transaction.atomic
def _queue_more(run: Run, calls: Sequence[Planned], first: int) -> bool:
    lock_for(run.study, run.kind)
    _lock(run)
    # It can have run out of calls while more were on their way.
    if run.state == Run.State.FINISHED and not open_run(run.study, Run.Kind(run.kind)):
        run.state, run.ended_at = Run.State.RUNNING, None
        run.save(update_fields=["state", "ended_at"])
    if not run.is_open:
        return False
    _queue(run, calls, first)
    run.finish_if_done()
    return True


def _queue(run: Run, calls: Sequence[Planned], first: int) -> None:
    earlier = Call.objects.filter(
        recipe__in={call.recipe.pk for call in calls}, case__in={call.case_id for call in calls}
    )
    rows = earlier.values_list("recipe", "case", "repeat", "part", "state", "run", "pk")
    known = {row[:4]: row[4:] for row in rows}
    new, again, in_flight = [], [], []
    for position, call in enumerate(calls, first):
        work = (call.recipe.pk, call.case_id, call.repeat, call.part)
        state, run_id, pk = known.get(work, (None, None, None))
        row = {
            **{"recipe_id": call.recipe.pk, "connection_id": call.recipe.connection_id},
            **{"case_id": call.case_id, "repeat": call.repeat, "part": call.part},
            **{"subject_id": call.subject_id, "estimate": call.estimate},
            **{"run_id": run.pk, "position": position},
        }
        if pk is None:
            new.append(row)
        elif state == Call.State.LEASED:
            in_flight.append(pk)
        elif state != Call.State.DONE and (state, run_id) != (Call.State.WAITING, run.pk):
            again.append(Call(**row))
    insert(Call, new)
    # `memory` is left as it was, so that a conversation goes on from its last saved turn.
    Call.objects.bulk_create(
        again,
        batch_size=500,
        update_conflicts=True,
        unique_fields=["recipe", "case", "repeat", "part"],
        update_fields=[
            *("run", "connection", "position", "estimate", "state", "not_before"),
            *("faults", "rate_limits", "outcome", "error"),
        ],
    )
    Call.objects.filter(pk__in=in_flight).update(run=run)


@transaction.atomic
def pause_run(run: Run, actor: Actor) -> None:
    """Calls in flight are already paid for, so they are still saved."""
    _lock(run)
    if run.state != Run.State.RUNNING:
        raise Refused(f"This run is {run.state}, so it cannot be paused.")
    run.state = Run.State.PAUSED
    run.save(update_fields=["state"])
    audit.record(run.study, actor, "run.paused", run)


@transaction.atomic
def resume_run(run: Run, actor: Actor, budget: int | None = None) -> None:
    lock_for(run.study, run.kind)
    _lock(run)
    if not run.is_open:
        raise Refused(f"This run is {run.state}. Start another for what is left.")
    _set_going(run, actor, budget, "run.resumed")


@transaction.atomic
def cancel_run(run: Run, actor: Actor) -> None:
    _lock(run)
    if not run.is_open:
        raise Refused(f"This run is already {run.state}.")
    run.cancel()
    audit.record(run.study, actor, "run.cancelled", run)


def steer_run(run: Run, actor: Actor, verb: str, budget: int | None = None) -> None:
    if verb == "pause":
        pause_run(run, actor)
    elif verb == "resume":
        resume_run(run, actor, budget)
    elif verb == "cancel":
        cancel_run(run, actor)


def _set_going(
    run: Run, actor: Actor, budget: int | None, action: str, later: Sequence[Planned] = ()
) -> None:
    if budget is not None and not 0 < budget <= MAX_BUDGET:
        raise Refused("The budget is a number of tokens, from 1 to a million million.")
    waiting = run.calls.filter(state__in=Call.OPEN)
    to_come = Q(pk__in={call.recipe.connection_id for call in later})
    used = list(Connection.objects.filter(Q(pk__in=waiting.values("connection")) | to_come))
    for connection in set(used) - set(Connection.objects.open_to(run.study)):
        raise Refused(f"This study may not use “{connection}”. A site admin can allow it.")
    run.state, run.reason, run.budget = Run.State.RUNNING, "", budget or run.budget
    run.save(update_fields=["state", "reason", "budget"])
    hosts = sorted({connection.host for connection in used})
    audit.record(
        run.study,
        actor,
        action,
        run,
        calls=waiting.count() + len(later),
        hosts=hosts,
        budget=run.budget,
    )
    run.finish_if_done()
    ring(make_calls)


def _lock(run: Run) -> None:
    run.refresh_from_db(from_queryset=Run.objects.select_for_update(no_key=True))
