"""The planner's one entry: from responses, raters and rules to each rater's list."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from ratings.assigning.planner import ordering
from ratings.assigning.planner.ordering import Visit
from ratings.assigning.planner.routing import Gap, Item, Rater, Router, Rules
from ratings.assigning.planner.seating import Pairing, Seating


class Entry(NamedTuple):
    item: int
    retest: bool = False


@dataclass(frozen=True)
class Plan:
    # Each rater's new work in order, as runs of entries that are to be read in a row.
    lists: dict[int, list[list[Entry]]]
    teams: dict[int, list[int]]  # The raters that each item gains.
    gaps: dict[int, Gap]  # The items still short of raters.


def make_plan(
    rules: Rules,
    raters: Iterable[Rater],
    items: Iterable[Item],
    seed: str,
    met: Iterable[Pairing] = (),
) -> Plan:
    random = Random(seed)
    router = Router(rules, sorted(raters, key=lambda rater: rater.id))
    sweeps = _sweeps(rules, items, random)
    seating = Seating(router, [item for sweep in sweeps for item in sweep], random, met)
    seating.fill()
    short = filter(seating.is_short, seating.items)
    gaps = {item.id: router.explain(item, seating.teams[item.id]) for item in short}
    teams = {
        item.id: [rater.id for rater in seating.teams[item.id][len(item.holders) :]]
        for item in seating.items
    }
    if rules.raters_per_response is not None:
        # A response that is short of raters cannot be finished yet, so it waits at the end.
        sweeps = [
            [item for item in sweep if (item.id in gaps) == waits]
            for waits in (False, True)
            for sweep in sweeps
        ]
    lists = {
        rater: _with_retests(visits, _retest_count(seating, rater), random)
        for rater, visits in _order(rules, sweeps, teams, random).items()
    }
    return Plan(lists, teams, gaps)


def _sweeps(rules: Rules, items: Iterable[Item], random: Random) -> list[list[Item]]:
    shuffled = sorted(items, key=lambda item: item.id)
    random.shuffle(shuffled)
    if rules.together:
        return [shuffled]
    # Seating takes items in this order and levels the load as it goes, which gives each rater an
    # even share of every sweep and every system.
    sweeps = ordering.split_into_sweeps(shuffled, random)
    return [sorted(sweep, key=lambda item: item.system) for sweep in sweeps]


def _order(
    rules: Rules, sweeps: list[list[Item]], teams: dict[int, list[int]], random: Random
) -> dict[int, list[Visit]]:
    cases = sorted({item.case for sweep in sweeps for item in sweep})
    start = {case: random.random() for case in cases}
    lists: defaultdict[int, list[Visit]] = defaultdict(list)
    for sweep in sweeps:
        own = defaultdict(list)
        for item in sweep:
            for rater in teams[item.id]:
                own[rater].append(item)
        for rater, visits in ordering.order_in_waves(own, start, random).items():
            lists[rater] += visits
    if rules.together:
        ordering.order_visits(list(lists.values()), random)
    else:
        for visits in lists.values():
            ordering.separate_neighbours(visits)
    return lists


def _retest_count(seating: Seating, rater: int) -> int:
    # Rounded at random, so that the share also holds for work that arrives a little at a time.
    share = seating.router.rules.retest_share
    responses = sum(not item.is_pair for item in seating.given[rater].values())
    count = int(share * responses + seating.random.random())
    cap = seating.router.raters[rater].cap
    return count if cap is None else min(count, cap - seating.load[rater])


def _with_retests(visits: Sequence[Visit], count: int, random: Random) -> list[list[Entry]]:
    retests = ordering.choose_retests(visits, count, random) if count else {}
    runs = []
    for index, visit in enumerate(visits):
        runs.append([Entry(item.id) for item in visit])
        runs += [[Entry(item.id, retest=True)] for item in retests.get(index, ())]
    return runs
