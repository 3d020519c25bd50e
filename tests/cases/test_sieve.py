"""The sieve must never hold back a text that its pattern matches: that would leak a name."""

import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from studies import sieve
from studies.cases import identifiers
from studies.responses import masking

NAMES = ("O'Neil Clinic", "İzmir (East)", "王小明", "med42-70b", "a[b]{1,20}\\")
SIEVED = [(p, identifiers.sieve_for(NAMES)) for _, p, _ in identifiers._compiled(NAMES)]
SIEVED += [(p, s) for _, p, s in identifiers._compiled(NAMES)]
SIEVED += [masking.name_pattern(NAMES), (masking._TRACES, masking.name_pattern(NAMES)[1])]


@pytest.mark.parametrize("pattern, its_sieve", SIEVED, ids=range(len(SIEVED)))
@settings(max_examples=8, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_whatever_a_pattern_matches_gets_through(pattern, its_sieve, data):
    text = data.draw(st.from_regex(pattern, fullmatch=True))
    assert its_sieve.passes(text)


@pytest.mark.parametrize(
    "pattern, text",
    [
        (r"\d{3}", "١٢٣"),
        (r"a\sb", "a\xa0b"),
        (r"a[\s:]b", "a\vb"),
        (r"x[^\W\d_]\b", "xé"),
        (r"(?i)clinic", "CLİNİC"),
        (r"(?i)x[a-z]", "Xı"),
        (r"\Aa(?!(?:b|\)))(?<![(]c)d{2,30}", "add"),
    ],
)
def test_it_allows_for_what_only_python_matches(pattern, text):
    assert re.search(pattern, text)
    assert list(sieve.Sieve(pattern).among(["", text, "-"])) == [1]


def test_texts_searched_together_pass_as_they_do_alone(monkeypatch):
    monkeypatch.setattr(sieve, "TEXTS_AT_ONCE", 3)
    texts = ["Meta", "Metabolic é", "", "Me", "ta", "心 GPT GPT", "Claude", "Phi"]
    assert list(masking.name_pattern(())[1].among(texts)) == [0, 5, 6, 7]


def test_the_longest_list_that_a_study_may_keep_is_searched():
    names = tuple(f"Institution {number} of things" for number in range(2_000))
    assert identifiers.find_identifiers("At institution 1999 of things.", names)
