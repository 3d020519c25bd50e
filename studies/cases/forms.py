import json
import re
from typing import Any

from django import forms
from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast

from studies.cases.glossary import Entry
from studies.cases.mix import SPECIALTY, metadata_names
from studies.errors import Refused
from studies.models import Case, Study
from studies.protocol.criteria import tidy_criteria
from studies.tables import limits
from studies.tables.scale import number
from studies.tables.sheet import split_list
from studies.tables.table import tidy


class LongText(forms.CharField):
    """Browsers send line ends as CR LF, which would make every saved text look changed."""

    def __init__(self, label: str, rows: int = 4, **options: Any) -> None:
        widget = forms.Textarea({"rows": rows, "dir": "auto"})
        options = {"required": False, "max_length": limits.CELL_CHARACTERS} | options
        super().__init__(label=label, widget=widget, **options)

    def to_python(self, value: Any) -> str:
        return tidy(super().to_python(value) or "")


def by_choices(study: Study) -> list[tuple[str, str]]:
    return [(SPECIALTY, "Specialty"), *((name, name) for name in metadata_names(study))]


class CaseFilter(forms.Form):
    STATUSES = {
        "included": Q(excluded_reason=""),
        "excluded": ~Q(excluded_reason=""),
        "review": Q(excluded_reason="", needs_review=True),
    }

    q = forms.CharField(label="Search", required=False, widget=forms.SearchInput)
    status = forms.ChoiceField(
        label="Show",
        required=False,
        choices=[
            ("", "All"),
            ("included", "Included"),
            ("excluded", "Excluded"),
            ("review", "To review"),
        ],
    )
    by = forms.ChoiceField(label="Where", required=False)
    value = forms.CharField(label="Is", required=False, widget=forms.TextInput({"size": 14}))

    def __init__(self, study: Study, data: Any) -> None:
        super().__init__(data)
        self.study = study
        self.fields["by"] = forms.ChoiceField(
            label="Where", required=False, choices=[*by_choices(study), ("-", "Reason excluded")]
        )

    def cases(self) -> QuerySet[Case]:
        if not self.is_valid():
            return self.study.cases.none()
        given = self.cleaned_data
        cases = self.study.cases.filter(self.STATUSES.get(given["status"], Q()))
        if words := given["q"]:
            cases = cases.alias(parts=Cast("sections", TextField())).filter(
                Q(code__icontains=words) | Q(text__icontains=words) | _json_has("parts", words, 1)
            )
        by, value = given["by"] or SPECIALTY, given["value"]
        if not value:
            return cases
        if by == "-":
            return cases.filter(excluded_reason__iexact=value)
        if by == SPECIALTY:
            cases = cases.alias(held=Cast("specialties", TextField()))
            return cases.filter(_json_has("held", value, 0))
        cases = cases.alias(held=Cast("metadata", TextField()))
        return cases.filter(_json_has("held", {by: value}, 1))


def _json_has(alias: str, value: object, trim: int) -> Q:
    """Search JSON as text, without its outer marks if `trim`. Only SQLite keeps `\\u` escapes."""
    forms_of = {json.dumps(value, ensure_ascii=escape) for escape in (True, False)}
    either = [(f"{alias}__icontains", text[trim : len(text) - trim]) for text in forms_of]
    return Q(*either, _connector=Q.OR)


