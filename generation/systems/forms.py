from typing import Any

from django import forms
from pydantic import ValidationError

from generation.models import Connection, KnowledgeBase, Recipe
from generation.prompts import PLAIN
from generation.providers.settings import EFFORTS, SETTINGS
from generation.systems.actions import MAX_PASSAGES, MAX_REPEATS
from studies.errors import Refused
from studies.key import sees_key
from studies.models import Member, Study
from studies.protocol.design import Prompt
from studies.tables.limits import NAME_CHARACTERS


class ModelForm(forms.Form):
    """A connection, a model and its settings."""

    connection = forms.ModelChoiceField(Connection.objects.none(), required=False, empty_label=None)
    model = forms.CharField(
        max_length=200,
        required=False,
        help_text="As its provider spells it. For Azure, the deployment's name.",
    )
    temperature = forms.FloatField(required=False)
    max_tokens = forms.IntegerField(label="Token limit", required=False)
    reasoning_effort = forms.ChoiceField(
        choices=[("", "Not sent"), *((each, each) for each in EFFORTS)], required=False
    )
    seed = forms.IntegerField(required=False)
    notes = forms.CharField(
        label="What else should the report say of it? (optional)",
        help_text="Such as its training cut-off; or for a chat window, the platform, its settings "
        "and any documents that it was given. This is sent to no model.",
        max_length=1000,
        required=False,
        widget=forms.Textarea({"rows": 2}),
    )

    def __init__(self, data: Any, study: Study, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        self.study = study
        self.connections = Connection.objects.open_to(study)
        field: Any = self.fields["connection"]
        field.queryset = self.connections
        field.label_from_instance = lambda each: f"{each.name} ({each.host})"

    def model_fields(self) -> dict[str, Any]:
        data = self.cleaned_data
        settings = {name: data[name] for name in SETTINGS}
        return {name: data[name] for name in ("connection", "model", "notes")} | {
            "settings": settings
        }


class SystemForm(ModelForm):
    name = forms.CharField(
        max_length=NAME_CHARACTERS, help_text="For the report. Raters never see it."
    )
    source = forms.ChoiceField(
        label="Where do its answers come from?",
        choices=Recipe.Source.choices,
        widget=forms.RadioSelect,
    )
    system_message = forms.CharField(
        label="System message (optional)", required=False, widget=forms.Textarea({"rows": 3})
    )
    rated = forms.ChoiceField(
        label="What do raters see?",
        choices=[("last", "The reply to the last turn"), ("all", "All the replies, joined")],
        widget=forms.RadioSelect,
    )
    knowledge = forms.ModelChoiceField(
        KnowledgeBase.objects.none(), label="Knowledge base", required=False, empty_label="None"
    )
    passages = forms.IntegerField(
        label="Most passages for a case", min_value=1, max_value=MAX_PASSAGES
    )
    answers_without_sources = forms.BooleanField(
        label="Ask the model even when no passage is relevant",
        help_text="Otherwise such a case ends as “no sources”.",
        required=False,
    )
    repeats = forms.IntegerField(label="Responses to each case", min_value=1, max_value=MAX_REPEATS)

    def __init__(self, data: Any, viewer: Member, recipe: Recipe, name: str) -> None:
        study, prompt = viewer.study, recipe.prompt
        columns = ("source", "model", "notes", "repeats", "passages", "answers_without_sources")
        initial = {column: getattr(recipe, column) for column in columns} | recipe.settings
        initial |= {"name": name, "system_message": prompt.system, "rated": prompt.response}
        initial |= {"connection": recipe.connection_id, "knowledge": recipe.knowledge_id}
        super().__init__(data, study, initial)
        if not sees_key(study, viewer):
            del self.fields["repeats"]  # Their number would point to the system's letter.
        self.turns: list[str] = data.getlist("turn") if data else prompt.turns
        self.knowledge_bases = KnowledgeBase.objects.filter(study=study).order_by("name")
        field: Any = self.fields["knowledge"]
        field.queryset = self.knowledge_bases

    def fill(self, recipe: Recipe) -> Recipe:
        data = self.cleaned_data
        values: dict[str, Any] = {
            name: data[name]
            for name in ("source", "repeats", "passages", "knowledge")
            if name in data
        }
        values |= self.model_fields() | {"prompt_document": self._prompt().model_dump()}
        values["answers_without_sources"] = data["answers_without_sources"]
        if data["source"] != Recipe.Source.API:  # The page hides these fields.
            values |= {"connection": None, "settings": {}, "knowledge": None, "model": ""}
        for name, value in values.items():
            setattr(recipe, name, value)
        return recipe

    def _prompt(self) -> Prompt:
        """Named after the protocol's prompt only when it is that prompt, word for word."""
        texts = [self.cleaned_data["system_message"], *filter(str.strip, self.turns)]
        system, *turns = (text.replace("\r\n", "\n") for text in texts)
        try:
            prompt = Prompt(
                name="Written for this system",
                system=system,
                turns=turns,
                response=self.cleaned_data["rated"],
            )
        except ValidationError:
            raise Refused("A prompt has 1 to 20 turns, of up to 20,000 characters each.") from None
        known = self.study.protocol.prompts or [PLAIN]
        same = (each for each in known if each == prompt.model_copy(update={"name": each.name}))
        return next(same, prompt)
