"""The analysis of ratings collected anywhere, with no study, account or database."""

from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from analysis.report.build import build_report
from analysis.report.bundle import read_bundle
from analysis.report.data import Dataset
from analysis.report.tree import Report
from analysis.standalone import guessing, tables
from studies.errors import Refused
from studies.presets import load_preset
from studies.protocol import Protocol
from studies.protocol.files import read_protocol
from studies.tables.mapping import Choices
from studies.tables.ratings import read_ratings
from studies.tables.reader import read_bytes

Source: TypeAlias = pd.DataFrame | str | PathLike[str]


def analyse(
    ratings: Source,
    *,
    preset: str | None = None,
    protocol: Protocol | str | PathLike[str] | None = None,
    scale: tuple[int, int] | None = None,
    lower_is_better: tuple[str, ...] | list[str] = (),
    primary: str | None = None,
    by: tuple[str, ...] | list[str] = (),
    seed: int | None = None,
    random_sample: bool = False,
    choices: Choices | None = None,
) -> Report:
    """Analyse a DataFrame of ratings, a file of them, or a bundle from `clineval export`.

    The columns are case, system and rater, then dimension and score, or one for each dimension.
    Give at most one of `preset`, `protocol` and `scale`; with none, the scales are taken from
    the scores. `by` names columns of case metadata to split by, and `choices` maps other layouts.
    `random_sample` vouches that the rated cases were drawn at random from those that judges scored.
    Bad input raises `Refused`, which names the row and column.

    >>> report = analyse(frame, scale=(1, 5))
    >>> report.find("differences").rows
    """
    given = _protocol(preset, protocol, scale)
    if isinstance(ratings, pd.DataFrame) or Path(ratings).suffix.lower() != ".zip":
        contents = read_ratings(*_content(ratings), given, scale=scale, choices=choices)
        if given and lower_is_better:
            raise Refused("The protocol already says which end of each scale is better.")
        if given:
            dataset = tables.dataset(contents, given, guessing.design(contents))
        else:
            dataset = guessing.dataset(contents, scale, lower_is_better)
    elif given or scale or lower_is_better:
        raise Refused("A bundle brings its own protocol, so it takes no preset, protocol or scale.")
    else:
        dataset = read_bundle(Path(ratings))
    dataset.seed = dataset.seed if seed is None else abs(seed)
    if random_sample and not dataset.cases["sampled"].any():
        rated = dataset.cases["case"].isin(dataset.ratings["case"])
        dataset.cases["sampled"] = rated.map({True: "yes", False: "no"})
    if primary:
        _choose_primary(dataset, primary)
    return build_report(dataset, splits=[_column(dataset, name) for name in by])


def _protocol(
    preset: str | None,
    protocol: Protocol | str | PathLike[str] | None,
    scale: tuple[int, int] | None,
) -> Protocol | None:
    if sum(option is not None for option in (preset, protocol, scale)) > 1:
        raise Refused("Give only one of a preset, a protocol and a scale.")
    if scale and scale[0] >= scale[1]:
        raise Refused("A scale runs from its lowest score to its highest, such as 1-5.")
    if preset is not None:
        return load_preset(preset)
    if protocol is None or isinstance(protocol, Protocol):
        return protocol
    return read_protocol(read_bytes(Path(protocol)))


def _content(ratings: Source) -> tuple[bytes, str]:
    """A frame goes through the file reader too, so that both get the same checks."""
    if not isinstance(ratings, pd.DataFrame):
        return read_bytes(Path(ratings)), Path(ratings).name
    return ratings.to_csv(index=any(ratings.index.names)).encode(), "ratings.csv"


def _choose_primary(dataset: Dataset, name: str) -> None:
    protocol = dataset.protocol
    outcomes = [*protocol.outcomes, *protocol.preferences]
    key = guessing.find_outcome(name, {outcome.key: outcome.name for outcome in outcomes})
    plan = protocol.analysis.model_copy(update={"primary_outcome": key})
    if protocol.analysis.primary_outcome not in (None, key):
        note = f"The primary outcome was changed from the protocol's, to {name}, for this analysis."
        dataset.notes = [*dataset.notes, note]
    dataset.protocol = protocol.model_copy(update={"analysis": plan})


def _column(dataset: Dataset, name: str) -> str:
    columns = {column.casefold(): column for column in [*dataset.metadata, "rater_group"]}
    if name.casefold() not in columns:
        raise Refused(f"There is no “{name}” to split by. There is: {', '.join(columns.values())}.")
    return columns[name.casefold()]
