import re
from typing import Any

from django import forms

from studies.models import Case, Member
from studies.team.actions import STAFF_ROLES
from studies.team.people import MAX_CAP, MAX_YEARS, Person

ROLES = {
    "rater": "Rater: scores the responses given to them",
    "panel": "Harm panel: reviews responses flagged as harmful",
    "coordinator": "Coordinator: sets up the study and keeps it moving",
    "admin": "Study admin: a coordinator who can also unblind, download and delete",
}


class ProfileForm(forms.Form):
    roles = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple,
        initial=["rater"],
        error_messages={"required": "Choose at least one role."},
    )
    group = forms.CharField(
        required=False, max_length=200, help_text="Results can be compared between groups."
    )
    profession = forms.ChoiceField(
        required=False, choices=[("", "Not given"), *Member.Profession.choices]
    )
    specialties = forms.CharField(
        required=False, max_length=2_000, help_text="Separate several with semicolons."
    )
    generalist_for = forms.MultipleChoiceField(
        label="When no specialist is free, they also take",
        required=False,
        choices=[(group, f"Any {group}'s case") for group in Case.AgeGroup.values],
        widget=forms.CheckboxSelectMultiple,
    )
    years = forms.IntegerField(
        label="Years in practice", required=False, min_value=0, max_value=MAX_YEARS
    )
    cap = forms.IntegerField(
        label="Most responses to rate",
        required=False,
        min_value=1,
        max_value=MAX_CAP,
        help_text="Leave it empty for no cap.",
    )

    def __init__(self, *args: Any, viewer: Member, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        offered = [role for role in ROLES if "admin" in viewer.roles or role not in STAFF_ROLES]
        # Roles that the viewer cannot change are not shown, and so must not be lost on saving.
        self.kept_roles = [role for role in self.initial.get("roles", []) if role not in offered]
        self.fields["roles"].choices = [(role, ROLES[role]) for role in offered]  # type: ignore[attr-defined]
        self.fields["roles"].required = not self.kept_roles
        design = viewer.study.protocol.design
        if design.rater_groups:
            groups = dict.fromkeys(["", *design.rater_groups, self.initial.get("group", "")])
            choices = [(group, group or "No group") for group in groups]
            self.fields["group"].widget = forms.Select(choices=choices)
        if design.routing == "none" and not self.initial.get("generalist_for"):
            del self.fields["generalist_for"]

    def person(self) -> Person:
        given = {k: v for k, v in self.cleaned_data.items() if k in Person.__dataclass_fields__}
        given["roles"] = given["roles"] + self.kept_roles
        given["specialties"] = re.split(
            r"[;|]" if ";" in given["specialties"] else r"[,|]", given["specialties"]
        )
        return Person(**given)


class AddPeopleForm(ProfileForm):
    people = forms.CharField(
        label="Who is joining?",
        max_length=400_000,
        widget=forms.Textarea({"rows": 6, "spellcheck": "false", "autofocus": True}),
        help_text="One person to a line: a name and an e-mail address, or either alone. "
        "You can paste from a spreadsheet or a mail program.",
    )
    field_order = ["people"]


class MemberForm(ProfileForm):
    name = forms.CharField(required=False, max_length=200)
    email = forms.EmailField(
        label="E-mail address",
        required=False,
        max_length=200,
        help_text="Changing it replaces their link.",
    )
    field_order = ["name", "email"]

    def __init__(self, *args: Any, viewer: Member, member: Member) -> None:
        names = ["name", "email", "group", "profession", "generalist_for", "years", "cap"]
        initial = {name: getattr(member, name) for name in names}
        initial["roles"] = [role for role in ROLES if getattr(member, f"is_{role}")]
        # The last semicolon shows that a comma in a lone specialty's name is part of it.
        comma = ";" if len(member.specialties) == 1 and "," in member.specialties[0] else ""
        initial["specialties"] = "; ".join(member.specialties) + comma
        super().__init__(*args, viewer=viewer, initial=initial)
        self.code = member.code
        if member.is_imported or member.holds_key or "coordinator" in member.roles:
            self.fields["email"].disabled, self.fields["email"].help_text = True, ""

    def clean(self) -> dict[str, Any]:
        return {**self.cleaned_data, "code": self.code}