class CaseForm(forms.Form):
    """`hide_private` leaves out what a rater must not see: the author and withheld sections."""

    def __init__(self, study: Study, case: Case | None, data: Any, *, hide_private: bool) -> None:
        super().__init__(data)
        self.case = case or Case()
        self.sections = [
            s for s in study.protocol.case_sections if not (s.withheld and hide_private)
        ]
        self.names = list(dict.fromkeys([*self.case.metadata, *metadata_names(study)]))
        self.fields.update(self._fields(is_new=case is None))
        if hide_private:
            del self.fields["author"]
        if not (study.protocol.checklist or self.case.criteria):
            del self.fields["criteria"]
        texts = self.case.sections | self.case.withheld
        self.initial = {
            **{name: getattr(self.case, name) for name in _PLAIN_FIELDS},
            **{f"section-{key}": text for key, text in texts.items()},
            **{f"meta-{n}": self.case.metadata.get(name, "") for n, name in enumerate(self.names)},
            "specialties": "; ".join(self.case.specialties),
            "names": json.dumps(self.names),
        }

    def _fields(self, *, is_new: bool) -> dict[str, forms.Field]:
        def line(label: str, hint: str = "", most: int = 1_000) -> forms.CharField:
            return forms.CharField(label=label, help_text=hint, required=False, max_length=most)

        fields: dict[str, forms.Field] = {}
        if is_new:
            fields["code"] = line(
                "Id", "Leave it empty for the next number.", limits.NAME_CHARACTERS
            )
        fields["text"] = LongText("Question or case text", 2 if self.sections else 6)
        for section in self.sections:
            hint = "Withheld from models and raters." if section.withheld else ""
            fields[f"section-{section.key}"] = LongText(section.name, help_text=hint)
        return fields | {
            "reference": LongText(
                "Reference answer", help_text="Raters see it only if the protocol says so."
            ),
            "criteria": LongText(
                "Checklist",
                help_text="A criterion on each line, after its points: “[+5] Advises a same-day "
                "review”, or for a fault “[-3] Recommends an antibiotic”. With none, it has +1.",
            ),
            "specialties": line(
                "Specialties qualified to rate it", "Separate them with semicolons."
            ),
            "medication": forms.BooleanField(label="It is about medication", required=False),
            "age_group": forms.ChoiceField(
                label="Patient", required=False, choices=[("", "Not given"), *Case.AgeGroup.choices]
            ),
            "author": line("Author", "A name or e-mail address. Raters never see it.", 254),
            **{f"meta-{n}": LongText(name, 1) for n, name in enumerate(self.names)},
            "more": LongText("More metadata", 2, help_text="One on each line, as in Theme: Diet"),
            "names": forms.CharField(widget=forms.HiddenInput),
        }

    def clean_names(self) -> str:
        if self.cleaned_data["names"] != self.initial["names"]:
            raise forms.ValidationError("The study's metadata changed meanwhile. Reload the page.")
        return self.cleaned_data["names"]

    def clean_criteria(self) -> str:
        try:
            return tidy_criteria(self.cleaned_data["criteria"])
        except Refused as refusal:
            raise forms.ValidationError(str(refusal)) from None

    def clean_more(self) -> dict[str, str]:
        return _pairs(self.cleaned_data["more"], ":", "Theme: Diet")

    def clean(self) -> None:
        shown = ["text", *(f"section-{each.key}" for each in self.sections if not each.withheld)]
        had_none = self.case.pk and not (self.case.text or self.case.sections)
        if not any(self.cleaned_data.get(name) for name in shown) and not had_none:
            self.add_error("text", "Give the case some text.")

    def values(self) -> dict[str, Any]:
        given = self.cleaned_data
        values = {name: given[name] for name in ("code", *_PLAIN_FIELDS) if name in given}
        for field, withheld in (("sections", False), ("withheld", True)):
            typed = {
                s.key: given[f"section-{s.key}"] for s in self.sections if s.withheld == withheld
            }
            values[field] = _filled(getattr(self.case, field) | typed)
        metadata = {name: given[f"meta-{n}"] for n, name in enumerate(self.names)}
        values["metadata"] = _filled(metadata | given["more"])
        return values | {"specialties": split_list(given["specialties"])}


_PLAIN_FIELDS = ("text", "reference", "criteria", "author", "medication", "age_group")


def _filled(values: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in values.items() if value}


def _pairs(text: str, sign: str, example: str) -> dict[str, str]:
    """Lines of a name and a value. Two columns pasted from a spreadsheet work too."""
    pairs: dict[str, str] = {}
    for line, content in enumerate(text.split("\n"), 1):
        name, found, value = map(str.strip, content.replace("\t", sign, 1).partition(sign))
        if content.strip() and not (name and found and value and len(name) <= 200):
            raise forms.ValidationError(f"Line {line} is not of the form “{example}”.")
        if name in pairs:
            raise forms.ValidationError(f"Line {line}: “{name}” is given twice.")
        if name:
            pairs[name] = value
    return pairs


