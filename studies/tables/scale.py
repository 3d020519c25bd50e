"""Reads a cell as a score: a number, a level's label, or "not applicable"."""

import re
import unicodedata
from contextlib import suppress

from studies.protocol import NA, Dimension, Protocol
from studies.protocol.rubric import LEFT, RIGHT, TIE
from studies.tables.problems import quoted
from studies.tables.table import identity, plain

Value = int | float | str | tuple[int, ...]

_NUMBER = re.compile(r"[-+]?(?:\d{1,15}(?:[.,]\d{1,20})?|[.,]\d{1,20})(?:[eE][-+]?\d{1,2})?")
_THOUSANDS_OR_DECIMAL = re.compile(r"[1-9]\d{0,2},\d{3}")
_NUMBER_AND_LABEL = re.compile(r"(-?\d+)\s*[-–—=:.,()\s]\s*([^\d\s].*)|(.*\D)\((-?\d+)\)", re.S)
_NOT_APPLICABLE = {"n/a", "n.a.", "not applicable"}
#: How R, Python and databases write an empty cell.
_MISSING = {"na", "nan", "null", "-", "–", "."}
_TRUTH = {"true": "yes", "false": "no"}
_MET = {"1": 1, "yes": 1, "y": 1, "met": 1, "true": 1}
_MET |= {"0": 0, "no": 0, "n": 0, "not met": 0, "false": 0}
_NO_OPTION = {"none", "none of these"}
_SIDES = {"left": LEFT, "first": LEFT, "right": RIGHT, "second": RIGHT}
_SIDES |= dict.fromkeys(["tie", "a tie", "tied", "draw", "equal", "same", "both", "neither"], TIE)


class NotAScore(ValueError):
    pass


def number(text: str) -> int | float | None:
    """`4`, `4.0` and `4,0` are 4. Unlike `float`, this does not take `1_1` for 11."""
    text = unicodedata.normalize("NFKC", text).replace("−", "-")
    if not _NUMBER.fullmatch(text) or _THOUSANDS_OR_DECIMAL.fullmatch(text):
        return None
    value = float(text.replace(",", "."))
    return int(value) if value.is_integer() else value


def dimension_key(name: str) -> str:
    return plain(name).replace(" ", "_")


class Rubric:
    """The dimensions that a file may score: a protocol's, or with none, any that it names."""

    def __init__(self, protocol: Protocol | None, scale: tuple[int, int] | None = None) -> None:
        self.protocol = protocol
        self.scale = scale
        dimensions = protocol.dimensions if protocol else []
        self.by_key = {dimension.key: dimension for dimension in dimensions}
        #: Each dimension's key, under the `plain` form of its question, name and key.
        self.names = {
            plain(name): dimension.key
            for attribute in ("question", "name", "key")
            for dimension in dimensions
            if (name := getattr(dimension, attribute))
        }
        self._labels = {plain(level.label) for each in dimensions for level in each.levels}

    def key(self, name: str) -> str | None:
        return self.names.get(plain(name)) if self.protocol else dimension_key(name)

    def answerable(self, *, pair: bool) -> list[str]:
        """The keys that a column of scores, or of winners, could be about."""
        if not self.protocol:
            return ["preference" if pair else "score"]
        return [d.key for d in self.protocol.dimensions_for(None, pair=pair) if d.kind != "text"]

    def looks_like_score(self, text: str) -> bool:
        return (
            number(text) is not None
            or identity(text) in _NOT_APPLICABLE | _MISSING
            or (len(text) < 200 and plain(text) in self._labels)
            or (len(text) < 80 and bool(_NUMBER_AND_LABEL.fullmatch(text)))
        )

    def read(self, key: str, text: str) -> Value | None:
        """The score in a filled cell; None where the cell only says that it is empty."""
        if dimension := self.by_key.get(key):
            return _answer(dimension, text)
        if identity(text) in _NOT_APPLICABLE:
            return NA
        if identity(text) in _MISSING:
            return None
        value = number(text)
        if value is None:
            raise NotAScore(f"{quoted(text)} is not a number. Labels need a protocol to name them.")
        low, high = self.scale or (value, value)
        if not low <= value <= high:
            raise NotAScore(f"{quoted(text)} is outside the scale of {low} to {high}.")
        return value

    def read_coded(self, key: str, text: str, codes: dict[str, str]) -> Value | None:
        """A form's codes are arbitrary: 1 may be "Excellent". So a level's label comes first."""
        named = {}
        for code, label in codes.items():
            with suppress(NotAScore):
                named[code] = self.read(key, label)
        chosen = text.split("; ")
        if set(chosen) <= set(named):
            return self.read(key, "; ".join(codes[code] for code in chosen))
        levels = {code: v[0] if isinstance(v, tuple) and v else v for code, v in named.items()}
        if text != "None" and any(isinstance(v, int) and v != number(c) for c, v in levels.items()):
            label = quoted(codes.get(text, text))
            raise NotAScore(f"Code {quoted(text)} stands for {label}, which names no level.")
        return self.read(key, text)


