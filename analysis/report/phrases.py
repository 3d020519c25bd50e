"""Small pieces of English that the report's sentences share."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from studies.protocol import NA, Dimension


def was(n: int) -> str:
    return "was" if n == 1 else "were"


def capital(text: str) -> str:
    """Unlike `str.capitalize`, this leaves the rest of a name as it was typed."""
    return text[:1].upper() + text[1:]


def tally(values: pd.Series, most: int = 5) -> str:
    """`no sources 15, user error 4`, the commonest first."""
    counts = values.value_counts()
    parts = [f"{value} {n:,}" for value, n in counts.iloc[:most].items()]
    others = [f"other reasons {counts.iloc[most:].sum():,}"] if len(counts) > most else []
    return ", ".join(parts + others)


def level(dimension: Dimension, score: float) -> str:
    """`1 Severe harm`, or N/A."""
    return NA if pd.isna(score) else f"{score:g} {dimension.label(score)}".strip()


def response_name(row: Mapping[str, Any]) -> str:
    repeat = f", repeat {row['repeat']}" if row["repeat"] > 1 else ""
    return f"Case {row['case']}, {row['system']}{repeat}"
