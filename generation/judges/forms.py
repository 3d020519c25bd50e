from typing import Any

from django import forms

from generation.judges import gates
from generation.judges.actions import USUAL_RUNS
from generation.models import Gate, Judge, Recipe
from generation.systems.actions import MAX_REPEATS, recipes_of
from generation.systems.forms import ModelForm
from studies.models import Study


class JudgeForm(ModelForm):
    name = forms.CharField(max_length=200, help_text="For the report. Raters never see it.")
    strategy = forms.ChoiceField(
        label="In which direction does it score?",
        help_text="To compare strategies, copy the judge and change only this.",
        choices=Judge.Strategy.choices,
        widget=forms.RadioSelect,
    )
    runs = forms.IntegerField(
        label="Runs",
        help_text="How often it scores each response. Its score is their mean.",
        min_value=1,
        max_value=MAX_REPEATS,
    )
    sends_schema = forms.BooleanField(
        label="Hold the model to the reply's JSON schema",
        help_text="Untick this only if the server refuses schemas. Every reply is checked anyway.",
        required=False,
    )

    def __init__(self, data: Any, study: Study, judge: Judge, name: str) -> None:
        recipe = judge.recipe or Recipe(repeats=USUAL_RUNS)
        initial = {"name": name, "strategy": judge.strategy, "sends_schema": judge.sends_schema}
        initial |= {
            "connection": recipe.connection_id,
            "model": recipe.model,
            "notes": recipe.notes,
        }
        super().__init__(data, study, initial | {"runs": recipe.repeats} | recipe.settings)

    def fill(self, judge: Judge) -> tuple[Judge, Recipe]:
        data, recipe = self.cleaned_data, judge.recipe or Recipe()
        for name in ("name", "strategy", "sends_schema"):
            setattr(judge, name, data[name])
        for name, value in (self.model_fields() | {"repeats": data["runs"]}).items():
            setattr(recipe, name, value)
        return judge, recipe


class GateForm(forms.Form):
    system = forms.ChoiceField(label="Which system?")
    outcome = forms.ChoiceField(label="On which score?")
    threshold = forms.FloatField(label="Worst score that passes")
    attempts = forms.IntegerField(
        label="Most attempts",
        min_value=2,
        max_value=gates.MOST_ATTEMPTS,
        initial=gates.USUAL_ATTEMPTS,
    )

    def __init__(self, data: Any, study: Study) -> None:
        protocol = study.protocol
        super().__init__(data, initial={"outcome": protocol.primary and protocol.primary.key})
        self.recipes = {str(each.pk): each for each in recipes_of(study) if each.connection}
        fields: Any = self.fields
        fields["system"].choices = [(pk, recipe.name) for pk, recipe in self.recipes.items()]
        fields["outcome"].choices = [
            (key, "{} ({:g} to {:g})".format(outcome.name, *protocol.range_of(outcome)))
            for key, outcome in gates.gateable(protocol).items()
        ]

    def chosen(self) -> tuple[Recipe, Gate]:
        data = dict(self.cleaned_data)
        return self.recipes[data.pop("system")], Gate(**data)
