"""Hide systems' names in what people type: reasons, comments and notes.

Unlike in an answer, any mention tells: "Gemini repeats itself" is no self-introduction.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from generation.masks.actions import names_to_mask
from studies.key import sees_key
from studies.models import Member
from studies.responses.masking import PLACEHOLDER, mask_well_known

Masker = Callable[[str], str]

_MEDICINE = re.compile(
    r"((?i:\bmeta[- ](?:analy|regress)|\bClaude(?:['’]s)? (?:syndrome|Bernard))"
    r"|\bGEMINI(?: \w{1,3})? (?:trial|stud)|\bGPT:? \d{2})"
)
_PIECE = re.compile(r"[^\W\d_]+|\d+")
_ORDINARY = re.compile(r"(?i)model|system|group|prompt|type|stage|phase|version|answer|response")
_LAST_WORD = re.compile(r"(.*\w)\W+([A-Z][A-Za-z]{2,})\W*")
_FAMILY = re.compile(r"(?i)opus|sonnet|haiku")


def masker(names: Iterable[str]) -> Masker:
    """Masks these names however they are spaced or shortened, and any well-known model's."""
    names = list(names)
    forms = {tuple(_PIECE.findall(form)) for name in names for form in _forms(name)}
    spelt = sorted((r"[\W_]{0,3}".join(f) for f in forms if len("".join(f)) > 1), key=len)
    spelt[:0] = (f"(?-i:{word})" for word in _telling_words(names))
    # Not \b: Chinese text sets a Latin name directly between letters.
    own = re.compile(rf"(?i)(?<![A-Za-z0-9])(?:{'|'.join(spelt[::-1]) or '(?!)'})(?![A-Za-z0-9])")

    def masked(text: str) -> str:
        if not text:
            return text
        parts = _MEDICINE.split(text)
        parts[::2] = [mask_well_known(own.sub(PLACEHOLDER, part)) for part in parts[::2]]
        return "".join(parts)

    return masked


def _forms(name: str) -> Iterator[str]:
    """A name as people shorten it: "org/Med42-70b" to "Med42", or "Zebra 9" to "Zebra"."""
    last = name.rpartition("/")[2]
    yield from (name, last) if any(map(str.isalpha, last)) else (name,)
    words = re.findall(r"[^\W_]+", last)
    yield from (word for word in words if _FAMILY.fullmatch(word) or _is_well_known(word))
    # Without a version or an inner capital, the first word is an ordinary one: "House staff".
    if words and re.search(r"\d|[a-z][A-Z]", last):
        stems = (words[0], _PIECE.findall(words[0])[0])
        yield from (s for s in stems if len(s) > 3 and not (_ORDINARY.fullmatch(s) or s.isdigit()))


def _telling_words(names: list[str]) -> set[str]:
    """The word that tells names apart: "Alder" and "Birch" in "Clinic Alder" and "Clinic Birch".

    It may well be an ordinary word, so it is masked only with its capital.
    """
    parted = [found.groups() for name in set(names) if (found := _LAST_WORD.fullmatch(name))]
    starts = Counter([*set(names), *(start for start, _ in parted)])
    return {word for start, word in parted if starts[start] > 1}


def _is_well_known(word: str) -> bool:
    return any(mask_well_known(w) == PLACEHOLDER for w in (word.title(), word.upper()))


def masker_for(viewer: Member) -> Masker:
    """Someone who sees the key reads what was typed."""
    if sees_key(viewer.study, viewer):
        return str
    kept = vars(viewer)  # A page asks once for each reason that it shows.
    if "masker" not in kept:
        kept["masker"] = masker(names_to_mask(viewer.study))
    return kept["masker"]
