"""Guesses at wide layouts, where a heading names the system, rater or dimension of its column."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from studies.tables.exports import QUALTRICS
from studies.tables.mapping import IGNORE, Mapping, Use
from studies.tables.scale import Rubric, dimension_key, number
from studies.tables.table import Table, identity, plain
from studies.tables.vocabulary import HEADINGS, REASON_WORDS, RESPONSE_WORDS, SCORE_WORDS

ROWS_SAMPLED = 500
_EDGES = " _-–—:.,/|"
_JOINING_WORDS = {"of", "from", "by", "the"}
_RATER = re.compile(
    r"\b(rater|reviewer|annotator|evaluator|grader|assessor|clinician|expert|physician|doctor|dr)"
    r"(\d+|[a-z])?\b|^r ?\d+$"
)
_MODEL = re.compile(
    r"gpt|claude|gemini|llama|mistral|copilot|deepseek|qwen|grok|bard|palm|gemma|perplexity"
    r"|^(system|model|llm|chatbot) ?\w{1,2}$"
)
_NOT_SYSTEMS = re.compile(
    r"\b(id|time|date|length|words?|count|type|tokens|reference|gold|correct|ideal|expected"
    r"|free form|accuracy|quality)\b"
)
#: Qualtrics numbers the passes of a looped block: `3_accuracy`.
_LOOP = re.compile(r"(\d+)_(.+)")


@dataclass
class Column:
    table: Table
    name: str

    @cached_property
    def values(self) -> list[str]:
        return self.table.values(self.name, ROWS_SAMPLED) or self.table.values(self.name)

    @property
    def title(self) -> str:
        return self.table.titles.get(self.name, "")

    @property
    def length(self) -> float:
        return sum(map(len, self.values)) / max(len(self.values), 1)

    @property
    def is_words(self) -> bool:
        return sum(number(value) is None for value in self.values) * 2 > len(self.values)

    def is_scores(self, rubric: Rubric) -> bool:
        return sum(map(rubric.looks_like_score, self.values)) * 2 > len(self.values)

    def follows(self, other: "Column") -> bool:
        """Whether rows that agree on the other column never disagree on this one."""
        if other.name not in self.table.columns:
            return False
        here, there = self.table.columns.index(self.name), self.table.columns.index(other.name)
        seen: dict[str, str] = {}
        return all(
            (first := seen.setdefault(cells[there], cells[here])) == cells[here]
            or identity(first) == identity(cells[here])
            for _, cells in self.table.rows
            if cells[here]
        )


def is_rater(heading: str) -> bool:
    return bool(_RATER.search(plain(heading)))


def is_opinion(column: Column, rubric: Rubric) -> bool:
    """Whether a column looks like someone's scores of the responses."""
    return (is_rater(column.name) or plain(column.name) in rubric.names) and column.is_scores(
        rubric
    )


def is_model(heading: str) -> bool:
    return bool(_MODEL.search(plain(heading)))


def system_in(heading: str) -> str:
    """The system that a heading such as "Answer of OpenBioLLM-70B" or "gpt4_response" names."""
    if not set(plain(heading).split()) & RESPONSE_WORDS or _NOT_SYSTEMS.search(plain(heading)):
        return ""
    return _without(heading, RESPONSE_WORDS | _JOINING_WORDS)


def _without(heading: str, phrases: set[str]) -> str:
    """The rest of a heading, as it is spelt."""
    for phrase in sorted(phrases, key=len, reverse=True):
        words = r"[\W_]*".join(map(re.escape, phrase.split()))
        heading = re.sub(rf"(?<![^\W_]){words}(?![^\W_])", " ", heading, flags=re.IGNORECASE)
    heading = " ".join(heading.split()).strip(_EDGES)
    return heading[1:-1].strip() if heading[:1] + heading[-1:] in ("()", "[]") else heading