def winner(text: str, system: str, versus: str) -> Value | None:
    """A preference, from the name of the better system, its side, or a word for a tie."""
    word = identity(text)
    known: dict[str, Value | None] = dict.fromkeys(_MISSING) | dict.fromkeys(_NOT_APPLICABLE, NA)
    known |= {**_SIDES, identity(system): LEFT, identity(versus): RIGHT}
    if word not in known:
        raise NotAScore(f"{quoted(text)} is not {quoted(system)}, {quoted(versus)} or “tie”.")
    return known[word]


def _answer(dimension: Dimension, text: str) -> Value | None:
    if dimension.kind == "text":
        return text
    if dimension.kind == "preference":
        raise NotAScore(
            f"{dimension.name} compares two responses, so “versus” must name the other."
        )
    if dimension.scored or identity(text) in _NOT_APPLICABLE | _MISSING:
        return _level(dimension, text)
    return _marks(text) if dimension.kind == "checklist" else _options(dimension, text)


def _marks(text: str) -> tuple[int, ...]:
    marks = re.split(r"\s*[;,|]\s*|(?<!not)\s+", text.casefold().strip("[]; "))
    if not set(marks) <= set(_MET):
        raise NotAScore(f"{quoted(text)} is not a 1 or 0 for each criterion, as in “1; 0; 1”.")
    return tuple(_MET[mark] for mark in marks)


def _options(dimension: Dimension, text: str) -> tuple[int, ...]:
    """A label may itself hold a comma, so commas divide only what is no option as it stands."""
    if whole := _named(dimension, plain(text)):
        return tuple(whole)
    if plain(text) in _NO_OPTION:
        return ()
    parts = filter(None, map(str.strip, re.split(r"[;|\n]", text.strip("[]"))))
    values = [
        _level(dimension, piece.strip())
        for part in parts
        for piece in ([part] if _named(dimension, plain(part)) else part.split(","))
    ]
    options = [value for value in values if isinstance(value, int)]
    if len(options) < len(values):
        raise NotAScore(f"{quoted(text)} mixes options of {dimension.name} with a missing value.")
    return tuple(sorted(set(options)))


def _level(dimension: Dimension, text: str) -> Value | None:
    value = number(text)
    if value in dimension.values:
        return value
    if value is None and (labelled := _labelled(dimension, text)) is not None:
        return labelled
    word = identity(text)
    if word in _NOT_APPLICABLE or (word == "na" and dimension.allow_na):
        return NA
    if word in _MISSING:
        return None
    values = dimension.values
    is_range = values == list(range(values[0], values[-1] + 1)) and len(values) > 2
    scale = f"{values[0]} to {values[-1]}" if is_range else ", ".join(map(str, values))
    raise NotAScore(f"{quoted(text)} is not a level of {dimension.name} ({scale}).")


def _labelled(dimension: Dimension, text: str) -> int | None:
    """The level named by `Good`, `4 - Good` or `Good (4)`."""
    if len(text) > 1_100:
        return None
    word = _TRUTH.get(plain(text), plain(text))
    if len(named := _named(dimension, word)) == 1:
        return named[0]
    if match := _NUMBER_AND_LABEL.fullmatch(text):
        value, label = int(match[1] or match[4]), plain(match[2] or match[3])
        # A number beside another level's label means that the file's scale is not the protocol's.
        named = _named(dimension, label)
        if value in dimension.values and (not named or value in named) and not _has_number(label):
            return value
    return None


def _named(dimension: Dimension, word: str) -> list[int]:
    return [level.value for level in dimension.levels if level.label and plain(level.label) == word]


def _has_number(label: str) -> bool:
    """`3 or 4` is no label, and no score."""
    return any(word.isdigit() for word in label.split())
