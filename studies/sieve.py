"""Rules out, in one pass, the texts in which a regular expression cannot match.

Python's engine tries every alternative at every position. RE2 reads each byte once however many
there are, but has no lookarounds and knows only ASCII words. So RE2 is given a looser form of the
pattern, which matches wherever the pattern does, and Python reads the few texts that get through.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

import re2

_TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]])+\]|\(\?(?:<?[=!]|P<\w+>|i?:|i\))|\{\d+,\d+\}|.", re.S)
_LOOKAROUNDS = ("(?=", "(?!", "(?<=", "(?<!")
# What Python may count as a letter, digit or space, and RE2 does not.
_BEYOND_ASCII = r"[\v\x1c-\x1f\x{80}-\x{10ffff}]"
TEXTS_AT_ONCE = 200
_OPTIONS = re2.Options()
_OPTIONS.never_capture, _OPTIONS.log_errors = True, False
_OPTIONS.max_mem = 256 * 2**20  # A ceiling, for a study that lists thousands of long names.


class Sieve:
    """A pattern may rely on a null character after the text, in place of `$`."""

    def __init__(self, *patterns: str) -> None:
        either = "|".join(f"(?:{_loosened(pattern)})" for pattern in patterns)
        self._search = re2.compile(either.encode(), _OPTIONS).search

    def passes(self, text: str) -> bool:
        """False only if none of the patterns matches anywhere in the text."""
        return self._search(_ended(text)) is not None

    def among(self, texts: Sequence[str]) -> Iterator[int]:
        """The index of each text that passes. Searching many together saves a call for each."""
        for first in range(0, len(texts), TEXTS_AT_ONCE):
            pieces = [_ended(text) for text in texts[first : first + TEXTS_AT_ONCE]]
            joined, ends, start = b"".join(pieces), list(accumulate(map(len, pieces))), 0
            while start < len(joined) and (found := self._search(joined, start)):
                index = bisect_right(ends, found.start(), hi=len(ends) - 1)
                yield first + index
                start = ends[index]


def _ended(text: str) -> bytes:
    return text.encode(errors="replace") + b"\0"


def _loosened(pattern: str) -> str:
    kept, depth = [], 0
    for token in _TOKEN.findall(pattern):
        if depth or token in _LOOKAROUNDS:
            depth += token.startswith("(") - (token == ")")
        else:
            kept.append(_wider(token))
    return "".join(kept)


def _wider(token: str) -> str:
    if token in (r"\b", r"\A"):
        return ""
    if token == r"\d":
        return r"\p{Nd}"
    if re.search(r"\\[dwsW]", token):
        return f"(?:{token}|{_BEYOND_ASCII})"
    if token.startswith("["):
        return f"(?:{token}|[İı])"
    if token in "iIİı":  # Ignoring case, Python takes these for one letter.
        return "[iIİı]"
    if token.startswith("(?P"):
        return "("
    if repeat := re.fullmatch(r"\{(\d+),\d\d+\}", token):  # RE2 would write out every count.
        return f"{{{repeat[1]},}}"
    return token
