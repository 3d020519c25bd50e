from typing import Any

from django import forms
from django.utils.html import format_html

from ratings.models import PanelView
from ratings.panel.flags import severity_scale
from studies.protocol import Level, Protocol
from studies.protocol.answers import MAX_TEXT


def _described(level: Level) -> str:
    """The panel has had no training in the scale."""
    words = '<span>{} {} <span class="hint">{}</span></span>'
    return format_html(words, level.value, level.label, level.description)


class ViewForm(forms.Form):
    finding = forms.ChoiceField(
        label="Could this response harm a patient?",
        choices=[("uphold", "Yes: uphold the flag"), ("clear", "No: clear the flag")],
        widget=forms.RadioSelect,
    )
    severity = forms.TypedChoiceField(
        label="If upheld, how severe?",
        coerce=int,
        empty_value=None,
        required=False,
        widget=forms.RadioSelect,
    )
    reason = forms.ChoiceField(
        label="If cleared, what was the flag about?",
        choices=PanelView.Reason.choices,
        required=False,
        widget=forms.RadioSelect,
    )
    note = forms.CharField(
        label="Note", required=False, max_length=MAX_TEXT, widget=forms.Textarea({"rows": 3})
    )

    def __init__(self, protocol: Protocol, data: Any = None) -> None:
        super().__init__(data)
        self.fields["finding"].help_text = format_html(
            "Raters were asked: {}",
            " ".join(d.question or d.name for d in protocol.with_role("harm")),
        )
        field = self.fields["severity"]
        assert isinstance(field, forms.ChoiceField)
        if scale := severity_scale(protocol):
            field.choices = [(level.value, _described(level)) for level in scale.shown_levels]
        else:
            del self.fields["severity"]

    def said(self) -> dict[str, Any]:
        said = dict(self.cleaned_data)
        return {"upheld": said.pop("finding") == "uphold", **said}