def guess_responses(mapping: Mapping, free: dict[str, Column], rubric: Rubric) -> None:
    named = {
        key: system
        for key, column in free.items()
        if column.is_words and (system := system_in(column.name) or _model(column, rubric))
    }
    if mapping.kind == "cases":
        # Kept as metadata, these would show which system wrote what to people without the key.
        hidden = {*named, *HEADINGS["response"], *HEADINGS["system"]}
        mapping.uses.update({key: IGNORE for key in free if key in hidden})
        return
    if Use("response") in mapping.uses.values():
        return
    if mapping.gives("system"):
        if len(named) == 1 and not mapping.having("response"):
            mapping.uses[next(iter(named))] = Use("response")
        return
    if not named and not mapping.having("response") and mapping.kind == "responses":
        named = {key: column.name for key, column in free.items() if column.length >= 80}
    for key, system in named.items():
        mapping.uses[key] = Use("response", system=system)
    for key, column in free.items():
        for role in ("citations", "outcome"):
            system = _without(column.name, set(HEADINGS[role]) | _JOINING_WORDS)
            if system != column.name and system in named.values():
                mapping.uses[key] = Use(role, system=system)


def _model(column: Column, rubric: Rubric) -> str:
    key = plain(column.name)
    others = {*HEADINGS["citations"], "outcome", *REASON_WORDS}
    is_named = _MODEL.search(key) and not set(key.split()) & others and not _NOT_SYSTEMS.search(key)
    return column.name if is_named and not column.is_scores(rubric) else ""


def guess_scores(mapping: Mapping, free: dict[str, Column], rubric: Rubric) -> None:
    if Use("score") in mapping.uses.values() and mapping.having("dimension"):
        return
    reasons = {key for key in free if set(key.split()) & REASON_WORDS and key not in rubric.names}
    found = {
        key: use
        for key, column in free.items()
        if key not in reasons and (use := _score_use(mapping, column, rubric))
    }
    if not found and not mapping.having("score") and not rubric.protocol:
        found = {
            key: Use("score", dimension_key(column.name))
            for key, column in free.items()
            if key not in reasons and column.values and column.is_scores(rubric)
        }
    for key, use in found.items():
        # Beside `clinician_a`, `clinician_a_combined` is a recoding and not another rater.
        if use.name or not any(key.startswith(f"{other} ") for other in found):
            mapping.uses[key] = use
    scores = {key: use for key, use in mapping.uses.items() if use.role == "score"}
    for key in reasons:
        about = " ".join(word for word in key.split() if word not in REASON_WORDS)
        matches = [use for name, use in scores.items() if f" {name}".endswith(f" {about}")]
        if len(matches) == 1:
            mapping.uses[key] = replace(matches[0], role="reason")


def _score_use(mapping: Mapping, column: Column, rubric: Rubric) -> Use | None:
    heading, case = column.name, ""
    if column.table.source == QUALTRICS and (loop := _LOOP.fullmatch(heading)):
        case, heading = loop.groups()
    title = plain(column.title)
    if dimension := rubric.names.get(plain(heading)) or rubric.names.get(title):
        return Use("score", dimension, case=case)
    if not column.values or not column.is_scores(rubric):
        return None
    name = _dimension_in(plain(heading), rubric)
    if not name and (in_title := _dimension_in(title, rubric)):
        return Use("score", rubric.names[in_title], case=case)
    rest = _without(heading, ({name} if name else set()) | SCORE_WORDS)
    use = Use("score", rubric.names.get(name, ""), case=case)
    if not rest:
        return use
    if not mapping.gives("rater") and is_rater(rest):
        return _rater_use(use, rest, rubric)
    systems = [each.system for each in mapping.having("response")]
    if not mapping.gives("system") and (rest in systems or is_model(rest)):
        return replace(use, system=rest)
    if name and not mapping.gives("rater") and len(mapping.tables) == 1:
        return replace(use, rater=rest)
    return replace(use, system=rest) if name and not mapping.gives("system") else None


def _rater_use(use: Use, rest: str, rubric: Rubric) -> Use:
    """With no protocol to name the dimensions, "Clarity Rater 2" is split at the rater."""
    match = re.fullmatch(r"(.+?)[\W_]+([a-z]+[ _]?\d+)|([a-z]+[ _]?\d+)[\W_]+(.+)", rest, re.I)
    if match and not rubric.protocol and is_rater(rater := match[2] or match[3]):
        return replace(use, name=dimension_key(match[1] or match[4]), rater=rater)
    return replace(use, rater=rest)


def _dimension_in(heading: str, rubric: Rubric) -> str:
    names = [name for name in rubric.names if f" {name} " in f" {heading} "]
    return max(names, key=len, default="")
