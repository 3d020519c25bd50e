"""Choose the raters of each response: by the routing rules, evenly, and in well-mixed pairs."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from math import inf
from random import Random

from ratings.assigning.planner.routing import Item, Rater, Router

# Responses of one case, with one team so far, that go to a rater as a whole.
Block = Sequence[Item]
# Two raters, and how many cases they have shared before this plan.
Pairing = tuple[int, int, int]

# In a large team, the best of this many partners mixes pairs nearly as well as the best of all.
MOST_COMPARED = 20


class Seating:
    """The teams of `items` as they fill. Holders that an item came with are never moved."""

    def __init__(
        self, router: Router, items: Sequence[Item], random: Random, met: Iterable[Pairing]
    ) -> None:
        self.router, self.items, self.random = router, items, random
        self.teams = {item.id: list(item.holders) for item in items}
        self.load = {rater.id: rater.load for rater in router.raters.values()}
        self.at_load: defaultdict[int, set[int]] = defaultdict(set)
        for rater, load in self.load.items():
            self.at_load[load].add(rater)
        self.limit = {
            rater.id: _limit(rater, router.rules.retest_share)
            for rater in router.raters.values()
            if rater.cap is not None
        }
        self.given: dict[int, dict[int, Item]] = {rater: {} for rater in router.raters}
        self.met: defaultdict[int, Counter[int]] = defaultdict(Counter)
        for rater, other, times in met:
            self.met[rater][other] = times
        self._stuck: set[int] = set()

    def fill(self) -> None:
        # Every specialist's place is used before any generalist is asked, and a case is split
        # between raters only when nobody can take all of it.
        for fallback in (False, True):
            for whole in (True, False) if self.router.rules.together else (False,):
                for block in self._scarcest_first(
                    self._blocks(filter(self.is_short, self.items), whole)
                ):
                    self._fill_block(block, fallback)
        if self.router.rules.raters_per_response is not None:
            self._even_out()

    def is_short(self, item: Item) -> bool:
        return len(self.teams[item.id]) < self.seats(item)

    def seats(self, item: Item) -> int:
        if seats := item.seats or self.router.rules.raters_per_response:
            return seats
        team = self.teams[item.id]
        pool = self.router.pool(item.topic, team)
        everyone = (pool.first - item.barred) or (pool.fallback - item.barred)
        return len(everyone.union(rater.id for rater in team)) or 1

    def _blocks(self, items: Iterable[Item], whole: bool) -> list[Block]:
        if not whole:
            return [[item] for item in items]
        blocks = defaultdict(list)
        for item in items:
            team = tuple(rater.id for rater in self.teams[item.id])
            blocks[item.case, item.seats, len(item.holders), team].append(item)
        return list(blocks.values())

    def _scarcest_first(self, blocks: list[Block]) -> list[Block]:
        """Those with the fewest possible raters choose first; ties keep the order given."""
        return sorted(blocks, key=lambda block: len(self.router.pool(block[0].topic).first))

    def _fill_block(self, block: Block, fallback: bool) -> None:
        if self.router.rules.raters_per_response is None and block[0].seats is None:
            self._seat_everyone(block, fallback)
            return
        while self.is_short(block[0]):
            pool = self.router.pool(block[0].topic, self.teams[block[0].id])
            chosen = self._choose(block, pool.first)
            if chosen is None and fallback:
                chosen = self._choose(block, pool.fallback)
            if chosen is None:
                return
            self._seat(block, chosen)

    def _seat_everyone(self, block: Block, fallback: bool) -> None:
        team = self.teams[block[0].id]
        # Twice, because the first physician opens a medication question to the others.
        for _ in range(2):
            pool = self.router.pool(block[0].topic, team)
            asked = pool.fallback if fallback and not team else pool.first
            for rater in sorted(self._with_room(self._allowed(block, asked), len(block))):
                self._seat(block, rater)

    def _allowed(self, block: Block, pool: frozenset[int]) -> frozenset[int]:
        seated = [rater.id for rater in self.teams[block[0].id]]
        return pool.difference(seated, *(item.barred for item in block))

    def _with_room(self, raters: frozenset[int], size: int) -> list[int]:
        if not self.limit:
            return list(raters)
        return [rater for rater in raters if self.load[rater] + size <= self.limit.get(rater, inf)]

    def _choose(self, block: Block, pool: frozenset[int]) -> int | None:
        """The least loaded; among them, whoever has worked least with this team."""
        tied = self._least_loaded(block, pool)
        if not tied:
            return self._make_room(self._allowed(block, pool)) if len(block) == 1 else None
        if not (met := [self.met[rater.id] for rater in self.teams[block[0].id]]):
            return self.random.choice(tied)
        if len(tied) > MOST_COMPARED:
            tied = self.random.choices(tied, k=MOST_COMPARED)
        draw = self.random.random
        return min((sum([m.get(rater, 0) for m in met]), draw(), rater) for rater in tied)[-1]

    def _least_loaded(self, block: Block, pool: frozenset[int]) -> list[int]:
        # Most often one of the study's least loaded will do, and the rest need not be looked at.
        idlest = pool & self.at_load[min(self.at_load)] if pool else pool
        if tied := self._with_room(self._allowed(block, idlest), len(block)):
            return sorted(tied)
        free = self._with_room(self._allowed(block, pool), len(block))
        least = min(map(self.load.__getitem__, free), default=0)
        return sorted(rater for rater in free if self.load[rater] == least)

    def _add_load(self, rater: int, size: int) -> None:
        self.at_load[self.load[rater]].remove(rater)
        if not self.at_load[self.load[rater]]:
            del self.at_load[self.load[rater]]
        self.load[rater] += size
        self.at_load[self.load[rater]].add(rater)

    def _seat(self, block: Block, rater: int) -> None:
        if self.router.rules.raters_per_response is not None:
            for other in self.teams[block[0].id]:
                self.met[rater][other.id] += 1
                self.met[other.id][rater] += 1
        self._add_load(rater, len(block))
        for item in block:
            self.teams[item.id].append(self.router.raters[rater])
            self.given[rater][item.id] = item

    def _move(self, block: Block, old: int, new: int) -> None:
        self._add_load(old, -len(block))
        for item in block:
            self.teams[item.id].remove(self.router.raters[old])
            del self.given[old][item.id]
        self._seat(block, new)

    def _stand_ins(self, block: Block, rater: int) -> frozenset[int]:
        """Who could take this rater's seat without worsening the match."""
        others = [other for other in self.teams[block[0].id] if other.id != rater]
        pool = self.router.pool(block[0].topic, others)
        return self._allowed(block, pool.everyone if rater in pool.fallback else pool.first)

    def _make_room(self, full: frozenset[int]) -> int | None:
        """Free a place with one of `full` by passing responses along to someone who has room."""
        came_by: dict[int, tuple[int, Item] | None] = dict.fromkeys(sorted(full - self._stuck))
        queue = deque(came_by)
        while queue:
            rater = queue.popleft()
            if self.load[rater] > self.limit[rater]:
                continue
            on_the_way = {item.id for _, item, _ in _path(came_by, rater)}
            for item in self.given[rater].values():
                if item.id in on_the_way:
                    continue
                for other in sorted(
                    self._stand_ins([item], rater).difference(came_by, self._stuck)
                ):
                    came_by[other] = (rater, item)
                    if self.load[other] < self.limit.get(other, inf):
                        for old, moved, new in _path(came_by, other):
                            self._move([moved], old, new)
                        return old
                    queue.append(other)
        self._stuck.update(came_by)  # Loads only rise, so searching from these again is futile.
        return None

    def _even_out(self) -> None:
        """Move work from the busier to the less busy until no move would narrow a difference."""
        moved = True
        while moved:
            moved = False
            for rater in sorted(self.load, key=self.load.__getitem__, reverse=True):
                moved |= self._relieve(rater)

    def _relieve(self, rater: int) -> bool:
        load, moved = self.load, False
        lighter = frozenset(other for other in load if load[other] + 1 < load[rater])
        if not lighter:
            return False
        blocks = self._blocks(self.given[rater].values(), self.router.rules.together)
        self.random.shuffle(blocks)
        for block in blocks:
            free = self._with_room(self._stand_ins(block, rater) & lighter, len(block))
            other = min(sorted(free), key=load.__getitem__, default=rater)
            if load[other] + len(block) < load[rater]:
                self._move(block, rater, other)
                moved = True
        return moved


def _limit(rater: Rater, retest_share: float) -> int:
    """The load up to which a rater takes new responses, leaving room under the cap for retests."""
    assert rater.cap is not None
    room = rater.cap - rater.load
    if room <= 0:
        return rater.cap
    return rater.load + max(1, int(room / (1 + retest_share)))


def _path(came_by: dict[int, tuple[int, Item] | None], end: int) -> Iterator[tuple[int, Item, int]]:
    """The moves that lead to `end`, last first, each as (from, what, to)."""
    while step := came_by[end]:
        yield (*step, end)
        end = step[0]
