"""Points a person to text that may identify someone. It does not de-identify.

The patterns favour English and err towards pointing: a wrong guess costs one click to dismiss.
Every repeat is bounded, so the time taken grows only in step with the text.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from studies.sieve import Sieve

#: What each kind is called, and what stands in the text once it is removed.
KINDS = {
    "email": ("E-mail address", "[e-mail]"),
    "birth": ("Date of birth", "[date of birth]"),
    "record": ("Record number", "[number]"),
    "number": ("Long number", "[number]"),
    "phone": ("Phone number", "[phone]"),
    "address": ("Street address", "[address]"),
    "name": ("Name", "[name]"),
    "listed": ("On this study’s list", "[removed]"),
}


class Finding(NamedTuple):
    start: int
    end: int
    kind: str
    text: str

    @property
    def label(self) -> str:
        return KINDS[self.kind][0]


_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_DATE = (
    rf"\d{{1,4}}[-/.]\d{{1,2}}[-/.]\d{{1,4}}|{_DAY}[- ]?(?:of )?{_MONTH}[-, ]{{0,2}}\d{{2,4}}"
    rf"|{_MONTH} {_DAY},? \d{{4}}"
)
_CAPITAL = r"[A-ZÀ-ÖØ-ÞĀ-Ž]"
_WORD = rf"{_CAPITAL}(?:[^\W\d_]|['’-](?={_CAPITAL})){{1,30}}"
_PARTICLE = r"(?:(?:van|von|de|der|den|da|di|del|al|el|bin) ){0,2}"
_STREETS = (
    "Street|St|Road|Rd|Avenue|Ave|Boulevard|Blvd|Lane|Ln|Drive|Dr|Court|Ct|Place|Pl|Way|Close"
    "|Crescent|Terrace|Square|Highway|Hwy|Parkway|Gardens"
)
_NOT_A_QUANTITY = (
    r"(?![.,]?\d)(?! ?(?:%|/|(?i:i?u|units?|copies|cells|cfu|[mµμnp]?g|m[lm]|c?gy|kcal)\b))"
)
_GAP = r"[\s:#.=-]{0,5}(?:is |was )?"

# Where a pattern has a group, only the group is the identifier: the label before it stays.
_PATTERNS = [
    ("email", r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,6}"),
    (
        "birth",
        rf"(?i)\b(?:d\.?o\.?b|date of birth|birth ?date|birthday|born(?: on)?){_GAP}({_DATE})",
    ),
    (
        "record",
        r"(?i)\b(?:mrn|ssn|hkid|urn|npi|(?:nhs|chi|medicare)(?: number| no)?|patient id"
        r"|(?:medical record|record|hospital|patient|chart|account|accession|insurance|policy"
        rf"|id) ?(?:number|no|#)|medical record){_GAP}"
        r"([a-z]{0,4}-?\d{3,12}(?:[ -]\d{2,8}){0,3}(?:\([\da]\)|[a-z]\b)?)",
    ),
    ("record", r"\b\d{3}-\d{2}-\d{4}\b"),
    (
        "phone",
        rf"(?i)\b(?:tel|telephone|phone|mobile|fax|pager|bleep)(?: number| no)?{_GAP}"
        r"(\+?\(?\d(?:[ ().-]{0,2}\d){3,14})",
    ),
    (
        "phone",
        r"(?<![\w.+-])(?:\+\d{1,3}(?:[ ().-]{0,2}\d){7,12}"
        r"|(?:1[ -])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}"
        rf"|0\d{{2,4}}[ -]\d{{3,4}}[ -]?\d{{3,4}}){_NOT_A_QUANTITY}",
    ),
    (
        "number",
        r"(?<![\w./=-])(?<!PMID )(?<!PMID: )(?!NCT|PMC|rs)"
        rf"(?:[A-Z]{{1,3}}-?\d{{6,12}}(?:\([\dA]\))?|\d{{7,16}}(?<!0000)){_NOT_A_QUANTITY}",
    ),
    (
        "address",
        rf"\b\d{{1,5}}[A-Za-z]?,? (?:(?:{_WORD}|[NSEW]\.?|\d{{1,3}}(?:st|nd|rd|th)) ){{1,3}}"
        rf"(?:{_STREETS})\b(?! John)",
    ),
    ("address", r"\b[A-Z]{1,2}\d[A-Z\d]? \d(?!MG|ML|IU|CM|MM|HR)[A-Z]{2}\b"),
    ("address", r"\bP\.? ?O\.? (?:Box|BOX) \d{1,6}"),
    (
        "name",
        r"\b(?:Mr|Mrs|Ms|Mx|Miss|Dr|Doctor|Prof|Professor|Madam|Mdm|Sir)(?:\.? |\.)"
        rf"((?:{_CAPITAL}\.? ?){{0,3}}{_PARTICLE}{_WORD}(?:[ -]{_PARTICLE}{_WORD}){{0,2}})",
    ),
    (
        "name",
        rf"\b(?i:(?:patient|pt|full) name|(?<![a-z] )name): ?({_WORD}(?:,? {_WORD}){{0,3}})",
    ),
]


def find_identifiers(text: str, listed: tuple[str, ...] = ()) -> list[Finding]:
    """Likely identifiers in order of position; `listed` are the study's names and institutions."""
    if not sieve_for(listed).passes(text):
        return []
    kept: list[Finding] = []
    # Of two that overlap, the first and longest stands, and grows to cover the other.
    for found in sorted(_candidates(text, listed), key=lambda each: (each.start, -each.end)):
        if not kept or found.start >= kept[-1].end:
            kept.append(found)
        elif found.end > kept[-1].end:
            kept[-1] = kept[-1]._replace(end=found.end, text=text[kept[-1].start : found.end])
    return kept


