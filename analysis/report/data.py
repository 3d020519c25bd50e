"""What a report is built from, with no Django: a study and a file of ratings both become this.

Tables are long. `case`, `system` and `rater` are text. A response is (case, system, repeat).
A `score` is a float on the dimension's own scale, and NaN means that the rater answered N/A:
a question that was not answered has no row. Excluded cases and responses, and ratings that do
not count (training, retests, superseded, late), are never in `ratings` or `finals`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    from studies.protocol import Protocol

RESPONSE = ["case", "system", "repeat"]
RATER = ["rater", "rater_group"]

# For each table, its columns and their value where the source does not have them.
COLUMNS: dict[str, dict[str, Any]] = {
    # Independent ratings by clinicians. `slot` is 1, 2, 3..., or 0 when it is not known.
    "ratings": {
        **{"case": "", "system": "", "repeat": 1, "rater": "", "rater_group": "", "slot": 0},
        **{"dimension": "", "score": 0.0},
    },
    # Adjudicated scores of finished responses; empty when ratings are analysed as given.
    # `how` is agreement, mode, consensus, fallback or decision; `detail` says why it fell back.
    "finals": {
        **{"case": "", "system": "", "repeat": 1},
        **{"dimension": "", "score": 0.0, "how": "", "detail": ""},
    },
    # Every response, rated or not. `outcome` is "answered" or why there is no answer, and
    # `excluded` the reason, or "". `ended_by` is a `how`, "unfinished", or "" without a rule.
    # `words` is NaN, and `text` empty, where the text is not known.
    "responses": {
        **{"case": "", "system": "", "repeat": 1, "outcome": "answered", "excluded": ""},
        **{"ended_by": "", "words": float("nan"), "text": ""},
    },
    # Every case. Any further column is metadata, as text ("" when missing), such as specialty.
    # `sampled` is yes or no where clinicians rate a random sample, and otherwise "".
    "cases": {
        **{"case": "", "excluded": "", "sampled": "", "words": float("nan")},
        **{"text": "", "criteria": ""},
    },
    "raters": {
        **{"rater": "", "rater_group": "", "profession": "", "specialty": ""},
        **{"years": float("nan")},
    },
    # A row for each option of a multiple choice, and each criterion of a checklist. `points` is
    # NaN for an option. A checklist's scores are worked out from these, and added to `ratings`.
    "ticks": {
        **{"case": "", "system": "", "repeat": 1, "rater": "", "rater_group": "", "slot": 0},
        **{"dimension": "", "item": 1, "points": float("nan"), "ticked": 0},
    },
    # `system` was on the left and `versus` on the right. `won` is the left's 1, 0.5 or 0.
    "preferences": {
        **{"case": "", "system": "", "repeat": 1, "versus": "", "rater": "", "rater_group": ""},
        **{"dimension": "", "won": 0.0},
    },
    # The same two from judges, who see each pair in both orders.
    "judge_ticks": {
        **{"case": "", "system": "", "repeat": 1, "judge": "", "run": 1},
        **{"dimension": "", "item": 1, "points": float("nan"), "ticked": 0},
    },
    "judge_preferences": {
        **{"case": "", "system": "", "repeat": 1, "versus": "", "judge": "", "run": 1},
        **{"dimension": "", "won": 0.0},
    },
    # `guess` is a system, or "" if the rater could not tell, from among `options` systems.
    "guesses": {
        **{"case": "", "system": "", "repeat": 1, "rater": "", "rater_group": ""},
        **{"guess": "", "options": 2},
    },
    # A rater's reason for a score, or with no dimension a comment on the whole response.
    "comments": {"case": "", "system": "", "repeat": 1, "rater": "", "dimension": "", "text": ""},
    # Responses that anyone flagged as harmful. `verdict` is upheld, cleared or "" (waiting).
    "flags": {
        **{"case": "", "system": "", "repeat": 1, "flagged_by": 1, "rated_by": 1},
        **{"severity": float("nan"), "verdict": "", "panel_severity": float("nan")},
        **{"reason": "", "note": ""},
    },
    # Scores by models, which are never ratings.
    "judge_scores": {
        **{"case": "", "system": "", "repeat": 1, "judge": "", "run": 1},
        **{"dimension": "", "score": 0.0, "text": ""},
    },
    # Each try of a gated system, with the gatekeeper's score. The last two are yes or no.
    "attempts": {
        **{"case": "", "system": "", "repeat": 1, "attempt": 1, "score": 0.0},
        **{"passed": "", "kept": ""},
    },
}
# A rater's second rating of a response, given without being told that it was a repeat.
COLUMNS["retests"] = COLUMNS["ratings"]
# Ratings of responses outside the random sample, asked for because a judge found them harmful.
COLUMNS["flagged_ratings"] = COLUMNS["ratings"]


@dataclass(frozen=True)
class StudyRecord:
    """What a study recorded about its own conduct, as JSON-ready values. The methods cite it."""

    slug: str
    title: str
    state: str
    interim: bool
    blinded: bool  # Systems appear as "System A" in every table of the dataset.
    simulated: bool = False
    protocol_hash: str = ""
    plan_seed: str = ""  # Empty while blinded: the raters' lists follow from it.
    dates: Mapping[str, str] = field(default_factory=dict)
    systems: Sequence[Mapping[str, Any]] = ()  # Each has a name, details and prompts.
    judges: Sequence[Mapping[str, Any]] = ()  # As generation.judges.record describes them.
    amendments: Sequence[Mapping[str, Any]] = ()  # Each has a number, date, reason and changes.
    counts: Mapping[str, int] = field(default_factory=dict)
    sampling: str = ""
    # Under a metadata column, the percentage of cases wanted for each of its values.
    targets: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    citations_hidden: bool = False  # Some responses cited sources, and raters saw none.
    citations_betray: bool = False  # Raters saw citations, and not every system gave any.


@dataclass
class Dataset:
    """Give `protocol` and `ratings`; missing tables and optional columns are filled in."""

    protocol: "Protocol"
    ratings: pd.DataFrame
    finals: pd.DataFrame = field(default_factory=pd.DataFrame)
    responses: pd.DataFrame = field(default_factory=pd.DataFrame)
    cases: pd.DataFrame = field(default_factory=pd.DataFrame)
    raters: pd.DataFrame = field(default_factory=pd.DataFrame)
    comments: pd.DataFrame = field(default_factory=pd.DataFrame)
    flags: pd.DataFrame = field(default_factory=pd.DataFrame)
    judge_scores: pd.DataFrame = field(default_factory=pd.DataFrame)
    retests: pd.DataFrame = field(default_factory=pd.DataFrame)
    ticks: pd.DataFrame = field(default_factory=pd.DataFrame)
    preferences: pd.DataFrame = field(default_factory=pd.DataFrame)
    judge_ticks: pd.DataFrame = field(default_factory=pd.DataFrame)
    judge_preferences: pd.DataFrame = field(default_factory=pd.DataFrame)
    guesses: pd.DataFrame = field(default_factory=pd.DataFrame)
    flagged_ratings: pd.DataFrame = field(default_factory=pd.DataFrame)
    attempts: pd.DataFrame = field(default_factory=pd.DataFrame)
    seed: int = 0
    record: StudyRecord | None = None
    notes: Sequence[str] = ()  # What a reader of the source found or left out; the report says it.
    inferred: bool = False  # The protocol was guessed from a file: nobody said which end is better.
    # What the sections have worked out from the tables, so that each fit is done once.
    derived: dict[str, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        for name in COLUMNS:
            setattr(self, name, completed(name, getattr(self, name)))
        if checklist := self.protocol.checklist:
            self.ratings = with_checklist_scores(self.ratings, self.ticks, checklist.key)
            judged = with_checklist_scores(self.judge_scores, self.judge_ticks, checklist.key)
            self.judge_scores = judged.fillna({"text": ""})
        if self.responses.empty:
            scored = pd.concat([t[RESPONSE] for t in (self.rated, self.sides, self.judge_scores)])
            self.responses = completed("responses", scored.drop_duplicates())
        if self.cases.empty:
            self.cases = completed("cases", self.responses[["case"]].drop_duplicates())
        if self.raters.empty:
            raters = self.work[["rater", "rater_group"]].drop_duplicates("rater")
            self.raters = completed("raters", raters)

    @cached_property
    def rated(self) -> pd.DataFrame:
        """A row for each rating of a single response."""
        tables = [table[[*RESPONSE, *RATER]] for table in (self.ratings, self.ticks)]
        return pd.concat(tables).drop_duplicates([*RESPONSE, "rater"])

    @cached_property
    def compared(self) -> pd.DataFrame:
        """A row for each rating of a pair."""
        return self.preferences[[*RESPONSE, "versus", *RATER]].drop_duplicates()

    @property
    def sides(self) -> pd.DataFrame:
        """Each rating of a pair twice, under each of its responses."""
        pairs = self.compared
        return pd.concat([pairs, pairs.assign(system=pairs["versus"], versus=pairs["system"])])

    @cached_property
    def work(self) -> pd.DataFrame:
        """A row for each rating of any kind, with who gave it."""
        return pd.concat([self.rated[RATER], self.compared[RATER]], ignore_index=True)

    @property
    def judges(self) -> list[str]:
        tables = (self.judge_scores, self.judge_ticks, self.judge_preferences)
        return sorted({judge for table in tables for judge in table["judge"].unique()})

    @cached_property
    def systems(self) -> list[str]:
        return sorted(self.responses["system"].unique())

    @cached_property
    def adjudicated(self) -> bool:
        return bool((self.responses["ended_by"] != "").any())

    @property
    def metadata(self) -> list[str]:
        """The names of the cases' own columns."""
        return [name for name in self.cases.columns if name not in COLUMNS["cases"]]


def with_checklist_scores(scores: pd.DataFrame, ticks: pd.DataFrame, key: str) -> pd.DataFrame:
    """A score is the points earned over the positive points on offer, and is not clipped."""
    own = ticks[ticks["dimension"] == key]
    own = own.assign(earned=own["points"] * own["ticked"], offered=own["points"].clip(lower=0))
    who = [column for column in scores if column in ticks]
    sums = own.groupby(who, as_index=False)[["earned", "offered"]].sum()
    found = sums[who].assign(score=sums["earned"] / sums["offered"])
    return pd.concat([scores[scores["dimension"] != key], found], ignore_index=True)


def completed(name: str, table: pd.DataFrame) -> pd.DataFrame:
    """The table with every column that `COLUMNS` lists for it, and a fresh index."""
    columns = COLUMNS[name]
    if table.empty:
        return pd.DataFrame([columns]).iloc[:0]
    missing = {column: value for column, value in columns.items() if column not in table}
    return table.assign(**missing).reset_index(drop=True)
