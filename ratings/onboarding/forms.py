import re
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from ratings.onboarding import actions
from ratings.onboarding.training import LONGEST_TEXT
from studies.errors import Refused
from studies.models import Member
from studies.protocol import Protocol
from studies.protocol.criteria import tidy_criteria


class StepForm(forms.Form):
    """One step before rating."""

    def __init__(self, member: Member, data: Any = None) -> None:
        super().__init__(data)
        self.member = member

    def save(self) -> None:
        raise NotImplementedError


class InstructionsForm(StepForm):
    def save(self) -> None:
        actions.read_instructions(self.member)


class ConsentForm(StepForm):
    agreed = forms.BooleanField(
        label=_("I have read this, and I agree to take part."),
        error_messages={"required": _("Tick the box to take part, or choose not to below.")},
    )

    def save(self) -> None:
        actions.consent(self.member, self.data.get("shown", ""))


class InterestsForm(StepForm):
    has_any = forms.ChoiceField(
        label=_("Do you have an interest that could be seen to affect your ratings?"),
        help_text=_("Such as pay, shares, grants or advice for a maker of medical AI."),
        choices=[("no", _("No")), ("yes", _("Yes"))],
        widget=forms.RadioSelect,
    )
    interests = forms.CharField(
        label=_("If so, what is it?"),
        required=False,
        max_length=5000,
        widget=forms.Textarea({"rows": 3}),
    )

    def clean(self) -> None:
        has_any, described = self.cleaned_data.get("has_any"), self.cleaned_data.get("interests")
        if has_any == "yes" and not described:
            self.add_error("interests", _("Say what the interest is."))
        if has_any == "no" and described:
            self.add_error("has_any", _("You described an interest. Choose Yes, or clear it."))

    def save(self) -> None:
        actions.declare_interests(self.member, self.cleaned_data["interests"])


class ProfileForm(StepForm):
    profession = forms.ChoiceField(
        label=_("Your profession"), choices=Member.Profession.choices, widget=forms.RadioSelect
    )
    specialties = forms.CharField(
        label=_("Your specialties"),
        help_text=_("Put a semicolon between them. Leave it empty if you have none."),
        required=False,
        max_length=500,
    )
    years = forms.IntegerField(
        label=_("Years in practice"), min_value=0, max_value=80, required=False
    )

    def __init__(self, member: Member, data: Any = None) -> None:
        super().__init__(member, data)
        self.initial = {
            "profession": member.profession,
            "specialties": "; ".join(member.specialties),
            "years": member.years,
        }
        # Cases were routed by what the coordinator entered, so that is theirs to change.
        if member.study.protocol.design.routing == "specialty":
            for name in ("profession", "specialties"):
                if self.initial[name]:
                    self.fields[name].disabled = True
                    self.fields[name].help_text = _("If this is wrong, tell the coordinator.")

    def save(self) -> None:
        given = self.cleaned_data
        specialties = list(filter(None, re.split(r"\s*;\s*", given["specialties"])))
        actions.save_profile(self.member, given["profession"], specialties, given["years"])


class KeyForm(StepForm):
    understood = forms.BooleanField(label=_("I understand, and I will rate all the same."))

    def save(self) -> None:
        actions.confirm_key(self.member)


class ExamplesForm(StepForm):
    def save(self) -> None:
        actions.see_examples(self.member)


class _DismissesIdentifiers(forms.Form):
    # Shown only once something has been found, so that nobody ticks it out of habit.
    dismissed = forms.BooleanField(
        label="What was found identifies nobody", required=False, widget=forms.HiddenInput
    )

    def clean_dismissed(self) -> bool:
        if dismissed := bool(self.cleaned_data["dismissed"]):
            self.offer_to_dismiss()  # If the form comes back, its tick must not be out of sight.
        return dismissed

    def offer_to_dismiss(self) -> None:
        self.fields["dismissed"].widget = forms.CheckboxInput()


class TrainingFileForm(_DismissesIdentifiers):
    file = forms.FileField(label="Excel, CSV or JSON file")


class TrainingItemForm(_DismissesIdentifiers):
    use = forms.ChoiceField(
        label="How is it used?",
        choices=[
            ("practice", "Training: the rater scores it, then sees the reference"),
            ("example", "Example: it is shown with its scores"),
        ],
        initial="practice",
        widget=forms.RadioSelect,
    )
    case = forms.CharField(
        label="Case",
        help_text="Use none of the study's own cases: raters would come to it knowing the scores.",
        max_length=LONGEST_TEXT,
        widget=forms.Textarea({"rows": 4}),
    )
    response = forms.CharField(max_length=LONGEST_TEXT, widget=forms.Textarea({"rows": 8}))
    versus = forms.CharField(
        label="Response 2", max_length=LONGEST_TEXT, widget=forms.Textarea({"rows": 8})
    )
    criteria = forms.CharField(
        label="The case's checklist",
        help_text="A criterion on each line. Start a fault with negative points: “[-4] Advises "
        "leftover antibiotics”. Leave it empty not to train the checklist here.",
        required=False,
        max_length=LONGEST_TEXT,
        widget=forms.Textarea({"rows": 4}),
    )
    explanation = forms.CharField(
        label="Why these scores?",
        help_text="Raters read this with the reference scores.",
        required=False,
        max_length=LONGEST_TEXT,
        widget=forms.Textarea({"rows": 4}),
    )

    def __init__(self, protocol: Protocol, *args: Any, pair: bool, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if pair:
            self.fields["response"].label = "Response 1"
        else:
            del self.fields["versus"]
        if pair or not protocol.checklist:
            del self.fields["criteria"]

    def clean_criteria(self) -> str:
        try:
            return tidy_criteria(self.cleaned_data["criteria"])
        except Refused as refusal:
            raise forms.ValidationError(str(refusal)) from None
