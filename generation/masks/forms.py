from django import forms

from studies.cases.forms import LongText


class ReformatForm(forms.Form):
    text = LongText(
        "What raters will read",
        18,
        required=True,
        help_text="Change the layout, not the meaning. The original is kept; edits are counted.",
    )
    keep_names = forms.BooleanField(
        label="Do not hide model names in this text",
        required=False,
        help_text="For a name that is part of the medicine, and was hidden by mistake.",
    )