def _candidates(text: str, listed: tuple[str, ...]) -> Iterator[Finding]:
    for kind, pattern, sieve in _compiled(listed):
        for match in pattern.finditer(text) if sieve.passes(text) else ():
            yield Finding(*match.span(pattern.groups), kind, match[pattern.groups])


@lru_cache(maxsize=16)
def _compiled(listed: tuple[str, ...]) -> list[tuple[str, re.Pattern[str], Sieve]]:
    return [(kind, re.compile(pattern), Sieve(pattern)) for kind, pattern in _patterns(listed)]


@lru_cache(maxsize=16)
def sieve_for(listed: tuple[str, ...]) -> Sieve:
    return Sieve(*(pattern for _, pattern in _patterns(listed)))


def _patterns(listed: tuple[str, ...]) -> list[tuple[str, str]]:
    return [*_PATTERNS, ("listed", _any_of(listed))] if listed else _PATTERNS


def _any_of(terms: tuple[str, ...]) -> str:
    longest_first = sorted(terms, key=len, reverse=True)
    spelt = (r"\s+".join(map(re.escape, term.split())) for term in longest_first)
    either = re.sub("['’]", "['’]", "|".join(spelt))
    # Only Latin letters and digits continue a word: Chinese names have no spaces around them.
    return rf"(?i)(?<![\da-zà-ž])(?:{either})(?![\da-zà-ž])"


def without(text: str, findings: Iterable[Finding]) -> str:
    for finding in sorted(findings, reverse=True):
        text = text[: finding.start] + KINDS[finding.kind][1] + text[finding.end :]
    return text


def scrub(text: str, findings: Iterable[Finding]) -> str:
    """Remove the findings' words wherever else they stand, as whole words in the same case.

    A short number is left, since elsewhere it is more likely a dose or a result.
    """
    for finding in sorted(findings, key=lambda each: -len(each.text)):
        words = finding.text.split() if finding.kind == "name" else []
        names = [word for word in words if len(word) > 2 and word[0].isupper()]
        for each in (finding.text, *names):
            if each in text and not (each.isdigit() and len(each) < 6):
                pattern = rf"(?<![\dA-Za-zÀ-ž]){re.escape(each)}(?![\dA-Za-zÀ-ž])"
                text = re.sub(pattern, KINDS[finding.kind][1], text)
    return text
