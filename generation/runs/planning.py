"""What a run would send, and to whom, stated before it starts."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from generation.models import Recipe
from studies.models import Case, Study
from studies.words import counted

# Taken for a reply's length when no token limit is set.
USUAL_REPLY = 1000


def reply_tokens(recipe: Recipe) -> int:
    return recipe.settings.get("max_tokens", USUAL_REPLY)


def shuffled(study: Study, *names: object) -> bytes:
    """A sort key for a seeded random order, which cases added later do not disturb."""
    return hashlib.sha256(repr((study.seed, "generation", *names)).encode()).digest()


def cases_in_order(study: Study) -> list[Case]:
    """Those that may be sent, in the seeded order in which they are. Only their words are read."""
    cases = study.cases.usable().only("study", "code", "text", "sections", "criteria")
    return sorted(cases, key=lambda case: shuffled(study, case.code))


class Planned(NamedTuple):
    """A call to be. Making 100,000 of the model's own instances would take seconds."""

    recipe: Recipe
    case_id: int
    estimate: int = 0
    repeat: int = 1
    part: str = ""
    subject_id: int | None = None


@dataclass
class Load:
    requests: int = 0
    tokens_in: int = 0
    tokens_out: int = 0

    @property
    def tokens(self) -> int:
        return self.tokens_in + self.tokens_out


@dataclass
class Plan:
    calls: list[Planned] = field(default_factory=list)
    hosts: dict[str, Load] = field(default_factory=lambda: defaultdict(Load))
    notes: list[str] = field(default_factory=list)
    # Also those with nothing to do: a shorter list would tell which system lacks answers.
    all_hosts: set[str] = field(default_factory=set)

    def count(self, recipe: Recipe, requests: int, tokens_in: int) -> None:
        assert recipe.connection
        load = self.hosts[recipe.connection.host]
        load.requests += requests
        load.tokens_in += tokens_in
        load.tokens_out += requests * reply_tokens(recipe)

    def sort(self, cases: list[Case]) -> None:
        """First repeats first, and then as the cases are. On whole numbers, for speed."""
        places = {case.pk: place for place, case in enumerate(cases)}
        self.calls.sort(key=lambda call: call.repeat * len(places) + places[call.case_id])

    @property
    def host_names(self) -> list[str]:
        return sorted(self.all_hosts.union(self.hosts))

    @property
    def host_list(self) -> str:
        return ",".join(self.host_names)

    @property
    def roomy_budget(self) -> int:
        return max(10_000, rounded(2 * sum(load.tokens for load in self.hosts.values())))

    def rows(self) -> list[tuple[str, int, int, int]]:
        return [
            (host, load.requests, rounded(load.tokens_in), rounded(load.tokens_out))
            for host, load in sorted(self.hosts.items())
        ]

    def sentences(self) -> list[str]:
        return [
            f"{host} will receive case text in {counted(requests, 'request')}: "
            f"about {tokens_in:,} tokens in and {tokens_out:,} out."
            for host, requests, tokens_in, tokens_out in self.rows()
        ] + self.notes


def rounded(tokens: int) -> int:
    return round(tokens, min(0, 2 - len(str(tokens))))