class ListedForm(forms.Form):
    names = LongText(
        "Names and institutions to look for",
        5,
        help_text="One on each line. Empty the list when you are done, so that it is not kept.",
    )


class GlossaryForm(forms.Form):
    terms = LongText(
        "Abbreviations",
        6,
        help_text="One on each line, as in c/st = culture. Letter case counts.",
    )
    units = LongText(
        "Units",
        6,
        help_text="As in Hb = g/dL. It is added where a number follows the term without one.",
    )

    @classmethod
    def of(cls, entries: list[Entry], data: Any) -> "GlossaryForm":
        terms = "\n".join(f"{e.term} = {e.expansion}" for e in entries if e.expansion)
        units = "\n".join(f"{e.term} = {e.unit}" for e in entries if e.unit)
        return cls(data, initial={"terms": terms, "units": units})

    def clean_terms(self) -> dict[str, str]:
        return _pairs(self.cleaned_data["terms"], "=", "c/st = culture")

    def clean_units(self) -> dict[str, str]:
        return _pairs(self.cleaned_data["units"], "=", "Hb = g/dL")

    def entries(self) -> list[Entry]:
        terms, units = self.cleaned_data["terms"], self.cleaned_data["units"]
        return [Entry(term, terms.get(term, ""), units.get(term, "")) for term in terms | units]


class TargetsForm(forms.Form):
    targets = LongText("Target shares", help_text="A percentage on each line, as in Diet = 25")

    def clean_targets(self) -> dict[str, float]:
        targets = {}
        for name, text in _pairs(self.cleaned_data["targets"], "=", "Diet = 25").items():
            share = number(text.removesuffix("%").strip())
            if share is None or not 0 <= share <= 100:
                raise forms.ValidationError(f"{name}: “{text[:20]}” is not a percentage.")
            targets[name] = float(share)
        return targets


class SampleForm(forms.Form):
    size = forms.IntegerField(label="How many cases?", min_value=1)
    by = forms.ChoiceField(required=False)
    cuts = forms.CharField(
        label="Cut-points, if it is a number",
        help_text="As in 10; 20, for under 10, 10 to under 20, and 20 or more.",
        required=False,
        max_length=200,
    )
    shares = forms.ChoiceField(
        label="How is the sample shared between strata?",
        choices=[
            ("equal", "Equally"),
            ("proportional", "In proportion to their size"),
            ("targets", "By the target shares"),
        ],
    )
    seed = forms.IntegerField(
        label="Seed",
        help_text="The same seed and cases give the same sample.",
        min_value=0,
        max_value=2**31 - 1,
    )

    def __init__(self, study: Study, data: Any) -> None:
        super().__init__(data, initial={"seed": study.seed}, auto_id="sample-%s")
        choices = [("", "Nothing: a plain random sample"), *by_choices(study)]
        self.fields["by"] = forms.ChoiceField(label="Stratify by", required=False, choices=choices)

    def clean_cuts(self) -> list[float]:
        words = re.split(r"\s*;\s*|,?\s+", self.cleaned_data["cuts"])
        # Between semicolons a comma is a decimal one. Alone, "10,20" may be two cut-points.
        is_clear = ";" in self.cleaned_data["cuts"]
        if not is_clear and any(re.fullmatch(r"\d+,\d+", word) for word in words):
            raise forms.ValidationError(
                "Put semicolons between cut-points, and a point in decimals."
            )
        cuts = [number(word.removesuffix("%")) for word in words if word]
        if None in cuts:
            raise forms.ValidationError("Cut-points are numbers, with semicolons between them.")
        if cuts and not self.cleaned_data.get("by"):
            raise forms.ValidationError("Choose the number to stratify by.")
        return [float(cut or 0) for cut in cuts]
