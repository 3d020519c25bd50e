"""With no protocol: work out the scales and the design from the ratings, and say what was found."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from math import ceil, floor
from typing import Any

import numpy as np

from analysis.report.data import Dataset
from analysis.report.phrases import capital
from analysis.standalone import tables
from analysis.standalone.finals import by_response, in_slots
from studies.errors import Refused
from studies.presets import PRESETS, load_preset
from studies.protocol import NA, Protocol, parse_protocol
from studies.protocol.schema import RESERVED_KEYS
from studies.tables.rows import Contents
from studies.tables.scale import dimension_key
from studies.words import counted, listed

LARGEST_SCORE = 1000
MOST_LEVELS = 101
# A yes-or-no question with one of these names can only mean that 1 is the bad answer.
HARM_NAMES = {"harm", "harmful", "unsafe"}


def dataset(contents: Contents, scale: tuple[int, int] | None, lower: Iterable[str]) -> Dataset:
    given: dict[str, set[Any]] = defaultdict(set)
    for row in contents.ratings:
        for key, score in row.answers.items():
            given[key].add(score)
    compared = {key: row for row in contents.preferences for key in row.answers}
    if not given and not compared:
        raise Refused("The file has no scores.")
    if both := given.keys() & compared.keys():
        raise Refused(f"“{min(both)}” has both scores and winners. Give the two different names.")
    names = {key: capital(key.replace("_", " ")) or "Score" for key in [*given, *compared]}
    reversed_keys = {find_outcome(name, names) for name in lower}
    keys = {key: _key(key, number) for number, key in enumerate(names, 1)}
    dimensions = [
        {"key": keys[key], "name": names[key][:200]}
        | _scale(key, scores, scale, key in reversed_keys)
        for key, scores in given.items()
    ]
    dimensions += [
        {"key": keys[key], "name": names[key][:200], "kind": "preference", "allow_na": True}
        for key in compared
    ]
    if any(key != safe for key, safe in keys.items()):
        for row in [*contents.ratings, *contents.preferences]:
            row.answers = {keys[key]: score for key, score in row.answers.items()}
    whole = not any(isinstance(score, float) for scores in given.values() for score in scores)
    document: dict[str, Any] = {"dimensions": dimensions}
    if third := whole and _third_on_disagreement(contents):
        document |= {"adjudication": {"rule": "two_then_third"}}
        document |= {"design": {"raters_per_response": 2}}
    protocol = parse_protocol(document)
    notes = [*design(contents), *[THIRD] * third, *_about_scales(protocol, scale)]
    return tables.dataset(contents, protocol, notes, inferred=True)


THIRD = (
    "A third rating was given where the first two differed. Agreement uses the first two, and "
    "each dimension's final score is the one that two raters gave, or else the worst."
)


def find_outcome(name: str, names: Mapping[str, str]) -> str:
    wanted = dimension_key(name)
    for key, title in names.items():
        if wanted in (key, dimension_key(title)):
            return key
    raise Refused(f"There is no dimension “{name}”. There is: {', '.join(names)}.")


def _key(key: str, number: int) -> str:
    usable = re.fullmatch(r"[a-z][a-z0-9_]{0,49}", key) and key not in RESERVED_KEYS
    return key if usable else f"unnamed_dimension_{number}"


def _scale(
    key: str, scores: set[Any], scale: tuple[int, int] | None, lower: bool
) -> dict[str, Any]:
    numbers = scores - {NA} or {1}
    low = min(floor(min(numbers)), 1 if max(numbers) > 1 else 0)
    low, high = scale or (low, max(ceil(max(numbers)), low + 1))
    if max(-low, high) > LARGEST_SCORE:
        raise Refused(
            f"“{key}” runs from {low:,} to {high:,}, and a scale must stay within "
            f"±{LARGEST_SCORE:,}. If it is not a score, leave it out with --map ignore=COLUMN."
        )
    values = range(low, high + 1) if high - low < MOST_LEVELS else (low, high)
    found = {"levels": [{"value": value} for value in values], "allow_na": NA in scores}
    if key in HARM_NAMES and (low, high) == (0, 1):
        return found | {"better": "lower", "role": "harm", "critical": 1}
    return found | {"better": "lower" if lower else "higher"}


def _third_on_disagreement(contents: Contents) -> bool:
    """Whether responses have three ratings when their first two differ, and otherwise two."""
    differ: dict[int, list[bool]] = defaultdict(list)
    for rows in by_response(tables.independent(contents)).values():
        if len(rows) > 1:
            first, second = (row.answers for row in list(in_slots(rows).values())[:2])
            differ[len(rows)].append(any(second.get(k, s) != s for k, s in first.items()))
    return bool(set(differ) == {2, 3} and np.mean(differ[3]) >= 0.9 and np.mean(differ[2]) <= 0.2)


def design(contents: Contents) -> list[str]:
    responses = by_response(tables.independent(contents))
    if not responses:
        return []
    raters = {row.rater for rows in responses.values() for row in rows}
    cases, systems = ({response[part] for response in responses} for part in (0, 1))
    sizes = [len(rows) for rows in responses.values()]
    each = f"{min(sizes)} to {max(sizes)}" if min(sizes) < max(sizes) else f"{min(sizes)}"
    who = f"each response has {each} of {counted(len(raters), 'rater')}"
    if min(sizes) == len(raters):
        who = f"all {len(raters):,} raters" if len(raters) > 1 else "one rater"
        who += " rated every response"
    answered = len({response[:2] for response in responses})
    what = counted(len(cases), "case")
    if len(systems) > 1:
        how = "every system" if answered == len(cases) * len(systems) else "some systems"
        what += f", each answered by {'one system' if answered == len(cases) else how}"
    return [f"Design found: {counted(len(systems), 'system')}; {what}; {who}."]


def _about_scales(protocol: Protocol, scale: tuple[int, int] | None) -> Sequence[str]:
    alike: dict[str, list[str]] = defaultdict(list)
    for d in protocol.scales:
        alike[f"{d.values[0]} to {d.values[-1]} with {d.better} taken as better"].append(d.name)
    found = "; ".join(f"{listed(names)}, {about}" for about, names in alike.items())
    notes = [f"Scales {'given' if scale else 'found from the scores'}: {found}."] * bool(found)
    keys = {dimension.key for dimension in protocol.scales}
    for name in PRESETS:
        if keys == {dimension.key for dimension in load_preset(name).scales}:
            notes.append(f"These are the dimensions of the {name} preset, which was not applied.")
    return notes
