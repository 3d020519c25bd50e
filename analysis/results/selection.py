"""Which analysis of a study is wanted, and its address."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

from django.http import QueryDict

from analysis.dataset.changes import code_version
from studies.errors import Refused

FILTER = "only-"
MOST_FILTERS = 20
LONGEST = 500


@dataclass(frozen=True)
class Selection:
    named: bool
    filters: Mapping[str, str] = field(default_factory=dict)  # Case metadata, or the rater group.
    split: str = ""

    @classmethod
    def from_query(cls, query: QueryDict, *, named: bool) -> "Selection":
        given = {name: value for name in query if (value := query.get(name))}
        if len(given) > MOST_FILTERS or any(
            len(name + value) > LONGEST or "\x00" in name + value for name, value in given.items()
        ):
            raise Refused("This address has filters that cannot be read. Choose them again.")
        filters = {
            n.removeprefix(FILTER): v for n, v in sorted(given.items()) if n.startswith(FILTER)
        }
        return cls(named, filters, given.get("split", ""))

    @property
    def query(self) -> dict[str, str]:
        return {FILTER + name: value for name, value in self.filters.items()}

    @property
    def hash(self) -> str:
        """What an older version kept is never found under it."""
        return hashlib.sha256(
            json.dumps([code_version(), asdict(self)], sort_keys=True).encode()
        ).hexdigest()

    @property
    def in_words(self) -> str:
        return "; ".join(f"{name.replace('_', ' ')}: {v}" for name, v in self.filters.items())
