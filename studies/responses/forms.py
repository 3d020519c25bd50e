from typing import Any

from django import forms
from django.db.models import F, Q, QuerySet

from studies.key import system_labels
from studies.models import Response, Study

_ANSWERED = Q(outcome=Response.Outcome.ANSWERED)
_COMMONEST_FIRST = " etaoinsrhldcumfpgwybvkxjqz"


def _holding(words: str) -> Q:
    """LIKE stops wherever its first letter occurs, so it is asked from the rarest letter first."""
    rarity = [_COMMONEST_FIRST.find(letter.lower()) for letter in words[:-2]] or [0]
    start = rarity.index(max(rarity))
    sieve = Q(text__icontains=words[start:]) if start else Q()
    return sieve & Q(text__icontains=words)


class ResponseFilter(forms.Form):
    STATUSES = {
        "To be rated": _ANSWERED & Q(excluded_reason="", case__excluded_reason=""),
        "No answer": ~_ANSWERED,
        "Excluded": ~Q(excluded_reason=""),
        "Reformatted": Q(reformatted=True),
        "Name hidden": Q(reformatted=False) & ~Q(text=F("original")),
    }

    q = forms.CharField(label="Search", required=False, widget=forms.SearchInput)
    system = forms.ChoiceField(required=False)
    status = forms.ChoiceField(
        label="Show", required=False, choices=[("", "All"), *((name, name) for name in STATUSES)]
    )
    case = forms.IntegerField(
        required=False, min_value=1, max_value=2**62, widget=forms.HiddenInput
    )

    def __init__(self, study: Study, data: Any) -> None:
        super().__init__(data)
        self.study = study
        systems = [("", "All"), *system_labels(study, named=True).items()]
        self.fields["system"] = forms.ChoiceField(label="System", required=False, choices=systems)

    def responses(self) -> QuerySet[Response]:
        if not self.is_valid():
            return self.study.responses.none()
        given = self.cleaned_data
        found = self.study.responses.filter(self.STATUSES.get(given["status"], Q()))
        found = found.filter(**{name: given[name] for name in ("system", "case") if given[name]})
        if words := given["q"]:
            named = self.study.cases.filter(code__iexact=words)
            found = found.filter(Q(case__in=named) | _holding(words))
        return found
